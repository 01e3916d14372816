package verify

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// option is one line of a unit or of one of its drop-ins.
type option struct {
	*unit.UnitOption
	// file is the path of that unit or drop-in.
	file string
}

// readUnits returns the options of each unit in the order in which systemd reads
// them, whether the config writes them as units or as plain files.
func (c *checker) readUnits() map[string][]option {
	for _, u := range c.config.Systemd.Units {
		if u.Contents != nil && *u.Contents != "" {
			c.texts[plan.UnitDir+u.Name] = *u.Contents
		}
		for _, dropIn := range u.Dropins {
			if dropIn.Contents != nil {
				c.texts[plan.UnitDir+u.Name+".d/"+dropIn.Name] = *dropIn.Contents
			}
		}
	}
	units := map[string][]option{}
	for _, file := range c.textsIn(plan.UnitDir) {
		name, _, _ := strings.Cut(strings.TrimPrefix(file, plan.UnitDir), ".d/")
		units[name] = append(units[name], c.options(file)...)
	}
	return units
}

func (c *checker) options(file string) []option {
	parsed, err := unit.DeserializeOptions(strings.NewReader(c.texts[file]))
	if err != nil {
		c.errorf(c.origin(file), "contents", "systemd cannot read %s: %v", file, err)
	}
	options := make([]option, len(parsed))
	for i, o := range parsed {
		options[i] = option{o, file}
	}
	return options
}

// textsIn lists the known files below a directory, sorted.
func (c *checker) textsIn(dir string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.texts)), func(file string) bool { return !strings.HasPrefix(file, dir) })
}

func (c *checker) checkUnits(units map[string][]option) {
	defined := map[string]bool{}
	// A system extension or a config that is merged at boot may bring units that cannot be seen from here.
	unseen := len(c.config.Ignition.Config.Merge) > 0
	for _, n := range c.nodes() {
		defined[n.Path] = true
		unseen = unseen || strings.Contains(n.Path, "/extensions/") && c.origin(n.Path) != nil || path.Base(n.Path) == "enabled-sysext.conf"
	}
	for _, u := range c.config.Systemd.Units {
		origin := c.origin(plan.UnitDir + u.Name)
		if u.Mask != nil && *u.Mask {
			c.checkMask(u.Name, u.Enabled != nil && *u.Enabled, origin)
			continue
		}
		if u.Enabled == nil {
			continue
		}
		template := templateOf(u.Name)
		_, own := c.texts[plan.UnitDir+u.Name]
		_, ownTemplate := c.texts[plan.UnitDir+template]
		installs := slices.ContainsFunc(slices.Concat(units[u.Name], units[template]), func(o option) bool { return o.Section == "Install" })
		switch {
		case (own || ownTemplate) && *u.Enabled && !installs && c.texts[plan.UnitDir+u.Name] != "":
			c.errorf(origin, "enabled", "%s is enabled but has no [Install] section, so it would never start; add WantedBy=multi-user.target under [Install]", u.Name)
		case own || ownTemplate || defined[plan.UnitDir+u.Name] || c.OS.Ships(template):
		case unseen && origin != nil:
			c.warnf(origin, "name", "%s is neither defined here nor shipped by %s; make sure that an extension or a merged config brings it", u.Name, c.OS.Title)
		default:
			c.errorf(origin, "name", "%s is neither defined here nor shipped by %s, so enabled has no effect; correct the name or give its contents "+
				"(for a shipped unit that parbake does not know, %s)", u.Name, c.OS.Title, c.howToEnable())
		}
	}
}

const presetDir = "/etc/systemd/system-preset/"

func (c *checker) howToEnable() string {
	if c.OS.FullPreset {
		return `write "enable NAME" to a .preset file in ` + presetDir
	}
	return "add a link in " + plan.UnitDir + "multi-user.target.wants"
}

