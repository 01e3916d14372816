package outdir

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/parbake/parbake/internal/part/output"
)

// ManifestName is the file that lists what parbake wrote in a folder.
const ManifestName = ".parbake-manifest.json"

// A Listing is a set of files in a folder.
type Listing struct {
	// Complete is false while files are being moved into place, and stays so if that is interrupted.
	Complete bool `json:"complete"`
	// Files are relative paths, sorted.
	Files []string `json:"files"`
}

// Manifest lists the files that parbake owns in a folder.
type Manifest struct {
	Listing
	// Commands holds the same files, by the command that wrote them.
	Commands map[string]Listing `json:"commands,omitempty"`
}

func (m Manifest) byCommand() map[string]Listing {
	if m.Commands == nil {
		return map[string]Listing{unknownCommand: m.Listing}
	}
	return m.Commands
}

// ReadManifest reads a folder's manifest. The error is fs.ErrNotExist if it has none.
func ReadManifest(dir string) (Manifest, error) {
	var m Manifest
	path := filepath.Join(dir, ManifestName)
	data, err := os.ReadFile(path)
	if err != nil {
		return m, err
	}
	if json.Unmarshal(data, &m) != nil || m.leavesFolder() {
		return m, fmt.Errorf("%s is damaged; delete it, and any file beside it that is no longer wanted", path)
	}
	return m, nil
}

func (m Manifest) leavesFolder() bool {
	for _, listing := range m.byCommand() {
		if slices.ContainsFunc(listing.Files, leavesFolder) {
			return true
		}
	}
	return false
}

func leavesFolder(name string) bool { return !filepath.IsLocal(name) }

func (m Manifest) write(dir string) error {
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return output.WriteFile(filepath.Join(dir, ManifestName), append(data, '\n'), 0o644)
}
