package units_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func TestRefusesMasksOnWhatTheNodeNeeds(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, rows{
		"resolved": {
			Snippet: verifytest.Unit("systemd-resolved.service", "mask: ▸true"),
			Want:    "need systemd-resolved.service",
		},
		"the kubelet": {Snippet: verifytest.Unit("kubelet.service", "mask: ▸true"), Want: "without kubelet.service"},
		"by a link": {
			Snippet: "storage: {links: [{target: /dev/null, path: ▸/etc/systemd/system/containerd.service}]}",
			Want:    "need containerd.service",
		},
	})
}

func TestWarnsOfSettingsWithNoEffect(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, rows{
		"the other system's unit": {
			Snippet: verifytest.Unit("▸zincati.service", "enabled: true"),
			Want:    "a unit of the other system",
		},
		"a drop-in for a misspelt unit": {
			Snippet: units(dropIn("▸kublet.service", "[Service]\nNice=1")),
			Want:    "did you mean kubelet.service?",
		},
		"the same as a file": {
			Snippet: file("▸/etc/systemd/system/kublet.service.d/a.conf", "[Service]\nNice=1"),
			Want:    "did you mean kubelet.service?",
		},
		"a misspelt template": {
			Snippet: verifytest.Unit("▸wg-quik@wg0.service", "enabled: true"),
			Want:    "did you mean wg-quick@wg0.service?",
		},
		"masked by the system": {
			Cluster: verifytest.FCOS,
			Snippet: verifytest.Unit("dnsmasq.service", "enabled: ▸true"),
			Want:    "Fedora CoreOS masks dnsmasq.service",
		},
		"wanted by a masked unit": {
			Snippet: units(defined("a.service", sleeps+"\n[Install]\n▸WantedBy=docker.service")) +
				"      enabled: true\n",
			Want: "parbake masks docker.service",
		},
		"a lesser unit of parbake's": {
			Snippet: verifytest.Unit("parbake-resolver.path", "mask: ▸true"),
			Want:    "[unit-needed-off]",
		},
	})
}

func TestNotesUnitsThatMayBeShipped(t *testing.T) {
	verifytest.ExpectRows(t, diag.Note, rows{
		"enabled":   {Snippet: verifytest.Unit("▸realmd.service", "enabled: true"), Want: "if the system lacks it"},
		"a drop-in": {Snippet: units(dropIn("▸realmd.service", "[Service]\nNice=1")), Want: "a drop-in has no effect"},
		"a link": {
			Cluster: verifytest.FCOS,
			Snippet: verifytest.Link("▸/etc/systemd/system/sockets.target.wants/podman.socket"),
			Want:    "deletes this link",
		},
	})
}

func TestPassesSettingsOfUnitsThatMayExist(t *testing.T) {
	linked := units(defined("x.service", sleeps)) +
		"storage: {links: [{path: /etc/systemd/system/multi-user.target.wants/x.service, target: ../x.service}]}"
	const preset = "{path: /etc/systemd/system-preset/10-x.preset, contents: {inline: enable x.service}}"
	verifytest.PassRows(t, rows{
		"shipped": {Snippet: verifytest.Unit("acpid.service", "enabled: true")},
		"unmasked": {
			Cluster: verifytest.FCOS,
			Snippet: units("    - {name: dnsmasq.service, enabled: true, mask: false}"),
		},
		"an extension's":       {Snippet: hasExtension + verifytest.Unit("tailscaled.service", "enabled: true")},
		"unknown and masked":   {Snippet: verifytest.Unit("realmd.service", "mask: true")},
		"off on both systems":  {Snippet: verifytest.Unit("zincati.service", "enabled: false")},
		"a mask that is there": {Snippet: verifytest.Unit("docker.service", "mask: true")},
		"for the nodes that have a kubelet": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: units(dropIn("kubelet.service", "[Service]\nNice=1")),
		},
		"disabled, and started by another": {
			Snippet: needing("Wants=kubelet.service") + "    - {name: kubelet.service, enabled: false}\n",
		},
		"a link on Flatcar": {Snippet: linked},
		"a link with a preset": {
			Cluster: verifytest.FCOS,
			Snippet: strings.Replace(linked, "{links:", "{files: ["+preset+"], links:", 1),
		},
	})
}
