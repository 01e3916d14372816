package fleetdiff

import (
	"fmt"
	"strings"
	"testing"
)

// overlay writes a fleet in docker mode. In a word such as e2, the letter is the role and the digit tells the node.
// A capital E is a member at another address.
func overlay(words string) string {
	text := "flannel: {mode: docker}\nnodes:\n"
	for word := range strings.FieldsSeq(words) {
		letter, digit := word[0], word[1]
		role, network := "etcd", "192.0.2"
		switch letter {
		case 'w':
			role = "worker"
		case 'E':
			network = "198.51.100"
		}
		text += fmt.Sprintf("- {name: n%c, ip: %s.1%c, roles: [%s]}\n", digit, network, digit, role)
	}
	return text
}

func TestEtcdKeepsItsDataOrDiffSaysSo(t *testing.T) {
	const (
		members = "the etcd member list"
		one     = "etcd has one member"
		none    = "no etcd member stays"

		change   = "host: {modules: [rbd]}\n"
		external = "etcd: {external: {endpoints: ['http://192.0.2.99:2379']}}\n"
	)
	for _, test := range []struct{ before, after, steps, hazards string }{
		{overlay("e1"), overlay("e1 e2 e3"), "boot[n2 n3] false, re-image[n1] true", members},
		{overlay("e1 w2"), overlay("e1 e2 e3"), "boot[n3] false, re-image[n2] true, re-image[n1] true", members},
		{
			overlay("e1 e2 e3"), overlay("e1 e2 e4"),
			"boot[n4] false, remove[n3] true, re-image[n1 n2] true, retire[n3] false", members,
		},
		{overlay("e1 e2 e3"), overlay("e1 e2 E3"), "re-image[n3] true, re-image[n1 n2] true", members},
		{overlay("e1 e2 e3"), overlay("e1 E2 E3"), "re-image[n1 n2 n3] true", members + "; several etcd members move"},
		{overlay("e1"), overlay("e1") + change, "snapshot[n1] false, re-image[n1] true, restore[n1] false", one},
		{overlay("e1 w2"), overlay("e1 w3"), "boot[n3] false, retire[n2] false", ""},
		{
			overlay("e1 e2 e3"), overlay("e1 w2"),
			"snapshot[n1] false, remove[n2 n3] true, re-image[n1 n2] true, restore[n1] false, retire[n3] false",
			members + "; " + one,
		},
		{overlay("e1"), overlay("e2"), "snapshot[n1] false, boot[n2] false, restore[n2] false, retire[n1] false", none},
		{
			overlay("e1 e2 e3 w7"), overlay("e4 e5 e6 w7"),
			"snapshot[n1 n2 n3] false, boot[n4 n5 n6] false, restore[n4] false, " +
				"re-image[n7] false, retire[n1 n2 n3] false",
			none,
		},
		{
			overlay("e1 e2 e3"), overlay("E1 E2 E3"),
			"snapshot[n1 n2 n3] false, re-image[n1 n2 n3] true, restore[n1] false", none,
		},
		{overlay("e1 w2"), overlay("w2") + external, "snapshot[n1] false, re-image[n2] false, retire[n1] false", none},
		{overlay("w2") + external, overlay("e1 w2"), "boot[n1] false, restore[n1] false, re-image[n2] false", none},
	} {
		for way, report := range eachWay(t, test.before, test.after) {
			text := report.Text(false)
			losesData := strings.Contains(test.hazards, one) || test.hazards == none
			if order(report) != test.steps || topicsOf(report) != test.hazards ||
				strings.Contains(text, "data is lost") != losesData ||
				strings.Contains(text, "parbake-etcd-wait on") != (test.hazards == members) ||
				strings.Contains(text, "etcd.awaitRestore set") != strings.Contains(test.steps, "restore") {
				t.Errorf("%s, from\n%s\nto\n%s\nwant %s with %q, got:\n%s",
					way, test.before, test.after, test.steps, test.hazards, text)
			}
		}
	}
}

func TestNoWaitComesBeforeTheLastMemberJoins(t *testing.T) {
	for way, report := range eachWay(t, overlay("e1 w2"), overlay("e1 e2 e3")) {
		var waits []bool
		for _, step := range report.Steps {
			waits = append(waits, strings.Contains(step.Advice, "parbake-etcd-wait"))
		}
		if fmt.Sprint(waits) != "[false true true]" {
			t.Errorf("%s: got:\n%s", way, report.Text(false))
		}
	}
}

func TestAFirstBuildLosesNothing(t *testing.T) {
	report := compare(t, Side{}, fleet(t, nodes))
	if order(report) != "boot[cp1 e1 e2 w1] false" || len(report.Hazards) > 0 {
		t.Errorf("got:\n%s", report.Text(false))
	}
}

func TestEtcdMovesUpOneMinorAtATime(t *testing.T) {
	for name, text := range map[string]string{
		"Kubernetes":      nodes,
		"a mirror":        nodes + "artifacts: {mirror: 'https://mirror.example'}\n",
		"docker, on fcos": strings.ReplaceAll(overlay("e1 e2 e3"), "roles", "os: fcos, roles"),
	} {
		for _, test := range []struct{ from, to, want string }{
			{"3.5.30", "3.6.8", ""},
			{"3.6.8", "3.6.7", ""},
			{"3.5.30", "3.7.0", "etcd"},
			{"3.6.8", "3.5.30", "etcd"},
		} {
			at := func(version string) string { return text + "etcd: {version: " + version + "}" }
			for way, report := range eachWay(t, at(test.from), at(test.to)) {
				if got := topicsOf(report); got != test.want {
					t.Errorf("%s, %s, from %s to %s: got %q, want %q", name, way, test.from, test.to, got, test.want)
				}
			}
		}
	}
}
