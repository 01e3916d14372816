package main

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/measure"
)

const (
	siteSize    = 10
	etcdMembers = 3
	goalRatio   = 10

	// sysctl is one that a stand-in in namespaces can set.
	sysctl = "net.core.somaxconn"
)

// A setter gives every node a value of the sysctl, and returns how long its tool ran.
// The run ends if the tool has found work where there was none, or the other way round.
type setter func(tb testing.TB, value int, changes bool) time.Duration

// A racer is one tool, with its times.
type racer struct {
	name string
	set  setter

	change, nothing times
}

type times []time.Duration

func (t times) median() time.Duration { return slices.Sorted(slices.Values(t))[len(t)/2] }

// race has the tools take turns, so that a busy moment costs them alike.
func race(tb testing.TB, program string, goals *measure.Goals) {
	s := bootSite(tb, program, siteSize, etcdMembers)
	peer := newAnsible(tb, s)
	ours := &racer{name: "`parbake apply --yes`", set: s.applyWith()}
	plain := &racer{name: "Ansible", set: peer.with(tuning{})}
	racers := []*racer{
		ours,
		{name: "The same, with `--parallel 10`", set: s.applyWith("--parallel=10")},
		plain,
		{name: "Ansible, no facts", set: peer.with(tuning{noFacts: true})},
		// This one finds the connections of the one before.
		{name: "Ansible, no facts, already logged in", set: peer.with(tuning{noFacts: true, warm: true})},
	}

	var logins times
	value := 5000
	for range *runs {
		logins = append(logins, s.logInEverywhere(tb))
		for _, r := range racers {
			value++
			r.change = append(r.change, r.set(tb, value, true))
			for _, m := range s.machines {
				m.Expect(tb, "sysctl -n "+sysctl, strconv.Itoa(value))
			}
			r.nothing = append(r.nothing, r.set(tb, value, false))
		}
	}

	caption := fmt.Sprintf("%d machines and their operator on %d cores; the median of %d runs.",
		siteSize, runtime.NumCPU(), *runs)
	measure.Table(caption, "Tool", "One sysctl", "Against parbake", "Nothing to do", "Against parbake")
	for _, r := range racers {
		change, nothing := r.against(ours)
		measure.Row(r.name, measure.Seconds(r.change.median()), change.String(),
			measure.Seconds(r.nothing.median()), nothing.String())
	}
	measure.Row("`ssh NODE sudo true`, on all at once", "", "", measure.Seconds(logins.median()),
		measure.RatioOf(logins.median(), ours.nothing.median()).String())

	change, nothing := plain.against(ours)
	goals.Add(fmt.Sprintf("One sysctl is %d times as fast as Ansible", goalRatio), change.String(), change >= goalRatio)
	goals.Add(fmt.Sprintf("A run with nothing to do is %d times as fast", goalRatio), nothing.String(),
		nothing >= goalRatio)
}

func (r *racer) against(ours *racer) (change, nothing measure.Ratio) {
	return measure.RatioOf(r.change.median(), ours.change.median()),
		measure.RatioOf(r.nothing.median(), ours.nothing.median())
}

func (s *site) applyWith(flags ...string) setter {
	return func(tb testing.TB, value int, changes bool) time.Duration {
		s.Merge(tb, fmt.Sprintf(`host: {sysctls: {%s: "%d"}}`, sysctl, value))
		const written = "stat --format=%i.%y /etc/parbake/node.json"
		before := s.machines[0].Run(tb, written)

		start := time.Now()
		s.Expect(tb, 0, "apply", append([]string{"--yes"}, flags...)...)
		took := time.Since(start)

		if changed := s.machines[0].Run(tb, written) != before; changed != changes {
			tb.Fatalf("parbake apply changed a node: %t, not %t", changed, changes)
		}
		return took
	}
}

// logInEverywhere takes the least time that any tool can take which logs in anew.
func (s *site) logInEverywhere(tb testing.TB) time.Duration {
	var logins sync.WaitGroup
	start := time.Now()
	for _, node := range s.nodes {
		logins.Go(func() {
			if _, err := s.network.Try("ssh", "-F", s.SSHConfig, "core@"+node.IP, "sudo", "true"); err != nil {
				tb.Error(err)
			}
		})
	}
	logins.Wait()
	return time.Since(start)
}
