package manifest

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/kubedoc"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
)

// metadataFields are those of ObjectMeta in k8s.io/apimachinery, pkg/apis/meta/v1.
var metadataFields = []string{
	"name", "namespace", "labels", "annotations", "finalizers", "generateName", "ownerReferences", "managedFields",
	"uid", "resourceVersion", "generation", "selfLink",
	"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
}

// labelWord is a label's value, or its key without the prefix.
var labelWord = newFormat(`[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?`, 63,
	"letters, digits, hyphens, underscores and dots"+atBothEnds)

// checkMetadata checks the metadata of an object or a pod template.
func (c *checker) checkMetadata(metadata kubedoc.Value) {
	for _, field := range metadata.Fields() {
		if !slices.Contains(metadataFields, field.Name) {
			c.reportKey(rule.ManifestMetadataField, field,
				"metadata has no field %q, so the API server would refuse the object; %s",
				field.Name, yamldoc.Suggest(field.Name, metadataFields))
		}
	}
	c.checkLabels(metadata.Get("labels"))
	for _, annotation := range c.entriesOf(metadata.Get("annotations")) {
		c.checkKey(annotation, strings.ToLower(annotation.Name))
		c.checkString(annotation)
	}
}

// checkLabels checks labels, or a selector of them.
func (c *checker) checkLabels(labels kubedoc.Value) {
	for _, label := range c.entriesOf(labels) {
		c.checkKey(label, label.Name)
		if value := label.Text(); c.checkString(label) && value != "" && !labelWord.allows(value) {
			c.report(rule.ManifestLabel, label, "the API server would refuse %q as the value of a label; %s",
				value, labelWord.remedy())
		}
	}
}

func (c *checker) checkKey(entry kubedoc.Value, key string) {
	word := key
	if prefix, rest, hasPrefix := strings.Cut(key, "/"); hasPrefix {
		word = rest
		if !dnsSubdomain.allows(prefix) {
			c.reportKey(rule.ManifestLabel, entry, "the API server would refuse the key %q; before the slash, %s",
				entry.Name, dnsSubdomain.remedy())
			return
		}
	}
	if !labelWord.allows(word) {
		c.reportKey(rule.ManifestLabel, entry,
			"the API server would refuse the key %q; after any prefix such as example.com/, %s",
			entry.Name, labelWord.remedy())
	}
}

// entriesOf returns the values of what must be a map of strings.
func (c *checker) entriesOf(v kubedoc.Value) []kubedoc.Value {
	if _, isMap := v.Data.(map[string]any); !isMap && v.IsSet() {
		c.report(rule.ManifestNotString, v,
			"this is %s, and Kubernetes takes only a map of strings here; write each entry as key: value", v.Type())
	}
	return v.Fields()
}

// checkString reports whether a value is a string or absent. It never quotes the value, which may be a password.
func (c *checker) checkString(v kubedoc.Value) bool {
	if _, isString := v.Data.(string); isString || !v.IsSet() {
		return true
	}
	c.report(rule.ManifestNotString, v,
		"kubectl reads this as %s, and Kubernetes takes only a string here; put it in quotes", v.Type())
	return false
}
