package rule

// Units is one kind of rule.
var Units = &Kind{
	Name:  "units",
	Title: "Units and drop-ins",
	About: "parbake reads each unit that a snippet touches together with its drop-ins, in systemd's order. " +
		"What keeps a unit from starting is an error if the node starts that unit, and otherwise a warning. " +
		"The rules are tested against systemd 257, by `systemd-analyze verify` and by a boot. " +
		"parbake cannot see what a script does, what a system extension brings, or every unit that the system " +
		"ships, so there it gives a note or says nothing. It does not read users' units or Podman's Quadlet files.",
}

// The rules about one file.
var (
	UnitSyntax = Units.errorRule("unit-syntax",
		"A section's header that does not end with `]`, such as one with a comment after it.",
		"The unit does not load. A drop-in is ignored from there on.")
	UnitLineIgnored = Units.warningRule("unit-line-ignored",
		"A setting above the first section, a line that is no setting, or an `ExecStart=` that a later drop-in of "+
			"parbake's replaces.",
		"systemd ignores the line.")
	UnitKeyUnknown = Units.warningRule("unit-key-unknown",
		"A section or a key that is misspelt, misplaced, or for another type of unit. "+
			"A key that is like no known one draws a note.",
		"systemd ignores it.")
	UnitValueInvalid = Units.warningRule("unit-value-invalid",
		"A value that its key does not take, such as `Restart=yes`, `After=docker`, a value with a comment after it, "+
			"or an `Environment=` with unquoted spaces.",
		"systemd ignores the value, or a part of it.")
	UnitCommandInvalid = Units.errorRule("unit-command-invalid",
		"A command with a relative path, an open quote, or a `%` that starts no specifier.",
		"The unit does not load. A drop-in is ignored from there on.")
	UnitShellSyntax = Units.warningRule("unit-shell-syntax",
		"A command with a pipe, a redirection, `&&` or the like, outside `sh -c`.",
		"No shell reads it, so the program gets it as an argument.")
	UnitFileIgnored = Units.warningRule("unit-file-ignored",
		"A drop-in whose name does not end with `.conf`, or a unit or a folder of drop-ins without a type in its name.",
		"systemd does not read the file.")
)

// The rules about a unit with its drop-ins.
var (
	UnitSecondExecStart = Units.errorRule("unit-second-execstart",
		"A second `ExecStart=` in a service that is not `Type=oneshot`, as in a drop-in that does not clear the first.",
		"The unit does not load.")
	UnitIncomplete = Units.errorRule("unit-incomplete",
		"A service with no command, a timer with no time, a mount with no `What=`, and the like.",
		"The unit does not load.")
	UnitOneshotRestart = Units.errorRule("unit-oneshot-restart",
		"`Type=oneshot` with `Restart=always` or `Restart=on-success`.",
		"The unit does not load.")
	UnitMountName = Units.errorRule("unit-mount-name",
		"A mount, automount or swap unit whose name is not made from its path.",
		"The unit does not load.")
)

// The rules about what a unit needs.
var (
	UnitProgramMissing = Units.warningRule("unit-program-missing",
		"A command whose program nothing writes or downloads, or that is not where the command looks for it.",
		"The unit fails.")
	UnitProgramNotExecutable = Units.errorRule("unit-program-not-executable",
		"A command that runs a snippet's file which has no execute permission or no `#!` line.",
		"The unit fails.")
	UnitEnvironmentFileMissing = Units.warningRule("unit-environment-file-missing",
		"An `EnvironmentFile=` without `-` that nothing writes before the unit starts.",
		"The unit fails.")
	UnitUserUnknown = Units.warningRule("unit-user-unknown",
		"A `User=` or a `Group=` that neither the system nor the config has.",
		"The unit fails.")
	UnitRequiresMasked = Units.errorRule("unit-requires-masked",
		"`Requires=`, `Requisite=` or `BindsTo=` on a masked unit, such as Docker on a Kubernetes node. "+
			"A `docker run` on such a node draws a warning.",
		"The unit does not start.")
	UnitRequiresMissing = Units.warningRule("unit-requires-missing",
		"A requirement on a unit that the node lacks, or a timer, a path or a socket without its service. "+
			"A requirement that the system may ship draws a note.",
		"The unit does not start.")
	UnitOrderingCycle = Units.errorRule("unit-ordering-cycle",
		"A cycle of `After=` and `Before=`. One that passes through systemd's default dependencies draws a warning.",
		"systemd drops one of the units from the boot.")
)

// The rules about which units start.
var (
	UnitUnknown = Units.warningRule("unit-unknown",
		"`enabled`, `mask` or a drop-in for a misspelt unit, or `enabled` for a unit of the other system. "+
			"Any other unknown name draws a note.",
		"It has no effect.")
	UnitNeverStarted = Units.warningRule("unit-never-started",
		"An enabled unit with no `[Install]` section, or one that is wanted by a misspelt or masked unit.",
		"It never starts.")
	UnitLinkDeleted = Units.warningRule("unit-link-deleted",
		"On Fedora CoreOS, a link in a `.wants` folder to a unit that is not enabled.",
		"The first boot deletes the link.")
	UnitEnabledMasked = Units.errorRule("unit-enabled-masked",
		"`enabled` on a unit that parbake masks. On one that the system masks, it draws a warning.",
		"It never starts.")
	UnitNeededOff = Units.errorRule("unit-needed-off",
		"A mask on a unit that the node needs, such as containerd or the kubelet. "+
			"Disabling the kubelet or etcd, or masking a lesser unit of parbake's, draws a warning.",
		"The node does not do its job.")
)
