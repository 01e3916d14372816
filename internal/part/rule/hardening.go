package rule

// Advice on kubernetes.hardening.
var (
	HardeningUndone = Advice.warningRule("hardening-undone",
		"With `hardening: cis`, a setting that undoes one of the benchmark's controls.",
		"Your setting wins, and the cluster no longer meets that control.")
	HardeningRefuses = Advice.warningRule("hardening-refuses",
		"With `hardening: cis`, a manifest whose pods break the baseline level of Pod Security in a namespace "+
			"that is not exempt, or a Service with `externalIPs`.",
		"The API server refuses the pods or the Service.")
)
