// Package butane_test checks the --butane output against Butane's own command.
package butane_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// The snippet has what Butane turns into something else: a local file, a tree, and a mount unit.
const snippet = `
storage:
  files:
    - {path: /etc/motd, overwrite: true, contents: {local: files/motd}}
  trees:
    - {local: files, path: /etc/site}
  filesystems:
    - {device: /dev/vdb, path: /var/data, format: ext4, with_mount_unit: true}
`

func TestButaneGivesTheSameConfig(t *testing.T) {
	profiles, err := filepath.Glob(parbake.Checkout("profiles", "*.yaml"))
	if err != nil || len(profiles) == 0 {
		t.Fatal("no profiles", err)
	}
	for _, path := range profiles {
		if strings.HasSuffix(path, ".secrets.yaml") {
			continue
		}
		profile := strings.TrimSuffix(filepath.Base(path), ".yaml")
		for _, shape := range standin.Shapes {
			t.Run(profile+"/"+string(shape), func(t *testing.T) {
				t.Parallel()
				cluster := parbake.NewCluster(t, parbake.Profile(t, profile), "os: "+string(shape), "butane: [site.bu]")
				cluster.WriteFile(t, "site.bu", []byte(snippet))
				cluster.WriteFile(t, "files/motd", []byte(strings.Repeat("100% \"$text\"\r\n\x00\xff", 50)))
				nodes := cluster.Build(t)
				cluster.Run(t, "build", parbake.File, "-o", "with-butane", "--butane")
				for _, node := range nodes {
					var stderr strings.Builder
					source := filepath.Join(cluster.Dir, "with-butane", node.Name+".bu")
					butane := exec.Command(cache.Program("butane"), "--strict", source)
					butane.Stderr = &stderr
					theirs, err := butane.Output()
					if err != nil {
						t.Fatalf("%s: %v\n%s", node.Name, err, &stderr)
					}
					if !reflect.DeepEqual(decode(t, theirs), decode(t, node.Ignition)) {
						t.Fatalf("%s: Butane gives\n%s\nand parbake\n%s", node.Name, theirs, node.Ignition)
					}
				}
			})
		}
	}
}

func decode(t *testing.T, config []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal(config, &value); err != nil {
		t.Fatal(err)
	}
	return value
}
