package containerd

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const login = `
[plugins."io.containerd.grpc.v1.cri".registry.configs.%s.auth]
username = %s
password = %s
`

// addRegistries writes each registry's mirror and CA, and returns the part of the config that holds passwords.
func addRegistries(p *plan.Plan) string {
	registries := p.Cluster.Artifacts.Registries
	logins := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(registries)) {
		registry := registries[name]
		addRegistry(p, name, registry)
		if registry.Username.IsSet() {
			host := source(name, registry).Host
			username, password := p.Values.Secret(registry.Username), p.Values.Secret(registry.Password)
			logins[host] = fmt.Sprintf(login, quote(host), quote(username), quote(password))
		}
	}
	var text strings.Builder
	for _, host := range slices.Sorted(maps.Keys(logins)) {
		text.WriteString(logins[host])
	}
	return text.String()
}

// addRegistry writes the files that containerd reads at each pull.
func addRegistry(p *plan.Plan, name string, registry cluster.Registry) {
	setting := "artifacts.registries." + name
	dir := HostsDir + "/" + name

	hosts := "server = " + quote(server(name)) + "\n"
	headerTable := "header"
	if registry.Mirror != "" {
		table := "host." + quote(strings.TrimRight(registry.Mirror, "/"))
		headerTable = table + ".header"
		hosts += "\n[" + table + "]\n"
		hosts += `capabilities = ["pull", "resolve"]` + "\n"
		// A path with /v2/ in it, as Harbor's projects have, is the whole root of the API.
		if strings.HasPrefix(source(name, registry).Path, "/v2/") {
			hosts += "override_path = true\n"
		}
	}
	if registry.CA.IsSet() {
		hosts += "ca = " + quote(dir+"/ca.crt") + "\n"
		p.File(dir+"/ca.crt", p.Values.PEM(registry.CA)).
			PrivateIf(registry.CA.IsDeferred()).
			Because("The CA that containerd trusts for this registry.", setting+".ca").
			OnChange(plan.Live)
	}
	_, hasOwnLogin := DisplacedLogins(p)[name]
	if hasOwnLogin {
		hosts += loginHeader(p, headerTable, registry)
	}
	p.File(dir+"/hosts.toml", hosts).
		PrivateIf(hasOwnLogin).
		Because("Where containerd pulls this registry's images from.", setting).
		OnChange(plan.Live)
}

// loginHeader has containerd send a login with each request for one registry, without waiting to be asked.
func loginHeader(p *plan.Plan, table string, registry cluster.Registry) string {
	username := p.Values.Secret(registry.Username)
	encoded := base64.StdEncoding.EncodeToString([]byte(username + ":" + p.Values.Secret(registry.Password)))
	return fmt.Sprintf("\n# Logs in as %s.\n[%s]\nAuthorization = %s\n", username, table, quote("Basic "+encoded))
}

// A Displacement is why a registry's login is not the one that its host gets.
type Displacement struct {
	Host string
	// By is the registry that has another login for that host.
	By string
}

// DisplacedLogins returns them by the registry's name. config.toml holds only one login for a host,
// as Docker's config.json does, and that is the login of the last registry by name.
var DisplacedLogins = plan.PerCluster(func(c *cluster.Cluster) map[string]Displacement {
	registries := c.Artifacts.Registries
	holders := map[string]string{}
	displaced := map[string]Displacement{}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(registries))) {
		registry := registries[name]
		if !registry.Username.IsSet() {
			continue
		}
		host := source(name, registry).Host
		holders[host] = cmp.Or(holders[host], name)
		if held := registries[holders[host]]; held.Username != registry.Username || held.Password != registry.Password {
			displaced[name] = Displacement{Host: host, By: holders[host]}
		}
	}
	return displaced
})

func server(name string) string {
	if name == "docker.io" {
		return "https://registry-1.docker.io"
	}
	return "https://" + name
}

// source returns what containerd asks first for a registry's images.
func source(name string, registry cluster.Registry) *url.URL {
	parsed, _ := url.Parse(cmp.Or(registry.Mirror, server(name))) // the loader has checked it
	return parsed
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// quote writes a TOML string. The loader has refused control characters, and text that is not UTF-8.
func quote(text string) string { return `"` + escaper.Replace(text) + `"` }
