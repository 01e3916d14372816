// Package roster decides what each machine on the boot network gets, and
// follows its progress. ProxyDHCP, TFTP and HTTP all ask the same Roster.
package roster

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/netip"
	"sync"

	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/netboot/state"
)

// Options describe the machines.
type Options struct {
	// Targets holds nodes and pools. At most one takes unknown machines.
	Targets []*netboot.Target
	// LeftOut names the nodes that are in the cluster and are not served.
	// They are not unknown, so a pool never takes them.
	LeftOut map[netboot.MAC]string
	// Unserved holds the MACs of each of those that is not a pool.
	Unserved map[string][]netboot.MAC
	// Reinstall holds names of targets and MACs whose installs are forgotten.
	Reinstall []string
	Store     *state.Store
	// Report is called for one event at a time, and must not call the Roster.
	Report func(Event)
}

// A Roster is safe for concurrent use.
type Roster struct {
	mu      sync.Mutex
	store   *state.Store
	leftOut map[netboot.MAC]string
	// pool takes unknown machines, and has poolSize machines so far.
	pool     *netboot.Target
	poolSize int

	machines []*machine
	byMAC    map[netboot.MAC]*machine
	byToken  map[string]*machine
	// installed and uuids name the owner of every MAC and UUID that a record
	// holds, whether or not that node is still in the cluster file.
	installed map[netboot.MAC]string
	uuids     map[string]string

	progress
}

type machine struct {
	id        string
	target    *netboot.Target
	macs      []netboot.MAC
	token     string
	installed bool
	mac       netboot.MAC // the card that it last booted from
	uuid      string
}

// TokenLength is the number of hex digits in a token: 128 bits.
const TokenLength = 32

// A Ticket lets one machine boot.
type Ticket struct {
	Target *netboot.Target
	MAC    netboot.MAC
	// Token is the secret part of the machine's config URL.
	Token string
}

func (m *machine) ticket() Ticket { return Ticket{Target: m.target, MAC: m.mac, Token: m.token} }

// A Client is a machine as it appears on the network.
type Client struct {
	MAC netboot.MAC
	IP  netip.Addr // zero before DHCP has given it one
}

// New matches the targets with what the store remembers.
func New(opts Options) (*Roster, error) {
	// First, since a reinstall under an old name drops the record that a renamed node has had so far.
	if err := followChanges(opts); err != nil {
		return nil, err
	}
	if err := reinstall(opts); err != nil {
		return nil, err
	}
	r := &Roster{
		store:     opts.Store,
		leftOut:   opts.LeftOut,
		byMAC:     map[netboot.MAC]*machine{},
		byToken:   map[string]*machine{},
		installed: map[netboot.MAC]string{},
		uuids:     map[string]string{},
		progress:  progress{report: opts.Report, last: map[netboot.MAC]Event{}},
	}
	for id, record := range r.store.Records {
		// A renamed machine has a record under each name, of which a reinstall leaves the old with no MAC.
		if record.UUID != "" && (r.uuids[record.UUID] == "" || len(record.MACs) > 0) {
			r.uuids[record.UUID] = id
		}
		if !record.Installed.IsZero() {
			for _, mac := range record.MACs {
				r.installed[mac] = record.Node
			}
		}
	}
	for _, t := range opts.Targets {
		if t.Pool {
			r.addPool(t)
		} else {
			r.add(t.Name, t, t.MACs)
		}
	}
	r.restoreAdopted()
	return r, nil
}

func (r *Roster) add(id string, t *netboot.Target, macs []netboot.MAC) *machine {
	record := r.store.Records[id]
	m := &machine{id: id, target: t, macs: macs, mac: macs[0], uuid: record.UUID}

	// The name or any MAC will do, so that a node is not reinstalled when it
	// is renamed or its network card is replaced.
	m.installed = !record.Installed.IsZero()
	for _, mac := range macs {
		m.installed = m.installed || r.installed[mac] != ""
		r.byMAC[mac] = m
	}

	// Derived, not drawn, so that a machine can finish its boot after the
	// server has restarted.
	hash := hmac.New(sha256.New, []byte(r.store.Key))
	fmt.Fprintf(hash, "%s %d", id, record.Generation)
	m.token = hex.EncodeToString(hash.Sum(nil))[:TokenLength]

	r.byToken[m.token] = m
	r.machines = append(r.machines, m)
	if t.Installs() {
		r.toInstall++
		if m.installed {
			r.done++
		}
	}
	return m
}

// Offer returns what a client would boot, and promises nothing. If the client
// should go on to its next boot device, Offer reports why and returns nil.
func (r *Roster) Offer(c Client) *netboot.Target {
	r.mu.Lock()
	defer r.mu.Unlock()
	t, _ := r.decide(c)
	return t
}

// Admit lets a client boot, taking it into the pool if need be. If the client
// should go on to its next boot device, the second result says why. The uuid
// is the one from SMBIOS, and may be empty.
func (r *Roster) Admit(c Client, uuid string) (ticket Ticket, refusal string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	uuid = cleanUUID(uuid)
	t, refusal := r.decide(c)
	if t == nil {
		return Ticket{}, refusal
	}
	m := r.byMAC[c.MAC]
	if m == nil {
		if m, refusal = r.adopt(c, uuid); m == nil {
			return Ticket{}, refusal
		}
	}
	m.mac = c.MAC
	if uuid != "" && uuid != m.uuid {
		delete(r.uuids, m.uuid)
		m.uuid = uuid
		r.uuids[uuid] = m.id
	}
	r.note(c, t.Name, StepScript, "")
	return m.ticket(), ""
}

func (r *Roster) decide(c Client) (t *netboot.Target, refusal string) {
	m := r.byMAC[c.MAC]
	switch {
	case m != nil && m.installed:
		return nil, r.refuse(c, m.target.Name, StepDisk, "is installed and boots from its disk")
	case m != nil:
		return m.target, ""
	case r.leftOut[c.MAC] != "":
		return nil, r.refuse(c, r.leftOut[c.MAC], StepRefused, "is left out of this server")
	case r.installed[c.MAC] != "":
		return nil, r.refuse(c, r.installed[c.MAC], StepDisk, "is installed and boots from its disk")
	case r.pool == nil:
		return nil, r.refuse(c, "", StepUnknown, "is not in the cluster file")
	case r.poolSize >= r.pool.AdoptsUpTo:
		full := fmt.Sprintf("pool %s is full (maxNodes: %d)", r.pool.Name, r.pool.AdoptsUpTo)
		return nil, r.refuse(c, "", StepUnknown, "is not in the cluster file, and "+full)
	}
	return r.pool, ""
}

func (r *Roster) refuse(c Client, node string, step Step, why string) string {
	r.note(c, node, step, why)
	return c.MAC.String() + " " + why
}

// Target returns what a machine is booting, or nil. It reports nothing.
func (r *Roster) Target(mac netboot.MAC) *netboot.Target {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.byMAC[mac]; m != nil && !m.installed {
		return m.target
	}
	return nil
}

// Redeem returns the ticket that holds a token, until its machine is installed.
func (r *Roster) Redeem(token string) (Ticket, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.byToken[token]; m != nil && !m.installed {
		return m.ticket(), true
	}
	return Ticket{}, false
}
