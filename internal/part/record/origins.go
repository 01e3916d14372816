package record

import (
	"slices"

	ignition "github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/inline"
	"github.com/parbake/parbake/internal/part/platform"
)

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

// SourceOf returns that fact's value. It is empty for a file that can be judged by its contents, or by their hash.
func SourceOf(file ignition.File, os *platform.Facts) string {
	switch {
	case file.Contents.Source == nil && len(file.Append) == 0:
		return NoSource
	case file.Contents.Verification.Hash != nil && len(file.Append) == 0:
		return ""
	case inline.IsRemote(file.Contents), slices.ContainsFunc(file.Append, inline.IsRemote),
		file.Contents.Source == nil && os.HasOtherWriters(os.RealPath(file.Path)):
		return digestOf(file.Contents, file.Append)
	}
	return ""
}
