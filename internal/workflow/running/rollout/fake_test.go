package rollout

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/etcdapi"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
	"github.com/parbake/parbake/pkg/cluster"
)

// A world is a cluster in memory. Its first member leads etcd, and all in it is healthy and the same as the file.
type world struct {
	mu      sync.Mutex
	cluster *cluster.Cluster
	hosts   []*host
	options Options
	only    []string

	leader          string
	apiErr          error
	appliedRevision string
	// events are the lines of progress, and what was done to the API and etcd.
	events []string
	// cues run once each, when their event has happened.
	cues map[string]func()
}

// A host is a machine of a world.
type host struct {
	*world
	name    string
	address netip.Addr
	roles   []string

	// err is what each call to it gives, and lockErr and loginErr what those two do.
	err, lockErr, loginErr, stageErr error
	// losesConfirmation loses the answer to Confirm.
	losesConfirmation bool

	digest             string
	facts, wantedFacts record.Facts
	differences        drift.Differences
	fromMemory         bool
	// problems are those of the old config, and newProblems those of the new one.
	problems, newProblems []health.Problem
	roleLabels            string
	newRoleLabels         string

	state      transaction.State
	change     *transaction.Change
	mendedWith drift.MendOptions
	switchedAt time.Time
	bootID     string
	logins     int

	isMember bool
	kube     *fakeNode
}

// The kinds of cluster.
const (
	kubernetes = "kubernetes: {version: 1.34.3}"
	docker     = "flannel: {mode: docker}"
)

// newWorld gives roles by the first letter of a name: c for the control plane with etcd, e for etcd, w for a worker.
// A name with - before it is a machine that the file has dropped, and one with + is not booted yet.
func newWorld(t *testing.T, settings, names string) *world {
	t.Helper()
	w := &world{
		options:         Options{Parallel: 1, Timeout: 10 * time.Minute, DrainTimeout: time.Minute},
		appliedRevision: revision,
		cues:            map[string]func(){},
	}
	file := "version: 1\nname: demo\nos: flatcar\n" + settings + "\nnodes:\n"
	for i, word := range strings.Fields(names) {
		h := &host{
			world: w, name: strings.TrimLeft(word, "+-"), address: netip.AddrFrom4([4]byte{192, 0, 2, byte(11 + i)}),
			digest: "new", bootID: "first", facts: record.Facts{}, wantedFacts: record.Facts{},
		}
		h.roles = map[byte][]string{'c': {"control-plane", "etcd"}, 'e': {"etcd"}, 'w': {"worker"}}[h.name[0]]
		w.hosts = append(w.hosts, h)
		if word[0] != '-' {
			file += fmt.Sprintf("- {name: %s, ip: %s, roles: [%s]}\n", h.name, h.address, strings.Join(h.roles, ", "))
		}
		if word[0] == '+' {
			h.err = remote.ErrUnreachable
			continue
		}
		h.isMember = h.name[0] != 'w'
		if settings != docker && h.name[0] != 'e' {
			h.kube = &fakeNode{isReady: true, version: "v1.34.3", labels: object{}, annotations: object{}}
		}
	}
	c, problems := cluster.Parse(t.TempDir()+"/cluster.yaml", []byte(file))
	if c == nil {
		t.Fatal(problems)
	}
	w.cluster, w.leader = c, w.hosts[0].name
	return w
}

func (w *world) host(name string) *host {
	return w.hosts[slices.IndexFunc(w.hosts, func(h *host) bool { return h.name == name })]
}

// The differences that the tests use.
var (
	sysctl   = drift.Difference{Name: "/etc/sysctl.d/90-parbake.conf", How: drift.Changed, Effect: record.Live}
	sshKey   = drift.Difference{Name: "/home/core/.ssh/authorized_keys", How: drift.Changed, Effect: record.Live}
	kubelet  = drift.Difference{Name: "/etc/kubernetes/kubelet-config.yaml", How: drift.Changed, Effect: record.Restart}
	resolver = drift.Difference{Name: "/etc/resolv.conf", How: drift.Changed, Effect: record.Restart}
	link     = drift.Difference{Name: "/etc/systemd/network/10-eth.network", How: drift.Changed, Effect: record.Reboot}
	firewall = drift.Difference{Name: firewallPath, How: drift.Changed, Effect: record.Live}
	storage  = drift.Difference{Name: "storage", How: drift.Changed, Effect: record.Reimage}
)

// edit gives the named machines a difference, or all.
func (w *world) edit(d drift.Difference, names ...string) {
	for _, h := range w.hosts {
		if len(names) == 0 || slices.Contains(names, h.name) {
			h.digest, h.differences = "old", append(h.differences, d)
		}
	}
}

func problem(topic string) []health.Problem {
	return []health.Problem{{Topic: topic, Message: topic + " fails"}}
}

// note needs the world's lock.
func (w *world) note(event string) {
	w.events = append(w.events, event)
	if cue := w.cues[event]; cue != nil {
		delete(w.cues, event)
		cue()
	}
}

func (w *world) rollout() *Rollout {
	options := w.options
	options.Partial = w.only != nil
	options.Progress = func(line string) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.note(line)
	}
	return newRollout(w.cluster, w, options)
}

