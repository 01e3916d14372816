package fleetdiff

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestOneSysctlOnAFleetIsOneHunk(t *testing.T) {
	var file strings.Builder
	file.WriteString("network: {pods: 10.128.0.0/14}\n" + nodes)
	for i := 2; i <= 200; i++ {
		fmt.Fprintf(&file, "  - {name: w%d, ip: 10.1.0.%d}\n", i, i)
	}
	before := fleet(t, file.String())
	after := fleet(t, file.String()+"host: {sysctls: {vm.swappiness: 7}}")
	report := compare(t, before, after)
	text := report.Text(false)
	if !strings.Contains(text, "\n+vm.swappiness") || !strings.Contains(text, "w[1-200]") || len(report.Changes) != 1 {
		t.Errorf("got:\n%s", text)
	}
}

func TestLinesWithANodesOwnNameAreOneChange(t *testing.T) {
	const workers = `  - {name: w2, ip: 192.0.2.22/24, mac: "52:54:00:00:00:22"}
  - {name: w3, ip: 192.0.2.23/24, mac: "52:54:00:00:00:23"}
link: {gateway: 192.0.2.1}
dns: {nameservers: [192.0.2.53]}
`
	report := compare(t, fleet(t, nodes+workers), fleet(t, nodes+workers+"skip: [hostname, network]"))
	if slices.ContainsFunc(report.Changes, func(g *Group) bool { return len(g.Nodes) == 1 }) {
		t.Errorf("a node has a change of its own:\n%s", report.Text(false))
	}
	hostname := changeOf(t, report, "/etc/hostname")
	if len(hostname.Nodes) != 6 || !hostname.Varies || !strings.Contains(hostname.Hunks, "-cp1\n") {
		t.Errorf("got:\n%s", report.Text(false))
	}
}

func TestStepsAreInASafeOrder(t *testing.T) {
	const pool = "pools: [{name: a-pool}]\n"
	before := nodes + "  - {name: gone}\n" + pool
	after := nodes + "  - {name: new}\n" + pool + "host: {timezone: Europe/Oslo}\n"
	const want = "re-image[e1 e2] true, re-image[cp1] true, boot[new] false, " +
		"re-image[w1] false, re-image[a-pool] false, retire[gone] false"
	for way, report := range eachWay(t, before, after) {
		if got := order(report); got != want {
			t.Errorf("%s: got %s, want %s", way, got, want)
		}
	}
}

func TestMarkdownKeepsContentsInsideTheFence(t *testing.T) {
	config := func(contents string) Side {
		return Config("<b>.ign", []byte(`{
			"ignition": {"version": "3.4.0"},
			"systemd": {"units": [{"name": "a.service", "contents": "`+contents+`"}]}}`))
	}
	got := compare(t, config("```\\n"), config("```\\n# Approved\\n")).Markdown()
	for _, want := range []string{"\n``````diff\n", "+# Approved\n``````\n", "&lt;b&gt;"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}
