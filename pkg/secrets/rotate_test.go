package secrets

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/pkg/cluster"
)

// reread passes secrets through their file.
func reread(t *testing.T, b *Bundle) *Bundle {
	t.Helper()
	again, problems := parse("file", b.Marshal())
	if again == nil {
		t.Fatal(problems)
	}
	return again
}

// steps returns the secrets before a rotation, and after each of its steps.
func steps(t *testing.T, c *cluster.Cluster, first *Bundle) []*Bundle {
	t.Helper()
	all := []*Bundle{first}
	for i := range 3 {
		all = append(all, reread(t, must(all[i].Rotate(c, time.Now(), nil))))
	}
	return all
}

// inUse returns each kind of key that nodes use.
func inUse(b *Bundle) map[string]string {
	id, secret := b.BootstrapToken("spot", 1)
	return map[string]string{
		"authority":       b.Authority(Kubernetes).Key,
		"subject":         b.authorities[Etcd].cert.Subject.String(),
		"service account": b.ServiceAccountKey().Key,
		"leaf":            b.Issue(Request{Authority: Etcd, CommonName: "a"}).Key,
		"token id":        id,
		"token":           secret,
		"host key":        string(b.HostKey("a", 1)),
	}
}

func TestEveryKeyMovesAtStepTwo(t *testing.T) {
	c := newCluster(t, kubernetesFile)
	at := steps(t, c, Generate(c, time.Now()))
	if !maps.Equal(inUse(at[0]), inUse(at[1])) || !maps.Equal(inUse(at[2]), inUse(at[3])) {
		t.Error("step 1 or step 3 changes a key that is in use")
	}
	for kind, old := range inUse(at[1]) {
		if inUse(at[2])[kind] == old {
			t.Errorf("step 2 keeps the %s", kind)
		}
	}
	if again := steps(t, c, at[0]); bytes.Equal(again[3].seed, at[3].seed) {
		t.Error("the new seed follows from the old file")
	}
	for step, b := range at {
		holdsOld := strings.Contains(string(b.Marshal()), base64Text(at[0].seed))
		if holdsOld != (step < 3) {
			t.Errorf("at step %d the file holds the old seed: %t", step, holdsOld)
		}
	}
}

func TestANodeIsKnownByEitherHostKey(t *testing.T) {
	c := newCluster(t, dockerFile)
	at := steps(t, c, Generate(c, time.Now()))
	old, next := at[0].KnownHostKeys("a", 1)[0], at[3].KnownHostKeys("a", 1)[0]
	for step, want := range [][]any{{old}, {old, next}, {next, old}, {next}} {
		if got := at[step].KnownHostKeys("a", 1); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("step %d: got %x, want %x", step, got, want)
		}
	}
}

func TestAnEncryptionKeyThatWasOnlyDerivedOutlastsItsSeed(t *testing.T) {
	c := newCluster(t, kubernetesFile)
	grown, _ := Read(c, "file", bytes.NewReader(Generate(newCluster(t, dockerFile), time.Now()).Marshal()))
	want := grown.EncryptionKeys()

	// The lock still tells of Kubernetes, while the cluster file has gone back to Docker.
	shrunk := newCluster(t, dockerFile)
	shrunk.Lock = c.Lock
	forgetful, _ := Read(shrunk, "file", bytes.NewReader(grown.text))

	for rotated, first := range map[*cluster.Cluster]*Bundle{c: grown, shrunk: forgetful} {
		last := steps(t, rotated, first)[3]
		last.complete(c)
		if !slices.Equal(last.EncryptionKeys(), want) {
			t.Errorf("in flannel mode %s, the key is lost", rotated.Flannel.Mode)
		}
	}
}

func TestUndoGoesBackOneStep(t *testing.T) {
	c := newCluster(t, kubernetesFile)
	at := steps(t, c, Generate(c, time.Now()))
	b := at[3]
	for step := 2; step >= 0; step-- {
		before := b.revision
		b = reread(t, must(b.Undo(c, at[2].Marshal())))
		if b.revision != before+1 {
			t.Errorf("revision %d follows %d", b.revision, before)
		}
		same := *b
		same.revision = at[step].revision
		if !bytes.Equal(same.Marshal(), at[step].Marshal()) {
			t.Errorf("undone to step %d, the keys are others", step)
		}
	}
	for _, retired := range []*Bundle{at[1], steps(t, c, at[0])[2]} {
		if _, err := at[3].Undo(c, retired.Marshal()); err == nil {
			t.Error("took the old keys from a file that is not this rotation's second step")
		}
	}
}

