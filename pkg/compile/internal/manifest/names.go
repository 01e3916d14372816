package manifest

import (
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/parbake/parbake/internal/part/kubedoc"
	"github.com/parbake/parbake/internal/part/kubekind"
	"github.com/parbake/parbake/internal/part/rule"
)

// nameFormat follows each kind's call of ValidateObjectMeta in k8s.io/kubernetes, pkg/apis/*/validation.
func (c *checker) nameFormat(o *object) format {
	switch (groupKind{o.group, o.kind}) {
	case groupKind{"", "Namespace"}, groupKind{"apps", "StatefulSet"}:
		return dnsLabel
	case groupKind{"", "Service"}:
		return c.serviceNameFormat()
	case groupKind{"batch", "CronJob"}:
		return dnsSubdomain.upTo(52) // its Jobs' names are 11 longer
	case groupKind{"batch", "Job"}:
		if o.Get("spec", "manualSelector").Data != true {
			return dnsSubdomain.upTo(63) // it becomes the value of a label
		}
	case groupKind{"", "Event"},
		groupKind{"policy", "PodDisruptionBudget"},
		groupKind{"networking.k8s.io", "IPAddress"},
		groupKind{"coordination.k8s.io", "LeaseCandidate"},
		groupKind{"internal.apiserver.k8s.io", "StorageVersion"},
		groupKind{"certificates.k8s.io", "CertificateSigningRequest"},
		groupKind{"certificates.k8s.io", "ClusterTrustBundle"},
		groupKind{apiServiceGroup, "APIService"}:
		return pathSegment
	}
	_, inTable := kubekind.Find(o.apiVersion, o.kind)
	if o.group == "rbac.authorization.k8s.io" || !inTable && o.scope == unknownScope {
		return pathSegment
	}
	return dnsSubdomain
}

// serviceNameFormat follows the gate RelaxedServiceNameValidation, which is alpha in 1.34 and on from 1.36.
func (c *checker) serviceNameFormat() format {
	gates := c.apiServerFlag("feature-gates")
	if c.server.Minor >= 36 || strings.Contains(gates, "RelaxedServiceName") || strings.Contains(gates, "AllAlpha") {
		return dnsLabel
	}
	return letterFirstLabel
}

func (c *checker) checkName(o *object) {
	name, namespace := o.Get("metadata", "name"), o.Get("metadata", "namespace")
	format, required := c.nameFormat(o), requiredName(o)
	switch {
	case !c.checkString(name):
	case o.name == "" && slices.ContainsFunc(o.Get("metadata").Fields(), isMisspeltName):
		// checkMetadata reports the key.
	case o.name == "":
		c.report(rule.ManifestName, o.Get("metadata"),
			"this %s has no metadata.name, so it cannot be applied; give it one", o.kind)
	case required != "" && o.name != required:
		c.report(rule.ManifestName, name,
			"the API server would refuse %q, since the name of this %s must follow from its spec; write %s",
			o.name, o.kind, required)
	case !format.allows(o.name):
		c.report(rule.ManifestName, name, "the API server would refuse %q as the name of this %s; %s",
			o.name, o.kind, format.remedy())
	}

	// kubectl drops the namespace of an object that has no use for one.
	if c.checkString(namespace) && o.scope == namespaced && o.namespace != "" && !dnsLabel.allows(o.namespace) {
		c.report(rule.ManifestName, namespace, "no namespace can have the name %q, so the apply would fail; %s",
			o.namespace, dnsLabel.remedy())
	}
}

func isMisspeltName(field kubedoc.Value) bool {
	return field.Name != "name" && levenshtein.Distance(field.Name, "name", nil) <= 2
}

// requiredName returns the only name that an object may have, if its spec decides that.
func requiredName(o *object) string {
	var first string
	switch {
	case o.is(crdGroup, "CustomResourceDefinition"):
		first = o.Get("spec", "names", "plural").Text()
	case o.is(apiServiceGroup, "APIService"):
		first = o.Get("spec", "version").Text()
	}
	if first == "" || o.Get("spec", "group").Text() == "" {
		return ""
	}
	return first + "." + o.Get("spec", "group").Text()
}
