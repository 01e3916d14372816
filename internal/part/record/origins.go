package record

// What a node cannot tell from its files, and apply needs of the config that it replaces.
const (
	// SSHKeys lists the users to whom the config gives keys.
	SSHKeys Fact = "sshKeys"
	// NoSource is the Source of a file whose contents the config leaves to the node.
	NoSource = "none"
)

// Source is the fact about a file whose contents are not all in the config.
// It is NoSource, or a digest of where the contents come from.
func Source(path string) Fact { return Fact("source:" + path) }
