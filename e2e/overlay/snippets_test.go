//go:build full

package overlay_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// parbake's table of facts and the shapes are written apart. Each snippet goes through plain Butane to Ignition,
// and validate --strict must refuse just those at which Ignition stops.
func TestSnippetsThatStopIgnition(t *testing.T) {
	t.Parallel()
	variants := map[standin.Shape]string{
		standin.Flatcar: "variant: flatcar\nversion: 1.1.0\n",
		standin.FCOS:    "variant: fcos\nversion: 1.5.0\n",
	}
	appending := func(path string) string { return "storage: {files: [{path: " + path + ", append: [{inline: '#'}]}]}" }
	for name, test := range map[string]struct {
		shape   standin.Shape
		snippet string
		// stop is part of Ignition's message. Without one, the machine must boot.
		stop string
	}{
		"append to a link":    {standin.Flatcar, appending("/etc/motd"), "non regular file"},
		"append to a file":    {standin.Flatcar, appending("/etc/ssh/sshd_config"), ""},
		"folder on a link":    {standin.Flatcar, "storage: {directories: [{path: /etc/coreos}]}", "non-directory"},
		"/boot":               {standin.FCOS, appending("/boot/x"), "read-only file system"},
		"user under /usr":     {standin.FCOS, "passwd: {users: [{name: etcd, shell: /bin/sh}]}", "does not exist in"},
		"its groups":          {standin.FCOS, "passwd: {users: [{name: kube, groups: [docker]}]}", ""},
		"group under /usr":    {standin.FCOS, "passwd: {groups: [{name: users}]}", "already exists"},
		"group in /etc":       {standin.Flatcar, "passwd: {groups: [{name: docker}]}", "already exists"},
		"member, under /usr":  {standin.Flatcar, "passwd: {users: [{name: me, groups: [kvm]}]}", "does not exist"},
		"member, within /etc": {standin.Flatcar, "passwd: {users: [{name: me, groups: [docker, sudo]}]}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := newCluster(t, test.shape, oneNode, "butane: [snippet.bu]")
			snippet := cluster.WriteFile(t, "snippet.bu", []byte(variants[test.shape]+test.snippet))
			config, err := exec.Command(cache.Program("butane"), "--strict", snippet).Output()
			if err != nil {
				t.Fatal(err)
			}
			m := lab.NewNetwork(t).NewMachine(t, lab.Spec{Name: "m", Shape: test.shape, Ignition: config})
			err = m.TryPowerOn(t)
			stops := test.stop != ""
			if stops != (err != nil) || stops && !strings.Contains(err.Error(), test.stop) {
				t.Errorf("want a stop that says %q, got: %v", test.stop, err)
			}

			validate := exec.Command(parbake.Binary(t), "validate", "--strict", parbake.File)
			validate.Dir = cluster.Dir
			out, err := validate.CombinedOutput()
			if stops != (err != nil) || stops != strings.Contains(string(out), "snippet.bu:") {
				t.Errorf("Ignition stops: %t; validate says (%v):\n%s", stops, err, out)
			}
		})
	}
}
