package downloads

import (
	"slices"
	"testing"
)

func TestALineKnowsItsProgramsAndItsStamp(t *testing.T) {
	const text = "https://a.example/e.tgz unpinned /opt/bin/ e/etcd e/etcdctl\n"
	line := Parse("damaged\n" + text)[0]
	if got, want := line.Programs(), []string{"/opt/bin/etcd", "/opt/bin/etcdctl"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	// From sha256sum, as parbake-download calls it.
	if want := StampDir + "/b6830ef35a17258c607a6f7806dd577b"; line.String() != text || line.Stamp() != want {
		t.Errorf("got %q and %s, want %s", line, line.Stamp(), want)
	}
}

func TestLikeness(t *testing.T) {
	const (
		old      = "https://dl.k8s.io/release/v1.36.0/bin/linux/amd64/kubelet"
		next     = "https://dl.k8s.io/release/v1.37.3/bin/linux/amd64/kubelet"
		mirrored = "http://files.corp.example/dl.k8s.io/release/v1.36.0/bin/linux/amd64/kubelet"
	)
	for _, test := range []struct {
		installed, line string
		want            Likeness
	}{
		{old + " unpinned /k", next + " unpinned /k", Different},
		{old + " unpinned /k", mirrored + " unpinned /k", Same},
		{old + " unpinned /k", old + " unpinned /other", Different},
		{old + " unpinned /k", mirrored + " aa /k", SameIfPinHolds},
		{old + " unpinned /k/", old + " aa /k/", Different},
		{old + " aa /k", old + " unpinned /k", Same},
		{old + " aa /k", old + " bb /k", Different},
		{old + " aa /k/ a", mirrored + " aa /k/ a", Same},
		{old + " aa /k/ a", old + " aa /k/ a b", Different},
	} {
		if got := Parse(test.line)[0].Likeness(Parse(test.installed)[0]); got != test.want {
			t.Errorf("%s after %s: got %d, want %d", test.line, test.installed, got, test.want)
		}
	}
}
