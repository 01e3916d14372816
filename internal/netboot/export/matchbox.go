package export

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/parbake/parbake/internal/netboot"
)

// MatchboxMirror is the folder of the OS files, both in Matchbox's data
// folder and below its address.
const MatchboxMirror = "assets"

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

// Matchbox returns a data folder for Matchbox. Every group selects one MAC, so
// an unknown machine matches nothing.
func Matchbox(site Site, targets []*netboot.Target) ([]File, error) {
	var files []File
	for _, t := range targets {
		boot, config, err := site.prepare(t, site.URL.Join("ignition?mac=${mac:hexhyp}"))
		if err != nil {
			return nil, err
		}
		// Names carry the cluster's, so that clusters can share one Matchbox. The
		// ending .ign keeps Matchbox from reading the config as a template.
		id := site.Cluster + "-" + t.Name
		documents := map[string]any{"profiles/" + id + ".json": matchboxProfile{
			ID: id, Name: boot.Title, IgnitionID: id + ".ign",
			Boot: matchboxBoot{Kernel: boot.Kernel, Initrd: boot.Initrds, Args: boot.IPXEArguments()},
		}}
		for _, mac := range t.MACs {
			group := id + "-" + mac.Hyphens()
			documents["groups/"+group+".json"] = matchboxGroup{
				ID: group, Name: t.Name, Profile: id, Selector: map[string]string{"mac": mac.String()},
			}
		}
		files = append(files, private("ignition/"+id+".ign", config))
		for _, path := range slices.Sorted(maps.Keys(documents)) {
			data, err := json.MarshalIndent(documents[path], "", "  ")
			if err != nil {
				return nil, err
			}
			files = append(files, public(path, append(data, '\n')))
		}
	}
	return files, nil
}
