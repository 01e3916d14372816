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
	p.Image(pause).Because("Holds the namespaces of each pod.", "kubernetes.version")
	text := fmt.Sprintf(config, pause, p.Node.Host.SELinux == cluster.SELinuxEnforcing, hostsDir)
	p.File(configPath, text+logins).
		PrivateIf(logins != "").
		Because("Makes containerd the kubelet's runtime. Your own settings go in /etc/containerd/conf.d.",
			"kubernetes.version", "host.selinux", "artifacts.registries").
		OnChange(plan.Restart)
	if variable := p.OS.ContainerdConfigVariable; variable != "" {
		dropIn := "[Service]\nEnvironment=" + variable + "=" + configPath + "\n"
		p.DropIn("containerd.service", "10-parbake-config.conf", dropIn).
			Because("The system's containerd reads a file under /usr unless it is told otherwise.", "os").
			OnChange(plan.Restart)
	}
	p.File("/etc/crictl.yaml", "runtime-endpoint: "+kube.RuntimeEndpoint+"\n").
		Because("Tells crictl where containerd listens.", "roles").
		OnChange(plan.Live)
}

const login = `
[plugins."io.containerd.grpc.v1.cri".registry.configs.%q.auth]
username = %q
password = %q
`

// addRegistries writes each registry's mirror and CA, and returns the part of the config that holds passwords.
func addRegistries(p *plan.Plan) string {
	registries := p.Cluster.Artifacts.Registries
	logins := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(registries)) {
		registry := registries[name]
		host := addRegistry(p, name, registry)
		if registry.Username.IsSet() {
			username, password := p.Values.Secret(registry.Username), p.Values.Secret(registry.Password)
			logins[host] = fmt.Sprintf(login, host, username, password)
		}
	}
	var text string
	for _, host := range slices.Sorted(maps.Keys(logins)) {
		text += logins[host]
	}
	return text
}

// addRegistry writes the files that containerd reads at each pull, and returns the host that it will ask.
func addRegistry(p *plan.Plan, name string, registry cluster.Registry) string {
	setting := "artifacts.registries." + name
	dir := hostsDir + "/" + name
	server := "https://" + name
	if name == "docker.io" {
		server = "https://registry-1.docker.io"
	}
	// The loader has checked that this parses.
	source, _ := url.Parse(cmp.Or(registry.Mirror, server))

	hosts := "server = " + strconv.Quote(server) + "\n"
	if registry.Mirror != "" {
		hosts += fmt.Sprintf("\n[host.%q]\n", strings.TrimRight(registry.Mirror, "/"))
		hosts += `capabilities = ["pull", "resolve"]` + "\n"
		// A path with /v2/ in it, as Harbor's projects have, is the whole root of the API.
		if strings.HasPrefix(source.Path, "/v2/") {
			hosts += "override_path = true\n"
		}
	}
	if registry.CA.IsSet() {
		hosts += "ca = " + strconv.Quote(dir+"/ca.crt") + "\n"
		p.File(dir+"/ca.crt", p.Values.PEM(registry.CA)).
			PrivateIf(registry.CA.IsDeferred()).
			Because("The CA that containerd trusts for this registry.", setting+".ca").
			OnChange(plan.Live)
	}
	p.File(dir+"/hosts.toml", hosts).
		Because("Where containerd pulls this registry's images from.", setting).
		OnChange(plan.Live)
	return source.Host
}
