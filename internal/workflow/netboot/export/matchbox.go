package export

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/pkg/cluster"
)

// Matchbox is a data folder for Matchbox. Every group selects one MAC, so an
// unknown machine matches nothing.
var Matchbox Format = matchboxData{}

type matchboxData struct{}

type matchboxGroup struct {
	ID       string            `json:"id"`
	Name     string            `json:"name"`
	Profile  string            `json:"profile"`
	Selector map[string]string `json:"selector"`
}

type matchboxProfile struct {
	ID         string       `json:"id"`
	Name       string       `json:"name"`
	IgnitionID string       `json:"ignition_id"`
	Boot       matchboxBoot `json:"boot"`
}

type matchboxBoot struct {
	Kernel string   `json:"kernel"`
	Initrd []string `json:"initrd"`
	Args   []string `json:"args"`
}

// matchboxID lets clusters share one Matchbox. No name holds an underscore.
func matchboxID(e *Export, name string) string { return e.Cluster.Name + "_" + name }

func profilePath(id string) string { return "profiles/" + id + ".json" }
func groupPath(id string) string   { return "groups/" + id + ".json" }

// With any other ending, Matchbox would read the config as a template.
func ignitionPath(id string) string { return "ignition/" + id + ".ign" }

func (matchboxData) mirrorDir() string { return "assets" }

// matchboxInitrds is among the assets, the only files that Matchbox serves as they are.
const matchboxInitrds = "assets/configs/"

func (matchboxData) configInitrdPath(e *Export, node string) string {
	return matchboxInitrds + matchboxID(e, node) + ".cpio.gz"
}

func (matchboxData) shared(e *Export) []file {
	if !slices.ContainsFunc(e.Targets, func(t *netboot.Target) bool { return t.OfflineInitramfs }) {
		return nil
	}
	// Matchbox lists a folder that has no index.
	return []file{public(matchboxInitrds+"index.html", nil)}
}

func (matchboxData) owns(e *Export, name string) bool {
	return strings.HasPrefix(path.Base(name), matchboxID(e, ""))
}

func (matchboxData) configURL(e *Export, _ *netboot.Target) string {
	return e.URL.Join("ignition?mac=${mac:hexhyp}")
}

func (matchboxData) files(e *Export, t *netboot.Target, boot netboot.Boot, config []byte) ([]file, error) {
	id := matchboxID(e, t.Name)
	documents := map[string]any{profilePath(id): matchboxProfile{
		ID:         id,
		Name:       boot.Title,
		IgnitionID: path.Base(ignitionPath(id)),
		Boot:       matchboxBoot{Kernel: boot.Kernel, Initrd: boot.Initrds, Args: boot.IPXEArguments()},
	}}
	for _, mac := range t.MACs {
		// Named after the MAC alone, so that a card that moves is never in two groups.
		group := matchboxID(e, mac.Hyphens())
		documents[groupPath(group)] = matchboxGroup{
			ID:       group,
			Name:     t.Name,
			Profile:  id,
			Selector: map[string]string{"mac": mac.String()},
		}
	}
	files := []file{private(ignitionPath(id), config)}
	for name, document := range documents {
		data, err := json.MarshalIndent(document, "", "  ")
		if err != nil {
			return nil, err
		}
		files = append(files, public(name, append(data, '\n')))
	}
	return files, nil
}

func (matchboxData) paths(e *Export, n *cluster.Node) []string {
	id := matchboxID(e, n.Name)
	paths := []string{profilePath(id), ignitionPath(id)}
	for _, mac := range netboot.MACs(n) {
		paths = append(paths, groupPath(matchboxID(e, mac.Hyphens())))
	}
	return paths
}
