package fleet

import (
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/workflow/running/etcdapi"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/pkg/project"
)

var at = netip.MustParseAddr

func (s *site) joinPool(name, address string) {
	s.bootWithOwnKey("spot", address)
	s.nodes = append(s.nodes, kubeapi.Node{Name: name, Pool: "spot", Address: at(address)})
}

func names(machines []*Machine) string {
	var names []string
	for _, m := range machines {
		names = append(names, m.Name)
	}
	return strings.Join(names, " ")
}

func TestASurveyFindsEveryKindOfMachineWithOneLoginEach(t *testing.T) {
	s := newSite(t, "{name: w1, ip: 192.0.2.21}", "{name: dhcp}")
	s.boot("w1", "192.0.2.21", 1)
	s.boot("dhcp", "192.0.2.22", 1)
	s.boot("old", "192.0.2.29", 3)
	s.joinPool("spot-b", "192.0.2.32")
	s.joinPool("spot-a", "192.0.2.31")
	s.members = append(s.members, etcdapi.Member{ID: 0xab, Address: at("192.0.2.14"), Learner: true})

	f := s.open(Options{})
	survey, err := f.Survey(t.Context())
	s.check(errors.Join(err, survey.APIErr, survey.EtcdErr))
	if got, want := names(survey.Machines), "cp1 cp2 cp3 w1 dhcp spot-a spot-b etcd-ab old"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	var addresses []string
	for _, m := range survey.Machines[:7] {
		if m.Err != nil || m.Health == nil || m.Kube.Address != m.Address || (m.Member != nil) != m.isCore() {
			t.Errorf("got %+v", m)
		}
		addresses = append(addresses, m.Address.String())
	}

	_, err = f.Survey(t.Context())
	s.check(err)
	if got := s.logins(); !slices.Equal(got, addresses) {
		t.Errorf("two surveys logged in at %v, want once at each of %v", got, addresses)
	}
	// Its key is of a generation that nobody remembers.
	_, err = f.Shell(t.Context(), survey.Machines[8])
	s.check(err)
}

func TestTheAPIComesFromAnyNodeThatHasIt(t *testing.T) {
	s := newSite(t)
	s.joinPool("spot-a", "192.0.2.31")
	s.switchOff("192.0.2.11")
	s.noAPI = []string{"192.0.2.12"}
	_, machines := s.survey(Options{})
	cp1 := machines["cp1"]
	if !errors.Is(cp1.Err, remote.ErrUnreachable) || cp1.Kube == nil || machines["spot-a"] == nil {
		t.Errorf("got %+v and %+v", machines["cp1"], machines["spot-a"])
	}

	s.noAPI = append(s.noAPI, "192.0.2.13")
	survey, err := s.open(Options{}).Survey(t.Context())
	s.check(err)
	if survey.APIErr == nil || !slices.Equal(survey.UnlistedPools, []string{"spot"}) {
		t.Errorf("got %+v", survey)
	}

	_, machines = s.survey(Options{Addresses: map[string]netip.Addr{"spot/a": at("192.0.2.31")}})
	if m := machines["a"]; m == nil || m.Err != nil || m.Pool() != "spot" {
		t.Errorf("got %+v", m)
	}
}

func TestANodeIsFoundWhereItIsUntilItMoves(t *testing.T) {
	s := newSite(t, "{name: w1, ip: 192.0.2.50}", "{name: lost}")
	s.boot("w1", "192.0.2.21", 1)
	f, machines := s.survey(Options{})
	w1 := machines["w1"]
	if w1.Err != nil || w1.Address != at("192.0.2.21") || !errors.Is(machines["lost"].Err, ErrNoAddress) {
		t.Fatalf("got %+v and %+v", w1, machines["lost"])
	}
	if err := f.Login(t.Context(), w1); !errors.Is(err, remote.ErrUnreachable) {
		t.Errorf("a login at the file's address gave %v", err)
	}

	for _, move := range []struct{ from, to string }{{"192.0.2.21", "192.0.2.50"}, {"192.0.2.50", "192.0.2.21"}} {
		f.Drop(w1)
		s.switchOff(move.from)
		s.boot("w1", move.to, 1)
		if _, err := f.Shell(t.Context(), w1); err != nil || f.AnsweredAt(w1) != at(move.to) {
			t.Errorf("it answered at %v, not %s: %v", f.AnsweredAt(w1), move.to, err)
		}
	}
	if _, err := f.ShellAt(t.Context(), w1, at("192.0.2.50")); !errors.Is(err, remote.ErrUnreachable) {
		t.Errorf("to demand the new address gave %v", err)
	}
}

