package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"

	"github.com/parbake/parbake/internal/part/rule"
)

// checkNamespaces gives one warning for each namespace that nothing makes. One that a later object makes is fine,
// since the apply is repeated.
func (c *checker) checkNamespaces() {
	if c.incomplete {
		return
	}
	// The API server makes these four. kubeadm and parbake add none.
	made := map[string]bool{"default": true, "kube-system": true, "kube-public": true, "kube-node-lease": true}
	for _, o := range c.objects {
		if o.is("", "Namespace") {
			made[o.name] = true
		}
	}
	var homeless []*object
	for _, o := range c.objects {
		// checkName has reported a namespace that cannot exist.
		if o.scope == namespaced && !made[o.namespace] && dnsLabel.allows(o.namespace) {
			homeless = append(homeless, o)
		}
	}
	for _, alike := range groupBy(homeless, func(o *object) string { return o.namespace }) {
		c.report(rule.ManifestNamespaceMissing, alike[0].Get("metadata", "namespace"),
			"no manifest makes the namespace %q%s, so the apply would fail until something else does; "+
				"add a Namespace of that name", alike[0].namespace, usedBy(alike))
	}
}

// checkDuplicates finds a definition that undoes an earlier one. Both are applied by one field manager,
// so the API server removes whatever the later one leaves out.
func (c *checker) checkDuplicates() {
	for _, definitions := range groupBy(c.objects, (*object).identity) {
		last := definitions[len(definitions)-1]
		if len(definitions) == 1 || last.name == "" {
			continue
		}
		kept := last.settings()
		for _, earlier := range definitions[:len(definitions)-1] {
			if contains(kept, earlier.settings()) {
				continue
			}
			at := earlier.Pos()
			c.report(rule.ManifestDuplicateObject, last.Get("metadata", "name"),
				"the %s %q is also defined at %s:%d, and this definition would replace that one, not add to it; "+
					"merge the two", last.kind, last.name, at.File, at.Line)
			break
		}
	}
}

// identity is the same for two definitions of one object, in whichever version of its API.
func (o *object) identity() [4]string {
	namespace := cmp.Or(o.namespace, "default")
	if o.scope == clusterWide {
		namespace = ""
	}
	return [4]string{o.group, o.kind, namespace, o.name}
}

// settings returns all that an object sets, without what two definitions of it may spell differently.
func (o *object) settings() map[string]any {
	fields, _ := o.Data.(map[string]any)
	metadata, _ := fields["metadata"].(map[string]any)
	fields, metadata = maps.Clone(fields), maps.Clone(metadata)
	delete(metadata, "namespace")
	delete(fields, "apiVersion")
	delete(fields, "status")
	fields["metadata"] = metadata
	return fields
}

// contains reports whether whole has every value that part sets.
func contains(whole, part any) bool {
	fields, isMap := part.(map[string]any)
	if !isMap {
		return part == nil || reflect.DeepEqual(whole, part)
	}
	wholeFields, _ := whole.(map[string]any)
	for name, value := range fields {
		if !contains(wholeFields[name], value) {
			return false
		}
	}
	return true
}

// groupBy gathers the objects that have the same key, in the order in which the keys first appear.
func groupBy[K comparable](objects []*object, key func(*object) K) (groups [][]*object) {
	index := map[K]int{}
	for _, o := range objects {
		i, seen := index[key(o)]
		if !seen {
			i = len(groups)
			index[key(o)] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], o)
	}
	return groups
}

// usedBy says that a message stands for more objects than the one at which it points.
func usedBy(objects []*object) string {
	if len(objects) == 1 {
		return ""
	}
	return fmt.Sprintf(", which %d objects use", len(objects))
}
