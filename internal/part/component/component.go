// Package component knows what each minor of Kubernetes' programs and of etcd takes: flags, the fields of
// configuration files, feature gates and admission plugins.
// The tables are generated from upstream's source, and parsed on first use.
package component

import (
	"slices"

	"github.com/parbake/parbake/internal/part/catalog"
)

//go:generate go run ./generate

// A Program is one of Kubernetes'.
type Program struct {
	Name string
	// Flags and Fields are nil where the cluster file cannot set any.
	Flags *Table[Flag]
	// Fields are named by their paths, in which * stands for any item of a list or a map.
	Fields *Table[Type]
}

// The programs.
var (
	Kubelet           = Program{"kubelet", newTable("kubelet-flags", flagOf), newTable("kubelet-fields", typeOf)}
	KubeProxy         = Program{"kube-proxy", nil, newTable("kube-proxy-fields", typeOf)}
	APIServer         = Program{"kube-apiserver", newTable("kube-apiserver-flags", flagOf), nil}
	ControllerManager = Program{"kube-controller-manager", newTable("kube-controller-manager-flags", flagOf), nil}
	Scheduler         = Program{"kube-scheduler", newTable("kube-scheduler-flags", flagOf), nil}
)

// Gates are the feature gates. The programs share one list, whichever of them a gate is for.
var Gates = newTable("feature-gates", gateOf)

// AdmissionPlugins are those of the API server.
var AdmissionPlugins = newTable("admission-plugins", func([]string) struct{} { return struct{}{} })

// A Type is what a flag or a field holds. Those of numbers are named as in Go, such as int32.
type Type string

// The types that are no numbers. A table has other names for those that parbake cannot check.
const (
	Bool     Type = "bool"
	String   Type = "string"
	Duration Type = "duration"
	Quantity Type = "quantity"
	IP       Type = "ip"
	// List is written with commas in a flag.
	List   Type = "list"
	Map    Type = "map"
	Object Type = "object"
	// Pairs and Thresholds are maps in a flag.
	Pairs      Type = "key=value"
	Thresholds Type = "key<value"
)

// A Flag is one of a command line.
type Flag struct {
	Type Type
	// Field is the one of the configuration file that the flag overrides, if any.
	Field string
}

// A Gate switches a feature.
type Gate struct {
	Default bool
	// Locked is set if only the default is allowed.
	Locked bool
	// Needs are the gates that must be on while this one is.
	Needs []string
}

func typeOf(words []string) Type { return Type(words[0]) }

func flagOf(words []string) Flag {
	flag := Flag{Type: typeOf(words)}
	if len(words) > 1 {
		flag.Field = words[1]
	}
	return flag
}

func gateOf(words []string) Gate {
	gate := Gate{Default: words[0] == "on", Locked: slices.Contains(words, "locked")}
	if i := slices.Index(words, "needs"); i >= 0 {
		gate.Needs = words[i+1:]
	}
	return gate
}

// Release returns the one from which the tables know a minor. For a later minor, that is the newest that they know.
func Release(minor int) catalog.Version { return releaseIn("releases", minor) }

func releaseIn(list string, minor int) (release catalog.Version) {
	for words := range lines(list) {
		if release = version(words[0]); release.Minor >= minor {
			break
		}
	}
	return release
}