func TestOnlyTheRightMachineIsAccepted(t *testing.T) {
	const (
		address = "192.0.2.21"
		plain   = "{name: w1, ip: 192.0.2.21}"
		raised  = "{name: w1, ip: 192.0.2.21, keyGeneration: 2}"
		ownKey  = "{name: w1, ip: 192.0.2.21, skip: [users]}"
	)
	derived := func(name string, generation int) func(*site) {
		return func(s *site) { s.boot(name, address, generation) }
	}
	known := func(config string) func(*site) { return func(s *site) { s.bootWithOwnKey(config, address) } }
	for _, test := range []struct {
		name, node string
		boot       func(*site)
		adopt      bool
		want       error
		says       string
	}{
		{"another node", plain, derived("w2", 1), false, remote.ErrHostKey, "knows that address as w2"},
		{"another node, adopted", plain, derived("w2", 1), true, remote.ErrHostKey, "known_hosts"},
		{"the first release", plain, known("w1"), false, remote.ErrHostKey, "--adopt"},
		{"the first release, adopted", plain, known("w1"), true, nil, ""},
		{"a known host that is another node", plain, known("w2"), true, ErrWrongMachine, `config of "w2"`},
		{"an earlier generation", raised, derived("w1", 1), false, remote.ErrHostKey, "--adopt"},
		{"an earlier generation, adopted", raised, derived("w1", 1), true, nil, ""},
		{"a later generation, adopted", raised, derived("w1", 3), true, remote.ErrHostKey, ""},
		{"its own key", ownKey, known("w1"), false, nil, ""},
		{"about to get its own key", ownKey, derived("w1", 1), false, nil, ""},
		{"its key, and another's record", plain, func(s *site) {
			s.boot("w1", address, 1)
			s.configs[address] = "w2"
		}, false, ErrWrongMachine, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t, test.node)
			test.boot(s)
			f, machines := s.survey(Options{Adopt: test.adopt})
			m := machines["w1"]
			if !errors.Is(m.Err, test.want) || !strings.Contains(fmt.Sprint(m.Err), test.says) {
				t.Errorf("got error %v, want %v and %q", m.Err, test.want, test.says)
			}
			if open := f.link(m).isOpen(); open != (test.want == nil) {
				t.Errorf("its connection is open: %t", open)
			}
		})
	}
}

func TestLoginDemandsTheFilesKeyEvenWithAdopt(t *testing.T) {
	s := newSite(t, "{name: w1, ip: 192.0.2.21, keyGeneration: 2}")
	s.boot("w1", "192.0.2.21", 1)
	f, machines := s.survey(Options{Adopt: true})
	if err := f.Login(t.Context(), machines["w1"]); !errors.Is(err, remote.ErrHostKey) {
		t.Errorf("the old key gave %v", err)
	}
	s.boot("w1", "192.0.2.21", 2)
	s.check(f.Login(t.Context(), machines["w1"]))
}

func TestOnlyStillSurveysTheControlPlane(t *testing.T) {
	s := newSite(t, "{name: w1, ip: 192.0.2.21}")
	s.boot("w1", "192.0.2.21", 1)
	s.boot("old", "192.0.2.29", 1)
	s.joinPool("spot-a", "192.0.2.31")
	s.joinPool("spot-b", "192.0.2.32")
	for only, want := range map[string]string{"w1": "w1", "spot": "spot-a spot-b", "spot-b": "spot-b", "old": "old"} {
		survey, err := s.open(Options{Only: []string{only}}).Survey(t.Context())
		s.check(err)
		chosen := slices.DeleteFunc(slices.Clone(survey.Machines), func(m *Machine) bool { return !m.Chosen })
		if names(chosen) != want || names(survey.Machines) != "cp1 cp2 cp3 "+want {
			t.Errorf("%s: got %s, and chose %s", only, names(survey.Machines), names(chosen))
		}
	}
	if _, err := s.open(Options{Only: []string{"spot-c"}}).Survey(t.Context()); err == nil {
		t.Error("an unknown name was accepted")
	}
}

func TestALiveNodeIsHeldAgainstTheLiveConfig(t *testing.T) {
	s := newSite(t, "{name: w1, ip: 192.0.2.21, host: {kernelArguments: [quiet]}}")
	s.boot("w1", "192.0.2.21", 1)
	_, onDisk := s.survey(Options{})
	s.fromMemory = []string{"192.0.2.21"}
	_, live := s.survey(Options{})
	if m := live["w1"]; !m.FromMemory || m.WantedDigest != m.Digest || m.WantedDigest == onDisk["w1"].WantedDigest {
		t.Errorf("got %+v", m)
	}
}

func TestALargeClusterKeepsFewConnectionsAndOneCopyOfItsFacts(t *testing.T) {
	const workers = DefaultConnections + 6
	var nodes []string
	for i := range workers {
		nodes = append(nodes, fmt.Sprintf("{name: w%d, ip: 192.0.2.%d}", i, 100+i))
	}
	s := newSite(t, nodes...)
	for i := range workers {
		s.boot(fmt.Sprint("w", i), fmt.Sprint("192.0.2.", 100+i), 1)
	}
	f, machines := s.survey(Options{Connections: 4})

	open, facts := 0, map[uintptr]bool{}
	for _, m := range machines {
		s.check(m.Err)
		if f.link(m).isOpen() {
			open++
		}
		if !m.isCore() {
			facts[reflect.ValueOf(m.Facts).Pointer()] = true
		}
	}
	if open != 3+DefaultConnections || len(facts) != 1 || len(s.logins()) != 3+workers {
		t.Errorf("%d connections are open after %d logins, with %d copies of the facts",
			open, len(s.logins()), len(facts))
	}
}

func TestEveryNodeThatDoesNotCompileIsReported(t *testing.T) {
	s := newSite(t, "{name: w1, ip: 192.0.2.21, butane: [a.bu]}", "{name: w2, ip: 192.0.2.22, butane: [b.bu]}")
	s.write("a.bu", "storage: {files: [{path: /usr/bin/a}]}")
	s.write("b.bu", "storage: {files: [{path: /usr/bin/b}]}")
	_, err := s.open(Options{Connections: 1}).Survey(t.Context())
	_, refused := errors.AsType[*project.Error](err)
	if !refused || !strings.Contains(err.Error(), "a.bu") || !strings.Contains(err.Error(), "b.bu") {
		t.Errorf("got error %v", err)
	}
}
