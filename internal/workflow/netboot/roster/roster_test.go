package roster_test

import (
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/netboot/netboottest"
	"github.com/parbake/parbake/internal/workflow/netboot/roster"
	"github.com/parbake/parbake/internal/workflow/netboot/state"
)

var (
	mac        = netboottest.MAC
	live       = netboottest.Live
	installing = netboottest.Installing
	pool       = netboottest.Pool
)

// A rack is a state folder and the server that last ran on it.
type rack struct {
	*roster.Roster
	t        *testing.T
	dir      string
	store    *state.Store
	leftOut  map[netboot.MAC]string
	unserved map[string][]netboot.MAC
	events   []roster.Event
}

func newRack(t *testing.T, targets ...*netboot.Target) *rack {
	r := &rack{t: t, dir: t.TempDir(), store: state.InMemory()}
	t.Cleanup(func() { r.store.Close() })
	r.restart("", targets...)
	return r
}

func (r *rack) tryRestart(reinstall string, targets ...*netboot.Target) (err error) {
	r.store.Close()
	if r.store, err = state.Open(r.dir, "demo"); err != nil {
		r.t.Fatal(err)
	}
	r.Roster, err = roster.New(roster.Options{
		Targets: targets, LeftOut: r.leftOut, Unserved: r.unserved,
		Reinstall: strings.Fields(reinstall), Store: r.store,
		Report: func(e roster.Event) { r.events = append(r.events, e) },
	})
	return err
}

func (r *rack) restart(reinstall string, targets ...*netboot.Target) {
	r.t.Helper()
	if err := r.tryRestart(reinstall, targets...); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rack) boots(n byte, want string) roster.Ticket {
	r.t.Helper()
	ticket, refusal := r.Admit(roster.Client{MAC: mac(n)}, "")
	if refusal != "" || ticket.Target.Name != want {
		r.t.Fatalf("machine %d got %+v, %q; want %s", n, ticket, refusal, want)
	}
	return ticket
}

func (r *rack) isTurnedAway(n byte, want string) {
	r.t.Helper()
	c := roster.Client{MAC: mac(n)}
	if _, refusal := r.Admit(c, ""); !strings.Contains(refusal, want) || r.Offer(c) != nil {
		r.t.Fatalf("machine %d: refusal %q, offer %v; want %q", n, refusal, r.Offer(c), want)
	}
}

func (r *rack) finish(ticket roster.Ticket) roster.Ticket {
	r.t.Helper()
	if err := r.Installed(ticket.Token, netip.Addr{}); err != nil {
		r.t.Fatal(err)
	}
	return ticket
}

func TestAnInstalledMachineKeepsItsDisk(t *testing.T) {
	r := newRack(t, installing("w1", 1, 2))
	ticket := r.finish(r.boots(2, "w1"))
	r.finish(ticket) // the installer missed the answer
	r.isTurnedAway(1, "boots from its disk")

	for name, targets := range map[string][]*netboot.Target{
		"a restart":                {installing("w1", 1, 2)},
		"a new name":               {installing("worker1", 1, 2)},
		"installDisk removed":      {live("w1", 1, 2)},
		"removed, and a pool open": {pool("spot", 5)},
	} {
		t.Log(name)
		r.restart("", targets...)
		r.isTurnedAway(1, "boots from its disk")
		r.isTurnedAway(2, "boots from its disk")
		if _, ok := r.Redeem(ticket.Token); ok {
			t.Error("the config URL still works")
		}
	}
	r.restart("", installing("w1", 9))
	r.isTurnedAway(9, "boots from its disk")
}

func TestAnInstalledMachineIsFollowedThroughChanges(t *testing.T) {
	for name, steps := range map[string][]*netboot.Target{
		"a rename, then a new card": {installing("db1", 1), installing("db1", 9)},
		"a new card, then a rename": {installing("w1", 9), installing("db1", 9)},
		"each twice": {
			installing("a", 1), installing("a", 5), installing("db1", 5), installing("db1", 9),
		},
		"a while in memory": {live("db1", 1), installing("db1", 9)},
		"a while in a pool": {pool("spot", 0, 1), installing("db1", 1), installing("db1", 9)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRack(t, installing("w1", 1))
			r.finish(r.boots(1, "w1"))
			// The machine need not boot in between.
			for _, step := range steps {
				r.restart("", step)
			}
			r.isTurnedAway(9, "boots from its disk")

			r.restart("db1", installing("db1", 9))
			r.restart("", installing("db1", 9))
			r.boots(9, "db1")
		})
	}
}

func TestANodeThatIsNotServedIsFollowedToo(t *testing.T) {
	r := newRack(t, installing("w1", 1))
	r.finish(r.boots(1, "w1"))
	r.unserved = map[string][]netboot.MAC{"db1": {mac(1)}}
	r.restart("", installing("w2", 2))
	r.unserved = nil
	r.restart("", installing("db1", 9))
	r.isTurnedAway(9, "boots from its disk")
}

func TestReinstallingAnOldNameSparesTheRenamedMachine(t *testing.T) {
	r := newRack(t, installing("w1", 1))
	r.finish(r.boots(1, "w1"))
	r.restart("w1", installing("db1", 1), installing("w1", 2))
	r.boots(2, "w1")
	r.isTurnedAway(1, "boots from its disk")
}

func TestAnInstallOutlastsARestartInItsMiddle(t *testing.T) {
	r := newRack(t, installing("w1", 1), pool("spot", 1))
	tickets := []roster.Ticket{r.boots(1, "w1"), r.boots(7, "spot")}
	r.restart("", installing("w1", 1), pool("spot", 1))
	for _, ticket := range tickets {
		if _, ok := r.Redeem(ticket.Token); !ok {
			t.Errorf("%s lost its config URL", ticket.Target.Name)
		}
		r.finish(ticket)
	}
	if last := r.events[len(r.events)-1]; last.Step != roster.StepInstalled || last.Detail != "2 of 2" {
		t.Errorf("the last event is %+v", last)
	}
}

