package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// ErrWrongMachine is the error of a machine that let parbake in, and has the config of another node.
var ErrWrongMachine = errors.New("it is another machine")

// generationsOfRemoved is how many generations of its host key are tried on a node that the file no longer has.
const generationsOfRemoved = 32

// trust is what vouches for a machine, besides the key that the file derives for it.
type trust struct {
	// ownKey is known_hosts, for a node whose config brings its own host key.
	ownKey bool
	// adopt is known_hosts, and the keys of earlier generations.
	adopt bool
}

// dial logs in to the machine, and to no other that may have its address.
func (f *Fleet) dial(ctx context.Context, m *Machine, address netip.Addr, by trust) (*remote.Session, error) {
	target := remote.Target{Address: address, HostKeys: f.hostKeys(m, by)}
	byKnownHosts := len(target.HostKeys) == 0 || by.ownKey || by.adopt
	target.KnownHosts = byKnownHosts

	session, err := remote.Dial(ctx, target, f.options.SSH)
	if errors.Is(err, remote.ErrHostKey) {
		return nil, fmt.Errorf("%w; %s", err, hostKeyAdvice(byKnownHosts))
	}
	if err != nil || !byKnownHosts {
		return session, err
	}
	// A derived key is that of one name, but known_hosts vouches only for an address.
	if err := askName(ctx, session, m); err != nil {
		_ = session.Close()
		return nil, err
	}
	return session, nil
}

// hostKeys returns the derived keys that the machine may have. A pool's machines make their own.
func (f *Fleet) hostKeys(m *Machine, by trust) (keys []ssh.PublicKey) {
	if m.Pool() != "" {
		return nil
	}
	oldest, newest := 1, generationsOfRemoved
	if m.Node != nil {
		newest = m.Node.KeyGeneration
		if !by.adopt {
			oldest = newest
		}
	}
	for generation := newest; generation >= oldest; generation-- {
		for _, raw := range f.Secrets.KnownHostKeys(m.Name, generation) {
			key, _ := ssh.NewPublicKey(raw) // every Ed25519 key has this form
			keys = append(keys, key)
		}
	}
	return keys
}

func hostKeyAdvice(byKnownHosts bool) string {
	if byKnownHosts {
		return "your known_hosts does not have its key, so check the key and log in once with ssh"
	}
	return "another machine may have the address, or the node was built under another name or from other secrets; " +
		"if it was booted from the first release's config, or before its keyGeneration was raised, pass --adopt"
}

// askName passes a machine whose record is missing or damaged. To inspect it tells more.
func askName(ctx context.Context, machine remote.Shell, m *Machine) error {
	text, err := machine.Run(ctx, remote.Script(`if [[ -f $1 ]]; then echo "$(<"$1")"; fi`, record.Path))
	if err != nil {
		return err
	}
	if own, _ := record.Parse(text); own != nil {
		return checkName(m, own)
	}
	return nil
}

// checkName refuses a machine whose record is that of another node or pool.
func checkName(m *Machine, own *record.Record) error {
	want := m.Name
	if m.Pool() != "" {
		want = m.Pool()
	}
	if own.Name != "" && !strings.EqualFold(own.Name, want) {
		return fmt.Errorf("%w: it has the config of %q, not of %s", ErrWrongMachine, own.Name, want)
	}
	return nil
}
