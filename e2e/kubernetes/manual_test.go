package kubernetes_test

import (
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/parbake"
)

const (
	addonsDone  = `systemctl is-active parbake-addons.service`
	etcdIsWhole = onPath + `timeout 60 parbake-etcd-wait`
)

var planes = []string{"cp1", "cp2", "cp3"}

// stage is a manifest that tells which build's add-ons the cluster has.
func stage(name string) []byte {
	return []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: stage}, data: {name: " + name + "}}\n")
}

var readStage = []string{"get", "configmap", "stage", "-o", "jsonpath={.data.name}"}

// newHASite is the profile with cp2 on the other system. Its control-plane nodes take pods too.
func newHASite(t *testing.T, overrides ...string) *site {
	profile := strings.NewReplacer(
		"{name: cp2,", "{name: cp2, os: fcos,",
		"[control-plane, etcd]", "[control-plane, etcd, worker]",
	).Replace(parbake.Profile(t, "kubernetes-ha"))
	s := newSite(t, profile, append(overrides, "kubernetes: {manifests: [web.yaml, stage.yaml]}")...)
	s.WriteFile(t, "stage.yaml", stage("first"))
	return s
}

// step runs one stage of a scenario, and ends the test if that fails.
func step(t *testing.T, name string, run func()) {
	start := time.Now()
	run()
	if t.Failed() {
		t.Fatalf("failed: %s", name)
	}
	t.Logf("%s (%s)", name, time.Since(start).Round(time.Second))
}

// roll gives a node the config of the last build, by the steps of "Re-image one node" in docs/reimaging.md.
func (s *site) roll(t *testing.T, name string) {
	t.Helper()
	m := s.machines[name]
	isPlane := strings.HasPrefix(name, "cp")
	if isPlane {
		m.Run(t, onPath+`parbake-etcdctl snapshot save /var/backup.db`)
	}
	s.kubectl(t, "drain", name, "--ignore-daemonsets", "--delete-emptydir-data")
	m.Wipe(t, s.nodes[name].Ignition)
	m.PowerOn(t)
	if isPlane {
		m.Await(t, patience, etcdIsWhole)
		s.kubectl(t, "--context=demo/"+name, "get", "--raw=/readyz")
	}
	bootID := m.Run(t, "cat /proc/sys/kernel/random/boot_id")
	s.await(t, is(bootID), "get", "node", name, "-o", "jsonpath={.status.nodeInfo.bootID}")
	s.kubectl(t, "uncordon", name)
}

// poolToken returns the token of the cluster's one pool, once the API server accepts it.
func (s *site) poolToken(t *testing.T) string {
	t.Helper()
	const (
		id     = `{{base64decode (index .data "token-id")}}`
		secret = `{{base64decode (index .data "token-secret")}}`
		format = `{{range .items}}` + id + "." + secret + `{{end}}`
	)
	token := s.await(t, has("."), "get", "secrets", "--namespace=kube-system",
		"--field-selector=type=bootstrap.kubernetes.io/token", "-o", "go-template="+format)
	s.awaitTokenStatus(t, token, "200")
	return token
}

// awaitTokenStatus waits until the API server answers a holder of the token with that HTTP status.
func (s *site) awaitTokenStatus(t *testing.T, token, status string) {
	t.Helper()
	request := `curl --silent --output /dev/null --write-out '%{http_code}' \
		--cacert /etc/kubernetes/ssl/ca.crt \
		--header 'Authorization: Bearer ` + token + `' \
		https://localhost:6443/api`
	s.machines["cp3"].Await(t, patience, request+" | grep -x "+status)
}
