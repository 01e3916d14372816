package docker

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const hub = "docker.io"

func registryFlags(c *cluster.Cluster) []string {
	var flags []string
	for _, name := range slices.Sorted(maps.Keys(c.Artifacts.Registries)) {
		registry := c.Artifacts.Registries[name]
		if name == hub && registry.Mirror != "" {
			flags = append(flags, "--registry-mirror="+registry.Mirror)
		}
		plain := "--insecure-registry=" + server(name, registry)
		if strings.HasPrefix(registry.Mirror, "http:") && !slices.Contains(flags, plain) {
			flags = append(flags, plain)
		}
	}
	return flags
}

// server returns the host that a registry's authority and credentials are for.
func server(name string, registry cluster.Registry) string {
	if mirror, err := url.Parse(registry.Mirror); err == nil {
		return cmp.Or(mirror.Host, name)
	}
	return name
}

func addRegistries(p *plan.Plan) {
	// Several registries may share one mirror.
	authorities := map[string][]cluster.PEM{}
	logins := map[string]string{}
	registries := p.Cluster.Artifacts.Registries
	for _, name := range slices.Sorted(maps.Keys(registries)) {
		registry := registries[name]
		host := server(name, registry)
		if registry.CA.IsSet() && !slices.Contains(authorities[host], registry.CA) {
			authorities[host] = append(authorities[host], registry.CA)
		}
		if registry.Username.IsSet() {
			if host == hub {
				host = "https://index.docker.io/v1/"
			}
			logins[host] = p.Values.Secret(registry.Username) + ":" + p.Values.Secret(registry.Password)
		}
	}

	const key = "artifacts.registries"
	for _, host := range slices.Sorted(maps.Keys(authorities)) {
		var bundle strings.Builder
		for _, ca := range authorities[host] {
			bundle.WriteString(p.Values.PEM(ca))
		}
		p.File("/etc/docker/certs.d/"+host+"/ca.crt", bundle.String()).
			PrivateIf(slices.ContainsFunc(authorities[host], cluster.PEM.IsDeferred)).
			Because("The private CA of a registry.", key).
			OnChange(plan.Live)
	}
	var auths []string
	for _, host := range slices.Sorted(maps.Keys(logins)) {
		login := base64.StdEncoding.EncodeToString([]byte(logins[host]))
		name, _ := json.Marshal(host) // a string always has a JSON form
		auths = append(auths, fmt.Sprintf(`%s: {"auth": "%s"}`, name, login))
	}
	if len(auths) > 0 {
		p.Private("/root/.docker/config.json", `{"auths": {`+strings.Join(auths, ", ")+"}}\n").
			Because("The credentials with which root pulls images.", key).
			OnChange(plan.Live)
	}
}
