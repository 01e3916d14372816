package converge_test

import (
	"crypto/sha512"
	"fmt"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/suite"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/remote/remotetest"
)

func (n *node) expectRefusal(t *testing.T, b *build, words ...string) {
	t.Helper()
	before := n.tree(t)
	err := n.stage(t, b, drift.MendOptions{})
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got the error %v, want one with %q", err, word)
		}
	}
	n.tree(t).expect(t, before, "as it was before the change that it has refused")
}

func TestAFreshNodeIsInspectedInTwoCommands(t *testing.T) {
	t.Parallel()
	for _, shape := range suite.Shapes(standin.FCOS) {
		file := baseFile(string(shape), "kubernetes-plane") + "kubernetes: {hardening: cis}"
		b := new(site).build(t, source{cluster: file})
		n := firstBoot(t, b)
		var commands [][]string
		counted := node{Shell: remotetest.Func(func(c remote.Command) ([]byte, error) {
			commands = append(commands, c.Args)
			return n.Run(t.Context(), c)
		})}
		counted.expectSame(t, b, "after its first boot")
		// One is for the paths, and one for the system.
		if len(commands) > 2 {
			t.Errorf("on %s there are further commands: %q", shape, commands[1:])
		}
	}
}

func TestPrograms(t *testing.T) {
	t.Parallel()
	var site site
	file := baseFile("flatcar", "kubernetes-plane")
	old := site.build(t, source{cluster: file + "etcd: {version: 3.6.18}"})
	n := firstBoot(t, old)

	next := site.build(t, source{cluster: file, pinned: true})
	n.expectRefusal(t, next, "cannot install http://"+mirrorAddress+"/github.com/etcd-io/etcd", "404")

	// The pins are those of the programs that the node has, so its kubelet stays, and it does not reboot.
	if _, differences := n.inspect(t, next); differences.Effect() != record.Restart {
		t.Errorf("a new etcd and a first lock take a %s: %+v", differences.Effect(), differences)
	}
	n.try(t, next, drift.MendOptions{EtcdStays: true})
	n.revert(t)
	if got := n.run(t, "cat /opt/bin/etcd"); strings.Contains(got, "3.6.18") {
		t.Errorf("the revert has brought back %s", got)
	}
	n.run(t, "timeout 10 /opt/bin/parbake-download /etc/parbake/downloads /etc/parbake/downloaded")

	n.apply(t, next)
	want := n.tree(t)
	n.run(t, "echo mine >/opt/bin/kubectl; rm /opt/cni/bin/bridge; chmod -x /opt/bin/crictl")
	n.apply(t, next)
	n.tree(t).expect(t, want, "as it was before its programs were edited")
}

// The stand-in's Ignition has no network here, so the fresh node gets the same contents inline.
func TestRemoteFiles(t *testing.T) {
	t.Parallel()
	var site site
	with := func(contents string) *build {
		b := site.build(t, source{
			cluster: baseFile("fcos", "docker-worker") + "butane: [a.bu]",
			files: map[string]string{
				"a.bu": "storage: {files: [{path: /opt/site/a, mode: 0750, user: {name: core}, " + contents + "}]}",
			},
		})
		b.mirror["one"], b.mirror["two"] = []byte("1"), []byte("2")
		return b
	}
	const hashed = "contents: {source: 'http://%s/%s', verification: {hash: sha512-%x}}"
	n := firstBoot(t, with("contents: {inline: '1'}"))
	withOne := n.tree(t)["/var/opt/site/a"]

	wrong := with(fmt.Sprintf(hashed, mirrorAddress, "two", sha512.Sum512([]byte("3"))))
	n.expectRefusal(t, wrong, "/opt/site/a does not have the hash")

	for _, step := range []struct{ contents, want string }{
		{fmt.Sprintf(hashed, mirrorAddress, "two", sha512.Sum512([]byte("2"))), "2"},
		{"contents: {inline: a}, append: [{source: 'http://" + mirrorAddress + "/two'}, {inline: b}]", "a2b"},
		{"contents: {source: 'http://" + mirrorAddress + "/one'}", "1"},
	} {
		b := with(step.contents)
		n.apply(t, b)
		if got := n.run(t, "cat /opt/site/a"); got != step.want {
			t.Fatalf("%s gives %q, want %q", step.contents, got, step.want)
		}
		n.expectSame(t, b, "after the change")
	}
	if got := n.tree(t)["/var/opt/site/a"]; got != withOne {
		t.Errorf("the file is %s, and Ignition's was %s", got, withOne)
	}
}
