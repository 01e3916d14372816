package roster

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/netboot/state"
)

// memberID names one machine of a pool. No node's name holds an underscore.
func memberID(pool *netboot.Target, mac netboot.MAC) string { return pool.Name + "_" + mac.Hyphens() }

func (r *Roster) addPool(pool *netboot.Target) {
	for _, mac := range pool.MACs {
		r.add(memberID(pool, mac), pool, []netboot.MAC{mac})
	}
	if pool.AdoptsUpTo > 0 {
		r.pool = pool
		r.poolSize = len(pool.MACs)
	}
}

// restoreAdopted brings back the machines that the pool took in earlier runs,
// except those that the cluster file has since listed.
func (r *Roster) restoreAdopted() {
	if r.pool == nil {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(r.store.Records)) {
		record := r.store.Records[id]
		if !record.Pool || record.Node != r.pool.Name || len(record.MACs) == 0 {
			continue
		}
		if mac := record.MACs[0]; r.byMAC[mac] == nil && r.leftOut[mac] == "" {
			r.add(id, r.pool, record.MACs)
			r.poolSize++
		}
	}
}

func (r *Roster) adopt(c Client, uuid string) (m *machine, refusal string) {
	// Firmware that is turned away tries its other cards before its disk. The
	// pool must not take an installed machine because one of them is not listed.
	if owner := r.uuids[uuid]; owner != "" && !r.released(owner, c.MAC) {
		return nil, r.refuse(c, "", StepUnknown, "is not in the cluster file, and has the SMBIOS UUID of "+owner)
	}
	id := memberID(r.pool, c.MAC)
	macs := []netboot.MAC{c.MAC}
	record := state.Record{
		Node:       r.pool.Name,
		Pool:       true,
		MACs:       macs,
		UUID:       uuid,
		Generation: r.store.Records[id].Generation,
	}
	if err := r.store.Put(id, record); err != nil {
		r.note(c, r.pool.Name, StepFailed, "cannot record the machine: "+err.Error())
		return nil, "the server cannot record " + c.MAC.String()
	}
	r.poolSize++
	m = r.add(id, r.pool, macs)
	m.uuid = "" // Admit indexes it
	return m, ""
}

// released reports whether the record that holds a machine's UUID no longer
// protects it: the same card is booting, or a reinstall has taken all its cards.
func (r *Roster) released(id string, mac netboot.MAC) bool {
	record, recorded := r.store.Records[id]
	return recorded && (len(record.MACs) == 0 || slices.Contains(record.MACs, mac))
}

var uuidShape = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// cleanUUID returns "" for anything that cannot tell machines apart. All zeros
// and all ones are how SMBIOS says that a machine has no UUID.
func cleanUUID(uuid string) string {
	uuid = strings.ToLower(uuid)
	if !uuidShape.MatchString(uuid) || strings.Trim(uuid, "0-") == "" || strings.Trim(uuid, "f-") == "" {
		return ""
	}
	return uuid
}
