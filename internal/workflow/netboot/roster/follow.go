package roster

import (
	"maps"
	"slices"

	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/netboot/state"
)

// followChanges records each installed node under the name and MACs that it has now.
// A node is known by either, so a rename today and a new card next year would
// otherwise leave nothing by which to know it.
func followChanges(opts Options) error {
	installs := map[netboot.MAC]state.Record{}
	for _, id := range slices.Sorted(maps.Keys(opts.Store.Records)) {
		if record := opts.Store.Records[id]; !record.Installed.IsZero() {
			for _, mac := range record.MACs {
				installs[mac] = record
			}
		}
	}
	nodes := map[string][]netboot.MAC{}
	maps.Copy(nodes, opts.Unserved)
	for _, t := range opts.Targets {
		// A pool's machine has no name but its MAC.
		if !t.Pool {
			nodes[t.Name] = t.MACs
		}
	}
	for name, macs := range nodes {
		if record, changed := follow(name, macs, opts.Store.Records[name], installs); changed {
			if err := opts.Store.Put(name, record); err != nil {
				return err
			}
		}
	}
	return nil
}

// follow brings a node's own record up to date, if that or any record of its MACs says that it is installed.
func follow(
	name string, macs []netboot.MAC, own state.Record, installs map[netboot.MAC]state.Record,
) (record state.Record, changed bool) {
	if own.Installed.IsZero() {
		for _, mac := range macs {
			if earlier, found := installs[mac]; found {
				return state.Record{
					Node:       name,
					MACs:       macs,
					UUID:       earlier.UUID,
					Generation: own.Generation,
					Installed:  earlier.Installed,
				}, true
			}
		}
		return own, false
	}
	added := slices.DeleteFunc(slices.Clone(macs), func(mac netboot.MAC) bool { return slices.Contains(own.MACs, mac) })
	own.MACs = slices.Concat(own.MACs, added)
	return own, len(added) > 0
}
