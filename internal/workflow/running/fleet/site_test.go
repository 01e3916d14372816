package fleet

import (
	"context"
	"crypto/ed25519"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/etcdapi"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
	"github.com/parbake/parbake/pkg/project"
	"github.com/parbake/parbake/pkg/secrets"
)

const controlPlaneOfThree = `
version: 1
name: demo
os: flatcar
network: {pods: 10.64.0.0/16}
pools: [{name: spot, maxNodes: 5}]
nodes:
- {name: cp1, roles: [control-plane], ip: 192.0.2.11}
- {name: cp2, roles: [control-plane], ip: 192.0.2.12}
- {name: cp3, roles: [control-plane], ip: 192.0.2.13}
`

// A site is a cluster file, and machines behind testdata/ssh. The sessions are real, and the answers are made up.
type site struct {
	t       *testing.T
	dir     string
	file    string
	secrets *secrets.Bundle

	// configs says, by address, which node or pool a machine was booted as.
	configs map[string]string
	// noAPI holds the addresses whose API server is down, and fromMemory those that were booted live.
	noAPI, fromMemory []string
	nodes             []kubeapi.Node
	members           []etcdapi.Member
}

// newSite has cp1, cp2 and cp3 running, and those further nodes in its file.
func newSite(t *testing.T, nodes ...string) *site {
	t.Helper()
	s := &site{t: t, dir: t.TempDir(), configs: map[string]string{}}
	s.file = filepath.Join(s.dir, "cluster.yaml")
	fakes, err := filepath.Abs("testdata")
	s.check(err)
	t.Setenv("PATH", fakes+":"+os.Getenv("PATH"))
	t.Setenv("SITE", s.dir)
	s.write("known_hosts", "")
	s.write("logins", "")

	s.setNodes()
	s.secrets, err = s.project().Secrets(t.Context())
	s.check(err)
	s.setNodes(nodes...)
	for i, name := range []string{"cp1", "cp2", "cp3"} {
		address := netip.AddrFrom4([4]byte{192, 0, 2, byte(11 + i)})
		s.boot(name, address.String(), 1)
		s.members = append(s.members, etcdapi.Member{ID: uint64(i), Name: name, Address: address})
	}
	return s
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) write(name, text string) {
	s.check(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func (s *site) setNodes(nodes ...string) {
	file := controlPlaneOfThree
	for _, node := range nodes {
		file += "- " + node + "\n"
	}
	s.write("cluster.yaml", file)
}

func (s *site) project() *project.Project {
	p, err := project.Open(s.file, project.Options{})
	s.check(err)
	return p
}

// boot starts a named node with the derived key of that generation, and registers it.
func (s *site) boot(name, address string, generation int) {
	key, err := ssh.NewPublicKey(s.secrets.HostKey(name, generation).Public().(ed25519.PublicKey))
	s.check(err)
	s.write(address, string(ssh.MarshalAuthorizedKey(key)))
	s.configs[address] = name
	s.nodes = append(s.nodes, kubeapi.Node{Name: name, Address: netip.MustParseAddr(address)})
}

// bootWithOwnKey starts a machine whose key is in the user's known_hosts.
func (s *site) bootWithOwnKey(config, address string) {
	s.write(address, "own key")
	s.write("known_hosts", "own key")
	s.configs[address] = config
}

func (s *site) switchOff(address string) { s.check(os.Remove(filepath.Join(s.dir, address))) }

// logins returns the address of each login so far, sorted.
func (s *site) logins() []string {
	text, err := os.ReadFile(filepath.Join(s.dir, "logins"))
	s.check(err)
	return slices.Sorted(strings.FieldsSeq(string(text)))
}

func (s *site) open(options Options) *Fleet {
	f, err := Open(s.t.Context(), s.project(), options)
	s.check(err)
	s.t.Cleanup(f.Close)
	f.ask = s.answers()
	return f
}

// survey returns the machines by name.
func (s *site) survey(options Options) (*Fleet, map[string]*Machine) {
	f := s.open(options)
	survey, err := f.Survey(s.t.Context())
	s.check(err)
	machines := map[string]*Machine{}
	for _, m := range survey.Machines {
		machines[m.Name] = m
	}
	return f, machines
}

func addressOf(ctx context.Context, shell remote.Shell) (string, error) {
	address, err := shell.Run(ctx, remote.Script(`printf %s "$ADDRESS"`))
	return string(address), err
}

func (s *site) answers() questions {
	return questions{
		record: func(ctx context.Context, shell remote.Shell) (*record.Record, error) {
			address, err := addressOf(ctx, shell)
			return &record.Record{Name: s.configs[address]}, err
		},
		inspect: func(ctx context.Context, shell remote.Shell, wanted *drift.Wanted) (*drift.Found, error) {
			address, err := addressOf(ctx, shell)
			own := *wanted.Record
			own.Name = s.configs[address]
			return &drift.Found{Record: &own, FromMemory: slices.Contains(s.fromMemory, address)}, err
		},
		compare: func(*drift.Wanted, *drift.Found) drift.Differences { return nil },
		health: func(context.Context, remote.Shell, *record.Record) (*health.Report, error) {
			return &health.Report{}, nil
		},
		transaction: func(context.Context, remote.Shell) (*transaction.State, error) {
			return &transaction.State{}, nil
		},
		nodes: func(ctx context.Context, shell remote.Shell) ([]kubeapi.Node, error) {
			if address, _ := addressOf(ctx, shell); slices.Contains(s.noAPI, address) {
				return nil, errors.New("connection refused")
			}
			return s.nodes, nil
		},
		members: func(context.Context, remote.Shell) ([]etcdapi.Member, error) { return s.members, nil },
	}
}
