package mapping

import (
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/draft"
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
	"github.com/parbake/parbake/pkg/kubespray/internal/triage"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

// inputs are the variables of one section on one host.
type inputs [4]*vars.Value

// section maps variables that may differ from host to host. Hosts with the
// same inputs share its result.
type section struct {
	names          []string
	onlyKubernetes bool
	convert        func(inputs) []*draft.Setting

	results map[inputs][]*draft.Setting
}

func (m *Mapper) hostSections() []*section {
	sections := []*section{
		{names: []string{"host_architecture"}, convert: m.architecture},
		{names: []string{"additional_sysctl"}, convert: m.sysctls},
		{names: []string{"ntp_enabled", "ntp_manage_config", "ntp_servers", "ntp_timezone"}, convert: m.time},
		{names: []string{"http_proxy", "https_proxy", "no_proxy", "additional_no_proxy"}, convert: m.proxy},
		{names: []string{"preinstall_selinux_state"}, convert: m.selinux},
		{names: []string{"override_system_hostname"}, convert: m.hostname},
		{names: []string{"kube_version"}, onlyKubernetes: true, convert: m.kubernetesVersion},
		{names: []string{"node_labels"}, onlyKubernetes: true, convert: m.labels},
		{names: []string{"node_taints"}, onlyKubernetes: true, convert: m.taints},
	}
	if m.usesFlannel {
		sections = append(sections, &section{
			names:          []string{"flannel_interface", "flannel_interface_regexp"},
			onlyKubernetes: true,
			convert:        m.flannelLink,
		})
	}
	return slices.DeleteFunc(sections, func(s *section) bool { return !m.resolver.Defined(s.names...) })
}

func (s *section) settingsOf(m *Mapper, n member) []*draft.Setting {
	if s.onlyKubernetes && !n.inKubernetes {
		return nil
	}
	var in inputs
	for i, name := range s.names {
		in[i] = m.hostInput(n, name)
	}
	if s.results == nil {
		s.results = map[inputs][]*draft.Setting{}
	}
	if _, done := s.results[in]; !done {
		s.results[in] = present(s.convert(in)...)
	}
	return s.results[in]
}

// hostInput lets a proxy that needs a lookup or a vault value count as a secret
// one, which can be given at build time.
func (m *Mapper) hostInput(n member, name string) *vars.Value {
	if name == "http_proxy" || name == "https_proxy" {
		if v, err := m.resolver.Get(n.Host, name); vars.IsWithheld(err) {
			v.Secret = true
			v.Data = python.Vault{}
			return v
		}
	}
	return m.on(n.Host, name)
}

func (m *Mapper) architecture(in inputs) []*draft.Setting {
	if arch := m.text(in[0]); arch != "" && arch != "amd64" {
		return present(m.setting("arch", arch, in[0]))
	}
	m.judge(in[0], triage.Carried, "as arch, where it is the default")
	return nil
}

func (m *Mapper) sysctls(in inputs) (settings []*draft.Setting) {
	values := &python.Dict{} // of two entries of one name, the later wins
	for _, item := range items(in[0].Data) {
		name := m.field(in[0], item, "name")
		value := m.field(in[0], item, "value")
		if name == "" || value == "" {
			m.refuse(in[0], item, "a mapping with a name and a value")
		}
		values.Set(name, numberOrText(value))
	}
	for name, value := range values.All() {
		settings = append(settings, m.setting(under("host.sysctls", name), value, in[0]))
	}
	return settings
}

// numberOrText spares a whole number its quotes.
func numberOrText(text string) any {
	if n, err := strconv.Atoi(text); err == nil && strconv.Itoa(n) == text {
		return n
	}
	return text
}

func (m *Mapper) time(in inputs) (settings []*draft.Setting) {
	enabled, managed, servers, zone := in[0], in[1], in[2], in[3]
	if !m.flag(enabled) {
		for _, v := range in[1:] {
			m.notNeeded(v, "Kubespray ignores it while ntp_enabled is false (see host.ntp and host.timezone)")
		}
		return nil
	}
	m.judge(enabled, triage.Carried, "as the default: every node keeps its time by NTP")
	if m.flag(managed) || managed.Def == nil && servers.Def != nil {
		var hosts []any
		for _, entry := range items(servers.Data) {
			if words := strings.Fields(m.textIn(servers, entry)); len(words) > 0 {
				hosts = append(hosts, words[0]) // options such as iburst follow
			}
		}
		m.judge(managed, triage.Carried, "as host.ntp")
		if hosts != nil {
			settings = append(settings, m.setting("host.ntp", hosts, servers))
		}
	} else {
		m.notNeeded(servers, "Kubespray ignores it while ntp_manage_config is false (see host.ntp)")
	}
	if name := m.text(zone); name != "" && name != "UTC" {
		settings = append(settings, m.setting("host.timezone", name, zone))
	} else if name != "" {
		m.judge(zone, triage.Carried, "as host.timezone, where it is the default")
	}
	return settings
}

func (m *Mapper) proxy(in inputs) (settings []*draft.Setting) {
	for i, key := range []string{"host.proxy.http", "host.proxy.https"} {
		v := in[i]
		switch {
		case isEmpty(v.Data):
		case v.Secret || holdsSecret(v.Data):
			name := envPrefix + strings.ToUpper(v.Name)
			m.judge(v, triage.Carried,
				"as %s, but not its value, which may be secret: export %s before building", key, name)
			settings = append(settings, m.setting(key, fromEnvironment(name), v))
		case strings.Contains(m.text(v), "://"):
			settings = append(settings, m.setting(key, m.text(v), v))
		default: // as curl reads it
			settings = append(settings, m.setting(key, "http://"+m.text(v), v))
		}
	}
	noProxy, additional := in[2], in[3]
	if exempt := m.words(noProxy, additional); settings != nil && exempt != nil {
		return append(settings, m.setting("host.proxy.noProxy", exempt, noProxy, additional))
	}
	const why = "there is no proxy, or nothing to exempt"
	m.notNeeded(noProxy, why)
	m.notNeeded(additional, why)
	return settings
}

func (m *Mapper) selinux(in inputs) []*draft.Setting {
	switch m.text(in[0]) {
	case "enforcing":
		return present(optional(m.setting("host.selinux", "enforcing", in[0])))
	case "disabled":
		m.unsupported(in[0], "neither system can disable SELinux; it stays permissive, which blocks nothing")
	}
	return nil
}

func (m *Mapper) hostname(in inputs) []*draft.Setting {
	if m.flag(in[0]) {
		return nil
	}
	return present(m.setting("skip", []any{"hostname"}, in[0]))
}

func optional(s *draft.Setting) *draft.Setting {
	if s != nil {
		s.Optional = true
	}
	return s
}

func (m *Mapper) kubernetesVersion(in inputs) []*draft.Setting {
	if version := m.text(in[0]); version != "" {
		return present(optional(m.setting("kubernetes.version", strings.TrimPrefix(version, "v"), in[0])))
	}
	return nil
}

func (m *Mapper) labels(in inputs) (settings []*draft.Setting) {
	_, isDict := structure(in[0].Data).(*python.Dict)
	if !isDict && !isEmpty(in[0].Data) && !holdsSecret(in[0].Data) {
		m.unsupported(in[0], "Kubespray ignores it too, as it is not a mapping; "+
			"write the labels as name: value under labels")
		return nil
	}
	for key, value := range m.dict(in[0]).All() {
		text := m.textIn(in[0], value)
		if _, isBool := value.(bool); isBool {
			text = python.Str(value) // True, as Kubespray prints it
		}
		settings = append(settings, m.setting(under("labels", key), text, in[0]))
	}
	return settings
}

func (m *Mapper) taints(in inputs) []*draft.Setting {
	taints := m.words(in[0])
	for i, taint := range taints {
		taints[i] = strings.Replace(python.Str(taint), "=:", ":", 1)
	}
	if taints == nil {
		return nil
	}
	return present(m.setting("taints", taints, in[0]))
}

func (m *Mapper) flannelLink(in inputs) []*draft.Setting {
	if link := m.text(in[0]); link != "" {
		m.notNeeded(in[1], "flannel tries flannel_interface first")
		return present(m.setting("flannel.interface", link, in[0]))
	}
	if pattern := m.text(in[1]); pattern != "" {
		// Kubespray pastes it between double quotes, so inventories double each backslash.
		return present(m.setting("flannel.interfaceRegex", strings.ReplaceAll(pattern, `\\`, `\`), in[1]))
	}
	return nil
}
