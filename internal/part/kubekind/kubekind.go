// Package kubekind knows which kinds of object each minor of Kubernetes serves.
package kubekind

import (
	"slices"
	"strings"
)

//go:generate go run ../../../tools/kubekinds table.go

// A Kind is one kind of object in one version of its API.
type Kind struct {
	APIVersion, Name string
	// Resource is the plural in its URLs. Like Namespaced, it is not set if no supported minor serves the kind.
	Resource   string
	Namespaced bool
	// Since is the first minor that has the kind, or 0 if the oldest supported one has.
	Since int
	// Removed is the first minor that no longer has it, or 0 if Newest has.
	Removed int
}

// All returns every kind that a supported minor has, and those that Kubernetes removed earlier.
func All() []Kind { return slices.Clone(table) }

// Find looks a kind up, whichever minors have it.
func Find(apiVersion, name string) (Kind, bool) {
	i := slices.IndexFunc(table, func(k Kind) bool { return k.Name == name && k.APIVersion == apiVersion })
	if i < 0 {
		return Kind{}, false
	}
	return table[i], true
}

// IsBuiltIn reports whether an API group is, or once was, part of the API server.
func IsBuiltIn(group string) bool {
	return slices.ContainsFunc(table, func(k Kind) bool { return k.Group() == group })
}

// Split divides an apiVersion. The group of v1 is empty.
func Split(apiVersion string) (group, version string) {
	if group, version, found := strings.Cut(apiVersion, "/"); found {
		return group, version
	}
	return "", apiVersion
}

// Group returns the API group.
func (k Kind) Group() string {
	group, _ := Split(k.APIVersion)
	return group
}

// In reports whether Kubernetes 1.minor has the kind. It may still be turned off.
func (k Kind) In(minor int) bool {
	return k.Since <= minor && (k.Removed == 0 || minor < k.Removed)
}

// Stable reports whether the version is neither alpha nor beta. Only such versions are on by default.
func (k Kind) Stable() bool { return k.stage() == "ga" }

// stage is the version's maturity, as --runtime-config spells it.
func (k Kind) stage() string {
	_, version := Split(k.APIVersion)
	for _, stage := range []string{"alpha", "beta"} {
		if strings.Contains(version, stage) {
			return stage
		}
	}
	return "ga"
}
