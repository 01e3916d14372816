package project_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/project"
	"github.com/parbake/parbake/pkg/secrets"
)

const secretsFile = "cluster.secrets.yaml"

func textOf(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// builtAt makes a cluster whose secrets are of that date.
func builtAt(t *testing.T, issued time.Time) {
	inFolderWith(t, demo)
	c := open(t, project.Options{}).Cluster()
	bundle := secrets.Generate(c, issued)
	bundle.UpdateLock(c)
	write(t, secretsFile, string(bundle.Marshal()))
	if err := c.Lock.Save(); err != nil {
		t.Fatal(err)
	}
}

// nextStep opens the project, and returns the call that writes the next step.
func nextStep(t *testing.T) func() error {
	t.Helper()
	p := open(t, project.Options{})
	present, err := p.ExistingSecrets()
	if err != nil {
		t.Fatal(err)
	}
	next, err := present.Rotate(p.Cluster(), time.Now(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return func() error { return p.ReplaceSecrets(next) }
}

func takeStep(t *testing.T) {
	t.Helper()
	if err := nextStep(t)(); err != nil {
		t.Fatal(err)
	}
}

func TestALockThatWasNotWrittenFollowsLater(t *testing.T) {
	builtAt(t, time.Now())
	for step := 1; step <= 3; step++ {
		before := textOf(t, "cluster.lock")
		takeStep(t)
		after := textOf(t, "cluster.lock")
		write(t, "cluster.lock", before)
		diskConfig(t, open(t, project.Options{}), "w1")
		if after == before || textOf(t, "cluster.lock") != after {
			t.Errorf("step %d: the lock is\n%s", step, textOf(t, "cluster.lock"))
		}
	}
}

func TestOfManyRotationsAtOnceOneWins(t *testing.T) {
	builtAt(t, time.Now())
	for step := 1; step <= 3; step++ {
		writes := []func() error{nextStep(t), nextStep(t), nextStep(t), nextStep(t)}
		failures := make([]error, len(writes))
		var runs sync.WaitGroup
		for i, write := range writes {
			runs.Go(func() { failures[i] = write() })
		}
		runs.Wait()
		winners := 0
		for _, err := range failures {
			if err == nil {
				winners++
			} else if !errors.Is(err, secrets.ErrChanged) {
				t.Error(err)
			}
		}
		p := open(t, project.Options{})
		bundle, err := p.ExistingSecrets()
		if winners != 1 || err != nil || bundle.State().Revision != step || p.Cluster().Lock.Changed() {
			t.Fatalf("step %d: %d runs won, or the lock and the secrets disagree: %v", step, winners, err)
		}
	}
}

func TestTheOldKeysAreRetiredBeforeTheyAreDropped(t *testing.T) {
	const retired = "vault/cluster.retired-1.secrets.yaml"
	builtAt(t, time.Now())
	if err := errors.Join(
		os.Mkdir("vault", 0o700),
		os.Rename(secretsFile, "vault/"+secretsFile),
		os.Symlink("vault/"+secretsFile, secretsFile),
	); err != nil {
		t.Fatal(err)
	}
	takeStep(t)
	takeStep(t)
	second := textOf(t, secretsFile)

	write(t, retired, "someone's notes")
	if err := nextStep(t)(); err == nil || textOf(t, secretsFile) != second || textOf(t, retired) != "someone's notes" {
		t.Errorf("a file in the way did not stop the step: %v", err)
	}
	if err := os.Remove(retired); err != nil {
		t.Fatal(err)
	}
	takeStep(t)
	if textOf(t, retired) != second || textOf(t, "vault/"+secretsFile) == second {
		t.Error("the old keys are not in the retired file alone")
	}
	info, err := os.Stat(retired)
	if err != nil || info.Mode().Perm() != 0o600 || textOf(t, "vault/.gitignore") != "*.secrets.yaml\n" {
		t.Errorf("the retired file is not private, or not kept out of git: %v", err)
	}
}

func TestRenewal(t *testing.T) {
	now := time.Now()
	for _, issued := range []time.Time{now.AddDate(-9, -8, 0), now.AddDate(-11, 0, 0)} {
		builtAt(t, issued)
		before := textOf(t, secretsFile) + textOf(t, "cluster.lock")
		p := open(t, project.Options{})
		renewal, err := p.PlanRenewal(now)
		if err != nil || renewal == nil || renewal.Expired != issued.Before(now.AddDate(-10, 0, 0)) {
			t.Fatalf("got %v and %v", renewal, err)
		}
		planned := diskConfig(t, p, "cp1")
		if textOf(t, secretsFile)+textOf(t, "cluster.lock") != before {
			t.Error("the plan has written something")
		}
		if err := renewal.Save(); err != nil {
			t.Fatal(err)
		}

		p = open(t, project.Options{})
		if again, err := p.PlanRenewal(now.AddDate(9, 0, 0)); again != nil || err != nil {
			t.Errorf("nine years on: %v and %v", again, err)
		}
		if !bytes.Equal(diskConfig(t, p, "cp1"), planned) || !p.Cluster().Lock.Secrets.Unsettled {
			t.Error("what was saved is not what was planned, or the pods will not hear of it")
		}
	}
}

func TestPipedSecretsAreNotRenewedInSilence(t *testing.T) {
	now := time.Now()
	for issued, severity := range map[time.Time]diag.Severity{
		now.AddDate(-9, -8, 0): diag.Warning,
		now.AddDate(-11, 0, 0): diag.Error,
	} {
		builtAt(t, issued)
		var told diag.List
		p := open(t, project.Options{
			Secrets: project.SecretsReader("stdin", strings.NewReader(textOf(t, secretsFile))),
			Report:  told.Add,
		})
		renewal, err := p.PlanRenewal(now)
		last := told[len(told)-1]
		if renewal != nil || (err != nil) != (severity == diag.Error) ||
			last.Severity != severity || !strings.Contains(last.Message, "rotate --renew") {
			t.Errorf("got %v, %v and %s", renewal, err, told)
		}
	}
}
