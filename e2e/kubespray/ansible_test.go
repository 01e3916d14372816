// Package kubespray_test holds the importer to the real Ansible.
//
// Each fixture records Ansible's reading in ansible.json, and the importer's own
// tests compare with that record. The tests here keep the record true.
package kubespray_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/e2e/internal/parbake"
)

var update = flag.Bool("update", false, "record Ansible's readings anew")

func fixture(elem ...string) string {
	return parbake.Checkout(append([]string{"fixtures", "kubespray"}, elem...)...)
}

func run(t *testing.T, program string, args ...string) []byte {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(),
		"ANSIBLE_HOME="+cmd.Dir,
		"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=1",
		"LC_ALL=C.UTF-8",
	)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return out
}

func decode[T any](t *testing.T, data []byte) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in\n%s", err, data)
	}
	return value
}

// checkRecord fails unless the file holds the value.
func checkRecord(t *testing.T, path string, value any) {
	live, err := json.MarshalIndent(value, "", " ")
	if err == nil && *update {
		err = os.WriteFile(path, append(live, '\n'), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	recorded, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(decode[any](t, live), decode[any](t, recorded)) {
		t.Errorf("%s is not what Ansible reads, which is:\n%s", path, live)
	}
}

// reading is the part of ansible-inventory --list that does not depend on its version.
type reading struct {
	Groups   map[string][]string       `json:"groups"` // those with hosts, descendants included, sorted
	HostVars map[string]map[string]any `json:"hostvars"`
}

func list(t *testing.T, inventory string) reading {
	listed := decode[map[string]struct {
		Hosts, Children []string
		HostVars        map[string]map[string]any
	}](t, run(t, "ansible-inventory", "-i", inventory, "--list"))
	var members func(group string) []string
	members = func(group string) []string {
		hosts := slices.Clone(listed[group].Hosts)
		for _, child := range listed[group].Children {
			hosts = append(hosts, members(child)...)
		}
		slices.Sort(hosts)
		return slices.Compact(hosts)
	}
	r := reading{map[string][]string{}, listed["_meta"].HostVars}
	for group := range listed {
		if hosts := members(group); len(hosts) > 0 {
			r.Groups[group] = hosts
		}
	}
	for _, vars := range r.HostVars {
		for name, value := range vars {
			if object, ok := value.(map[string]any); ok && object["__ansible_vault"] != nil {
				vars[name] = "<vault>"
			}
		}
	}
	return r
}

func TestInventories(t *testing.T) {
	for name, source := range map[string]string{
		"racks":      "hosts.ini",
		"legacy":     "hosts",
		"everything": "hosts.yaml",
		"quirks":     ".",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inventory := fixture(name, "inventory", source)
			ansible := list(t, inventory)
			checkRecord(t, fixture(name, "ansible.json"), ansible)
			checkNodes(t, ansible, run(t, parbake.Binary(t), "import", "kubespray", inventory, "-o", "-"))
		})
	}
}

// checkNodes compares the command's output with Ansible's hosts, roles and plain addresses.
func checkNodes(t *testing.T, ansible reading, imported []byte) {
	want := map[string][]string{}
	for group, role := range map[string]string{
		"kube_control_plane": "control-plane",
		"kube-master":        "control-plane",
		"etcd":               "etcd",
		"kube_node":          "worker",
		"kube-node":          "worker",
	} {
		for _, host := range ansible.Groups[group] {
			want[host] = append(want[host], role)
		}
	}
	type node struct {
		Name  string
		Roles []string
		IP    any
	}
	var file struct{ Nodes []node }
	if err := yaml.Unmarshal(imported, &file); err != nil || len(file.Nodes) != len(want) {
		t.Fatalf("want the nodes %v (%v) in\n%s", slices.Sorted(maps.Keys(want)), err, imported)
	}
	for host, roles := range want {
		vars := ansible.HostVars[host]
		i := slices.IndexFunc(file.Nodes, func(n node) bool {
			return n.Name == host || n.Name == vars["kube_override_hostname"]
		})
		if i < 0 {
			t.Fatalf("no node is named %s", host)
		}
		got := file.Nodes[i]
		if got.Roles == nil {
			got.Roles = []string{"worker"}
		}
		if slices.Sort(roles); !slices.Equal(got.Roles, roles) {
			t.Errorf("%s has the roles %v, want %v", host, got.Roles, roles)
		}
		if addresses, ok := got.IP.([]any); ok {
			got.IP = addresses[0]
		}
		if ip, ok := vars["ip"].(string); ok && !strings.Contains(ip, "{{") && got.IP != ip {
			t.Errorf("%s has the ip %v, want %s", host, got.IP, ip)
		}
	}
}

// The debug action runs inside Ansible and connects to no host.
func TestTemplates(t *testing.T) {
	t.Parallel()
	results := t.TempDir()
	run(t, "ansible", "w1.example", "-i", fixture("templates", "hosts.ini"), "--connection", "local",
		"-m", "debug", "-a", "var=cases", "--tree", results)
	result, err := os.ReadFile(filepath.Join(results, "w1.example"))
	if err != nil {
		t.Fatal(err)
	}
	checkRecord(t, fixture("templates", "ansible.json"), decode[struct{ Cases map[string]any }](t, result).Cases)
}
