package running_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const (
	allRoles = "etcd, worker"
	// memberCount counts those with a vote.
	memberCount = "parbake-etcdctl member list | grep -c ', false$'"
)

// numbered returns the key nodes, with nodeN for the Nth of these roles, unless that is empty.
func numbered(roles ...string) string {
	text := "nodes:\n"
	for i, ofNode := range roles {
		const line = "- {name: node%[1]d, roles: [%[2]s], ip: 192.0.2.1%[1]d/24, mac: '52:54:00:00:00:1%[1]d'}\n"
		if ofNode != "" {
			text += fmt.Sprintf(line, i+1, ofNode)
		}
	}
	return text
}

func (s *site) setBacklog(t *testing.T, backlog int) {
	s.Merge(t, fmt.Sprintf("host: {sysctls: {net.core.somaxconn: '%d'}}", backlog))
}

func (s *site) expectBacklog(t *testing.T, backlog int, names ...string) {
	t.Helper()
	for _, name := range names {
		s.machines[name].Expect(t, "cat /proc/sys/net/core/somaxconn", fmt.Sprint(backlog))
	}
}

func TestApplyRollsOutSafely(t *testing.T) {
	s := bootSite(t, numbered(allRoles, allRoles, allRoles, "worker"), "host: {sysctls: {net.core.somaxconn: '1000'}}")
	owner := t
	for _, scene := range []struct {
		name string
		play func(*testing.T)
	}{
		{"nothing changes without a yes", s.checkItAsks},
		{"the leader goes last, after a snapshot", s.checkOrderOfMembers},
		{"an older file takes --rollback", s.checkOlderFile},
		{"no second member is touched", s.checkSecondMember},
		{"an unreachable worker is named", s.checkAbsentWorker},
		{"a re-image, with a second operator at the door", func(t *testing.T) { s.checkReimageWith(t, owner) }},
		{"two members leave", s.checkMembersLeave},
	} {
		if !t.Run(scene.name, scene.play) {
			return
		}
	}
}

func (s *site) checkItAsks(t *testing.T) {
	s.setBacklog(t, 1001)
	s.Expect(t, 0, "apply", "--dry-run").ExpectOutput(t, "Update node4 (live)", "/etc/sysctl.d/90-parbake.conf")
	s.Expect(t, 1, "apply").ExpectOutput(t, "--yes")
	s.expectBacklog(t, 1000, "node1", "node2", "node3", "node4")
}

func (s *site) checkOrderOfMembers(t *testing.T) {
	// The file's order would put node1 first. Only the leader can hand over.
	id := s.machines["node1"].Run(t, "parbake-etcdctl member list | awk -F ', ' '$3 == \"node1\" { print $1 }'")
	for _, name := range []string{"node2", "node3"} {
		_, _ = s.machines[name].Try("parbake-etcdctl move-leader " + id)
	}
	output := s.Apply(t).Output()
	t.Log(output)
	s.expectBacklog(t, 1001, "node1", "node2", "node3", "node4")

	var order []string
	for _, match := range regexp.MustCompile(`(?m)^(\w+): (saved|confirmed)`).FindAllStringSubmatch(output, -1) {
		order = append(order, match[1])
	}
	if want := []string{"etcd", "node2", "node3", "node1", "node4"}; !slices.Equal(order, want) {
		t.Fatalf("the order was %v, not %v", order, want)
	}
	place := regexp.MustCompile(`snapshot on (\w+) as (\S+)`).FindStringSubmatch(output)
	s.machines[place[1]].Run(t, "etcdutl snapshot status "+place[2])
	s.machines[place[1]].Expect(t, "stat --format=%a "+place[2], "600")

	if got := s.Apply(t).Stdout(); got != "Nothing to do.\n" {
		t.Errorf("a second run printed:\n%s", got)
	}
}

