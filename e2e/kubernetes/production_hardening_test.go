package kubernetes_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
)

func hardeningFeature() feature {
	return feature{
		name: "hardening",
		check: func(t *testing.T, s *site) {
			checkControls(t, s.machines["cp1"], controlPlaneControls, etcdControls, kubeletControls)
			checkControls(t, s.machines["b1"], kubeletControls)
			s.checkSecretsAreEncrypted(t, "cp1")
			s.checkAdmission(t)
			s.checkAnonymous(t, "cp1")
			s.checkKubeletAPI(t, "b1")
			s.checkTraffic(t, "b1", "s1")
		},
	}
}

// A control is a property that the CIS Kubernetes Benchmark 1.12 asks of a running node, under its numbers.
type control struct{ numbers, script, want string }

// flagsOf prints those of a running program's flags whose names match a pattern, sorted.
func flagsOf(program, names string) string {
	return `tr '\0' '\n' </proc/$(pidof ` + program + `)/cmdline |
		sed -nE 's/^--((` + names + `)=.*)/\1/p' | sort | xargs`
}

// modesOf prints the distinct modes and owners of files.
func modesOf(paths string) string {
	return `stat --dereference --format='%a %U:%G' ` + paths + ` | sort -u`
}

const strongCiphers = "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384," +
	"TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256," +
	"TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305"

var controlPlaneControls = []control{
	{"1.1.1-6", modesOf("/etc/kubernetes/manifests/kube-{apiserver,controller-manager,scheduler}.yaml"),
		"600 root:root"},
	{"1.1.13-18", modesOf("/etc/kubernetes/{admin,super-admin,scheduler,controller-manager}.conf"), "600 root:root"},
	{"1.1.19", `find /etc/kubernetes/pki/ -printf '%u:%g\n' | sort -u`, "root:root"},
	{"1.1.21", modesOf("/etc/kubernetes/pki/*.key"), "600 root:root"},
	{"1.2.2, 1.2.12-13, 1.2.21",
		flagsOf("kube-apiserver", "token-auth-file|disable-admission-plugins|service-account-lookup"), ""},
	{"1.2.3, 1.2.9-10, 1.2.14", flagsOf("kube-apiserver", "enable-admission-plugins"),
		"enable-admission-plugins=NodeRestriction,DenyServiceExternalIPs,EventRateLimit"},
	{"1.2.4, 1.2.22-27, 3.2.1", flagsOf("kube-apiserver", "kubelet-client-(certificate|key)|client-ca-file|"+
		"etcd-(ca|cert|key)file|tls-(cert|private-key)-file|service-account-key-file|"+
		"encryption-provider-config|audit-policy-file") + " | wc -w", "11"},
	{"1.2.5", flagsOf("kube-apiserver", "kubelet-certificate-authority"),
		"kubelet-certificate-authority=/etc/kubernetes/ssl/ca.crt"},
	{"1.2.6-8", flagsOf("kube-apiserver", "authorization-mode"), "authorization-mode=Node,RBAC"},
	{"1.2.15, 1.2.30", flagsOf("kube-apiserver", "profiling|service-account-extend-token-expiration"),
		"profiling=false service-account-extend-token-expiration=false"},
	{"1.2.16-19", flagsOf("kube-apiserver", "audit-log-(maxage|maxbackup|maxsize|path)") +
		` | awk -F '[ =]' '{ print ($2 >= 30), ($4 >= 10), ($6 >= 100), $7 }'`, "1 1 1 audit-log-path"},
	{"1.2.29", flagsOf("kube-apiserver", "tls-cipher-suites"), "tls-cipher-suites=" + strongCiphers},
	{"1.3.1-3, 1.3.7", flagsOf("kube-controller-manager",
		"bind-address|profiling|terminated-pod-gc-threshold|use-service-account-credentials"),
		"bind-address=127.0.0.1 profiling=false terminated-pod-gc-threshold=1000 use-service-account-credentials=true"},
	{"1.3.4-5", flagsOf("kube-controller-manager", "service-account-private-key-file|root-ca-file") + " | wc -w", "2"},
	{"1.4.1-2", flagsOf("kube-scheduler", "bind-address|profiling"), "bind-address=127.0.0.1 profiling=false"},
}

// etcdHas prints those of the running etcd's variables whose names match a pattern, sorted.
func etcdHas(names string) string {
	return `tr '\0' '\n' </proc/$(pidof etcd)/environ | sed -nE 's/^ETCD_((` + names + `)=.*)/\1/p' | sort | xargs`
}

