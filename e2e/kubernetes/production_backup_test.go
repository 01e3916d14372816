package kubernetes_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
)

const (
	backUp        = "systemctl start parbake-etcd-backup.service"
	listSnapshots = "ls -A /var/backups/etcd"
)

func backupFeature() feature {
	var store *lab.Store
	return feature{
		name: "backup",
		prepare: func(t *testing.T, s *site) {
			store = s.network.ServeStore(t)
			s.Merge(t, "etcd: {backup: {keep: 2, command: [curl, -fsS, -T, $SNAPSHOT, '"+store.URL+"']}}")
		},
		check: func(t *testing.T, s *site) {
			cp1 := s.machines["cp1"]
			cp1.Expect(t, `cd /etc/ssl/etcd/ssl
				curl -fsS --cacert ca.pem --cert member.pem --key member-key.pem https://127.0.0.1:2379/metrics |
				awk '$1 == "etcd_server_quota_backend_bytes" { printf "%.0f", $2 }'`, "8589934592")
			cp1.Expect(t, "systemctl is-active parbake-etcd-backup.timer", "active")

			s.kubectl(t, "create", "secret", "generic", "backed-up", "--from-literal=kept=yes")
			var snapshot string
			step(t, "snapshots are verified, pruned and copied", func() { snapshot = checkSnapshots(t, cp1, store) })
			s.checkRestore(t, store.URL+snapshot)
		},
	}
}

// checkSnapshots returns the name of one that has been copied away. e2e/etcd has the other ways to fail.
func checkSnapshots(t *testing.T, m *lab.Machine, store *lab.Store) string {
	m.Run(t, "mkdir -p /var/backups/etcd; touch /var/backups/etcd/demo-cp1-2020010{1,2}T000000Z.db")
	store.Refuse(true)
	m.Run(t, "! "+backUp)
	m.Expect(t, "systemctl show -P ActiveState parbake-etcd-backup.service", "failed")

	store.Refuse(false)
	m.Run(t, "sleep 1 # for a new name\n"+backUp)
	checkUnits(t, m)
	kept := strings.Fields(m.Run(t, listSnapshots))
	if len(kept) != 2 || strings.HasPrefix(kept[0], "demo-cp1-2020") {
		t.Fatalf("the member kept %v", kept)
	}
	m.Run(t, "journalctl --sync; journalctl -u parbake-etcd-backup -o cat | grep 'saved and verified .*"+kept[1]+"'")
	return kept[1]
}

// containers lists those that a worker runs for its DaemonSets and for DNS, each with its count of restarts.
const containers = onPath + `crictl ps --output json | jq -r '.containers[]
	| select(.metadata.name | IN("web", "kube-proxy", "kube-flannel", "coredns"))
	| "\(.metadata.name):\(.id):\(.metadata.attempt)"'`

// checkRestore follows "Every member is lost" in docs/etcd.md.
func (s *site) checkRestore(t *testing.T, snapshotURL string) {
	cp1 := s.machines["cp1"]
	before := map[string][]string{}
	for name := range s.nodes {
		if !slices.Contains(planes, name) {
			s.webPod(t, name, ".metadata.name")
			before[name] = strings.Fields(s.machines[name].Run(t, containers))
			if !slices.ContainsFunc(before[name], has("web:")) {
				t.Fatalf("%s runs no web pod, but %v", name, before[name])
			}
		}
	}
	const restarts = ".status.containerStatuses[0]['containerID', 'restartCount']"
	statusBefore := s.webPod(t, "b1", restarts)
	// The workers see a Service that the snapshot lacks, so their caches are ahead of it.
	lost := s.exposeWeb(t, "lost")
	s.machines["b1"].Await(t, patience, reach(lost))

	step(t, "every control-plane node is lost, and their new disks found no cluster", func() {
		s.Merge(t, "etcd: {awaitRestore: true}")
		for _, name := range planes {
			s.machines[name].PowerOff(t)
		}
		s.build(t)
		for _, name := range planes {
			s.machines[name].Wipe(t, s.nodes[name].Ignition)
		}
		s.powerOn(t, planes...)
		// The reason ends there only once the others have answered that they are empty too.
		cp1.Await(t, patience, `systemctl show -P StatusText etcd | grep 'SNAPSHOT on one member$'`)
		cp1.Expect(t, "ls /var/lib/etcd", "bootstrap")
	})
	step(t, "the copy is restored", func() {
		cp1.Run(t, onPath+"curl -fsS --output /var/backup.db "+snapshotURL+"\nparbake-etcd-restore /var/backup.db")
		cp1.Await(t, patience, etcdIsWhole)
		s.await(t, is("yes"), "get", "secret", "backed-up", "-o", "go-template={{base64decode .data.kept}}")
		s.await(t, is(""), "get", "service", "lost", "--ignore-not-found", "-o", "name")
	})
	step(t, "watches and controllers work", func() {
		// This takes the controller manager, the scheduler, and the watches of the kubelet and kube-proxy.
		s.kubectl(t, "create", "deployment", "later", "--image=docker.io/library/busybox:latest", "--replicas=0")
		s.kubectl(t, "patch", "deployment", "later", "--patch", laterPod)
		s.await(t, is("1"), "get", "deployment", "later", "-o", "jsonpath={.status.readyReplicas}")
		s.machines["b1"].Await(t, patience, reach(s.exposeWeb(t, "later")))
		s.machines["b1"].Await(t, patience, "! "+reach(lost))
		s.checkTraffic(t, "b1", "s1")
	})
	step(t, "every node is Ready", func() {
		// The snapshot calls the lost nodes Ready, until their new kubelets report.
		for _, name := range planes {
			bootID := s.machines[name].Run(t, "cat /proc/sys/kernel/random/boot_id")
			s.await(t, is(bootID), "get", "node", name, "-o", "jsonpath={.status.nodeInfo.bootID}")
		}
		s.awaitReady(t, slices.Collect(maps.Keys(s.nodes))...)
	})

	for name, old := range before {
		now := strings.Fields(s.machines[name].Run(t, containers))
		for _, container := range old {
			if !slices.Contains(now, container) {
				t.Errorf("%s no longer runs %s, but %v", name, container, now)
			}
		}
		t.Logf("%s ran %d containers before the loss", name, len(old))
	}
	if now := s.webPod(t, "b1", restarts); now != statusBefore {
		t.Errorf("the web pod on b1 went from %s to %s", statusBefore, now)
	}
}

const laterPod = `spec:
  replicas: 1
  template:
    spec:
      nodeSelector: {kubernetes.io/hostname: b1}
      containers: [{name: busybox, imagePullPolicy: IfNotPresent, command: [sleep, "3600"]}]
`

// exposeWeb gives the web pods a further Service, and returns its address.
func (s *site) exposeWeb(t *testing.T, name string) string {
	t.Helper()
	s.kubectl(t, "expose", "service", "web", "--name="+name)
	return s.kubectl(t, "get", "service", name, "-o", "jsonpath={.spec.clusterIP}")
}

func reach(address string) string {
	return "curl -fsS --noproxy '*' --max-time 2 http://" + address + "/"
}
