package drift

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	unitDir        = "/etc/systemd/system"
	shippedUnitDir = "/usr/lib/systemd/system"
	maskTarget     = "/dev/null"
)

func unitPath(name string) string { return unitDir + "/" + name }

// Source: systemd.unit(5), as for all of this file.
var unitNamePattern = regexp.MustCompile(
	`^([\w:.\\-]+)(@([\w:.\\@-]*))?(\.(?:service|socket|device|mount|automount|swap|target|path|timer|slice))$`)

// A unitName is PREFIX.TYPE, a template PREFIX@.TYPE or an instance PREFIX@INSTANCE.TYPE.
type unitName struct {
	prefix, instance, suffix string
	templated                bool
}

func parseUnitName(name string) (unitName, bool) {
	m := unitNamePattern.FindStringSubmatch(name)
	if m == nil {
		return unitName{}, false
	}
	return unitName{prefix: m[1], templated: m[2] != "", instance: m[3], suffix: m[4]}, true
}

func (n unitName) String() string {
	if n.templated {
		return n.prefix + "@" + n.instance + n.suffix
	}
	return n.prefix + n.suffix
}

func (n unitName) isTemplate() bool { return n.templated && n.instance == "" }

// withInstance returns another instance of a template, or with none the template. Any other name stays.
func (n unitName) withInstance(instance string) unitName {
	if n.templated {
		n.instance = instance
	}
	return n
}

// expand fills in the specifiers that stand for parts of the name.
func (n unitName) expand(text string) string {
	return strings.NewReplacer(
		"%n", n.String(),
		"%N", strings.TrimSuffix(n.String(), n.suffix),
		"%p", n.prefix,
		"%j", n.prefix[strings.LastIndexByte(n.prefix, '-')+1:],
		"%i", n.instance,
	).Replace(text)
}

// An install is the [Install] sections of a unit and its drop-ins: the words of each key.
type install map[string][]string

// dependencyDirs gives the ending of the folder in which each key links a unit.
var dependencyDirs = map[string]string{"WantedBy": ".wants", "RequiredBy": ".requires", "UpheldBy": ".upholds"}

func parseInstall(texts ...string) install {
	in := install{}
	for _, text := range texts {
		section := ""
		for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "[") {
				section = line
			}
			if key, words, isSetting := strings.Cut(line, "="); isSetting && section == "[Install]" {
				in.set(strings.TrimSpace(key), strings.Fields(words))
			}
		}
	}
	return in
}

func (in install) set(key string, words []string) {
	if key == "DefaultInstance" || len(words) == 0 && key != "Also" {
		delete(in, key)
	}
	for _, word := range words {
		in[key] = append(in[key], strings.Trim(word, `"'`))
	}
}

// names returns the valid names that a key gives for a unit.
func (in install) names(key string, of unitName) (names []unitName) {
	for _, word := range in[key] {
		if name, ok := parseUnitName(of.expand(word)); ok {
			names = append(names, name)
		}
	}
	return names
}

// links returns the paths of those that enabling a unit makes.
func (in install) links(name unitName) (paths []string) {
	linked := name
	if name.isTemplate() {
		linked.instance = cmp.Or(in["DefaultInstance"]...)
	}
	for _, alias := range in.names("Alias", linked) {
		if alias.isTemplate() {
			alias.instance = name.instance
		}
		if alias != name && alias.suffix == name.suffix {
			paths = append(paths, unitPath(alias.String()))
		}
	}
	for key, ending := range dependencyDirs {
		for _, by := range in.names(key, linked) {
			// Only another template can want one that has no instance.
			if !linked.isTemplate() || by.templated {
				paths = append(paths, unitPath(by.String()+ending+"/"+linked.String()))
			}
		}
	}
	return paths
}

// linkedUnit returns the unit that a link below unitDir enables, or is an alias of. It is zero for any other.
func linkedUnit(at, target string) unitName {
	if isDependencyLink(at) {
		unit, _ := parseUnitName(path.Base(at))
		return unit
	}
	if path.Dir(at) != unitDir || path.Base(at) == path.Base(target) {
		return unitName{}
	}
	unit, _ := parseUnitName(path.Base(target))
	if alias, _ := parseUnitName(path.Base(at)); unit.isTemplate() {
		unit.instance = alias.instance
	}
	return unit
}

func isDependencyLink(at string) bool {
	dir := path.Dir(at)
	return path.Dir(dir) == unitDir && slices.Contains([]string{".wants", ".requires", ".upholds"}, path.Ext(dir))
}
