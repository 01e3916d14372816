package rule

// Components is one kind of rule.
var Components = &Kind{
	Name:  "components",
	Title: "Kubernetes components",
}
