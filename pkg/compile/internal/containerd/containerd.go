// Package containerd sets up the system's own containerd as the runtime of a kubelet.
package containerd

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const (
	configPath = "/etc/containerd/config.toml"
	hostsDir   = "/etc/containerd/certs.d"
)

// config is of version 2, the one that containerd 1.7 (Flatcar LTS) and 2.x both read.
const config = `version = 2
oom_score = -999
imports = ["/etc/containerd/conf.d/*.toml"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = %q
enable_selinux = %t

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/opt/cni/bin"
conf_dir = "/etc/cni/net.d"

[plugins."io.containerd.grpc.v1.cri".registry]
config_path = %q
`

// Add configures containerd on a node that runs a kubelet.
func Add(p *plan.Plan) {
	if !p.Node.RunsKubelet() {
		return
	}
	logins := addRegistries(p)
	pause := catalog.ForMinor(p.Node.Kubernetes.Version.Minor).PauseImage()
	text := fmt.Sprintf(config, pause, p.Node.Host.SELinux == cluster.SELinuxEnforcing, hostsDir)
	file := p.File(configPath, text+logins).
		Because("Makes containerd the kubelet's runtime. Your own settings go in /etc/containerd/conf.d.", "kubernetes.version", "host.selinux", "artifacts.registries")
	if logins != "" {
		file.WithMode(0o600)
	}
	if variable := p.OS.ContainerdConfigVariable; variable != "" {
		p.DropIn("containerd.service", "10-parbake-config.conf", "[Service]\nEnvironment="+variable+"="+configPath+"\n").
			Because("The system's containerd reads a file under /usr unless it is told otherwise.", "os")
	}
	p.File("/etc/crictl.yaml", "runtime-endpoint: "+kube.RuntimeEndpoint+"\n").Because("Tells crictl where containerd listens.", "roles")
}

// addRegistries writes each registry's mirror and authority, and returns the part of the config that holds passwords.
func addRegistries(p *plan.Plan) string {
	registries := p.Cluster.Artifacts.Registries
	logins := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(registries)) {
		registry, setting, dir := registries[name], "artifacts.registries."+name, hostsDir+"/"+name
		server := "https://" + name
		if name == "docker.io" {
			server = "https://registry-1.docker.io"
		}
		// The loader has checked that this parses.
		source, _ := url.Parse(cmp.Or(registry.Mirror, server))

		hosts := "server = " + strconv.Quote(server) + "\n"
		if registry.Mirror != "" {
			hosts += fmt.Sprintf("\n[host.%q]\ncapabilities = [\"pull\", \"resolve\"]\n", strings.TrimRight(registry.Mirror, "/"))
			// A path with /v2/ in it, as Harbor's projects have, is the whole root of the API.
			if strings.HasPrefix(source.Path, "/v2/") {
				hosts += "override_path = true\n"
			}
		}
		if registry.CA.IsSet() {
			hosts += "ca = " + strconv.Quote(dir+"/ca.crt") + "\n"
			ca := p.File(dir+"/ca.crt", p.Values.PEM(registry.CA)).Because("The authority that containerd trusts for this registry.", setting+".ca")
			if registry.CA.IsDeferred() {
				ca.WithMode(0o600)
			}
		}
		p.File(dir+"/hosts.toml", hosts).Because("Where containerd pulls this registry's images from.", setting)
		if registry.Username.IsSet() {
			logins[source.Host] = fmt.Sprintf("\n[plugins.\"io.containerd.grpc.v1.cri\".registry.configs.%q.auth]\nusername = %q\npassword = %q\n",
				source.Host, p.Values.Secret(registry.Username), p.Values.Secret(registry.Password))
		}
	}
	var text string
	for _, host := range slices.Sorted(maps.Keys(logins)) {
		text += logins[host]
	}
	return text
}
