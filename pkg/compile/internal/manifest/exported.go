package manifest

import (
	"cmp"
	"strings"

	"github.com/parbake/parbake/internal/part/kubedoc"
	"github.com/parbake/parbake/internal/part/rule"
)

// exportedFields are those that only the cluster of origin can fill, the most harmful first.
// Others, such as creationTimestamp and status, are overwritten or ignored.
var exportedFields = []struct{ name, effect string }{
	{"managedFields", "the API server refuses to apply an object with managedFields"},
	{"uid", "any other cluster refuses its uid"},
	{"ownerReferences", "any other cluster deletes the object again, since its owner is not there"},
	{"resourceVersion", "every apply after the first fails on its resourceVersion"},
}

func (c *checker) checkExported(o *object) {
	var found []kubedoc.Value
	var names []string
	var effect string
	for _, field := range exportedFields {
		v := o.Get("metadata", field.name)
		// The API server refuses even an empty list of managedFields.
		if v.Text() != "" || len(v.Items()) > 0 || field.name == "managedFields" && v.IsSet() {
			found, names = append(found, v), append(names, field.name)
			effect = cmp.Or(effect, field.effect)
		}
	}
	if len(found) > 0 {
		c.reportKey(rule.ManifestExported.WarningIf(names[0] != "managedFields"), found[0],
			"this %s was exported from a cluster, and %s; remove %s from its metadata",
			o.kind, effect, strings.Join(names, ", "))
	}
}
