package entry

import (
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"strings"
	"sync"

	"github.com/coreos/go-systemd/v22/unit"
	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/compile/internal/payload"
)

// Text is the contents of a file, a unit or a drop-in.
type Text struct {
	Path, Contents string

	parse   sync.Once
	options []*unit.UnitOption
	err     error

	readings sync.Map
}

// Reader declares a way to read a text, such as TOML. Assign it to a package's variable: each text is then read
// only once, however many nodes have it. Callers share the result, and must not change it.
func Reader[V any](read func(contents string) V) func(*Text) V {
	return func(t *Text) V {
		result, known := t.readings.Load(&read)
		if !known {
			result, _ = t.readings.LoadOrStore(&read, read(t.Contents))
		}
		return result.(V)
	}
}

// Options reads the text as systemd reads a unit or a networkd file. It does so only once.
func (t *Text) Options() ([]*unit.UnitOption, error) {
	t.parse.Do(func() {
		t.options, t.err = unit.DeserializeOptions(strings.NewReader(t.Contents))
	})
	return t.options, t.err
}

// DropInPath returns where Ignition writes a drop-in.
func DropInPath(unitName, name string) string { return UnitDir + unitName + ".d/" + name }

func unitTexts(u types.Unit) (texts []*Text) {
	if util.NotEmpty(u.Contents) {
		texts = append(texts, &Text{Path: UnitDir + u.Name, Contents: *u.Contents})
	}
	for _, dropIn := range u.Dropins {
		if dropIn.Contents != nil {
			texts = append(texts, &Text{Path: DropInPath(u.Name, dropIn.Name), Contents: *dropIn.Contents})
		}
	}
	return texts
}

// unitPaths has the unit's own path too if the config only enables, disables or masks it.
func unitPaths(u types.Unit) (paths []string) {
	if u.Contents != nil || u.Enabled != nil || u.Mask != nil {
		paths = append(paths, UnitDir+u.Name)
	}
	for _, dropIn := range u.Dropins {
		paths = append(paths, DropInPath(u.Name, dropIn.Name))
	}
	return paths
}

// Payload describes the contents of a file, and all that is appended to them.
type Payload struct {
	// Remote is set if Ignition downloads a part.
	Remote bool
	// Unreadable is why a part cannot be unpacked.
	Unreadable error
	// TrueHash is the hash of a part that the config gives another hash for.
	TrueHash string
}

// readPayload decodes a file as Ignition will.
func readPayload(f types.File) (contents string, found Payload) {
	var whole strings.Builder
	for _, part := range append([]types.Resource{f.Contents}, f.Append...) {
		data, err := payload.Decode(part)
		switch {
		case err != nil:
			found.Unreadable = err
		case payload.IsRemote(part):
			found.Remote = true
		case part.Verification.Hash != nil && !hashMatches(*part.Verification.Hash, data):
			found.TrueHash = fmt.Sprintf("sha256-%x", sha256.Sum256(data))
		}
		whole.Write(data)
	}
	return whole.String(), found
}

func hashMatches(hash string, data []byte) bool {
	return strings.EqualFold(hash, fmt.Sprintf("sha256-%x", sha256.Sum256(data))) ||
		strings.EqualFold(hash, fmt.Sprintf("sha512-%x", sha512.Sum512(data)))
}
