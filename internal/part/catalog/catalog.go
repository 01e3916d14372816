// Package catalog is the one list of what parbake takes from publishers: default versions, the names of
// downloads and images, and the dates on which support ends. Each fact names its source, and
// "go run ./tools/stale" compares them with the upstreams.
package catalog

import "time"

// Checked is the day on which the catalogue was last compared with its sources.
// Advice about support counts from this day, so that no build depends on the clock.
var Checked = day(2026, time.December, 26)

// The default of each component besides Kubernetes and etcd.
var (
	// Flannel is a tag of github.com/flannel-io/flannel.
	Flannel = Release(0, 28, 11)
	// FlannelCNI is the plugin that Documentation/kube-flannel.yml names at that tag.
	FlannelCNI = Release(1, 10, 0)
	// CNIPlugins is a tag of github.com/containernetworking/plugins.
	CNIPlugins = Release(1, 10, 0)
)

// Releases of flannel at which its behaviour changes.
var (
	// OldestFlannel is the first to read etcd through its v3 API and to take the flags that nodes pass.
	OldestFlannel = Release(0, 22, 0)
	// FlannelSurvivesCompaction has the fix of github.com/flannel-io/flannel/issues/2470.
	FlannelSurvivesCompaction = Release(0, 28, 9)
)

// Etcd holds the default patch of each minor, oldest first. They are tags of github.com/etcd-io/etcd.
// The last is the default: its minor is kubeadm's DefaultEtcdVersion in the default Kubernetes.
var Etcd = []Version{Release(3, 5, 37), Release(3, 6, 18), Release(3, 7, 5)}

// Releases of etcd at which its behaviour changes. Source: its CHANGELOG/CHANGELOG-3.5.md.
var (
	// OldestEtcd is the first to ship etcdutl.
	OldestEtcd = Release(3, 5, 0)
	// EtcdBumpsRevision is the first whose restore takes --bump-revision.
	EtcdBumpsRevision = Release(3, 5, 10)
	// EtcdKeepsPromotion is the first to store that a learner has been promoted.
	EtcdKeepsPromotion = Release(3, 5, 20)
	// EtcdReadyFor36 is the first to repair the list of members, which 3.6 reads from another store.
	EtcdReadyFor36 = Release(3, 5, 26)
)

// DefaultEtcd returns the etcd of a new cluster.
func DefaultEtcd() Version { return Etcd[len(Etcd)-1] }

func day(year int, month time.Month, dayOfMonth int) time.Time {
	return time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC)
}
