//go:build full

package running_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

var (
	chaosSeed   = flag.Uint64("chaos-seed", 1, "the seed of TestApplyUnderRandomFaults")
	chaosRounds = flag.Int("chaos-rounds", 2, "how often TestApplyUnderRandomFaults causes each fault")
)

// A fault strikes a machine, or the job. It returns once its cause is gone.
type fault struct {
	name   string
	strike func(t *testing.T, job *parbake.Job, victim *lab.Machine, lasting time.Duration)
}

var faults = []fault{
	{"apply is killed", func(_ *testing.T, job *parbake.Job, _ *lab.Machine, _ time.Duration) { job.Kill() }},
	{"the power is cut", func(t *testing.T, _ *parbake.Job, victim *lab.Machine, lasting time.Duration) {
		victim.PowerOff(t)
		time.Sleep(lasting)
		victim.PowerOn(t)
	}},
	{"a node is cut off from all", partition("iifname != lo", "oifname != lo")},
	{"a node is cut off from the other members", partition(
		"iifname != lo ip saddr 192.0.2.11-192.0.2.15", "oifname != lo ip daddr 192.0.2.11-192.0.2.15")},
}

func partition(in, out string) func(*testing.T, *parbake.Job, *lab.Machine, time.Duration) {
	return func(t *testing.T, _ *parbake.Job, victim *lab.Machine, lasting time.Duration) {
		victim.Run(t, fmt.Sprintf(`nft 'table inet cut {
			chain in { type filter hook input priority 0; %s drop; }
			chain out { type filter hook output priority 0; %s drop; }
		}'`, in, out))
		time.Sleep(lasting)
		victim.Run(t, "nft delete table inet cut")
	}
}

// The seed fixes each fault, its victim, its length and the line of progress at which it strikes.
func TestApplyUnderRandomFaults(t *testing.T) {
	const members = 5
	random := rand.New(rand.NewPCG(*chaosSeed, 0))
	anyNode := func() string { return fmt.Sprintf("node%d", 1+random.IntN(members)) }
	s := bootSite(t, numbered("etcd", "etcd", "etcd", "etcd", allRoles))
	checkWrites := s.startEtcdWrites(t)

	version := 0
	for range *chaosRounds {
		for _, i := range random.Perm(len(faults)) {
			// Each change restarts etcd, and shows in the running member.
			version++
			setting := fmt.Sprint(20000 + version)
			s.Merge(t, "etcd: {extraArgs: {max-txn-ops: '"+setting+"'}}")

			changing := anyNode()
			cue := changing + ": " + []string{"staging", "switching", "checking"}[random.IntN(3)]
			victim := []string{changing, anyNode()}[random.IntN(2)]
			lasting := time.Duration(2+random.IntN(14)) * time.Second
			t.Logf("seed %d: at %q, %s (%s, %v)", *chaosSeed, cue, faults[i].name, victim, lasting)

			job := s.Start(t, "apply", "--yes", "--timeout=1m")
			job.AwaitOutput(t, cue)
			faults[i].strike(t, job, s.machines[victim], lasting)
			t.Logf("it exited with %d:\n%s", job.Wait(), job.Output())

			s.applyUntilDone(t)
			for _, m := range s.machines {
				m.Expect(t, `grep -zx 'ETCD_MAX_TXN_OPS=.*' "/proc/$(systemctl show -p MainPID --value etcd)/environ" |
					tr -d '\0'`, "ETCD_MAX_TXN_OPS="+setting)
			}
		}
	}
	checkWrites()
	s.AwaitInOrder(t, patience)
	s.machines["node1"].Expect(t, memberCount, fmt.Sprint(members))
	s.Apply(t).ExpectOutput(t, "Nothing to do")
}

// applyUntilDone repeats apply, which rightly refuses while the victim is still on its way back.
func (s *site) applyUntilDone(t *testing.T) {
	lab.Eventually(t, 2*patience, func() error {
		job := s.Start(t, "apply", "--yes", "--timeout=1m")
		code := job.Wait()
		t.Logf("the next run exited with %d:\n%s", code, job.Output())
		if code != 0 {
			return fmt.Errorf("apply exits with %d", code)
		}
		return nil
	})
}