func TestReinstall(t *testing.T) {
	targets := []*netboot.Target{installing("w1", 1), installing("w2", 2), pool("spot", 5)}
	r := newRack(t, targets...)
	old := r.finish(r.boots(1, "w1"))
	r.finish(r.boots(2, "w2"))
	r.finish(r.boots(7, "spot"))
	r.finish(r.boots(8, "spot"))

	if err := r.tryRestart("w2 w3", targets...); err == nil || !strings.Contains(err.Error(), "w3") {
		t.Fatalf("a wrong name gave %v", err)
	}
	r.restart("w1 52-54-00-00-00-07", targets...)
	r.restart("", targets...)
	r.isTurnedAway(2, "disk")
	r.isTurnedAway(8, "disk")
	r.boots(7, "spot")
	if r.boots(1, "w1").Token == old.Token || !errors.Is(r.Installed(old.Token, netip.Addr{}), roster.ErrNoInstall) {
		t.Error("the first install's token came back to life")
	}
	r.restart("spot", targets...)
	r.boots(8, "spot")
}

func TestReinstallLeavesTheNodeThatACardCameFrom(t *testing.T) {
	r := newRack(t, installing("w1", 1, 2))
	r.finish(r.boots(1, "w1"))
	r.restart("w2", installing("w1", 1), installing("w2", 2))
	r.boots(2, "w2")
	r.isTurnedAway(1, "disk")
}

func TestAnInstallThatCannotBeRecordedDoesNotCount(t *testing.T) {
	r := newRack(t, installing("w1", 1))
	ticket := r.boots(1, "w1")
	if err := os.Remove(filepath.Join(r.dir, "machines")); err != nil {
		t.Fatal(err)
	}
	if r.Installed(ticket.Token, netip.Addr{}) == nil {
		t.Fatal("the installer was told to reboot")
	}
	r.boots(1, "w1")
}

func TestANodeInMemoryBootsEveryTime(t *testing.T) {
	r := newRack(t, live("w1", 1))
	if err := r.Installed(r.boots(1, "w1").Token, netip.Addr{}); !errors.Is(err, roster.ErrNoInstall) {
		t.Errorf("got %v", err)
	}
	r.boots(1, "w1")
}

func TestWhomAPoolTakes(t *testing.T) {
	r := newRack(t, installing("w1", 1))
	r.isTurnedAway(7, "not in the cluster file")

	r.leftOut = map[netboot.MAC]string{mac(3): "cp1"}
	r.restart("", installing("w1", 1), pool("spot", 2))
	r.isTurnedAway(3, "left out")
	if r.Offer(roster.Client{MAC: mac(6)}) == nil {
		t.Error("a pool with room made no offer")
	}
	if r.boots(7, "spot").Token == r.boots(8, "spot").Token {
		t.Error("two machines share a config URL")
	}
	r.restart("", installing("w1", 1), pool("spot", 2))
	r.isTurnedAway(9, "pool spot is full")
	r.boots(7, "spot")
}

func TestEachMACOfAPoolIsAMachine(t *testing.T) {
	r := newRack(t, pool("spot", 0, 1, 2))
	r.isTurnedAway(7, "not in the cluster file")
	r.finish(r.boots(1, "spot"))
	r.finish(r.boots(2, "spot"))
	r.restart(mac(2).String(), pool("spot", 3, 1, 2))
	r.isTurnedAway(1, "disk")
	r.boots(2, "spot")
	r.boots(7, "spot")
	r.isTurnedAway(8, "is full")
}

func TestAPoolDoesNotTakeAnInstalledMachineByItsOtherCard(t *testing.T) {
	const uuid, none = "4C4C4544-0042-3510-8052-B4C04F564433", "00000000-0000-0000-0000-000000000000"
	r := newRack(t, installing("w1", 1))
	ticket, _ := r.Admit(roster.Client{MAC: mac(1)}, uuid)
	r.finish(ticket)
	r.restart("", installing("w1", 1), pool("spot", 5))
	if _, refusal := r.Admit(roster.Client{MAC: mac(2)}, uuid); !strings.Contains(refusal, "UUID of w1") {
		t.Errorf("refusal: %q", refusal)
	}
	for n := range byte(2) {
		if _, refusal := r.Admit(roster.Client{MAC: mac(7 + n)}, none); refusal != "" {
			t.Errorf("a machine with no UUID: %s", refusal)
		}
	}
}

func TestReportsAreFewAndBounded(t *testing.T) {
	r := newRack(t, live("w1", 1), live("w2", 2))
	for range 3 {
		r.Offer(roster.Client{MAC: mac(7)})
	}
	if len(r.events) != 1 || r.events[0].Step != roster.StepUnknown || r.events[0].MAC != mac(7) {
		t.Fatalf("events: %+v", r.events)
	}
	for i := range 10_000 {
		r.Offer(roster.Client{MAC: netboot.MAC{0xfe, 0, 0, 0, byte(i >> 8), byte(i)}})
	}
	r.boots(1, "w1")
	summary := r.Summary()
	if len(r.events) != 4096+1 || len(summary) != 2+4096 {
		t.Errorf("%d events, %d lines of summary", len(r.events), len(summary))
	}
	if summary[0].Step != roster.StepScript || summary[1].Step != roster.StepWaiting || summary[2].MAC != mac(7) {
		t.Errorf("summary: %+v", summary[:3])
	}
}
