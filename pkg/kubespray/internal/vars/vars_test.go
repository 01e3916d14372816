package vars

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/kubespray/internal/inventory"
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

const templates = "../../../../fixtures/kubespray/templates/"

func evaluate(t *testing.T, name string, extra ...string) (*Value, error) {
	inv, err := inventory.Read(templates + "hosts.ini")
	if err == nil {
		err = inv.LoadVars(extra)
	}
	if err != nil {
		t.Fatal(err)
	}
	return NewResolver(inv).Get(inv.Hosts[0], name)
}

// The end-to-end tests check ansible.json against the real Ansible.
func TestEvaluatesAsAnsibleDoes(t *testing.T) {
	got, err := evaluate(t, "cases")
	if err != nil {
		t.Fatal(err)
	}
	recorded, err := os.ReadFile(templates + "ansible.json")
	if err != nil {
		t.Fatal(err)
	}
	results, err := inventory.ParseVars("ansible.json", string(recorded))
	cases := got.Data.(*python.Dict)
	if err != nil || len(results) != cases.Len() {
		t.Fatalf("%d results for %d cases: %v", len(results), cases.Len(), err)
	}
	for _, want := range results {
		if got, _ := cases.Get(want.Name); !python.Equal(got, want.Value) {
			t.Errorf("%s:\n got %s\nwant %s", want.Name, python.Repr(got), python.Repr(want.Value))
		}
	}
}

// The values are those of the ansible.utils collection, and of Kubespray's defaults.
func TestAddressesAndDefaults(t *testing.T) {
	for expression, want := range map[string]string{
		"'10.233.0.0/18' | ipaddr('net') | ipaddr(253) | ipaddr('address')": "10.233.0.253",
		"'10.233.0.0/18' | ansible.utils.ipaddr(-2)":                        "10.233.63.254/18",
		"'10.0.0.0/30' | ipaddr(4)":                                         "False",
		"'10.0.0.5/24' | ipaddr('net')":                                     "None",
		"'10.0.0.5/255.255.255.0' | ipaddr('subnet')":                       "10.0.0.0/24",
		"'10.0.0.5/20' | ipaddr('netmask')":                                 "255.255.240.0",
		"'fd00::1000/116' | ipaddr(3) | ipaddr('address')":                  "fd00::1003",
		"['x', '::1', '10.0.0.1'] | ipv4":                                   "['10.0.0.1']",
		"['x', '::1'] | ipwrap":                                             "['x', '[::1]']",
		"'10.0.0.255' | ipmath(2)":                                          "10.0.1.1",
		"'10.0.0.0/16' | ipsubnet(24, 5)":                                   "10.0.5.0/24",
		"'10.0.0.0/8' | nthhost(305)":                                       "10.0.1.49",
		"'10.0.0.1/24' | next_nth_usable(2)":                                "10.0.0.3",
		"kube_service_subnets ~ ' ' ~ skydns_server ~ ' ' ~ dns_domain":     "10.233.0.0/18 10.233.0.3 cluster.local",
		"kube_cert_dir ~ ' ' ~ ansible_host ~ ' ' ~ main_access_ip":         "/etc/kubernetes/ssl w1.example 192.0.2.1",
	} {
		if got, err := evaluate(t, "x", "x={{ "+expression+" }}"); err != nil || python.Str(got.Data) != want {
			t.Errorf("%s gave %v, %v; want %s", expression, got.Data, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	doubling, chain := []string{"x={{ v40 }}", "v0=ab"}, []string{"x={{ v100 }}", "v0=ab"}
	for i := range 100 {
		doubling = append(doubling, fmt.Sprintf("v%d={{ v%d }}{{ v%[2]d }}", i+1, i))
		chain = append(chain, fmt.Sprintf("v%d={{ v%d }}", i+1, i))
	}
	set := func(template string) []string { return []string{fmt.Sprintf(`{"x": %q}`, template)} }
	for name, c := range map[string]struct {
		extra []string
		want  string
	}{
		"cycle":                  {[]string{"x={{ y }} y={{ x | default(1) }}"}, "it refers to itself: x -> y -> x"},
		"cycle through hostvars": {set("{{ hostvars[inventory_hostname].x }}"), "it refers to itself"},
		"undefined":              {[]string{"x={{ y }} y={{ z }}"}, "y: z is not defined"},
		"lookup under a default": {set("{{ lookup('env', 'HOME') | default('') }}"), "never runs one"},
		"vault under a default": {
			[]string{"x={{ y | default('') }}", "{y: !vault abc}"},
			"encrypted with ansible-vault",
		},
		"fact under a default":   {set("{{ ansible_eth0.ipv4 | default('') }}"), "only a running machine knows"},
		"filter under a default": {set("{{ 1 | no_such | default(2) }}"), "the filter no_such is not supported"},
		"option not understood":  {set("{{ list | sort(attribute='a') }}"), "not with these named arguments"},
		"include":                {set("{% include 'x' %}"), "{% include %} is not supported"},
		"text plus a number":     {set("{{ 'a' + 1 }}"), "expected text and got a number"},
		"division by zero":       {set("{{ 1 // 0 }}"), "divides by zero"},
		"unclosed":               {set("{{ count"), "never closed"},
		"repetition":             {set("{{ 'a' * 99999999999 }}"), "too much work"},
		"long range":             {set("{{ range(99999999999) | length }}"), "too much work"},
		"nested loops": {
			set("{% for a in range(999) %}{% for b in range(999) %}{% endfor %}{% endfor %}"),
			"too much work",
		},
		"text that doubles":       {doubling, "too much work"},
		"long chain of variables": {chain, "more than 64 deep"},
		"deep parentheses":        {set("{{ " + strings.Repeat("(", 999) + " }}"), "nested more than 64 deep"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := evaluate(t, "x", c.extra...); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
