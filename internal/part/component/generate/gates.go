package main

import (
	"cmp"
	"go/ast"
	"go/types"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
)

const featuresPackage = "k8s.io/kubernetes/pkg/features"

type gateSpec struct {
	Default bool `yaml:"default"`
	Locked  bool `yaml:"lockToDefault"`
	// MinCompatibility marks a state that holds only with --min-compatibility-version.
	MinCompatibility string `yaml:"minCompatibilityVersion"`
}

func (g gateSpec) String() string {
	state := "off"
	if g.Default {
		state = "on"
	}
	if g.Locked {
		state += " locked"
	}
	return state
}

func featureGates(s *source) rows {
	var gates []struct {
		Name  string     `yaml:"name"`
		Specs []gateSpec `yaml:"versionedSpecs"`
	}
	list := s.locate("k8s.io/kubernetes/test/compatibility_lifecycle/reference/versioned_feature_list.yaml")
	must(0, yaml.Unmarshal(must(os.ReadFile(list)), &gates))

	found, names := clientGates(s), gateNames(s)
	for _, gate := range gates {
		for _, spec := range gate.Specs { // oldest first
			if spec.MinCompatibility == "" {
				found[cmp.Or(names[gate.Name], gate.Name)] = spec.String()
			}
		}
	}
	addDependencies(s, found)
	return found
}

// gateNames has the name of each gate by that of its constant, which is what the list has, and may differ.
func gateNames(s *source) map[string]string {
	names := map[string]string{}
	gates, home := s.elements(symbol{featuresPackage, "defaultVersionedKubernetesFeatureGates"})
	for _, element := range gates {
		if constant, isOwn := element.(*ast.KeyValueExpr).Key.(*ast.Ident); isOwn {
			names[constant.Name] = home.text(constant)
		}
	}
	return names
}

// clientGates are those of client-go, which every program takes and the list lacks.
func clientGates(s *source) rows {
	found := rows{}
	for _, variable := range []string{"defaultKubernetesFeatureGates", "defaultVersionedKubernetesFeatureGates"} {
		gates, home := s.elements(symbol{"k8s.io/client-go/features", variable})
		for _, element := range gates {
			gate := element.(*ast.KeyValueExpr)
			found[home.text(gate.Key)] = newestSpec(gate.Value.(*ast.CompositeLit)).String()
		}
	}
	return found
}

// newestSpec reads a FeatureSpec, or the last of a list of them.
func newestSpec(literal *ast.CompositeLit) (spec gateSpec) {
	if last, isList := literal.Elts[len(literal.Elts)-1].(*ast.CompositeLit); isList {
		literal = last
	}
	for _, element := range literal.Elts {
		field := element.(*ast.KeyValueExpr)
		isTrue := types.ExprString(field.Value) == "true"
		switch types.ExprString(field.Key) {
		case "Default":
			spec.Default = isTrue
		case "LockToDefault":
			spec.Locked = isTrue
		}
	}
	return spec
}

func addDependencies(s *source, found rows) {
	gates, home := s.elements(symbol{featuresPackage, "defaultKubernetesFeatureGateDependencies"})
	for _, element := range gates {
		gate := element.(*ast.KeyValueExpr)
		var needs []string
		for _, need := range gate.Value.(*ast.CompositeLit).Elts {
			needs = append(needs, home.text(need))
		}
		if needs != nil {
			found[home.text(gate.Key)] += " needs " + strings.Join(needs, " ")
		}
	}
}

func admissionPlugins(s *source) rows {
	found := rows{}
	plugins, home := s.elements(symbol{"k8s.io/kubernetes/pkg/kubeapiserver/options", "AllOrderedPlugins"})
	for _, plugin := range plugins {
		found[home.text(plugin)] = ""
	}
	return found
}
