package rule

// Files is one kind of rule.
var Files = &Kind{
	Name:  "files",
	Title: "Files, owners and accounts",
}

// The rules.
var (
	FileNotGzip = Files.errorRule("file-not-gzip",
		"Contents that do not match their `compression`.",
		"Ignition stops.")
	FileWrongHash = Files.errorRule("file-wrong-hash",
		"Contents that do not match their hash.",
		"Ignition stops.")
	ScriptLineEndings = Files.errorRule("script-line-endings",
		"A script with CRLF line endings.",
		"It cannot run.")
	PathClash = Files.errorRule("path-clash",
		"Two entries for one path.",
		"Ignition stops.")
	PathThroughLink = Files.errorRule("path-through-link",
		"A path at or below a link.",
		"Ignition stops.")
	PathShipped = Files.errorRule("path-shipped",
		"A path that the system ships, with no `overwrite`.",
		"Ignition stops.")
	PathReadOnly = Files.errorRule("path-read-only",
		"A path on a read-only file system.",
		"Ignition stops.")
	PathVanishes = Files.errorRule("path-vanishes",
		"A path under `/run` or `/tmp`.",
		"It is gone once the system is up.")
	OwnerUnknown = Files.errorRule("owner-unknown",
		"An owner that does not exist.",
		"Ignition stops.")
	AccountReadOnly = Files.warningRule("account-read-only",
		"A change to an account that is defined under `/usr`.",
		"Ignition stops.")
	GroupExists = Files.errorRule("group-exists",
		"A new group with the name of one that exists.",
		"Ignition stops.")
	IgnitionRefuses = Files.errorRule("ignition-refuses",
		"A merged config that Ignition's validator refuses.",
		"Ignition stops.")
)
