package units_test

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/diagtest"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func TestRefusesUnitsThatCannotStart(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"flanneld after it": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.DropIn("flanneld.service", `[Unit]\nAfter=docker.service`),
			Want:    "ordering cycle: docker.service -> flannel-wait.service -> flanneld.service -> docker.service",
		},
		"unit does not exist": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.Unit("▸blargh.service", "enabled: true"),
			Want:    "neither defined here nor shipped by Flatcar",
		},
		"other system's unit": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.Unit("▸zincati.service", "enabled: false"),
			Want:    "neither defined here nor shipped by Flatcar",
		},
		"resolved masked": {
			Cluster: verifytest.Flatcar,
			Snippet: verifytest.Unit("systemd-resolved.service", "mask: ▸true"),
			Want:    "need systemd-resolved.service",
		},
		"Docker in Kubernetes": {
			Cluster: verifytest.Flatcar,
			Snippet: verifytest.Unit("docker.service", "enabled: ▸true"),
			Want:    "parbake masks docker.service",
		},
	})
}

const linkedUnit = `
systemd: {units: [{name: x.service, contents: "[Service]\nExecStart=true"}]}
storage: {links: [{path: ▸/etc/systemd/system/multi-user.target.wants/x.service, target: ../x.service}]}`

func TestWarnsOfLinksThatTheFirstBootDeletes(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, map[string]verifytest.Row{
		"link to own unit": {
			Cluster: verifytest.FCOSDocker,
			Snippet: linkedUnit,
			Want:    "deletes this link",
		},
	})
	verifytest.ExpectRows(t, diag.Note, map[string]verifytest.Row{
		"link to a shipped unit": {
			Cluster: verifytest.FCOSDocker,
			Snippet: verifytest.Link("▸/etc/systemd/system/sockets.target.wants/podman.socket"),
			Want:    "deletes this link",
		},
	})
}

func TestPassesLinksThatStay(t *testing.T) {
	linked := strings.ReplaceAll(linkedUnit, diagtest.Mark, "")
	const preset = "{path: /etc/systemd/system-preset/10-x.preset, contents: {inline: enable x.service}}"
	verifytest.PassRows(t, map[string]verifytest.Row{
		"link on Flatcar": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: linked,
		},
		"link with a preset": {
			Cluster: verifytest.FCOSDocker,
			Snippet: strings.Replace(linked, "{links:", "{files: ["+preset+"], links:", 1),
		},
	})
}
