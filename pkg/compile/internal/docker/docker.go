// Package docker puts Docker's default bridge on the node's flannel lease, or keeps Docker off a Kubernetes node.
package docker

import (
	"embed"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/compile/internal/flannel"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.conf *.service *.path *.sh
var files embed.FS

var sources = plan.Embedded(files)

const bridgePath = "/etc/flannel/bridge.env"

// Add sets up Docker.
func Add(p *plan.Plan) {
	switch {
	case p.Node.InKubernetes():
		for _, unit := range []string{"docker.service", "docker.socket"} {
			p.Unit(unit, "").Mask().
				Because("Pods run on containerd. Docker would only add firewall rules that drop their traffic.",
					"flannel.mode").
				OnChange(plan.Reboot)
		}
	case p.Node.RunsDocker():
		addOverlay(p)
		addRegistries(p)
	}
}

func addOverlay(p *plan.Plan) {
	const mode = "flannel.mode"
	command := slices.Clone(p.OS.Dockerd)
	for _, flag := range registryFlags(p.Cluster) {
		command = append(command, plan.Argument(flag))
	}
	const options = "flannel-options.conf"
	p.DropIn("docker.service", options, sources.Fill(p, options, "@DOCKERD@", strings.Join(command, " "))).
		Because("Docker starts only with a lease, and reads its bridge address and MTU from it at each start. "+
			"flanneld masquerades, so Docker does not.", mode, "artifacts.registries").
		OnChange(plan.Restart)
	p.Want("docker.service").
		Because("Starts Docker at boot, so that containers with a restart policy come back.", mode).
		OnChange(plan.Live)
	p.DropIn("flannel-wait.service", "docker.conf", sources.Text(p, "flannel-wait-docker.conf")).
		Because("Hands the lease to Docker, "+
			"and starts Docker also when the lease comes after the first wait has failed.", mode).
		OnChange(plan.Live)

	bridge := plan.Env("POD_NETWORK", p.Cluster.Network.Pods.String(), "TUNNEL", flannel.Tunnel(p.Cluster))
	p.File(bridgePath, bridge).
		Because("Which packets are the overlay's.",
			"network.pods", "flannel.backend", "flannel.vni", "flannel.directRouting").
		OnChange(plan.Restart)
	sources.Script(p, "parbake-docker-bridge").
		Because("Removes a docker0 that is left from another lease, "+
			"and lets the overlay's packets past Docker's drop rules.", mode).
		OnChange(plan.Restart)

	const whyLease = "Restarts Docker if the lease changes, and only then."
	sources.Script(p, "parbake-docker-lease").
		Because("Turns a checked lease into Docker's options. "+whyLease, mode).
		OnChange(plan.Live)
	sources.Unit(p, "flannel-lease.service").Because(whyLease, mode).OnChange(plan.Live)
	sources.Unit(p, "flannel-lease.path").Enable().Because(whyLease, mode).OnChange(plan.Restart)
}
