package rule

// Advice is one kind of rule.
var Advice = &Kind{
	Name:  "advice",
	Title: "Advice",
}

// The rules.
var (
	EndOfSupport = Advice.noteRule("end-of-support",
		"A Kubernetes minor whose support has ended, or ends within three months.",
		"It gets no more fixes.")
)