func (s *site) checkOlderFile(t *testing.T) {
	s.setBacklog(t, 1000)
	s.Expect(t, 1, "apply", "--yes", "--force").ExpectOutput(t, "older than the cluster", "--rollback")
	s.expectBacklog(t, 1001, "node1", "node4")
	s.Apply(t, "--rollback")
	s.expectBacklog(t, 1000, "node1", "node2", "node3", "node4")
}

func (s *site) checkSecondMember(t *testing.T) {
	// A clean stop would wait for etcd's clients.
	s.machines["node3"].Run(t, "systemctl stop --no-block etcd; systemctl kill --signal=KILL etcd || true")
	s.setBacklog(t, 1002)
	s.Expect(t, 1, "apply", "--yes", "--node=node2").ExpectOutput(t, "node3 is not healthy", "does not touch a second")
	s.expectBacklog(t, 1000, "node1", "node2", "node3", "node4")
	s.machines["node3"].Run(t, "systemctl start etcd")
}

func (s *site) checkAbsentWorker(t *testing.T) {
	s.machines["node4"].Run(t, "nft 'table inet cut { chain in { type filter hook input priority 0; "+
		"tcp dport 22 reject with tcp reset; }; }'")
	s.Expect(t, 1, "apply", "--yes").ExpectOutput(t, "Unreachable: node4")
	s.expectBacklog(t, 1002, "node1", "node2", "node3")
	s.machines["node4"].Run(t, "nft delete table inet cut")
}

// checkReimageWith plays the firmware for a command that hands over the config, and then waits for the wipe.
// The new boot belongs to the owner of the site.
func (s *site) checkReimageWith(t, owner *testing.T) {
	s.machines["node1"].Run(t, "parbake-etcdctl put kept yes")
	s.Merge(t, numbered(allRoles, allRoles, "etcd", "worker"))
	s.Expect(t, 1, "apply", "--yes").ExpectOutput(t, "Re-image node3", "--reimage-with", "waits until node3")
	s.expectBacklog(t, 1000, "node4")

	wiped := filepath.Join(s.Dir, "wiped")
	if err := syscall.Mkfifo(wiped, 0o600); err != nil {
		t.Fatal(err)
	}
	const command = `echo "wipe $PARBAKE_NODE at $PARBAKE_ADDRESS with $PARBAKE_CONFIG $(stat -c %a "$PARBAKE_CONFIG")."
		cat wiped`
	job := s.Start(t, "apply", "--yes", "--timeout=2m", "--reimage-with", command)
	job.AwaitOutput(t, ".ign 600.")
	path := regexp.MustCompile(`wipe node3 at 192.0.2.13 with (\S+)`).FindStringSubmatch(job.Output())[1]
	config, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s.Expect(t, 1, "apply", "--yes").ExpectOutput(t, "another apply", fmt.Sprintf("(process %d)", job.Pid))

	s.machines["node3"].Wipe(t, config)
	if err := os.WriteFile(wiped, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s.machines["node3"].PowerOn(owner)
	job.Expect(t, 0)
	t.Log(job.Output())
	s.expectBacklog(t, 1002, "node3", "node4")
	s.machines["node3"].Expect(t, memberCount, "3")
	s.machines["node3"].Expect(t, "parbake-etcdctl get kept --print-value-only --consistency=s", "yes")
	if _, err := os.Stat(path); err == nil {
		t.Errorf("%s is still there", path)
	}
}

func (s *site) checkMembersLeave(t *testing.T) {
	s.Merge(t, numbered(allRoles, "", "", "worker"))
	output := s.Apply(t).Output()
	t.Log(output)
	if strings.Index(output, "node1: confirmed") > strings.Index(output, ": removing") {
		t.Error("a vote went before the member that stays had restarted")
	}
	s.machines["node1"].Expect(t, memberCount, "1")
	for _, name := range []string{"node2", "node3"} {
		s.machines[name].Expect(t, "systemctl show --property=LoadState,ActiveState --value etcd", "masked\ninactive")
	}
	s.Expect(t, 0, "status")
}
