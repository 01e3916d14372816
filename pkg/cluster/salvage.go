package cluster

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// Salvage returns what remains of a refused cluster file without the values at fault, so that its snippets and
// manifests can be checked in the same run. It is never for building: a node may have a made-up name or address.
//
// It returns nil if no valid cluster remains, or if the fault is in a setting by which all else is judged.
func Salvage(path string, data []byte) *Cluster {
	doc, _ := yamldoc.Parse(path, data)
	if doc == nil || yamldoc.CheckVersion(doc, "cluster file", FormatVersion) != nil {
		return nil
	}
	s := salvage{spare: firstSpareAddress}
	// Taking a value out may leave another without what it needs, such as a gateway without an address.
	const rounds = 5
	for range rounds {
		lock, _ := readLock(stem(path) + ".lock")
		l := newLoader(&Cluster{Path: path, Lock: lock, doc: doc})
		l.load()
		if !l.problems.HasErrors() {
			return l.Cluster
		}
		s.findFaults(l.problems)
		doc = s.without(withDefault(doc, "name", "cluster"))
		if s.hopeless {
			break
		}
	}
	return nil
}

// firstSpareAddress is in the range for benchmarks, which no site uses.
var firstSpareAddress = netip.MustParseAddr("198.18.0.1")

type salvage struct {
	faults   map[fault]bool
	spare    netip.Addr
	hopeless bool
}

// A fault has the key too, because a map has the position of its first key.
type fault struct {
	at  diag.Position
	key string
}

func (s *salvage) findFaults(problems diag.List) {
	s.faults = map[fault]bool{}
	for _, p := range problems {
		if p.Severity == diag.Error {
			s.faults[fault{p.Position, p.Key}] = true
		}
	}
}

func (s *salvage) isFaulty(v, parent *yamldoc.Value) bool {
	// An unknown key with no value may be part of a secret, and is reported under its parent's name.
	unnamed := !v.IsSet() && s.faults[fault{v.KeyPos(), parent.Path}]
	return unnamed || s.faults[fault{v.Pos(), v.Path}] || s.faults[fault{v.KeyPos(), v.Path}]
}

// without returns a value less the faulty ones in it.
func (s *salvage) without(v *yamldoc.Value) *yamldoc.Value {
	if len(v.Items) == 0 {
		return v
	}
	var kept []*yamldoc.Value
	for _, item := range v.Items {
		switch {
		case !s.isFaulty(item, v):
			kept = append(kept, s.without(item))
		case item.Name == "os" || item.Path == "flannel.mode" || item.Path == "nodes":
			s.hopeless = true
		case v.Path == "nodes" && lacksNameOrAddress(item):
			kept = append(kept, s.withSpareAddress(item))
		}
	}
	return v.With(kept)
}

func lacksNameOrAddress(node *yamldoc.Value) bool {
	return node.Kind == yamldoc.Map && (node.Field("name") == nil || node.Field("ip") == nil)
}

// withSpareAddress keeps a node in the cluster, which may be its only control plane.
func (s *salvage) withSpareAddress(node *yamldoc.Value) *yamldoc.Value {
	s.spare = s.spare.Next()
	node = withDefault(node, "name", fmt.Sprintf("line-%d", node.Pos().Line))
	return withDefault(node, "ip", s.spare.String())
}

func withDefault(v *yamldoc.Value, key, text string) *yamldoc.Value {
	if v.Field(key) != nil {
		return v
	}
	added := &yamldoc.Value{Kind: yamldoc.Scalar, Name: key, Text: text}
	return v.With(append(slices.Clone(v.Items), added))
}
