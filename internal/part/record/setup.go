package record

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	ignition "github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
)

// Setup is the trace of what a config does besides writing paths. Most configs have none.
type Setup struct {
	// KernelArguments are those that it adds, in order. NoKernelArguments are those that it removes.
	KernelArguments   []string `json:"kernelArguments,omitempty"`
	NoKernelArguments []string `json:"noKernelArguments,omitempty"`
	// Users and Groups are the accounts that it makes, changes or removes. SSH keys alone do not put core among them.
	Users  []string `json:"users,omitempty"`
	Groups []string `json:"groups,omitempty"`
	// Storage is a digest of its disks, RAID arrays, LUKS volumes and file systems.
	Storage string `json:"storage,omitempty"`
	// RemoteConfig is a digest of what it says about other configs that Ignition is to merge, or to take instead.
	RemoteConfig string `json:"remoteConfig,omitempty"`
}

// SetupOf returns the trace of a config. If private is set, its digests may cover a passphrase or a login,
// and only root may see them.
func SetupOf(config *ignition.Config) (s Setup, private bool) {
	for _, argument := range config.KernelArguments.ShouldExist {
		s.KernelArguments = append(s.KernelArguments, string(argument))
	}
	for _, argument := range config.KernelArguments.ShouldNotExist {
		s.NoKernelArguments = append(s.NoKernelArguments, string(argument))
	}
	for _, user := range config.Passwd.Users {
		user.SSHAuthorizedKeys = nil
		if !reflect.DeepEqual(user, ignition.PasswdUser{Name: platform.Admin}) {
			s.Users = append(s.Users, user.Name)
		}
	}
	for _, group := range config.Passwd.Groups {
		s.Groups = append(s.Groups, group.Name)
	}

	storage := config.Storage
	if len(storage.Disks)+len(storage.Raid)+len(storage.Luks)+len(storage.Filesystems) > 0 {
		s.Storage = digestOf(byKey(storage.Disks), byKey(storage.Raid), byKey(storage.Luks), byKey(storage.Filesystems))
	}
	if others := config.Ignition.Config; len(others.Merge) > 0 || others.Replace.Source != nil {
		s.RemoteConfig = digestOf(others)
	}
	return s, len(storage.Luks) > 0 || s.RemoteConfig != ""
}

// byKey keeps the order of the snippets out of a digest.
func byKey[T util.Keyed](list []T) []T {
	return slices.SortedFunc(slices.Values(list), func(a, b T) int { return strings.Compare(a.Key(), b.Key()) })
}

// digestOf must give the same in later releases, or their apply would ask for a re-image.
func digestOf(sections ...any) string {
	text, _ := json.Marshal(sections) // Ignition's types hold only text, numbers and booleans
	return fmt.Sprintf("sha256:%.16x", sha256.Sum256(text))
}
