package cluster

import (
	"bytes"
	"errors"
	"io/fs"
	"regexp"

	"github.com/google/renameio/v2"
	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/internal/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// Lock pins what the cluster file leaves open, so that later builds describe the
// same cluster. It holds nothing secret and belongs in git.
type Lock struct {
	// Version is the format of the lock.
	Version int `yaml:"version"`
	// Authorities holds the fingerprint of each certificate authority's public key.
	Authorities map[string]string `yaml:"authorities,omitempty"`
	// Versions holds the version of each component that the cluster file does not name.
	Versions map[string]Version `yaml:"versions,omitempty"`
	// OSVersions holds the release that fetch found for each system and channel with no osVersion.
	OSVersions map[string]string `yaml:"osVersions,omitempty"`
	// Digests holds the SHA-256, in hex, of each download, by its path in a mirror.
	Digests map[string]string `yaml:"digests,omitempty"`

	// Path is where the lock stands or would stand.
	Path string `yaml:"-"`

	doc   *yamldoc.Value
	saved []byte
}

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

func readLock(path string) (*Lock, diag.List) {
	lock := &Lock{
		Version: FormatVersion, Path: path,
		Authorities: map[string]string{}, Versions: map[string]Version{}, OSVersions: map[string]string{}, Digests: map[string]string{},
	}
	return lock, lock.read()
}

func (l *Lock) read() (problems diag.List) {
	data, err := yamldoc.ReadFile(l.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		problems.Errorf(diag.Position{File: l.Path}, "", "%v", err)
		return problems
	}
	if l.doc, problems = yamldoc.Parse(l.Path, data); l.doc == nil {
		return problems
	}
	if wrongVersion := yamldoc.CheckVersion(l.doc, "lock", FormatVersion); wrongVersion != nil {
		return wrongVersion
	}
	problems = append(problems, yamldoc.Decode(l.doc, l)...)
	for path, digest := range l.Digests {
		if !digestPattern.MatchString(digest) {
			problems.Errorf(l.Source("digests."+path), "digests", "%q is not a SHA-256 digest; restore the lock from git, or remove the line and run parbake fetch", digest)
		}
	}
	for name, version := range l.Versions {
		if version.minorOnly {
			problems.Errorf(l.Source("versions."+name), "versions."+name, "%s has no patch number; restore the lock from git, or remove the line", version)
		}
	}
	for name, version := range l.OSVersions {
		if !osVersionPattern.MatchString(version) {
			problems.Errorf(l.Source("osVersions."+name), "osVersions."+name, "%q is not a release; restore the lock from git, or remove the line", version)
		}
	}
	l.saved = l.marshal()
	return problems
}

// Exists reports whether the lock is on disk.
func (l *Lock) Exists() bool { return l.saved != nil }

// Changed reports whether Save would write anything.
func (l *Lock) Changed() bool { return !bytes.Equal(l.marshal(), l.saved) }

// Source returns where a key such as versions.etcd stands in the lock, or the zero Position.
func (l *Lock) Source(key string) diag.Position { return l.doc.Get(key).Pos() }

// Save writes the lock atomically, if it has changed.
func (l *Lock) Save() error {
	if !l.Changed() {
		return nil
	}
	data := l.marshal()
	if err := renameio.WriteFile(l.Path, data, 0o644); err != nil {
		return err
	}
	l.saved = data
	return nil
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
