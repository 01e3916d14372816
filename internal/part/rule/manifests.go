package rule

// Manifests is one kind of rule.
var Manifests = &Kind{
	Name:  "manifests",
	Title: "Manifests",
}
