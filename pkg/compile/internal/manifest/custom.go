package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
)

const (
	crdGroup        = "apiextensions.k8s.io"
	apiServiceGroup = "apiregistration.k8s.io"
)

type groupKind struct{ group, kind string }

// customAPIs are those that the manifests add to the cluster.
type customAPIs struct {
	kinds map[groupKind]customKind
	// aggregated holds each apiVersion that an APIService hands to another server.
	aggregated map[string]bool
}

type customKind struct {
	versions []string
	scope    scope
}

func customAPIsOf(objects []*object) customAPIs {
	custom := customAPIs{kinds: map[groupKind]customKind{}, aggregated: map[string]bool{}}
	for _, o := range objects {
		switch {
		case o.is(crdGroup, "CustomResourceDefinition"):
			spec := o.Get("spec")
			defined := customKind{scope: scopeOf(spec.Get("scope").Text() != "Cluster")}
			for _, version := range spec.Get("versions").Items() {
				if version.Get("served").Data == true {
					defined.versions = append(defined.versions, version.Get("name").Text())
				}
			}
			// A CRD in the removed v1beta1 has been reported, and its objects are not a second mistake.
			if version := spec.Get("version").Text(); version != "" {
				defined.versions = append(defined.versions, version)
			}
			custom.kinds[groupKind{spec.Get("group").Text(), spec.Get("names", "kind").Text()}] = defined
		case o.is(apiServiceGroup, "APIService"):
			custom.aggregated[o.Get("spec", "group").Text()+"/"+o.Get("spec", "version").Text()] = true
		}
	}
	return custom
}

// reportUndefined gives one warning for each custom kind that nothing defines.
func (c *checker) reportUndefined(objects []*object, custom customAPIs) {
	if c.incomplete {
		return
	}
	for _, alike := range groupBy(objects, func(o *object) string { return o.apiVersion + " " + o.kind }) {
		o := alike[0]
		c.report(rule.ManifestCRDMissing, o.Get("apiVersion"),
			"no manifest defines the kind %q in %q%s, so the apply would fail until something else does; %s",
			o.kind, o.apiVersion, usedBy(alike), c.remedyForUndefined(o, custom))
	}
}

func (c *checker) remedyForUndefined(o *object, custom customAPIs) string {
	if defined := custom.kinds[groupKind{o.group, o.kind}]; len(defined.versions) > 0 {
		return "its CustomResourceDefinition serves only " + strings.Join(defined.versions, ", ")
	}
	builtIn, found := c.server.Replacement(o.group, o.kind)
	if found && levenshtein.Similarity(o.group, builtIn.Group(), nil) > 0.75 {
		return fmt.Sprintf("did you mean %q?", builtIn.APIVersion)
	}
	var near []string
	for defined := range custom.kinds {
		if defined.group == o.group && levenshtein.Distance(defined.kind, o.kind, nil) <= 2 {
			near = append(near, defined.kind)
		}
	}
	if len(near) > 0 {
		slices.Sort(near)
		return yamldoc.Suggest(o.kind, near)
	}
	return "add its CustomResourceDefinition to kubernetes.manifests"
}