// checkUnitLinks finds links that are meant to start a unit, and that the first boot deletes.
func (c *checker) checkUnitLinks() {
	// A snippet's own presets, or a config that is merged at boot, may enable any unit.
	if !c.OS.FullPreset || len(c.textsIn(presetDir)) > 0 || len(c.config.Ignition.Config.Merge) > 0 {
		return
	}
	const deleted = "the first boot of %s deletes this link unless a preset enables %s; give that unit enabled: true"
	for _, link := range c.config.Storage.Links {
		dir, name := path.Split(link.Path)
		wants := strings.HasSuffix(dir, ".wants/") || strings.HasSuffix(dir, ".requires/")
		enabled := slices.ContainsFunc(c.config.Systemd.Units, func(u types.Unit) bool {
			return templateOf(u.Name) == templateOf(name) && util.IsTrue(u.Enabled)
		})
		if !strings.HasPrefix(dir, plan.UnitDir) || !wants || enabled {
			continue
		}
		if c.texts[plan.UnitDir+name] != "" || c.texts[plan.UnitDir+templateOf(name)] != "" {
			c.warnf(c.origin(link.Path), "path", deleted, c.OS.Title, name)
		} else if c.OS.Ships(templateOf(name)) {
			// The system's own presets enable many of its units.
			c.notef(c.origin(link.Path), "path", deleted, c.OS.Title, name)
		}
	}
}

func (c *checker) checkMask(name string, enabled bool, origin *yamldoc.Value) {
	needed := map[string]bool{
		"systemd-resolved.service": c.kubelet && c.ownResolver,
		"containerd.service":       c.kubelet || c.docker,
		"docker.service":           c.docker,
		"docker.socket":            c.docker,
	}
	switch ownMask := slices.ContainsFunc(c.Items, func(i *plan.Item) bool { return i.Masked && i.Path == plan.UnitDir+name }); {
	case needed[name]:
		c.errorf(origin, "mask", "this node's containers need %s; remove the mask", name)
	case ownMask && enabled:
		c.errorf(origin, "enabled", "parbake masks %s on this node, so it would not start; add mask: false if you mean to run it", name)
	}
}

// templateOf gives getty@.service for getty@tty1.service, and any other name as it is.
func templateOf(name string) string {
	if prefix, _, ok := strings.Cut(name, "@"); ok {
		return prefix + "@" + path.Ext(name)
	}
	return name
}

// checkOrdering finds a cycle of After= and Before=, which systemd would break by dropping a unit at random.
func (c *checker) checkOrdering(units map[string][]option) {
	type edge struct{ to, file string }
	waitsFor := map[string][]edge{"docker.service": {{to: "containerd.service"}}}
	for _, name := range slices.Sorted(maps.Keys(units)) {
		for _, o := range units[name] {
			for other := range strings.FieldsSeq(o.Value) {
				switch o.Name {
				case "After":
					waitsFor[name] = append(waitsFor[name], edge{other, o.file})
				case "Before":
					waitsFor[other] = append(waitsFor[other], edge{name, o.file})
				}
			}
		}
	}
	// The wait for a lease is not ordered after flanneld, but cannot end without it.
	if c.flannel {
		source := "flanneld.service"
		if c.kubelet {
			source = "kubelet.service"
		}
		waitsFor["flannel-wait.service"] = append(waitsFor["flannel-wait.service"], edge{to: source})
	}

	done := map[string]bool{}
	var trail, files []string
	var visit func(name string)
	visit = func(name string) {
		if start := slices.Index(trail, name); start >= 0 {
			c.errorf(c.origin(files[start:]...), "contents", "ordering cycle: %s -> %s, where each waits for the next; remove one After= or Before=", strings.Join(trail[start:], " -> "), name)
		} else if !done[name] {
			done[name] = true
			for _, e := range waitsFor[name] {
				trail, files = append(trail, name), append(files, e.file)
				visit(e.to)
				trail, files = trail[:len(trail)-1], files[:len(files)-1]
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(waitsFor)) {
		visit(name)
	}
}
