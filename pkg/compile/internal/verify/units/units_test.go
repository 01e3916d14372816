package units_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

type rows = map[string]verifytest.Row

// units returns a snippet with the given entries of systemd.units.
func units(entries ...string) string { return "systemd:\n  units:\n" + strings.Join(entries, "") }

func block(text, indent string) string {
	return "|\n" + indent + strings.ReplaceAll(text, "\n", "\n"+indent) + "\n"
}

// defined is a unit that is not enabled.
func defined(name, text string) string {
	return "    - name: " + name + "\n      contents: " + block(text, "        ")
}

func enabled(name, text string) string {
	return defined(name, text+"\n[Install]\nWantedBy=multi-user.target") + "      enabled: true\n"
}

func dropIn(name, text string) string {
	return "    - name: " + name + "\n      dropins:\n        - name: zz.conf\n          contents: " +
		block(text, "            ")
}

// service is a snippet with the enabled unit a.service, whose [Service] section has those lines.
func service(lines string) string { return units(enabled("a.service", "[Service]\n"+lines)) }

// needing is a snippet with the enabled unit a.service, whose [Unit] section has those lines.
func needing(lines string) string { return units(enabled("a.service", "[Unit]\n"+lines+"\n"+sleeps)) }

const sleeps = "[Service]\nExecStart=/usr/bin/sleep 9"

func file(path, text string) string {
	return verifytest.File(path, "contents:\n        inline: "+block(text, "          "))
}

const (
	mergesAtBoot = "ignition: {config: {merge: [{source: 'https://192.0.2.2/site.ign'}]}}\n"
	hasExtension = "storage: {files: [{path: /etc/extensions/a.raw, contents: {source: 'https://192.0.2.2/a.raw'}}]}\n"
)

func TestRefusesUnitsThatDoNotLoad(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, rows{
		"two commands in one file": {
			Snippet: service("ExecStart=/usr/bin/true\n▸ExecStart=/usr/bin/false"),
			Want:    "or set Type=oneshot",
		},
		"two commands in one line": {
			Snippet: service("▸ExecStart=/usr/bin/find /var -exec rm {} ;  -print"),
			Want:    `write \; for an argument`,
		},
		"two commands, and a comment spoils the type": {
			Snippet: service("▸Type=oneshot # once\nExecStart=/usr/bin/true\nExecStart=/usr/bin/true"),
			Want:    "put the comment on a line of its own [unit-second-execstart]",
		},
		"the type of parbake's unit is changed": {
			Snippet: units(dropIn("kubelet.service", "[Service]\n▸Type=oneshot")),
			Want:    "[unit-oneshot-restart]",
		},
		"a second command for Docker": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: units(dropIn("docker.service", "[Service]\n▸ExecStart=/usr/bin/dockerd --bip=${FLANNEL_SUBNET}")),
			Want:    "[unit-second-execstart]",
		},
		"a second command for a family": {
			Snippet: file("/etc/systemd/system/site-.service.d/a.conf", "[Service]\n▸ExecStart=/usr/bin/true") +
				units(enabled("site-agent.service", sleeps)),
			Want: "refuse site-agent.service",
		},
		"the command is only cleared": {
			Snippet: units(dropIn("containerd.service", "[Service]\n▸ExecStart=")),
			Want:    "it has no ExecStart=",
		},
		"the section is misspelt": {
			Snippet: units(enabled("a.service", "▸[service]\nExecStart=/usr/bin/true")),
			Want:    "did you mean [Service]? [unit-incomplete]",
		},
		"a timer starts the broken unit": {
			Snippet: units(enabled("a.timer", "[Timer]\nOnBootSec=1"), defined("a.service", "▸[Service]\nNice=1")),
			Want:    "it has no ExecStart=",
		},
		"a variable for the folder": {Snippet: service("▸ExecStart=${BIN}/a"), Want: "only in arguments"},
		"an encoded URL":            {Snippet: service("▸ExecStart=/usr/bin/curl http://a/b%20c"), Want: "write %%"},
		"D-Bus with no name": {
			Snippet: units(enabled("a.service", "▸[Service]\nType=dbus\nExecStart=/usr/bin/true")),
			Want:    "no BusName=",
		},
		"a socket with no address": {
			Snippet: units(enabled("sshd.socket", "▸[Socket]\nAccept=yes")),
			Want:    "no ListenStream=",
		},
	})
}

