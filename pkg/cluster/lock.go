package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/internal/part/oci"
	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// Lock pins what the cluster file leaves open, so that later builds describe the
// same cluster. It holds nothing secret and belongs in git.
type Lock struct {
	// Version is the format of the lock.
	Version int `yaml:"version"`
	// Authorities holds the fingerprint of each certificate authority's public key.
	Authorities map[string]string `yaml:"authorities,omitempty"`
	// AlsoTrusted holds the same for the authorities that nodes trust during a rotation, and that do not issue.
	AlsoTrusted map[string]string `yaml:"alsoTrusted,omitempty"`
	// Secrets says how far the secrets file has moved on since it was made.
	Secrets SecretsState `yaml:"secrets,omitempty"`
	// Versions holds the version of each component that the cluster file does not name.
	Versions map[string]Version `yaml:"versions,omitempty"`
	// OSVersions holds the release that fetch found for each system and channel with no osVersion.
	OSVersions map[string]string `yaml:"osVersions,omitempty"`
	// Digests holds the SHA-256, in hex, of each download, by its path in a mirror.
	Digests map[string]string `yaml:"digests,omitempty"`
	// Images holds the digest, as sha256:HEX, that each container image's tag led to, by the image's full name.
	Images map[string]string `yaml:"images,omitempty"`

	// Path is where the lock stands or would stand.
	Path string `yaml:"-"`

	doc   *yamldoc.Value
	saved []byte
	// base holds the entries as they were read or last saved.
	base *Lock
}

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

func readLock(path string) (*Lock, diag.List) {
	lock := &Lock{
		Version:     FormatVersion,
		Path:        path,
		Authorities: map[string]string{},
		AlsoTrusted: map[string]string{},
		Versions:    map[string]Version{},
		OSVersions:  map[string]string{},
		Digests:     map[string]string{},
		Images:      map[string]string{},
	}
	problems := lock.read()
	lock.base = lock.entries()
	return lock, problems
}

func (l *Lock) read() (problems diag.List) {
	data, err := yamldoc.ReadFile(l.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		problems.Errorf(diag.Position{File: l.Path}, "", "%v", err)
		return problems
	}
	l.doc, problems = yamldoc.Parse(l.Path, data)
	if l.doc == nil {
		return problems
	}
	if wrongVersion := yamldoc.CheckVersion(l.doc, "lock", FormatVersion); wrongVersion != nil {
		return wrongVersion
	}
	problems = append(problems, yamldoc.Decode(l.doc, l)...)
	problems = append(problems, l.checkEntries()...)
	l.saved = l.marshal()
	return problems
}

func (l *Lock) checkEntries() (problems diag.List) {
	const remedy = "restore the lock from git, or remove the line"
	for path, digest := range l.Digests {
		if !digestPattern.MatchString(digest) {
			problems.Errorf(l.Source("digests."+path), "digests",
				"%q is not a SHA-256 digest; %s and run parbake fetch", digest, remedy)
		}
	}
	for name, digest := range l.Images {
		if err := checkImagePin(name, digest); err != nil {
			problems.Errorf(l.Source("images."+name), "images", "%v; %s and run parbake fetch --images", err, remedy)
		}
	}
	for name, version := range l.Versions {
		if version.MinorOnly() {
			key := "versions." + name
			problems.Errorf(l.Source(key), key, "%s has no patch number; %s", version, remedy)
		}
	}
	for name, version := range l.OSVersions {
		if !osVersionPattern.MatchString(version) {
			key := "osVersions." + name
			problems.Errorf(l.Source(key), key, "%q is not a release; %s", version, remedy)
		}
	}
	if !l.Secrets.isPossible() {
		problems.Errorf(l.Source("secrets"), "secrets", "no secrets file has this state; restore the lock from git")
	}
	return problems
}

// checkImagePin also refuses a name that ImageDigest would never look up, since its pin would do nothing.
func checkImagePin(image, digest string) error {
	name, err := oci.ParseName(image)
	switch {
	case err != nil || name.HasDigest():
		return fmt.Errorf("%q is not the name of an image with its tag", withoutCredentials(image))
	case name.String() != image:
		return fmt.Errorf("%q is not written in full, as %s", image, name)
	}
	_, err = oci.ParseDigest(digest)
	return err
}

