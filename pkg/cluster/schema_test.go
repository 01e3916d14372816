package cluster

import (
	"bytes"
	"flag"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/internal/part/schema/generate"
)

var regenerate = flag.Bool("regenerate", false, "write the schema and the reference page")

const (
	schemaPath    = "../../internal/part/schema/parbake.schema.json"
	referencePath = "../../docs/cluster-file-reference.md"
)

func TestSchemaAndReferenceAreCurrent(t *testing.T) {
	model := generate.Model{
		Root:    reflect.TypeFor[file](),
		Version: FormatVersion,
		Texts: map[reflect.Type]string{
			reflect.TypeFor[netip.Addr]():   "address",
			reflect.TypeFor[netip.Prefix](): "CIDR",
			reflect.TypeFor[Address]():      "address or address/length",
			reflect.TypeFor[MAC]():          "MAC address",
			reflect.TypeFor[Version]():      "version",
			reflect.TypeFor[Endpoint]():     "HOST:PORT",
			reflect.TypeFor[PortRange]():    "FIRST-LAST",
			reflect.TypeFor[Taint]():        "taint",
			reflect.TypeFor[Subnet]():       "address or CIDR",
			reflect.TypeFor[Caller]():       "`nodes`, `trusted`, address or CIDR",
			reflect.TypeFor[Traffic]():      "port, range or protocol",
		},
		Required: map[reflect.Type][]string{
			reflect.TypeFor[file](): {"version", "name"},
			reflect.TypeFor[Node](): {"name"},
		},
	}
	if err := model.ReadComments("."); err != nil {
		t.Fatal(err)
	}
	schema, err := model.Schema()
	if err != nil {
		t.Fatal(err)
	}
	reference := model.Reference(reflect.TypeFor[Machine](), "Machine settings")
	for path, want := range map[string][]byte{schemaPath: schema, referencePath: reference} {
		if *regenerate {
			if err := os.WriteFile(path, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); !bytes.Equal(got, want) {
			t.Errorf("%s is stale; run: go generate ./pkg/cluster", path)
		}
	}
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text []byte) error {
		var doc any
		if err := yaml.Unmarshal(text, &doc); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(doc)
	}
	const base = "version: 1\nname: demo\nnodes: [{name: a, os: fcos, roles: control-plane, ip: 192.0.2.1}]\n"
	for text, valid := range map[string]bool{
		base:                                     true,
		base + "arch: ARM64":                     true,
		base + "dns:":                            true,
		base + "x-mine: {any: [thing]}":          true,
		base + "pools: {name: spot, os: fcos}":   true,
		base + "kubernetes: {version: 1.34}":     true,
		base + "link: {mtu: '1500'}":             true,
		base + "dns: {clusterOnHost: 'No'}":      true,
		base + "groups: {empty: null}":           true,
		base + "host: {sysctls: {vm.a: 1}}":      true,
		base + "host: {proxy: {http: {env: P}}}": true,
		base + "host: {proxy: {http: {ev: P}}}":  false,
		base + "arch: riscv":                     false,
		base + "skip: [dns, nothing]":            false,
		base + "skip: nothing":                   false,
		base + "dns: {domian: a}":                false,
		base + "link: {mtu: large}":              false,
		base + "network: 10.0.0.0/8":             false,
		base + "pools: [{os: fcos}]":             false,
		base + "groups: {a: {dns: {}}}":          false,
		base + "mine: 1":                         false,
		"version: 2" + base[len("version: 1"):]:  false,
	} {
		_, problems := Parse(filepath.Join(t.TempDir(), "c.yaml"), []byte(text))
		if problems.HasErrors() == valid {
			t.Errorf("the loader says %q of:\n%s", problems, text)
		}
		if err := validate([]byte(text)); (err == nil) != valid {
			t.Errorf("the schema says %v of:\n%s", err, text)
		}
	}
}
