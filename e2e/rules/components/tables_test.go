package components_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/internal/part/component"
)

// A release is one on the bench. Its programs run here only with settings at which they exit at once.
type release struct {
	catalog.Version
	network *lab.Network
}

func programPath(version catalog.Version, name string) string {
	return cache.Path("releases", "kubernetes", version.Tag(), name)
}

func (r release) output(name string, args ...string) string {
	out, _ := r.network.Command(programPath(r.Version, name), args...).CombinedOutput()
	return string(out)
}

func installed(t *testing.T) []catalog.Version {
	folders := must(os.ReadDir(cache.Path("releases", "kubernetes")))(t)
	if len(folders) == 0 {
		t.Fatal("no release is installed")
	}
	versions := make([]catalog.Version, len(folders))
	for i, folder := range folders {
		check(t, versions[i].UnmarshalText([]byte(folder.Name())))
	}
	return versions
}

func TestTablesMatchThePrograms(t *testing.T) {
	network := lab.NewNetwork(t)
	for _, version := range installed(t) {
		r := release{version, network}
		for name, test := range map[string]func(*testing.T){
			"flags": r.testFlags, "fields": r.testFields, "gates": r.testGates, "plugins": r.testPlugins,
		} {
			t.Run(r.Series()+"/"+name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	}
}

// stopKubelet is a flag that the kubelet refuses only once it has read all its settings.
const stopKubelet = "--image-gc-high-threshold=200"

func (r release) testFlags(t *testing.T) {
	// Each program logs all its flags, those that --help hides too, before it finds that it cannot run.
	for program, stop := range map[component.Program]string{
		component.Kubelet:           stopKubelet,
		component.APIServer:         "--service-cluster-ip-range=none",
		component.ControllerManager: "--kubeconfig=/none",
		component.Scheduler:         "--kubeconfig=/none",
	} {
		table := program.Flags.In(r.Minor)
		logged := matches(`FLAG: --([\w-]+)=()`, r.output(program.Name, "--v=1", stop))
		expectSame(t, program.Name+"'s flags", table, logged)

		for name, kind := range matches(`(?m)^ +(?:-\w, )?--([\w-]+) ?(\S*)  `, r.output(program.Name, "--help")) {
			if want, isChecked := helpsTypes[table[name].Type]; isChecked && !slices.Contains(want, kind) {
				t.Errorf("%s --%s takes %q, and the table says %s", program.Name, name, kind, table[name].Type)
			}
		}
	}
}

// helpsTypes has the words with which --help shows each type that parbake checks.
// It shows another word for --seccomp-default, whose description has that in backquotes.
var helpsTypes = map[component.Type][]string{
	"bool": {"", "RuntimeDefault"}, "duration": {"duration"}, "ip": {"ip"}, "list": {"strings"},
	"int": {"int"}, "int32": {"int32"}, "int64": {"int"}, "uint32": {"uint32", "Level"}, "uint64": {"uint"},
	"float32": {"float32"}, "float64": {"float"}, "key=value": {"mapStringString"}, "key<value": {"mapStringString"},
}

func (r release) testFields(t *testing.T) {
	for _, c := range []struct {
		program          component.Program
		apiVersion, kind string
		stop, says       string
	}{
		{component.Kubelet, "kubelet.config.k8s.io/v1beta1", "KubeletConfiguration", stopKubelet, "failed to validate"},
		{component.KubeProxy, "kubeproxy.config.k8s.io/v1alpha1", "KubeProxyConfiguration", "--v=0", "failed validate"},
	} {
		table := c.program.Fields.In(r.Minor)
		config := sampleOf(table, "").(map[string]any)
		config["apiVersion"], config["kind"], config["noSuchField"] = c.apiVersion, c.kind, true
		// These two take effect before the validation.
		delete(config, "featureGates")
		config["logging"].(map[string]any)["format"] = "text"
		config["logging"].(map[string]any)["options"] = nil

		file := filepath.Join(t.TempDir(), "config.json")
		writeFile(t, file, string(must(json.Marshal(config))(t)))
		out := r.output(c.program.Name, "--config="+file, c.stop)
		unknown := matches(`unknown field \\?"([\w.]+)()`, out)
		expectSame(t, c.program.Name+"'s unknown fields", map[string]bool{"noSuchField": true}, unknown)
		if !strings.Contains(out, c.says) {
			t.Errorf("%s cannot decode values of the table's types:\n%s", c.program.Name, out)
		}
	}
}

// sampleOf returns a value of a field's type, with all the fields below it.
func sampleOf(table map[string]component.Type, field string) any {
	switch kind := table[field]; {
	case field == "" || kind == component.Object:
		object := map[string]any{}
		for path := range table {
			name := path[strings.LastIndex(path, ".")+1:]
			if strings.TrimPrefix(field+"."+name, ".") == path {
				object[name] = sampleOf(table, path)
			}
		}
		return object
	case kind == component.Map:
		return map[string]any{"key": sampleOf(table, field+".*")}
	case kind == component.List:
		return []any{sampleOf(table, field+".*")}
	case kind == component.Bool:
		return true
	case kind == component.Duration:
		return "1s"
	case kind == component.String:
		return "2026-01-01T00:00:00Z" // one string is a time
	}
	return 1
}

func (r release) testGates(t *testing.T) {
	table := component.Gates.In(r.Minor)
	// The help lists all but those that are GA or deprecated.
	listed := matches(`(\w+)=true\|false \(\w+ - default=(\w+)\)`, r.output("kube-apiserver", "--help"))
	delete(listed, "AllAlpha")
	delete(listed, "AllBeta")
	// The help shows the default that this one has only with --min-compatibility-version.
	delete(listed, "DRAFractionalCapacityRange")
	if len(listed) == 0 {
		t.Fatal("the help lists no gate")
	}
	for name, isOn := range listed {
		if gate, isKnown := table[name]; !isKnown || strconv.FormatBool(gate.Default) != isOn {
			t.Errorf("%s is %s by default, and the table has %+v, %t", name, isOn, gate, isKnown)
		}
	}

	var flipped []string
	locked := map[string]bool{}
	for name, gate := range table {
		flipped = append(flipped, fmt.Sprintf("%s=%t", name, !gate.Default))
		if gate.Locked {
			locked[name] = true
		}
	}
	flag := "--feature-gates=" + strings.Join(flipped, ",")
	for _, program := range []string{"kubelet", "kube-proxy", "kube-apiserver", "kube-controller-manager"} {
		out := r.output(program, flag)
		out, _, _ = strings.Cut(out, "Usage:")
		expectSame(t, program+"'s unknown gates", map[string]bool{}, matches(`unrecognized feature gate: (\w+)()`, out))
		expectSame(t, program+"'s locked gates", locked, matches(`gate (\w+) to (\w+), feature is locked`, out))
	}
}

func (r release) testPlugins(t *testing.T) {
	help := strings.Join(strings.Fields(r.output("kube-apiserver", "--help")), " ")
	for list := range matches(`Comma-delimited list of admission plugins: ([\w, ]+)\.()`, help) {
		expectSame(t, "admission plugins", component.AdmissionPlugins.In(r.Minor), matches(`(\w+)()`, list))
		return
	}
	t.Error("the help lists no plugin")
}

// matches maps the first group of each match to the second.
func matches(pattern, text string) map[string]string {
	found := map[string]string{}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found[match[1]] = match[2]
	}
	return found
}

func expectSame[T any](t *testing.T, what string, table map[string]T, program map[string]string) {
	t.Helper()
	onlyInTable, onlyInProgram := maps.Clone(table), maps.Clone(program)
	for name := range table {
		if _, inBoth := program[name]; inBoth {
			delete(onlyInTable, name)
			delete(onlyInProgram, name)
		}
	}
	if len(onlyInTable)+len(onlyInProgram) > 0 {
		t.Errorf("%s: only the table has %v, and only the program %v",
			what, slices.Sorted(maps.Keys(onlyInTable)), slices.Sorted(maps.Keys(onlyInProgram)))
	}
}
