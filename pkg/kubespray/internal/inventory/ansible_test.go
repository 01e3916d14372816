package inventory

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

// plain gives a value the form that it has after a trip through JSON.
func plain(value any) any {
	switch v := value.(type) {
	case int:
		return float64(v)
	case python.Vault:
		return "<vault>"
	case []any:
		list := []any{}
		for _, item := range v {
			list = append(list, plain(item))
		}
		return list
	case *python.Dict:
		object := map[string]any{}
		for key, item := range v.All() {
			object[key] = plain(item)
		}
		return object
	}
	return value
}

// reading is the part of ansible-inventory --list that does not depend on its version.
type reading struct {
	Groups   map[string][]string       `json:"groups"` // those with hosts, descendants included, sorted
	HostVars map[string]map[string]any `json:"hostvars"`
}

func readingOf(inv *Inventory) reading {
	r := reading{map[string][]string{}, map[string]map[string]any{}}
	for _, group := range inv.Groups {
		for _, host := range inv.Members(group.Name) {
			r.Groups[group.Name] = append(r.Groups[group.Name], host.Name)
		}
		slices.Sort(r.Groups[group.Name])
	}
	for _, host := range inv.Hosts {
		r.HostVars[host.Name] = map[string]any{}
		for v := range inv.Winners([]*Host{host}) {
			r.HostVars[host.Name][v.Name] = plain(v.Value)
		}
	}
	return r
}

func load(path string) (*Inventory, error) {
	inv, err := Read(path)
	if err != nil {
		return nil, err
	}
	return inv, inv.LoadVars(nil)
}

// The end-to-end tests check each ansible.json against the real ansible-inventory.
func TestReadsAsAnsibleDoes(t *testing.T) {
	for _, source := range []string{
		"racks/inventory/hosts.ini",
		"legacy/inventory/hosts",
		"everything/inventory/hosts.yaml",
		"quirks/inventory/.",
	} {
		fixture := filepath.Dir(filepath.Dir(source))
		t.Run(fixture, func(t *testing.T) {
			const fixtures = "../../../../fixtures/kubespray"
			inv, err := load(filepath.Join(fixtures, source))
			if err != nil {
				t.Fatal(err)
			}
			recorded, err := os.ReadFile(filepath.Join(fixtures, fixture, "ansible.json"))
			if err != nil {
				t.Fatal(err)
			}
			var want reading
			if err := json.Unmarshal(recorded, &want); err != nil {
				t.Fatal(err)
			}
			got := readingOf(inv)
			if !reflect.DeepEqual(got.Groups, want.Groups) {
				t.Errorf("groups:\n got %v\nwant %v", got.Groups, want.Groups)
			}
			for host, vars := range want.HostVars {
				if !reflect.DeepEqual(got.HostVars[host], vars) {
					t.Errorf("%s:\n got %#v\nwant %#v", host, got.HostVars[host], vars)
				}
			}
		})
	}
}
