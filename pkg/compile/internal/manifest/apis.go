package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/kubekind"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
)

// checkAPIs finds out what serves each object, and with that its scope.
func (c *checker) checkAPIs() {
	custom := customAPIsOf(c.objects)
	var undefined []*object
	for _, o := range c.objects {
		known, isKnown := kubekind.Find(o.apiVersion, o.kind)
		defined, isDefined := custom.kinds[groupKind{o.group, o.kind}]
		_, version := kubekind.Split(o.apiVersion)
		switch {
		case isKnown && c.server.Serves(known):
			o.scope = scopeOf(known.Namespaced)
		case isDefined && slices.Contains(defined.versions, version):
			o.scope = defined.scope
		case custom.aggregated[o.apiVersion]:
			// Only that server knows its kinds.
		case isKnown:
			c.reportNotServed(o, known)
		case !isDefined && (kubekind.IsBuiltIn(o.group) || !strings.Contains(o.group, ".")):
			// The group of a CRD has a dot.
			c.reportUnknown(o)
		default:
			undefined = append(undefined, o)
		}
	}
	c.reportUndefined(undefined, custom)
}

func scopeOf(isNamespaced bool) scope {
	if isNamespaced {
		return namespaced
	}
	return clusterWide
}

func (c *checker) reportNotServed(o *object, k kubekind.Kind) {
	at := o.Get("apiVersion")
	move := ""
	if replacement, found := c.server.Replacement(o.group, o.kind); found {
		move = fmt.Sprintf("move this %s to %s", o.kind, replacement.APIVersion)
	}
	or := func(remedy string) string { return strings.TrimPrefix(move+", or "+remedy, ", or ") }
	// A server that emulates an older minor serves that one's APIs.
	emulates := c.apiServerFlag("emulated-version") != ""

	switch {
	case k.In(c.server.Minor):
		c.report(rule.ManifestAPIOff.WarningIf(emulates), at, "%s is turned off, so kubectl would find no %s in it; %s",
			o.apiVersion, o.kind,
			or("add "+o.apiVersion+"=true to runtime-config in kubernetes.extraArgs.apiServer, "+
				"with any feature gate that it needs"))
	case c.server.Minor < k.Since:
		c.report(rule.ManifestAPIUnknown, at, "%s has no %s before Kubernetes 1.%d, and the cluster runs 1.%d; %s",
			o.apiVersion, o.kind, k.Since, c.server.Minor, or("raise kubernetes.version"))
	default:
		if move == "" {
			move = "remove the object, since no other API of this cluster has that kind"
		}
		c.report(rule.ManifestAPIRemoved.WarningIf(emulates), at,
			"Kubernetes has not served %s in %s since 1.%d, so kubectl would find no such kind; %s",
			o.kind, o.apiVersion, k.Removed, move)
	}
}

// reportUnknown is for a kind that no minor in the table has, in a group that only Kubernetes can serve.
func (c *checker) reportUnknown(o *object) {
	if c.server.Minor > kubekind.Newest && kubekind.IsBuiltIn(o.group) {
		return // a later minor may have it
	}
	if replacement, found := c.server.Replacement(o.group, o.kind); found {
		c.report(rule.ManifestAPIUnknown, o.Get("apiVersion"),
			"Kubernetes 1.%d has no %s in %q, so kubectl would find no such kind; write %s",
			c.server.Minor, o.kind, o.apiVersion, replacement.APIVersion)
		return
	}
	var inVersion, all []string
	for _, k := range c.server.Kinds() {
		all = append(all, k.Name)
		if k.APIVersion == o.apiVersion {
			inVersion = append(inVersion, k.Name)
		}
	}
	if len(inVersion) == 0 {
		inVersion = all
	}
	c.report(rule.ManifestAPIUnknown, o.Get("kind"),
		"Kubernetes 1.%d has no kind %q in %q, so the apply would fail; %s",
		c.server.Minor, o.kind, o.apiVersion, yamldoc.Suggest(o.kind, inVersion))
}
