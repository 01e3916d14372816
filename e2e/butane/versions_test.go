package butane_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

// sugar has each key of both variants from which Butane generates something.
const sugar = `
passwd:
  users: [{name: operator1, ssh_authorized_keys_local: [files/key]}]
storage:
  files: [{path: /etc/site/listed, mode: 0600}]
  trees: [{local: files/tree, path: /etc/site}]
  luks:
    - {name: data, device: /dev/vdc, clevis: {tang: [{url: "http://192.0.2.2", thumbprint: x}]}}
  filesystems:
    - {device: /dev/mapper/data, path: /var/data, format: ext4, mount_options: [noatime], with_mount_unit: true}
    - {device: /dev/vdd, format: swap, with_mount_unit: true}
systemd:
  units: [{name: site.service, contents_local: files/site.service}]
`

const fcosSugar = sugar + `
boot_device:
  layout: x86_64
  luks: {tpm2: true, discard: true}
  mirror: {devices: [/dev/vda, /dev/vdb]}
grub:
  users: [{name: root, password_hash: grub.pbkdf2.sha512.10000.00.00}]
`

// The node must be the same whether parbake reads a newer version, or Butane's own translator for it does.
func TestANewerVersionMeansWhatItMeansToButane(t *testing.T) {
	for _, row := range []struct{ variant, version, body string }{
		{"fcos", "1.6.0", fcosSugar},
		{"fcos", "1.7.0-experimental", fcosSugar},
		{"flatcar", "1.2.0-experimental", sugar},
	} {
		t.Run(row.variant+"/"+row.version, func(t *testing.T) {
			t.Parallel()
			cluster := parbake.NewCluster(t, "version: 1\nname: demo\nos: "+row.variant+
				"\nbutane: [site.bu]\nnodes: [{name: cp1, ip: 192.0.2.11, roles: [control-plane]}]\n")
			for name, text := range map[string]string{
				"site.bu":            "variant: " + row.variant + "\nversion: " + row.version + row.body,
				"files/key":          "ssh-ed25519 AAAA\n",
				"files/tree/listed":  "a\n",
				"files/tree/sub/new": "b\n",
				"files/site.service": "[Service]\nExecStart=/usr/bin/true\n",
			} {
				cluster.WriteFile(t, name, []byte(text))
			}
			ours := cluster.Build(t)[0].Ignition
			theirs := translate(t, "--files-dir", cluster.Dir, filepath.Join(cluster.Dir, "site.bu"))
			expectEntries(t, ours, theirs)

			cluster.Run(t, "build", parbake.File, "-o", "with-butane", "--butane")
			again := translate(t, filepath.Join(cluster.Dir, "with-butane", "cp1.bu"))
			if !reflect.DeepEqual(decode(t, again), decode(t, ours)) {
				t.Errorf("from --butane, Butane gives\n%s\nand parbake\n%s", again, ours)
			}
		})
	}
}

func translate(t *testing.T, args ...string) []byte {
	t.Helper()
	out, err := exec.Command(cache.Program("butane"), append([]string{"--strict"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return out
}

// expectEntries demands that a node's config has each entry of a snippet's.
func expectEntries(t *testing.T, node, snippet []byte) {
	t.Helper()
	has := entriesOf(t, node)
	wanted := entriesOf(t, snippet)
	if len(wanted) == 0 {
		t.Fatal("the snippet has no entries")
	}
	for entry := range wanted {
		if !has[entry] {
			t.Errorf("the node lacks %s", entry)
		}
	}
}

func entriesOf(t *testing.T, config []byte) map[string]bool {
	t.Helper()
	var sections struct{ Passwd, Storage, Systemd map[string][]map[string]any }
	if err := json.Unmarshal(config, &sections); err != nil {
		t.Fatal(err)
	}
	entries := map[string]bool{}
	for _, section := range []map[string][]map[string]any{sections.Passwd, sections.Storage, sections.Systemd} {
		for list, elements := range section {
			for _, element := range elements {
				delete(element, "overwrite") // parbake has a default of its own
				text, _ := json.Marshal(element)
				entries[list+" "+string(text)] = true
			}
		}
	}
	return entries
}
