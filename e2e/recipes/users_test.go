// Package recipes_test follows those of docs/recipes.md that need no Kubernetes.
package recipes_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// build returns the recipe's node, which gets its address on the network. It has no mirror, so Kubernetes never starts.
func build(t *testing.T, network *lab.Network, recipe parbake.Recipe, shape standin.Shape) parbake.Node {
	c := parbake.NewCluster(t, recipe.Settings, "os: "+string(shape))
	c.WriteFiles(t, recipe.Files)
	c.Run(t, "validate", "--strict", parbake.File)
	nodes := c.Build(t)
	network.ServeDNS(t, lab.DHCP(parbake.Leases(nodes))...)
	return nodes[0]
}

var publicKey = regexp.MustCompile(`ssh-ed25519 .*`)

func TestAUserLogsInAndBecomesRoot(t *testing.T) {
	for _, shape := range standin.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			network := lab.NewNetwork(t)
			key := filepath.Join(t.TempDir(), "key")
			network.Run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
			public, err := os.ReadFile(key + ".pub")
			if err != nil {
				t.Fatal(err)
			}
			recipe := parbake.ReadRecipe(t, "Users with sudo")
			recipe.Files["users.bu"] = publicKey.ReplaceAllLiteralString(recipe.Files["users.bu"], string(public))
			node := build(t, network, recipe, shape)
			network.NewMachine(t, node.Spec).PowerOn(t)

			ssh := func(user, command string) (string, error) {
				return network.Try("ssh", "-F", "none", "-i", key, "-o", "BatchMode=yes", "-o", "LogLevel=ERROR",
					"-o", "StrictHostKeyChecking=accept-new", "-o", "UserKnownHostsFile="+key+".hosts",
					"-o", "ConnectTimeout=3", user+"@"+node.IP, command)
			}
			var ids string
			lab.Eventually(t, time.Minute, func() (err error) {
				ids, err = ssh("alice", "id -u && sudo -n id -u")
				return err
			})
			if ids != "2001\n0" {
				t.Errorf("alice has the ids %q, without and with sudo", ids)
			}
			if _, err := ssh("core", "true"); err == nil || !strings.Contains(err.Error(), "Permission denied") {
				t.Errorf("her key must not be that of core too, but ssh said: %v", err)
			}
		})
	}
}
