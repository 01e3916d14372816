package compile_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/secrets"
)

func recordOf(t *testing.T, config *compile.Config) (*record.Record, inspect.Entry) {
	t.Helper()
	file := decode(t, config).Find(record.Path)[0]
	r, err := record.Parse([]byte(file.Contents))
	if err != nil {
		t.Fatal(err)
	}
	return r, file
}

func TestTheRecordOwnsWhatSnippetsWriteToo(t *testing.T) {
	c := load(t, folder(t, map[string]string{
		"cluster.yaml": withSnippet,
		"input.yaml": `
storage:
  files:
    - {path: /etc/site, contents: {inline: x}}
    - {path: /etc/sysctl.d/90-parbake.conf, append: [{inline: "# site\n"}]}
systemd: {units: [{name: sshd.service, dropins: [{name: site.conf, contents: "[Service]\nNice=1"}]}]}`,
	}))
	r, _ := recordOf(t, compileAll(t, c, nil)["w1"])
	for path, want := range map[string]record.Effect{
		"/etc/site": record.Reboot,
		"/etc/systemd/system/sshd.service.d/site.conf": record.Reboot,
		"/etc/systemd/system/sshd.service":             "", // the system's own
		"/etc/sysctl.d/90-parbake.conf":                record.Live,
		"/etc/hostname":                                record.Reimage,
		"/usr/local/bin/kubelet":                       record.Reboot,
	} {
		if got := r.Paths[path]; got != want {
			t.Errorf("%s has the effect %q, want %q", path, got, want)
		}
	}
}

func TestTheRecordListsThePortsOfTheSettings(t *testing.T) {
	const nodePorts = "30000-32767/tcp 30000-32767/udp"
	for settings, want := range map[string]string{
		"":                            "8472/udp 10250/tcp 10256/tcp " + nodePorts,
		"flannel: {backend: host-gw}": "10250/tcp 10256/tcp " + nodePorts,
		"flannel: {mode: none}":       "10250/tcp 10256/tcp " + nodePorts,
		"flannel: {port: 4789}":       "4789/udp 10250/tcp 10256/tcp " + nodePorts,
		"kubernetes: {nodePortRange: 31000-31099, kubelet: {port: 10260}, " +
			"kubeProxy: {healthzBindAddress: '127.0.0.1:10256'}}": "8472/udp 10260/tcp 31000-31099/tcp 31000-31099/udp",
	} {
		text := strings.Replace(fleet, "kubernetes: {version: 1.36}", settings, 1)
		r, _ := recordOf(t, compileAll(t, load(t, folder(t, map[string]string{"cluster.yaml": text})), nil)["w1"])
		if got := strings.Trim(fmt.Sprint(r.Ports), "[]"); got != want {
			t.Errorf("%s: the ports are %s, want %s", settings, got, want)
		}
	}
}

// The digest covers every byte, so with no key among them it would let a reader test guesses of a password.
func TestTheRecordIsPrivateWhereItsDigestCouldRevealAPassword(t *testing.T) {
	const password = "host: {proxy: {http: 'http://me:secret@proxy.example'}}\n"
	prepared := strings.Replace(fleet, "{version: 1.36}", "{bootstrap: none}", 1) + "skip: [users]\n"
	for name, test := range map[string]struct{ cluster, want string }{
		"a password and a key": {fleet + password, "0644"},
		"neither":              {prepared, "0644"},
		"a password alone":     {prepared + password, "0600"},
	} {
		c := load(t, folder(t, map[string]string{"cluster.yaml": test.cluster}))
		if _, file := recordOf(t, compileAll(t, c, nil)["w1"]); file.Mode != test.want {
			t.Errorf("%s: the record has the mode %s, want %s", name, file.Mode, test.want)
		}
	}
}

func TestAWorkerChangesNeitherWithOtherWorkersNorWithTheAddons(t *testing.T) {
	text := fleet + "host: {proxy: {http: 'http://proxy.example:3128'}}\n"
	c := load(t, folder(t, map[string]string{"cluster.yaml": text}))
	bundle := secrets.Generate(c, time.Now())
	want := compileAll(t, c, bundle)
	withNewRack := strings.Replace(text, "nodes:\n", "nodes:\n  - {name: w0, ip: 198.51.100.2}\n", 1)
	for name, test := range map[string]struct{ cluster, same string }{
		"a new rack": {withNewRack, "cp1 w1 spot"},
		"flannel":    {text + "flannel: {version: 0.28.9}\n", "w1 spot"},
	} {
		got := compileAll(t, load(t, folder(t, map[string]string{"cluster.yaml": test.cluster})), bundle)
		for node := range strings.FieldsSeq(test.same) {
			if !bytes.Equal(got[node].Ignition, want[node].Ignition) {
				t.Errorf("%s changes the config of %s", name, node)
			}
		}
	}
}

// With pins it fits only compressed, which the package userdata tests.
func TestADefaultWorkerFitsTheUserDataOfAWS(t *testing.T) {
	c := load(t, "../../profiles/kubernetes.yaml")
	c.SSHKeys = []string{"ssh-ed25519 " + strings.Repeat("A", 68) + " someone@example.com"}
	configs := compileAll(t, c, secrets.Generate(c, time.Now()))
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		if size := len(configs[name].Ignition); !configs[name].HoldsAuthorityKey && size > 16<<10 {
			t.Errorf("the config of %s has %d bytes", name, size)
		}
	}
}

func TestTheRecordTracesWhatIsNoPath(t *testing.T) {
	const settings = "host: {kernelArguments: [quiet]}\nbutane: [site.bu]\n"
	const accounts = "passwd: {users: [{name: bob}]}\n"
	for snippet, wantMode := range map[string]string{
		accounts: "0644",
		accounts + "ignition: {config: {merge: [{source: 'https://me:secret@a.example'}]}}\n": "0600",
	} {
		c := load(t, folder(t, map[string]string{"cluster.yaml": fleet + settings, "site.bu": snippet}))
		r, file := recordOf(t, compileAll(t, c, nil)["w1"])
		if !slices.Equal(r.KernelArguments, []string{"quiet"}) || !slices.Equal(r.Users, []string{"bob"}) {
			t.Errorf("%s: got %+v", snippet, r.Setup)
		}
		if file.Mode != wantMode {
			t.Errorf("%s: the record has the mode %s, want %s", snippet, file.Mode, wantMode)
		}
	}
}
