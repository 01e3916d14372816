package main

import (
	"go/ast"
	"strings"
)

const etcdModule = "go.etcd.io/etcd/server/v3"

// A test in e2e/rules/components holds these against etcd itself.
var (
	etcdFlagsTable = table{"etcd-flags", "type", etcdFlags}
	etcdGatesTable = table{"etcd-feature-gates", "", etcdGates}
)

// etcdFlags leaves out those of etcd 0.4, which etcd still takes and ignores.
func etcdFlags(s *source) rows {
	found := rows{}
	for _, folder := range []string{"/etcdmain", "/embed"} {
		for _, f := range s.files(etcdModule + folder) {
			if f.name != "config.go" {
				continue
			}
			for _, defined := range f.flags("") {
				found[defined.name] = defined.kind
				if strings.HasPrefix(defined.target, "flags.NewUint32Value(") {
					found[defined.name] = "uint32"
				}
			}
		}
	}
	if !hasNoGates(s) {
		found["feature-gates"] = "key=value"
	}
	return found
}

func hasNoGates(etcd *source) bool { return etcd.release.Minor < 6 }

func etcdGates(s *source) rows {
	found := rows{}
	gates, home := s.elements(symbol{etcdModule + "/features", "DefaultEtcdServerFeatureGates"})
	for _, element := range gates {
		found[home.text(element.(*ast.KeyValueExpr).Key)] = ""
	}
	return found
}