// ImageDigest returns sha256:HEX for an image, however it is spelled: the digest in its name, or else the pinned one.
// It returns nothing if there is neither.
func (l *Lock) ImageDigest(image string) string {
	if len(l.Images) == 0 && !strings.Contains(image, "@") {
		return "" // spares every node the parsing
	}
	name, err := oci.ParseName(image)
	switch {
	case err != nil:
		return ""
	case name.HasDigest():
		return name.Digest.String()
	}
	return l.Images[name.String()]
}

// Exists reports whether the lock is on disk.
func (l *Lock) Exists() bool { return l.saved != nil }

// Changed reports whether Save would write anything.
func (l *Lock) Changed() bool { return !bytes.Equal(l.marshal(), l.saved) }

// Source returns where a key such as versions.etcd stands in the lock, or the zero Position.
func (l *Lock) Source(key string) diag.Position { return l.doc.Get(key).Pos() }

// Save writes the entries that have changed since the lock was read, atomically. What
// other commands have saved in the meantime stays, and it is an error to contradict them.
func (l *Lock) Save() error {
	if !l.Changed() {
		return nil
	}
	// A lock that is a link stays one.
	path := output.Follow(l.Path)
	err := output.Exclusive(path, func() error {
		merged, err := l.mergedWithDisk()
		if err != nil {
			return err
		}
		return output.WriteFile(path, merged.marshal(), 0o644)
	})
	if err != nil {
		return err
	}
	l.saved = l.marshal()
	l.base = l.entries()
	return nil
}

func (l *Lock) entries() *Lock {
	return &Lock{
		Authorities: maps.Clone(l.Authorities),
		AlsoTrusted: maps.Clone(l.AlsoTrusted),
		Secrets:     l.Secrets,
		Versions:    maps.Clone(l.Versions),
		OSVersions:  maps.Clone(l.OSVersions),
		Digests:     maps.Clone(l.Digests),
		Images:      maps.Clone(l.Images),
	}
}

func (l *Lock) mergedWithDisk() (*Lock, error) {
	disk, problems := readLock(l.Path)
	if problems.HasErrors() {
		return nil, fmt.Errorf("the lock has changed since it was read: %s", problems.Sorted()[0])
	}
	// A Lock that was not read from a file has no changes to tell from the rest.
	if !disk.Exists() || l.base == nil {
		return l, nil
	}
	clashes := slices.Concat(
		applyChanges("authorities", &disk.Authorities, l.base.Authorities, l.Authorities),
		applyChanges("alsoTrusted", &disk.AlsoTrusted, l.base.AlsoTrusted, l.AlsoTrusted),
		disk.Secrets.applyChange(l.base.Secrets, l.Secrets),
		applyChanges("versions", &disk.Versions, l.base.Versions, l.Versions),
		applyChanges("osVersions", &disk.OSVersions, l.base.OSVersions, l.OSVersions),
		applyChanges("digests", &disk.Digests, l.base.Digests, l.Digests),
		applyChanges("images", &disk.Images, l.base.Images, l.Images),
	)
	if len(clashes) > 0 {
		return nil, fmt.Errorf("another command has changed %s in %s since this one read it; run this one again",
			slices.Min(clashes), l.Path)
	}
	return disk, nil
}

// applyChanges makes in theirs the changes that lead from base to ours. It returns
// the keys that theirs has changed in another way.
func applyChanges[V comparable](section string, theirs *map[string]V, base, ours map[string]V) (clashes []string) {
	merged := map[string]V{}
	maps.Copy(merged, *theirs)
	for _, key := range slices.Concat(slices.Collect(maps.Keys(base)), slices.Collect(maps.Keys(ours))) {
		value, kept := ours[key]
		switch {
		case value == base[key]:
		case merged[key] != base[key] && merged[key] != value:
			clashes = append(clashes, section+"."+key)
		case kept:
			merged[key] = value
		default:
			delete(merged, key)
		}
	}
	*theirs = merged
	return clashes
}

func (l *Lock) marshal() []byte {
	out := bytes.NewBufferString("# Written by parbake. It holds no secret: commit it with the cluster file.\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(l); err != nil {
		panic(err) // maps of strings always encode
	}
	return out.Bytes()
}
