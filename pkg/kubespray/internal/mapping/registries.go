package mapping

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
	"github.com/parbake/parbake/pkg/kubespray/internal/triage"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

func (m *Mapper) registries() {
	// Of two mirrors of one registry the later wins, so the oldest spelling goes first.
	docker := m.get("docker_registry_mirrors")
	older := m.get("containerd_registries")
	mirrors := m.get("containerd_registries_mirrors")
	m.mirror("docker.io", items(docker.Data), docker)
	for host, urls := range m.dict(older).All() {
		m.mirror(host, items(urls), older)
	}
	for _, registry := range items(mirrors.Data) {
		list, _ := m.dictIn(mirrors, registry).Get("mirrors")
		var urls []any
		for _, mirror := range items(list) {
			url := m.field(mirrors, mirror, "host")
			insecure, _ := python.Bool(m.field(mirrors, mirror, "skip_verify"))
			if insecure && !strings.HasPrefix(url, "http:") {
				m.unsupported(mirrors, "the mirrors are carried over, but not skip_verify; "+
					"name each one's authority in artifacts.registries.HOST.ca")
			}
			if _, ok := m.dictIn(mirrors, mirror).Get("header"); ok {
				m.unsupported(mirrors, "the mirrors are carried over, but not their headers; "+
					"set username and password in artifacts.registries")
			}
			urls = append(urls, url)
		}
		m.mirror(m.field(mirrors, registry, "prefix"), urls, mirrors)
	}
	m.registryLogins()
}

func (m *Mapper) mirror(host string, urls []any, v *vars.Value) {
	urls = slices.DeleteFunc(slices.Clone(urls), func(url any) bool {
		return url == "https://registry-1.docker.io" || url == "https://"+host // no mirror, but the registry itself
	})
	if len(urls) == 0 {
		m.notNeeded(v, "it names no mirror")
		return
	}
	m.set(under("artifacts.registries", host, "mirror"), m.textIn(v, urls[0]), v).Optional = true
	if len(urls) > 1 {
		m.unsupported(v, "a registry has one mirror, so the first was taken; choose another in artifacts.registries")
	}
}

// registryLogins needs only the registries' names, so it reads the variable
// unevaluated: its passwords are often lookups.
func (m *Mapper) registryLogins() {
	def := m.inv.Lookup(m.primary, "containerd_registry_auth")
	if def == nil {
		return
	}
	v := &vars.Value{Name: def.Name, Def: def}
	for _, login := range items(def.Value) {
		var host string
		if dict, ok := login.(*python.Dict); ok {
			value, _ := dict.Get("registry")
			host, _ = value.(string)
		}
		if host == "" || strings.ContainsAny(host, "{@/") {
			m.unsupported(v, "a registry is not named as a plain host; "+
				"set its username and password in artifacts.registries")
			continue
		}
		prefix := envPrefix + strings.ToUpper(strings.NewReplacer(".", "_", "-", "_", ":", "_").Replace(host))
		m.set(under("artifacts.registries", host, "username"), fromEnvironment(prefix+"_USERNAME"), v)
		m.set(under("artifacts.registries", host, "password"), fromEnvironment(prefix+"_PASSWORD"), v)
		m.judge(v, triage.Carried,
			"as artifacts.registries, but not the logins: export the variables that the file names")
	}
}