func (w *world) Survey(ctx context.Context) (*fleet.Survey, error) {
	survey := &fleet.Survey{APIErr: w.apiErr}
	for _, h := range w.hosts {
		m := &fleet.Machine{
			Name: h.name, Node: w.cluster.Node(h.name), Address: h.address,
			Chosen: w.only == nil || slices.Contains(w.only, h.name),
		}
		if h.isMember {
			m.Member = &etcdapi.Member{ID: h.id(), Name: h.name, Address: h.address}
		}
		if h.kube != nil && w.apiErr == nil {
			m.Kube = h.listed()
		}
		if m.Node != nil {
			h.fillIn(ctx, m)
		}
		if (m.Chosen || isControl(m)) && (m.Node != nil || m.Kube != nil || m.Member != nil) {
			survey.Machines = append(survey.Machines, m)
		}
	}
	return survey, nil
}

func (h *host) fillIn(ctx context.Context, m *fleet.Machine) {
	m.WantedDigest, m.WantedFacts = "new", h.wantedFacts
	if m.Health, m.Err = h.Check(ctx, nil); m.Err != nil {
		return
	}
	state := h.state
	m.Digest, m.Facts, m.Differences = h.now()
	m.Transaction, m.FromMemory = &state, h.fromMemory
	if isControl(m) {
		m.Record = &record.Record{Roles: h.roles}
	}
}

func (w *world) Reach(m *fleet.Machine) node { return w.host(m.Name) }
func (w *world) Unsettled() bool             { return false }

func (w *world) Settle(_ context.Context, _ kubeapi.API, say func(string)) error {
	say("settled")
	return nil
}

func (h *host) id() uint64 { return uint64(h.address.As4()[3]) }

func (h *host) runsNew() bool { return h.state.Phase == transaction.Trial || h.digest == "new" }

func (h *host) now() (string, record.Facts, drift.Differences) {
	if h.state.Phase == transaction.Trial && h.state.To == "new" {
		return "new", h.wantedFacts, nil
	}
	return h.digest, maps.Clone(h.facts), h.differences
}

// call runs what a node does when it is reached, after the node's own timer has had its say.
func (h *host) call(ctx context.Context, do func() error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if h.state.Phase == transaction.Trial && h.change != nil && time.Since(h.switchedAt) >= h.change.Timeout {
		h.state.Phase, h.state.Reason, h.err = transaction.Reverted, "no confirmation came", nil
	}
	if h.err != nil {
		return h.err
	}
	return do()
}

func (h *host) Lock(ctx context.Context) error { return h.call(ctx, func() error { return h.lockErr }) }
func (h *host) Close()                         {}

func (h *host) Login(ctx context.Context) error {
	return h.call(ctx, func() error {
		h.logins++
		return h.loginErr
	})
}

func (h *host) Inspect(ctx context.Context) (found *inspection, err error) {
	err = h.call(ctx, func() error {
		digest, _, differences := h.now()
		found = &inspection{
			own:         &record.Record{Digest: digest, Roles: h.roles},
			wanted:      &record.Record{Digest: "new", Roles: h.roles},
			differences: differences,
			mend: func(options drift.MendOptions) (*transaction.Change, error) {
				h.mendedWith = options
				return &transaction.Change{From: digest, To: "new", Reboot: differences.Effect() == record.Reboot}, nil
			},
		}
		return nil
	})
	return found, err
}

func (h *host) Check(ctx context.Context, _ *record.Record) (report *health.Report, err error) {
	err = h.call(ctx, func() error {
		report = &health.Report{Problems: h.problems, LeadsEtcd: h.leader == h.name, BootID: h.bootID}
		if h.runsNew() && (h.change != nil || h.bootID != "first") {
			report.Problems = h.newProblems
		}
		return nil
	})
	return report, err
}

func (h *host) Stage(ctx context.Context, change *transaction.Change) error {
	return h.call(ctx, func() error {
		if h.stageErr == nil {
			h.change = change
			h.state = transaction.State{Phase: transaction.Staged, To: change.To, Note: change.Note}
		}
		return h.stageErr
	})
}

func (h *host) Switch(ctx context.Context) error {
	return h.call(ctx, func() error {
		h.state.Phase, h.switchedAt = transaction.Trial, time.Now()
		if h.change.Reboot {
			h.bootID += "+"
		}
		return nil
	})
}

func (h *host) Await(ctx context.Context, _ time.Duration) (state *transaction.State, err error) {
	err = h.call(ctx, func() error {
		state = new(h.state)
		return nil
	})
	return state, err
}

func (h *host) Confirm(ctx context.Context, digest string) error {
	return h.call(ctx, func() error {
		if h.state.Phase != transaction.Trial || h.state.To != digest {
			return &remote.ExitError{Code: 1, Stderr: "no such trial"}
		}
		h.digest, h.facts, h.differences = h.now()
		h.state = transaction.State{}
		if h.losesConfirmation {
			return remote.ErrLost
		}
		return nil
	})
}

func (h *host) Revert(ctx context.Context, reason string) error {
	return h.call(ctx, func() error {
		if h.state.Phase != transaction.Reverted {
			h.state.Phase, h.state.Reason = transaction.Reverted, reason
		}
		return nil
	})
}

func (h *host) Forget(ctx context.Context) error {
	return h.call(ctx, func() error {
		h.state = transaction.State{}
		return nil
	})
}
