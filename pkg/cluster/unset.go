package cluster

import (
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// An openMap is one whose keys are the user's. A key with no value is left out of it, which is
// right where the key was inherited. Anywhere else the user has probably meant to set something.
type openMap struct {
	path []string
	// advice says what becomes of such a key, and what to write instead.
	advice string
	// hasDefaults is set if a null may be there to remove one of parbake's own keys.
	hasDefaults bool
	// nests is set if its values may be maps too. In those, a null at the top of the file removes a key of parbake's.
	nests bool
}

const (
	flagAdvice  = `the flag is not passed; write true for a switch, "" for an empty value, or remove the key`
	fileAdvice  = "no file is written; name the file to put there"
	fieldAdvice = "it changes nothing; give it a value, or remove the key"
)

var (
	inheritedMaps = []openMap{
		{path: []string{"labels"}, advice: `the label is not set; write "" for a label with an empty value`},
		{path: []string{"links"}, advice: "the link is not set up; give it a card, like {interface: eno2}"},
		{path: []string{"host", "hosts"}, advice: "the name stays out of /etc/hosts; give it an address"},
		{
			path:        []string{"host", "sysctls"},
			advice:      "the parameter is not set; give it a value, or write null to remove one that parbake sets",
			hasDefaults: true,
		},
		{path: []string{"kubernetes", "extraArgs", "kubelet"}, advice: flagAdvice},
		{path: []string{"kubernetes", "kubelet"}, advice: fieldAdvice, nests: true},
	}
	sharedMaps = []openMap{
		{path: []string{"kubernetes", "extraArgs", "apiServer"}, advice: flagAdvice},
		{path: []string{"kubernetes", "extraArgs", "controllerManager"}, advice: flagAdvice},
		{path: []string{"kubernetes", "extraArgs", "scheduler"}, advice: flagAdvice},
		{path: []string{"kubernetes", "kubeProxy"}, advice: fieldAdvice},
		{path: []string{"kubernetes", "featureGates"}, advice: "the gate keeps its default; write true or false"},
		{path: []string{"kubernetes", "files", "apiServer"}, advice: fileAdvice},
		{path: []string{"kubernetes", "files", "controllerManager"}, advice: fileAdvice},
		{path: []string{"kubernetes", "files", "scheduler"}, advice: fileAdvice},
		{path: []string{"artifacts", "registries"}, advice: "it changes nothing; give it a mirror, a login or a ca"},
	}
)

func (m openMap) in(layer *yamldoc.Value) *yamldoc.Value {
	for _, name := range m.path {
		layer = layer.Field(name)
	}
	return layer
}

// unsetKeys holds the keys with no value, by their place in the file, which all uses of an anchor share.
type unsetKeys map[diag.Position]*unsetKey

type unsetKey struct {
	path, advice string
	// removes is set once the key has taken an inherited value from any node.
	removes bool
}

// note enters the keys with no value of a layer that is being laid over base.
func (u unsetKeys) note(maps []openMap, base, layer *yamldoc.Value) {
	for _, m := range maps {
		m.nests = m.nests && base != nil
		u.noteIn(m, m.in(base), m.in(layer))
	}
}

func (u unsetKeys) noteIn(m openMap, inherited, written *yamldoc.Value) {
	if written == nil || written.Kind != yamldoc.Map {
		return
	}
	for _, item := range written.Items {
		if m.nests {
			u.noteIn(m, inherited.Field(item.Name), item)
		}
		if item.IsSet() || m.hasDefaults && !item.IsBlank() {
			continue
		}
		key := u[item.KeyPos()]
		if key == nil {
			key = &unsetKey{path: item.Path, advice: m.advice}
			u[item.KeyPos()] = key
		}
		key.removes = key.removes || item.Overrides() || inherited.Field(item.Name) != nil
	}
}

func (l *loader) warnOfUnsetKeys(u unsetKeys) {
	for at, key := range u {
		if !key.removes {
			l.problems.Add(rule.KeyWithoutValue.Problem(at, key.path, "this key has no value, so %s", key.advice))
		}
	}
}
