package vars

import (
	"regexp"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/inventory"
	"github.com/parbake/parbake/pkg/kubespray/internal/jinja"
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

// FactError says that a template needs what Ansible learns from a running machine.
type FactError struct{ Name string }

func (e *FactError) Error() string {
	return "it needs " + e.Name + ", which only a running machine knows"
}

var (
	factName       = regexp.MustCompile(`^(ansible_|fallback_ip)`)
	connectionName = regexp.MustCompile(
		`^ansible_(ssh_\w+|become\w*|user|port|password|connection|python_interpreter|private_key_file)$`)
)

// hostNames is what a template can name: the variables of the host that it is
// evaluated for or, through hostvars, those of another.
type hostNames struct {
	*evaluation
	of *inventory.Host
}

func (n hostNames) Get(name string) (any, error) {
	// What is read through hostvars is the same whoever reads it.
	dependsOnHost := func(condition bool) { n.value.PerHost = n.value.PerHost || condition && n.of == n.host }
	switch name {
	case "inventory_hostname":
		dependsOnHost(true)
		return n.of.Name, nil
	case "inventory_hostname_short":
		dependsOnHost(true)
		short, _, _ := strings.Cut(n.of.Name, ".")
		return short, nil
	case "inventory_dir":
		return n.inv.Dir, nil
	case "group_names":
		return groupNames(n.of), nil
	case "groups":
		return groups{n.Resolver}, nil
	case "hostvars":
		return hostvars{n.evaluation}, nil
	}
	dependsOnHost(n.hostLevel[name])
	value, err := n.Resolver.Get(n.of, name)
	switch {
	case value != nil:
		dependsOnHost(value.PerHost)
		n.value.Uses = append(n.value.Uses, value)
		n.value.Secret = n.value.Secret || value.Secret
		return value.Data, err
	case factName.MatchString(name) && !connectionName.MatchString(name):
		return nil, &FactError{name}
	}
	return nil, &jinja.UndefinedError{Name: name}
}

func groupNames(host *inventory.Host) []any {
	var names []any
	for _, group := range host.Profile.Groups[1:] { // without "all"
		names = append(names, group.Name)
	}
	slices.SortFunc(names, func(a, b any) int { return strings.Compare(python.Str(a), python.Str(b)) })
	return names
}

type groups struct{ *Resolver }

func (g groups) Get(name string) (any, error) {
	if g.inv.Group(name) == nil {
		return nil, &jinja.UndefinedError{Name: "the group " + name}
	}
	if g.members[name] == nil {
		names := []any{}
		for _, host := range g.inv.Members(name) {
			names = append(names, host.Name)
		}
		g.members[name] = names
	}
	return g.members[name], nil
}

type hostvars struct{ *evaluation }

func (h hostvars) Get(name string) (any, error) {
	host := h.inv.Host(name)
	if host == nil {
		return nil, &jinja.UndefinedError{Name: "a host that it looks for in hostvars"}
	}
	return hostNames{h.evaluation, host}, nil
}
