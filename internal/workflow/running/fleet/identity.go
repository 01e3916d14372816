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
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
)

// ErrWrongMachine is the error of a machine that let parbake in, and has the config of another node.
var ErrWrongMachine = errors.New("it is another machine")

// generationsOfRemoved is how many generations of its host key are tried on a node that the file no longer has.
const generationsOfRemoved = 32

// trust says what vouches for a machine.
type trust int

const (
	// byFile is the key that the file derives, or known_hosts if it derives none.
	byFile trust = iota
	// byAdoption is also known_hosts, and the keys of earlier generations.
	byAdoption
)

func (f *Fleet) trust() trust {
	if f.options.Adopt {
		return byAdoption
	}
	return byFile
}

// dial logs in to the machine, and to no other that may have its address.
func (f *Fleet) dial(ctx context.Context, m *Machine, address netip.Addr, by trust) (*remote.Session, error) {
	target := remote.Target{Address: address, HostKeys: f.hostKeys(m, by)}
	target.KnownHosts = len(target.HostKeys) == 0 || by == byAdoption || f.hasOwnHostKey(m.Node)

	session, err := remote.Dial(ctx, target, f.options.SSH)
	if errors.Is(err, remote.ErrHostKey) {
		return nil, fmt.Errorf("%w; %s", err, hostKeyAdvice(target))
	}
	if err != nil || !target.KnownHosts {
		return session, err
	}
	// A derived key is that of one name, but known_hosts vouches only for an address.
	own, err := f.ask.record(ctx, session)
	if own != nil {
		err = checkName(m, own)
	}
	if err != nil {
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
		if by == byFile {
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

// hasOwnHostKey reports whether the node's config leaves the host key to a snippet, or to the machine.
// Such a node may still have its derived key, until that config is applied.
func (f *Fleet) hasOwnHostKey(n *cluster.Node) bool {
	if n == nil {
		return false
	}
	if own, known := f.ownHostKeys.Load(n); known {
		return own.(bool)
	}
	config, _ := f.compiler.Compile(n) // A survey reports the problems.
	return config != nil && f.noteHostKey(n, config)
}

// noteHostKey spares hasOwnHostKey a second compilation.
func (f *Fleet) noteHostKey(n *cluster.Node, config *compile.Config) (own bool) {
	own = !config.HasDerivedHostKey()
	f.ownHostKeys.Store(n, own)
	return own
}

func hostKeyAdvice(target remote.Target) string {
	if target.KnownHosts {
		return "your known_hosts does not have its key, so check the key and log in once with ssh"
	}
	return "another machine may have the address, or the node was built under another name or from other secrets; " +
		"if it was booted from the first release's config, or before its keyGeneration was raised, pass --adopt"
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
