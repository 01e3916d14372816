package rule

// Files is one kind of rule.
var Files = &Kind{
	Name:  "files",
	Title: "Files, owners and accounts",
	About: "Ignition creates groups, then users, then files, and the first step that fails ends the boot. " +
		"These rules follow it through those steps. They are tested against Ignition, the `useradd`, `usermod` and " +
		"`groupadd` that it runs, and `sshd`, `sudo` and `su`. What each system ships comes from its vendor's " +
		"sources, and a release may add or drop an account, so a problem that rests on that list is a warning. " +
		"The rules cannot see into a download, a config that is merged at boot, or an image that you have changed.",
}

// The rules of contents.
var (
	FileNotGzip = Files.errorRule("file-not-gzip",
		"Contents that do not match their `compression`.",
		"Ignition stops.")
	FileWrongHash = Files.errorRule("file-wrong-hash",
		"Contents that do not match their hash.",
		"Ignition stops.")
	ScriptFromWindows = Files.errorRule("script-from-windows",
		"A script with CRLF line endings, or a byte order mark before its `#!`.",
		"Linux cannot run it. It is a warning where an interpreter may still be given the file.")
)

// The rules of paths.
var (
	PathInvalid = Files.errorRule("path-invalid",
		"A path or a link's target with a NUL, or one that is too long for Linux.",
		"Ignition stops.")
	PathClash = Files.errorRule("path-clash",
		"Two entries for one path, such as `/opt/x` and `/var/opt/x` on Fedora CoreOS, or a file and a unit.",
		"Ignition stops.")
	PathBelowFile = Files.errorRule("path-below-file",
		"A path below a file of the config or of the system.",
		"Ignition stops.")
	PathThroughLink = Files.errorRule("path-through-link",
		"A path below a link that the config makes.",
		"Ignition stops, or writes the file where the system will not have it.")
	PathShipped = Files.errorRule("path-shipped",
		"An entry that does not fit the file, link or directory which the system has at its path, "+
			"such as an `append` to a link.",
		"Ignition stops.")
	PathReadOnly = Files.errorRule("path-read-only",
		"A path or a new home directory on a read-only file system.",
		"Ignition stops.")
	PathVanishes = Files.errorRule("path-vanishes",
		"A path under `/run`, `/tmp`, `/proc`, `/sys` or `/dev`.",
		"The system mounts another file system over it.")
	DirectoryWiped = Files.warningRule("directory-wiped",
		"An entry that overwrites a directory of the system, or one that holds a user's SSH keys.",
		"Ignition deletes the directory with all that is in it.")
	HardLinkTarget = Files.errorRule("hard-link-target",
		"A hard link to another file system, or to a file that nothing writes.",
		"Ignition stops. It is a warning or a note where the system may have the file.")
	IgnitionRefuses = Files.errorRule("ignition-refuses",
		"Entries that Ignition's validator takes one by one, and refuses together.",
		"Ignition stops.")
)

// The rules of accounts.
var (
	OwnerUnknown = Files.warningRule("owner-unknown",
		"An owner that is neither in `passwd` nor a known account of the system. A `sysusers.d` file comes too late.",
		"Ignition stops.")
	GroupUnknown = Files.warningRule("group-unknown",
		"A user's `primary_group`, or one of its `groups`, that does not exist when the user is made.",
		"Ignition stops, unless your image has the group.")
	GroupExists = Files.errorRule("group-exists",
		"A new group with the name of one that exists.",
		"Ignition stops.")
	UserGroupExists = Files.errorRule("user-group-exists",
		"A new user with the name of a group, and no `primary_group`.",
		"`useradd` cannot make the user's own group, so Ignition stops.")
	IDTaken = Files.errorRule("id-taken",
		"A `uid` or `gid` that another account has, or that an earlier one gets by default.",
		"Ignition stops.")
	AccountInvalid = Files.errorRule("account-invalid",
		"A name, ID, shell, home, `gecos` or `password_hash` that an account cannot have.",
		"Ignition stops.")
	AccountReadOnly = Files.warningRule("account-read-only",
		"A change to a user or group that the system defines under `/usr`, or a new member of such a group.",
		"Ignition stops, or leaves the user out of the group.")
	AccountRemoved = Files.errorRule("account-removed",
		"`should_exist: false` for an account that a file or a user needs.",
		"Ignition stops. It is a warning if the account only holds the node's last SSH keys.")
	HomeMissing = Files.errorRule("home-missing",
		"SSH keys for a user who has no home directory, or any entry for a user of the system whose home is not there.",
		"Ignition stops. It is a warning for a user of the system.")
	HomeOwnedByRoot = Files.warningRule("home-owned-by-root",
		"A path in a user's home, whose parents are not listed as that user's directories.",
		"Ignition makes them as root, so the user cannot write to a folder such as `~/.config`.")
)

// The rules of logging in.
var (
	PasswordNotHash = Files.warningRule("password-not-hash",
		"A `password_hash` that is a plain password, or a hash that is cut short.",
		"No password logs the user in.")
	SSHKeysIgnored = Files.warningRule("ssh-keys-ignored",
		"A mode or an owner that `sshd` does not accept on a user's keys, on their folders or on a host key.",
		"`sshd` ignores the keys.")
	SudoersIgnored = Files.warningRule("sudoers-ignored",
		"A sudoers file with a dot in its name, or one that others than root may write.",
		"`sudo` does not read it.")
	SudoLockout = Files.warningRule("sudo-lockout",
		"A sudoers file that asks `core` for a password, where `core` has none.",
		"`core` cannot become root.")
)