var etcdControls = []control{
	{"1.1.7-8", modesOf("/etc/etcd/etcd.conf /etc/etcd/etcd.env"), "600 root:root"},
	{"1.1.11", flagsOf("etcd", "data-dir") + "; " + modesOf("/var/lib/etcd"), "data-dir=/var/lib/etcd\n700 etcd:etcd"},
	{"1.1.12", `{ ps -C etcd -o user=; find /var/lib/etcd/member -printf '%u\n'; } | sort -u`, "etcd"},
	{"2.1, 2.4, 2.7", etcdHas("(PEER_)?(CERT|KEY|TRUSTED_CA)_FILE") + " | wc -w", "6"},
	{"2.2-3, 2.5-6", etcdHas("(PEER_)?(CLIENT_CERT_AUTH|AUTO_TLS)"),
		"CLIENT_CERT_AUTH=true PEER_CLIENT_CERT_AUTH=true"},
}

// kubeletHas prints the lines of the kubelet's config that set fields whose names match a pattern.
func kubeletHas(names string) string {
	return `grep -E '^ *(` + names + `):' /etc/kubernetes/kubelet-config.yaml | xargs`
}

var kubeletControls = []control{
	{"4.1.1-2, 4.1.5-6, 4.1.9-10",
		modesOf("/etc/systemd/system/kubelet.service /etc/kubernetes/{kubelet.conf,kubelet-config.yaml}"),
		"600 root:root"},
	{"4.1.7-8", modesOf("/etc/kubernetes/pki/ca.crt"), "644 root:root"},
	{"4.2.1-3, 4.2.10", kubeletHas("anonymous|enabled|clientCAFile|mode|rotateCertificates"),
		"anonymous: enabled: false clientCAFile: /etc/kubernetes/ssl/ca.crt mode: Webhook rotateCertificates: true"},
	{"4.2.4, 4.3.1", `ss -Hltn '( sport = 10255 or sport = 10249 )' | awk '{ print $4 }'`, "127.0.0.1:10249"},
	{"4.2.12", `sed -n 's/^- TLS_/TLS_/p' /etc/kubernetes/kubelet-config.yaml | paste -sd,`, strongCiphers},
	{"4.2.13", kubeletHas("podPidsLimit"), "podPidsLimit: 16384"},
	// flanneld's pod asks for no profile.
	{"4.2.14", `awk '$1 == "Seccomp:" { print $2 }' /proc/$(pidof flanneld)/status`, "2"},
}

func checkControls(t *testing.T, m *lab.Machine, lists ...[]control) {
	t.Helper()
	for _, c := range slices.Concat(lists...) {
		m.Expect(t, "# control "+c.numbers+"\n"+c.script, c.want)
	}
}

// checkSecretsAreEncrypted reads etcd itself. A ConfigMap shows that it would find a value in the clear.
func (s *site) checkSecretsAreEncrypted(t *testing.T, member string) {
	t.Helper()
	const literal = "--from-literal=word=swordfish"
	s.kubectl(t, "create", "secret", "generic", "probe", literal)
	s.kubectl(t, "create", "configmap", "probe", literal)
	const signs = " | grep --text --only-matching -e swordfish -e k8s:enc:secretbox"
	m := s.machines[member]
	m.Expect(t, onPath+"parbake-etcdctl get /registry/secrets/default/probe"+signs, "k8s:enc:secretbox")
	m.Expect(t, onPath+"parbake-etcdctl get /registry/configmaps/default/probe"+signs, "swordfish")
}

func (s *site) checkAdmission(t *testing.T) {
	t.Helper()
	runPrivileged := func(namespace string) []string {
		return []string{"run", "probe", "--namespace", namespace, "--image=busybox", "--privileged", "--dry-run=server"}
	}
	s.expectRefusal(t, `violates PodSecurity "baseline:latest": privileged`, runPrivileged("default")...)
	s.kubectl(t, "create", "namespace", "exempt")
	s.kubectl(t, "label", "namespace", "exempt", "pod-security.kubernetes.io/enforce=privileged")
	s.kubectl(t, runPrivileged("exempt")...)

	s.expectRefusal(t, "Use of external IPs is denied",
		"expose", "service", "web", "--name=probe", "--external-ip=192.0.2.99", "--dry-run=server")
}

func (s *site) expectRefusal(t *testing.T, reason string, args ...string) {
	t.Helper()
	if out, err := s.try(args...); err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("kubectl %s: got %q and %v, want a refusal with %q", strings.Join(args, " "), out, err, reason)
	}
}

// checkAnonymous asks with no credentials. Without hardening, /version answers too.
func (s *site) checkAnonymous(t *testing.T, node string) {
	t.Helper()
	const status = "curl --silent --noproxy '*' --cacert /etc/kubernetes/ssl/ca.crt --output /dev/null " +
		"--write-out '%{http_code}' https://localhost:6443"
	s.machines[node].Expect(t, status+"/readyz", "200")
	s.machines[node].Expect(t, status+"/version", "401")
}
