// Package mapping turns what a Kubespray inventory says into the settings of a
// cluster file, and keeps account of each variable that it used.
package mapping

import (
	"errors"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/kubespray/internal/draft"
	"github.com/parbake/parbake/pkg/kubespray/internal/inventory"
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
	"github.com/parbake/parbake/pkg/kubespray/internal/triage"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

// Mapper maps one inventory.
type Mapper struct {
	Draft    draft.Draft
	Notes    []string  // choices made where no variable of the user's decided
	Refusals diag.List // values that nothing can be made of

	inv      *inventory.Inventory
	resolver *vars.Resolver
	members  []member
	kubelets []*inventory.Host
	primary  *inventory.Host // whose values count for the cluster: its first control-plane host

	usesFlannel, dualStack bool
	// readingOptional is set while reading what a cluster works without. A value
	// that cannot be evaluated is then reported, and does not stop the import.
	readingOptional bool

	unset    map[string]*vars.Value
	readings map[string]*vars.Value // the value taken for each cluster-wide variable
	verdicts map[*vars.Value]triage.Verdict
	judged   []*vars.Value // the keys of verdicts, in order
	created  []createdSetting
	// nodeSettings counts those of all nodes.
	nodeSettings int
}

// createdSetting is a setting, and its key without the parts that the user named.
type createdSetting struct {
	*draft.Setting
	section string
}

// Map drafts the cluster file of an inventory whose groups went through AddDerivedGroups.
func Map(inv *inventory.Inventory, path string, os cluster.OS) *Mapper {
	m := &Mapper{
		Draft:    draft.Draft{Pos: diag.Position{File: path}},
		inv:      inv,
		resolver: vars.NewResolver(inv),
		unset:    map[string]*vars.Value{},
		readings: map[string]*vars.Value{},
		verdicts: map[*vars.Value]triage.Verdict{},
	}
	if m.findMembers() {
		m.identity(os)
		m.network()
		m.dns()
		m.flannel()
		m.kubernetes()
		m.nodes()
		m.readingOptional = true
		m.etcd()
		m.security()
		m.tuning()
		m.kubeletSettings()
		m.registries()
	}
	return m
}

// on reads a variable of one host. It never returns nil: what is undefined, or
// could not be evaluated, has Kubespray's plain default or no data.
func (m *Mapper) on(host *inventory.Host, name string) *vars.Value {
	v, err := m.resolver.Get(host, name)
	if err != nil {
		m.unreadable(v, err)
	}
	if v == nil || err != nil {
		return m.fallback(name)
	}
	return v
}

func (m *Mapper) fallback(name string) *vars.Value {
	if m.unset[name] == nil {
		data, _ := vars.Default(name)
		if strings.Contains(python.Str(data), "{{") {
			data = nil
		}
		m.unset[name] = &vars.Value{Name: name, Data: data}
	}
	return m.unset[name]
}

func (m *Mapper) unreadable(v *vars.Value, err error) {
	if fact, ok := errors.AsType[*vars.FactError](err); ok {
		m.unsupported(v, "%v; write the value into the cluster file", fact)
		return
	}
	failed, ok := errors.AsType[*vars.Error](err)
	if !ok {
		return // a default that rests on something the user did not set
	}
	message := failed.Err.Error()
	if m.readingOptional && (vars.IsWithheld(err) || vars.IsUndefined(err)) {
		m.unsupported(v, "%s; %s", message, m.remedy(failed.Def.Name))
		return
	}
	if failed.Def.Name != v.Name && v.Def != nil && !strings.Contains(message, " -> ") {
		message += " (" + v.Name + " depends on it)"
	}
	m.Refusals.Errorf(failed.Def.Pos, failed.Def.Name, "%s; %s", message, m.remedy(failed.Def.Name))
}

func (m *Mapper) remedy(name string) string {
	remedy := "write the value out, or pass -e " + name + "=VALUE"
	if len(m.inv.Encrypted) > 0 {
		remedy += "; " + m.inv.Encrypted[0] + " is encrypted and was not read"
	}
	return remedy
}

// get reads a variable of which a cluster has one value.
func (m *Mapper) get(name string) *vars.Value { return m.getFrom(m.primary, name) }

func (m *Mapper) getFrom(host *inventory.Host, name string) *vars.Value {
	if v := m.readings[name]; v != nil {
		return v
	}
	v := m.on(host, name)
	differsOn := func(other *inventory.Host) bool {
		w, err := m.resolver.Get(other, name)
		return w != nil && w.Def == v.Def && (err != nil || !vars.Alike(v.Data, w.Data))
	}
	if v.PerHost && v.Def != nil && slices.ContainsFunc(m.kubelets, differsOn) {
		m.unsupported(v, "its template differs from host to host, and a cluster file has one value for all; choose one")
		v = m.fallback(name)
	}
	m.readings[name] = v
	return v
}

// setting makes a key such as "dns.search", or returns nil if it would give a secret away.
func (m *Mapper) setting(key string, value any, from ...*vars.Value) *draft.Setting {
	path, rest, deeper := strings.Cut(key, "\x00")
	s := &draft.Setting{Key: strings.Split(path, "."), Value: value, From: from}
	if deeper {
		s.Key = append(s.Key, strings.Split(rest, "\x00")...)
	}
	var names []string
	for _, v := range from {
		if v.Def != nil {
			names = append(names, v.Name)
		}
	}
	s.Comment = strings.Join(names, ", ")
	if names == nil && len(from) > 0 {
		s.Comment = from[0].Name + " (Kubespray's default)"
	}
	fromSecret := slices.ContainsFunc(from, func(v *vars.Value) bool { return v.Secret })
	if !isReference(value) && (fromSecret || holdsSecret(value)) {
		for _, v := range from {
			m.unsupported(v, "it holds or is built from a password, token or vault value, which import never writes; "+
				"set %s yourself", path)
		}
		return nil
	}
	m.created = append(m.created, createdSetting{Setting: s, section: path})
	return s
}

// under extends a key by parts that the user named, which may hold dots.
func under(key string, parts ...string) string { return key + "\x00" + strings.Join(parts, "\x00") }

// set adds a setting to the top of the file. The result is never nil, so callers can adjust it.
func (m *Mapper) set(key string, value any, from ...*vars.Value) *draft.Setting {
	s := m.setting(key, value, from...)
	if s == nil {
		return &draft.Setting{}
	}
	m.Draft.Settings = append(m.Draft.Settings, s)
	return s
}

// add puts settings at the top of the file, and passes over nil.
func (m *Mapper) add(settings ...*draft.Setting) {
	m.Draft.Settings = append(m.Draft.Settings, present(settings...)...)
}

// setUnless writes a value only if it differs from parbake's default.
func (m *Mapper) setUnless(ours any, key string, value any, v *vars.Value) {
	m.add(m.settingUnless(ours, key, value, v))
}

func (m *Mapper) settingUnless(ours any, key string, value any, v *vars.Value) *draft.Setting {
	switch {
	case isEmpty(v.Data) || value == nil:
	case !vars.Alike(ours, value):
		return m.setting(key, value, v)
	case v.Def != nil && !vars.IsDefault(v.Name, v.Def.Value) && !vars.IsDefault(v.Name, v.Data):
		m.judge(v, triage.Carried, "as %s, where it is the default", key)
	default:
		m.judge(v, triage.NotNeeded, triage.IsDefault)
	}
	return nil
}

// refuse stops the import over a value. It quotes the value unless that may be secret.
func (m *Mapper) refuse(v *vars.Value, value any, want string) {
	at := m.Draft.Pos
	if v.Def != nil {
		at = v.Def.Pos
	}
	_, encrypted := value.(python.Vault)
	switch {
	case encrypted && m.readingOptional:
		m.unsupported(v, "it is encrypted with ansible-vault; %s", m.remedy(v.Name))
		return
	case encrypted:
		m.Refusals.Errorf(at, v.Name,
			"the value is needed, and it is encrypted with ansible-vault; %s", m.remedy(v.Name))
		return
	}
	shown := python.Kind(value)
	if text := python.Repr(value); !v.Secret && !holdsSecret(value) && len(text) < 80 {
		shown = text
	}
	m.Refusals.Errorf(at, v.Name, "%s is not %s; correct it in the inventory", shown, want)
}