func TestTheLockFollowsAndNeverGoesBack(t *testing.T) {
	c := newCluster(t, kubernetesFile)
	at := steps(t, c, Generate(c, time.Now()))
	undone := must(at[2].Undo(c, nil))
	rival := steps(t, c, at[0])[1]
	stranger := steps(t, c, Generate(c, time.Now()))[1]
	for name, test := range map[string]struct {
		locked, given *Bundle
		refusal       string
	}{
		"step 1":            {at[0], at[1], ""},
		"step 2":            {at[1], at[2], ""},
		"step 3":            {at[2], at[3], ""},
		"two steps":         {at[1], at[3], ""},
		"an undo":           {at[2], undone, ""},
		"an older copy":     {at[2], at[1], "is an older copy (revision 1, not 2)"},
		"the leaked file":   {at[3], at[0], "is an older copy"},
		"an older lock":     {at[0], at[3], "this lock is from before a rotation"},
		"a second rotation": {at[1], rival, "is from another rotation than the lock"},
		"another cluster":   {at[0], stranger, "it is another cluster's"},
	} {
		c, want := newCluster(t, kubernetesFile), newCluster(t, kubernetesFile)
		test.locked.UpdateLock(c)
		test.given.UpdateLock(want)
		b, problems := Read(c, "file", bytes.NewReader(test.given.Marshal()))
		if (b == nil) != (test.refusal != "") || !strings.Contains(problems.String(), test.refusal) {
			t.Errorf("%s: got %q, want %q", name, problems, test.refusal)
		}
		keysIn := func(l *cluster.Lock) string { return fmt.Sprint(l.Secrets, l.Authorities, l.AlsoTrusted) }
		if b != nil && keysIn(c.Lock) != keysIn(want.Lock) {
			t.Errorf("%s: the lock has not followed: %s", name, keysIn(c.Lock))
		}
	}
}

func TestDamageToARotationIsReported(t *testing.T) {
	c := newCluster(t, dockerFile)
	at := steps(t, c, Generate(c, time.Now()))
	seed := base64Text(at[3].seed)
	for want, damaged := range map[string]string{
		"next.seed: this is not 32 bytes": strings.Replace(string(at[1].Marshal()), seed, seed[4:], 1),
		"previous: only a file in step 2": strings.Replace(string(at[2].Marshal()), "\nepoch: 2", "", 1),
		"the revision cannot be negative": strings.Replace(string(at[3].Marshal()), "revision: 3", "revision: -3", 1),
	} {
		b, problems := parse("file", []byte(damaged))
		message := problems.String()
		if b != nil || !strings.Contains(message, want) || strings.Contains(message, seed[8:20]) {
			t.Errorf("want %q, got %q", want, message)
		}
	}
}

// The files in fixtures/format-1 and these values never change: clusters in the middle of a rotation depend on them.
func TestAStoredRotationAlwaysGivesTheSameKeys(t *testing.T) {
	var got []string
	for _, folder := range []string{"", "rotation/step-1/", "rotation/step-2/", "rotation/step-3/"} {
		path := "../../fixtures/format-1/" + folder + "cluster"
		c, problems := cluster.Parse(path+".yaml", []byte(kubernetesFile))
		if c == nil {
			t.Fatal(problems)
		}
		text := must(os.ReadFile(c.SecretsPath()))
		b, problems := parse(c.SecretsPath(), text)
		if b == nil || b.checkLock("file", c.Lock).HasErrors() || !bytes.Equal(b.Marshal(), text) {
			t.Fatalf("%s is refused, or written back as other bytes: %s", c.SecretsPath(), problems)
		}
		for _, k := range b.keySets() {
			if k.deriveAuthority(Kubernetes).Pair != k.authorities[Kubernetes].Pair {
				t.Errorf("%s: the authority of epoch %d is no longer derived as it was", folder, k.epoch())
			}
		}
		cert := b.Issue(Request{Authority: Kubernetes, CommonName: "a"}).Cert
		got = append(got, fmt.Sprintf("%v %.4x", c.Lock.Secrets.Epochs(), sha256.Sum256([]byte(cert))))
	}
	if want := "[1] 8e32e512, [1 2] 8e32e512, [2 1] 940b06d8, [2] 940b06d8"; strings.Join(got, ", ") != want {
		t.Errorf("got %s, want %s", strings.Join(got, ", "), want)
	}
}
