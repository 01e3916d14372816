package rule

// Disks is one kind of rule.
var Disks = &Kind{
	Name:  "disks",
	Title: "Disks, mounts and the boot loader",
}

// The rules.
var (
	KernelArgumentInMemory = Disks.warningRule("kernel-argument-in-memory",
		"`kernel_arguments` for a system that runs from memory.",
		"Ignition would stop, so parbake leaves them out.")
)
