package rule

// UnknownEtcdFlag is not UnknownFlag, since etcd gets its flags as environment variables, and starts all the same.
var UnknownEtcdFlag = Components.errorRule("unknown-etcd-flag",
	"A flag in `etcd.extraArgs` that etcd does not have in that minor.", "etcd runs without the setting.")

// BackupInMemory is for the commands that boot a node without a disk.
var BackupInMemory = Advice.warningRule("backup-in-memory",
	"`etcd.backup` with no `command`, for a member that runs from memory.",
	"The snapshots take up memory, and are lost with the data that they should save.")