func TestWarnsWhereTheNodeMayLive(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, rows{
		"nothing starts the unit": {
			Snippet: units(defined("a.service", sleeps+"\n▸ExecStart=/usr/bin/true")),
			Want:    "nothing that starts it",
		},
		"a config is merged at boot": {
			Snippet: mergesAtBoot + units(dropIn("kubelet.service", "[Service]\n▸ExecStart=/opt/bin/kubelet")),
			Want:    "merged at boot",
		},
		"the unit may be for other nodes": {
			Snippet: needing("ConditionHost=builder\n▸Requires=docker.service"),
			Want:    "where its condition holds",
		},
		"a drop-in is only cut short": {
			Snippet: units(dropIn("kubelet.service", "[Service]\n▸ExecStartPre=./prepare")),
			Want:    "ignore zz.conf from this line on",
		},
		"the command may fail": {
			Snippet: service("▸ExecStartPre=-./prepare\nExecStart=/usr/bin/true"),
			Want:    "would ignore this ExecStartPre=",
		},
	})
}

func TestPassesUnitsThatLoad(t *testing.T) {
	verifytest.PassRows(t, rows{
		"oneshot with two commands": {
			Snippet: service("Type=oneshot\nExecStart=/usr/bin/true\nExecStart=/usr/bin/true"),
		},
		"oneshot that only stops": {Snippet: service("RemainAfterExit=yes\nExecStop=/usr/bin/sync")},
		"oneshot that only succeeds": {
			Snippet: units(enabled("a.service", "[Unit]\nSuccessAction=reboot\n[Service]\nType=oneshot")),
		},
		"a drop-in makes it oneshot": {
			Snippet: file("/etc/systemd/system/service.d/a.conf", "[Service]\nNice=1") +
				units(dropIn("sshd.service", "[Service]\nType=oneshot\nExecStart=/usr/bin/true")),
		},
		"a shipped oneshot": {Snippet: units(dropIn("fstrim.service", "[Service]\nExecStart=/usr/bin/true"))},
		"a masked unit":     {Snippet: units(dropIn("docker.service", "[Service]\nExecStart=/usr/bin/dockerd"))},
		"the instance has the command": {
			Snippet: units(defined("a@.service", "[Service]\nNice=1"), dropIn("a@b.service", sleeps)),
		},
		"the instance hides the template's drop-in": {
			Snippet: units(defined("a@.service", "[Service]\nNice=1"), dropIn("a@b.service", sleeps)) +
				file("/etc/systemd/system/a@.service.d/zz.conf", sleeps),
		},
		"a downloaded drop-in may clear the command": {
			Snippet: verifytest.File("/etc/systemd/system/kubelet.service.d/a.conf",
				"contents: {source: 'https://a/b'}") +
				units(dropIn("kubelet.service", "[Service]\nExecStart=/opt/bin/kubelet")),
		},
		"a mount's path is not clean": {
			Snippet: units(enabled("var-a.b.mount", "[Mount]\nWhat=/dev/sdb\nWhere=/var//a.b/")),
		},
		"a mount's path is its name": {Snippet: units(enabled("var-a.mount", "[Mount]\nWhat=/dev/sdb"))},
		"a file beside the drop-ins": {Snippet: file("/etc/systemd/system/kubelet.service.d/site.env", "A=b")},
	})
}

func TestWarnsOfFilesThatSystemdDoesNotRead(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, rows{
		"folder": {Snippet: file("▸/etc/systemd/system/kubelet.d/a.conf", sleeps), Want: "the unit's whole name"},
		"unit":   {Snippet: file("▸/etc/systemd/system/agent", sleeps), Want: "with its type"},
	})
}

func TestReportsAFlagThatIsTooLongForIgnition(t *testing.T) {
	flags := "{v: '2', provider-id: ▸" + strings.Repeat("x", 2048) + "}"
	files := rulecase.Files{rulecase.ClusterFile: "kubernetes: {extraArgs: {kubelet: " + flags + "}}\n"}
	verifytest.Expect(t, files, diag.Error, "shorten the value")
}
