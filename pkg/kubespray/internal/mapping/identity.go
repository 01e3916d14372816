package mapping

import (
	"regexp"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
	"github.com/parbake/parbake/pkg/kubespray/internal/triage"
)

func (m *Mapper) identity(os cluster.OS) {
	m.set("version", cluster.FormatVersion)
	name := m.get("cluster_name")
	spelled := strings.ReplaceAll(strings.ToLower(m.text(name)), "_", "-")
	m.set("name", strings.TrimSuffix(spelled, "."), name)
	if os != "" {
		m.set("os", string(os))
		return
	}
	for _, hint := range osHints {
		// A hint is not worth refusing an inventory over, so an error just means no hint.
		v, err := m.resolver.Get(m.primary, hint.variable)
		if v == nil || err != nil || !hint.pattern.MatchString(python.Str(v.Data)) {
			continue
		}
		m.set("os", string(hint.os)).Comment = "guessed from " + hint.variable
		m.note("The system is taken to be %s, going by %s. Pass --os to choose.", hint.os, hint.variable)
		if hint.variable == "bootstrap_os" || hint.variable == "is_fedora_coreos" {
			m.judge(v, triage.Carried, "as os")
		}
		return
	}
	m.set("os", string(cluster.Flatcar)).Comment = "or fcos"
	m.note("Nothing in the inventory points to either system, so os is flatcar. Pass --os to choose.")
}

var namesFedoraCoreOS = regexp.MustCompile(`(?i)fedora.?coreos|(^|[^a-z])fcos`)

// osHints are tried in order. The user core is no hint: both systems have it.
var osHints = []struct {
	variable string
	pattern  *regexp.Regexp
	os       cluster.OS
}{
	{"is_fedora_coreos", regexp.MustCompile(`(?i)^(true|yes)$`), cluster.FedoraCoreOS},
	{"bootstrap_os", namesFedoraCoreOS, cluster.FedoraCoreOS},
	{"bootstrap_os", regexp.MustCompile(`(?i)coreos|flatcar`), cluster.Flatcar},
	{"ansible_python_interpreter", regexp.MustCompile(`^/opt/bin/`), cluster.Flatcar},
	{"bin_dir", regexp.MustCompile(`^/opt/bin/?$`), cluster.Flatcar},
	{"ansible_host", namesFedoraCoreOS, cluster.FedoraCoreOS},
	{"ansible_ssh_private_key_file", namesFedoraCoreOS, cluster.FedoraCoreOS},
}
