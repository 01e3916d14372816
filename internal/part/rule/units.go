package rule

// Units is one kind of rule.
var Units = &Kind{
	Name:  "units",
	Title: "Units and drop-ins",
}

// The rules.
var (
	UnitSyntax = Units.errorRule("unit-syntax",
		"A unit or a drop-in that systemd cannot read.",
		"The unit does not load.")
	UnitNotInstallable = Units.errorRule("unit-not-installable",
		"An enabled unit with no `[Install]` section.",
		"It never starts.")
	UnitUnknown = Units.errorRule("unit-unknown",
		"`enabled` on a unit that nothing defines.",
		"It has no effect.")
	UnitLinkDeleted = Units.warningRule("unit-link-deleted",
		"On Fedora CoreOS, a link in a `.wants` folder to a unit that is not enabled.",
		"The first boot deletes the link.")
	UnitNeededMasked = Units.errorRule("unit-needed-masked",
		"A mask on a unit that the node needs.",
		"No container starts.")
	UnitEnabledMasked = Units.errorRule("unit-enabled-masked",
		"`enabled` on a unit that parbake masks.",
		"It never starts.")
	UnitOrderingCycle = Units.errorRule("unit-ordering-cycle",
		"A cycle of `After=` and `Before=`.",
		"systemd drops one of the units.")
)
