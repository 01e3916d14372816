package roster

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/netboot/state"
)

// ErrNoInstall means that a token belongs to no machine that installs.
var ErrNoInstall = errors.New("no such install")

// Installed records that a machine's disk is written. It may be repeated,
// since an installer asks again when the answer is lost.
func (r *Roster) Installed(token string, ip netip.Addr) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.byToken[token]
	if m == nil || !m.target.Installs() {
		return ErrNoInstall
	}
	if m.installed {
		return nil
	}
	c := Client{MAC: m.mac, IP: ip}
	err := r.store.Put(m.id, state.Record{
		Node:       m.target.Name,
		Pool:       m.target.Pool,
		MACs:       m.macs,
		UUID:       m.uuid,
		Generation: r.store.Records[m.id].Generation,
		Installed:  time.Now().UTC().Truncate(time.Second),
	})
	if err != nil {
		r.note(c, m.target.Name, StepFailed, "cannot record the install: "+err.Error())
		return err
	}
	m.installed = true
	r.done++
	r.note(c, m.target.Name, StepInstalled, fmt.Sprintf("%d of %d", r.done, r.toInstall))
	return nil
}

// reinstall forgets the installs that opts.Reinstall names, or none of them
// if a name is wrong.
func reinstall(opts Options) error {
	names, macs, err := reinstallScope(opts)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(opts.Store.Records)) {
		record := opts.Store.Records[id]
		if record.Installed.IsZero() {
			continue
		}
		// A card may have moved here from another node, which stays installed.
		others := slices.DeleteFunc(slices.Clone(record.MACs), func(mac netboot.MAC) bool { return macs[mac] })
		switch {
		case names[record.Node] || (record.Pool && len(others) == 0):
			record.Installed = time.Time{}
			record.Generation++
		case len(others) < len(record.MACs):
			record.MACs = others
		default:
			continue
		}
		if err := opts.Store.Put(id, record); err != nil {
			return err
		}
	}
	return nil
}

// reinstallScope resolves opts.Reinstall to the names and MACs under which
// those machines may have been recorded.
func reinstallScope(opts Options) (names map[string]bool, macs map[netboot.MAC]bool, err error) {
	// A node's MAC stands for the node. Any other stands for one machine.
	targets := map[string]*netboot.Target{}
	machines := map[netboot.MAC]bool{}
	for _, t := range opts.Targets {
		targets[strings.ToLower(t.Name)] = t
		for _, mac := range t.MACs {
			machines[mac] = true
			if !t.Pool {
				targets[mac.String()] = t
			}
		}
	}
	for _, record := range opts.Store.Records {
		for _, mac := range record.MACs {
			machines[mac] = true
		}
	}

	names = map[string]bool{}
	macs = map[netboot.MAC]bool{}
	for _, name := range opts.Reinstall {
		mac, err := netboot.ParseMAC(name)
		isMAC := err == nil
		t := targets[strings.ToLower(name)]
		if t == nil && isMAC {
			t = targets[mac.String()]
		}
		switch {
		case t != nil:
			names[t.Name] = true
			for _, mac := range t.MACs {
				macs[mac] = true
			}
		case isMAC && machines[mac] && opts.LeftOut[mac] == "":
			macs[mac] = true
		default:
			return nil, nil, fmt.Errorf("cannot reinstall %s: "+
				"it is not one of the nodes, pools or machines that are served", name)
		}
	}
	return names, macs, nil
}
