package running_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/suite"
)

const memberDir = "/etc/ssl/etcd/ssl"

// loneMember keeps the test short, since each step restarts each member of etcd in turn.
const loneMember = `nodes:
  - {name: node1, roles: [etcd, worker], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}
  - {name: node2, ip: 192.0.2.12/24, mac: "52:54:00:00:00:12"}
`

// The cluster is born nearly ten years old, so its first apply is also a renewal.
// The full suite has three members of etcd.
func TestRenewalAndRotation(t *testing.T) {
	s := newSite(t)
	if !suite.Full {
		s.Merge(t, loneMember)
	}
	s.issueAt(t, time.Now().AddDate(-10, 0, 40))
	s.boot(t)
	node1, node2 := s.machines["node1"], s.machines["node2"]
	for _, m := range s.machines {
		m.Await(t, patience, "systemctl is-active flanneld docker && systemctl is-system-running")
	}
	hostKey := func() string { return s.network.Run(t, "ssh-keyscan", "-t", "ed25519", "192.0.2.11") }
	firstHostKey := hostKey()
	node1.Run(t, "cp -r "+memberDir+" /run/old")
	// Whoever has the old key does not mind which server answers.
	const askWithOldKey = "curl -sS --noproxy '*' --insecure " +
		"--cert /run/old/member.pem --key /run/old/member-key.pem https://192.0.2.11:2379/version"
	stopWrites := s.startEtcdWrites(t)

	s.Expect(t, 0, "rotate").ExpectOutput(t, "Step 1 of 3", "parbake apply renews them")
	s.Expect(t, 1, "rotate").ExpectOutput(t, "not ready for step 2", "  node1, node2")
	s.Apply(t).ExpectOutput(t, "are renewed until")
	for _, file := range []string{"/ca.pem", "/member.pem"} {
		node1.Run(t, "openssl x509 -checkend $((9*365*86400)) -in "+memberDir+file)
	}

	s.Expect(t, 0, "rotate").ExpectOutput(t, "Step 2 of 3")
	s.applyWithNoLeak(t, node1, "--node=node1")
	s.Expect(t, 1, "rotate").ExpectOutput(t, "not ready for step 3", "  node2")
	// curl with the old keys, and OpenSSL's server with the new ones.
	node2.Await(t, patience, "cd /etc/flannel/certs && curl -fsS --noproxy '*' "+
		"--cacert ca_cert.crt --cert cert.crt --key key.pem https://192.0.2.11:2382/answer")
	s.Apply(t)
	node1.Run(t, askWithOldKey)

	s.Expect(t, 0, "rotate").ExpectOutput(t, "Step 3 of 3", "delete cluster.retired-1.secrets.yaml")
	s.Apply(t)
	stopWrites()
	s.Expect(t, 0, "status")
	if out, err := node1.Try(askWithOldKey); err == nil || !strings.Contains(err.Error(), "alert") {
		t.Errorf("etcd does not refuse the old certificate: %s %v", out, err)
	}
	if hostKey() == firstHostKey {
		t.Error("sshd still has the old host key")
	}
	if _, err := os.Stat(filepath.Join(s.Dir, "cluster.retired-1.secrets.yaml")); err != nil {
		t.Error(err)
	}
}

// issueAt gives the cluster secrets of that date.
func (s *site) issueAt(t *testing.T, issued time.Time) {
	seed := make([]byte, 32)
	rand.Read(seed)
	s.WriteFile(t, "cluster.secrets.yaml", fmt.Appendf(nil, "{version: 1, issued: %s, seed: %q}\n",
		issued.Format(time.DateOnly), base64.StdEncoding.EncodeToString(seed)))
}

// startEtcdWrites writes through each member in turn. Its result stops that, and looks for each acknowledged write.
// A write may go unanswered only where there is no other member to take it.
func (s *site) startEtcdWrites(t *testing.T) (stop func()) {
	var members []*lab.Machine
	for _, m := range s.machines {
		if _, err := m.Try("test -e /etc/etcd/etcd.env"); err == nil {
			members = append(members, m)
		}
	}
	put := func(key string) bool {
		return slices.ContainsFunc(members, func(m *lab.Machine) bool {
			_, err := m.Try("parbake-etcdctl --dial-timeout=1s --command-timeout=10s put " + key + " x")
			return err == nil
		})
	}
	var acknowledged, refused []string
	var writer sync.WaitGroup
	stopped := make(chan struct{})
	writer.Go(func() {
		for i := 0; ; i++ {
			select {
			case <-stopped:
				return
			case <-time.After(250 * time.Millisecond):
			}
			if key := "/writes/" + strconv.Itoa(i); put(key) {
				acknowledged = append(acknowledged, key)
			} else {
				refused = append(refused, key)
			}
			members = append(members[1:], members[0])
		}
	})
	end := sync.OnceFunc(func() {
		close(stopped)
		writer.Wait()
	})
	t.Cleanup(end)
	return func() {
		end()
		stored := strings.Fields(members[0].Run(t, "parbake-etcdctl get --prefix --keys-only /writes/"))
		lost := slices.DeleteFunc(slices.Clone(acknowledged), func(key string) bool {
			return slices.Contains(stored, key)
		})
		if len(acknowledged) == 0 || len(lost) > 0 || len(refused) > 0 && len(members) > 1 {
			t.Errorf("of %d acknowledged writes, %v are lost; no member took %v", len(acknowledged), lost, refused)
		}
		t.Logf("%d writes", len(acknowledged))
	}
}
