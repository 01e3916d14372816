package cluster_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
)

func TestSalvageKeepsAllButTheFault(t *testing.T) {
	const node = "- {name: w1, butane: [own.bu], "
	for name, file := range map[string]string{
		"unknown key":           kubernetes + node + "}\nbutan: [x]\n",
		"key with no value":     kubernetes + node + "}\ndns: {ndots:3}\n",
		"duplicate key":         kubernetes + node + "}\nos: flatcar\n",
		"no name":               strings.Replace(kubernetes, "name: demo\n", "", 1) + node + "}\n",
		"bad name":              strings.Replace(kubernetes, "demo", "a b", 1) + node + "}\n",
		"the only API's ip":     strings.Replace(kubernetes, ".11", ".311", 1) + node + "}\n",
		"the only API's name":   strings.Replace(kubernetes, "cp1", "cp_1", 1) + node + "}\n",
		"one address twice":     kubernetes + node + "ip: 192.0.2.11}\n",
		"unknown group":         kubernetes + node + "groups: [gpu]}\n",
		"gateway off the link":  kubernetes + node + "ip: 192.0.2.21/24, link: {interface: eth0, gateway: 10.0.0.1}}\n",
		"in a group":            kubernetes + node + "groups: [g]}\ngroups: {g: {arch: mips}}\n",
		"an item of a list":     kubernetes + node + "}\nsshKeys: [x]\n",
		"networks that overlap": kubernetes + node + "}\nnetwork: {pods: 10.0.0.0/16, services: 10.0.0.0/18}\n",
		"several":               kubernetes + node + "mac: x, taints: [x]}\nkubernetes: {version: x, maxPods: 0}\n",
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "cluster.yaml")
			if c, _ := cluster.Parse(path, []byte(file)); c != nil {
				t.Fatal("the file has no fault")
			}
			c := cluster.Salvage(path, []byte(file))
			if c == nil || len(c.Nodes) != 2 || !slices.Equal(c.Nodes[1].Butane, []string{"own.bu"}) {
				t.Errorf("want both nodes and the snippet, got %+v", c)
			}
		})
	}
}

// A guess at these would draw false reports.
func TestSalvageDoesNotGuess(t *testing.T) {
	for name, file := range map[string]string{
		"syntax":         kubernetes + "a: [",
		"format":         strings.Replace(kubernetes, "version: 1", "version: 2", 1),
		"system":         strings.Replace(kubernetes, "flatcar", "flatcat", 1),
		"a node's os":    kubernetes + "- {name: w1, os: fcso}\n",
		"flannel's mode": kubernetes + "flannel: {mode: dokcer}\n",
	} {
		if c := cluster.Salvage(filepath.Join(t.TempDir(), "cluster.yaml"), []byte(file)); c != nil {
			t.Errorf("%s: got a cluster", name)
		}
	}
}
