// Package containerd sets up the system's own containerd as the runtime of a kubelet.
package containerd

import (
	"fmt"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Where containerd's files are.
const (
	Dir        = "/etc/containerd/"
	ConfigPath = Dir + "config.toml"
	DropInDir  = Dir + "conf.d"
	HostsDir   = Dir + "certs.d"
)

// template is of version 2, the one that containerd 1.7 (Flatcar LTS) and 2.x both read.
const template = `version = 2
oom_score = -999
imports = ["/etc/containerd/conf.d/*.toml"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = %s
enable_selinux = %t

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/opt/cni/bin"
conf_dir = "/etc/cni/net.d"

[plugins."io.containerd.grpc.v1.cri".registry]
config_path = %s
`

// Add configures containerd on a node that runs a kubelet.
func Add(p *plan.Plan) {
	if !p.Node.RunsKubelet() {
		return
	}
	logins := addRegistries(p)
	pause := catalog.ForMinor(p.Node.Kubernetes.Version.Minor).PauseImage()
	p.Image(pause).Because("Holds the namespaces of each pod.", "kubernetes.version")
	text := fmt.Sprintf(template, quote(pause), p.Node.Host.SELinux == cluster.SELinuxEnforcing, quote(HostsDir))
	p.File(ConfigPath, text+logins).
		PrivateIf(logins != "").
		Because("Makes containerd the kubelet's runtime. Your own settings go in /etc/containerd/conf.d.",
			"kubernetes.version", "host.selinux", "artifacts.registries").
		OnChange(plan.Restart)
	if variable := p.OS.ContainerdConfigVariable; variable != "" {
		dropIn := "[Service]\nEnvironment=" + variable + "=" + ConfigPath + "\n"
		p.DropIn("containerd.service", "10-parbake-config.conf", dropIn).
			Because("The system's containerd reads a file under /usr unless it is told otherwise.", "os").
			OnChange(plan.Restart)
	}
	p.File("/etc/crictl.yaml", "runtime-endpoint: "+kube.RuntimeEndpoint+"\n").
		Because("Tells crictl where containerd listens.", "roles").
		OnChange(plan.Live)
}
