package inventory

import "go.yaml.in/yaml/v3"

const dynamicAdvice = "parbake runs nothing; " +
	"save its hosts with `ansible-inventory -i FILE --list --yaml --export` and import that"

// readYAML reads an inventory file in YAML or JSON.
func (inv *Inventory) readYAML(file, text string) error {
	f, groups, err := parseYAML(file, text)
	if err != nil {
		return err
	}
	for _, e := range groups {
		if e.key == "plugin" && e.value.Kind == yaml.ScalarNode || e.key == "_meta" {
			return errorAt(e.pos, "this file belongs to a dynamic inventory, and %s", dynamicAdvice)
		}
	}
	for _, e := range groups {
		if err := inv.yamlGroup(f, e, 0); err != nil {
			return err
		}
	}
	return nil
}

func (inv *Inventory) yamlGroup(f *yamlFile, e entry, depth int) error {
	sections, err := f.entries(e.value, "group "+e.key, depth)
	if err != nil {
		return err
	}
	group := inv.addGroup(e.key, e.pos)
	for _, section := range sections {
		if section.key != "hosts" && section.key != "children" && section.key != "vars" {
			inv.warnings.Warnf(section.pos, "",
				"Ansible skips %s, because a group holds only hosts, children and vars; check its indentation under %s",
				section.key, e.key)
			continue
		}
		entries, err := f.section(section, group, depth)
		if err != nil {
			return err
		}
		switch section.key {
		case "hosts":
			err = inv.yamlHosts(f, group, entries)
		case "vars":
			err = inv.yamlGroupVars(f, group, entries)
		default:
			err = inv.yamlChildren(f, group, entries, depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// section lists a group's hosts, children or vars. A bare name stands for a mapping of one.
func (f *yamlFile) section(section entry, group *Group, depth int) ([]entry, error) {
	if n := section.value; n.Kind == yaml.ScalarNode && n.Tag == "!!str" {
		return []entry{{n.Value, f.pos(n), &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}}}, nil
	}
	return f.entries(section.value, section.key+" of "+group.Name, depth)
}

func (inv *Inventory) yamlChildren(f *yamlFile, group *Group, children []entry, depth int) error {
	for _, child := range children {
		if err := inv.yamlGroup(f, child, depth+1); err != nil {
			return err
		}
		group.addChild(inv.groups[child.key], child.pos)
	}
	return nil
}

func (inv *Inventory) yamlHosts(f *yamlFile, group *Group, hosts []entry) error {
	for _, host := range hosts {
		entries, err := f.entries(host.value, "the variables of "+host.key, 0)
		if err != nil {
			return err
		}
		vars, err := f.vars(entries)
		if err != nil {
			return err
		}
		if err := inv.addHosts(group, host.key, host.pos, vars); err != nil {
			return err
		}
	}
	return nil
}

func (inv *Inventory) yamlGroupVars(f *yamlFile, group *Group, entries []entry) error {
	vars, err := f.vars(entries)
	if err != nil {
		return err
	}
	for _, v := range vars {
		if err := inv.setGroupVar(group, v); err != nil {
			return err
		}
	}
	return nil
}
