package components_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/diagtest"
	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func kubernetes(settings string) string { return "kubernetes: {" + settings + "}\n" }
func kubelet(fields string) string      { return kubernetes("kubelet: {" + fields + "}") }
func proxy(fields string) string        { return kubernetes("kubeProxy: {" + fields + "}") }
func apiServer(flags string) string     { return flagsOf("apiServer", flags) }
func kubeletFlags(flags string) string  { return flagsOf("kubelet", flags) }

func flagsOf(program, flags string) string {
	return kubernetes("extraArgs: {" + program + ": {" + flags + "}}")
}

// on sets the version, or further settings.
func on(settings, file string) string { return strings.Replace(file, "{", "{"+settings+", ", 1) }

const olderWorker = `nodes:
  - {name: cp1, ip: 192.0.2.11, roles: [control-plane]}
  - {name: w1, kubernetes: {version: "1.34"}}
`

// problems leaves out the advice on versions, which comes and goes with the date.
func problems(t *testing.T, file string) diag.List {
	return slices.DeleteFunc(verifytest.Problems(t, rulecase.Files{rulecase.ClusterFile: file}),
		func(p diag.Problem) bool { return strings.HasSuffix(p.Key, "kubernetes.version") })
}

// expect takes cluster files, each with a part of the one message that it draws.
func expect(t *testing.T, severity diag.Severity, rows [][2]string) {
	for _, row := range rows {
		t.Run(row[1], func(t *testing.T) {
			t.Parallel()
			file, at := diagtest.Unmark(rulecase.ClusterFile, row[0])
			diagtest.Expect(t, problems(t, file), at, severity, row[1])
		})
	}
}

func TestErrors(t *testing.T) {
	expect(t, diag.Error, [][2]string{
		{kubeletFlags("▸network-plugin: cni"), "kubelet 1.37 has no flag --network-plugin, and would exit; remove it"},
		{apiServer("▸insecure-port: 0"), "kube-apiserver 1.37 has no flag --insecure-port"},
		{on(`version: "1.35"`, apiServer("▸tls-curve-preferences: 23")), "it came with 1.36"},
		{apiServer("oidc-issuer-url: 'https://a.example', ▸oidc-clientid: a"), "did you mean oidc-client-id?"},
		{kubeletFlags("▸cloud-config: /etc/cloud") + olderWorker, "kubelet 1.34 has no flag"},
		{kubeletFlags("▸pod-infra-container-image: a") + olderWorker, "kubelet 1.37 has no flag"},

		{kubeletFlags("fail-swap-on: ▸never"), "write true or false"},
		{kubeletFlags("v: ▸-1"), "from 0 up"},
		{kubeletFlags("eviction-hard: ▸memory.available=1Gi"), "write NAME<VALUE"},
		{apiServer("bind-address: ▸localhost"), "write an IP address"},
		{flagsOf("controllerManager", "kube-api-qps: ▸fast"), "write a number"},
		{flagsOf("scheduler", "feature-gates: ▸ContextualLogging"), "write NAME=VALUE"},
		{flagsOf("scheduler", "feature-gates: ▸ContextualLogging=maybe"), `"maybe" as the feature gate`},
		{kubelet(`failSwapOn: ▸"false"`), "true or false, without quotes"},
		{kubelet(`imageGCHighThresholdPercent: ▸70%`), "write a whole number"},
		{kubelet(`eventBurst: ▸1.5`), "the number 1.5"},
		{kubelet(`eventBurst: ▸4294967296`), "fits 32 bits"},
		{kubelet(`clusterDNS: ▸10.0.0.10`), "write a list"},
		{kubelet(`staticPodURLHeader: {Authorization: ▸token}`), "cannot read a string as"},
		{kubelet(`evictionHard: ▸[a]`), "write a map"},
		{kubelet(`streamingConnectionIdleTimeout: ▸0`), "with a unit"},
		{kubelet(`shutdownGracePeriod: ▸60, shutdownGracePeriodCriticalPods: 20s`), "the number 60"},
		{kubelet(`reservedMemory: [{limits: {memory: ▸1GB}}]`), "write a quantity"},
		{kubelet(`featureGates: {ContextualLogging: ▸1}`), "featureGates.ContextualLogging"},

		{kubelet("cpuManagerPolicy: ▸Static"), "did you mean static?"},
		{kubelet("memorySwap: {swapBehavior: ▸UnlimitedSwap}"), "did you mean LimitedSwap?"},
		{kubelet("containerLogMaxFiles: ▸1"), "use 2 or more"},
		{kubelet("imageGCLowThresholdPercent: ▸101"), "use 0 to 100"},
		{kubelet("evictionHard: {memory.available: ▸'0'}"), "a quantity above 0"},
		{kubelet("evictionMinimumReclaim: {memory.available: ▸0%}"), "a share above 0%"},
		{kubelet("evictionSoft: {pid.available: 5%}, evictionSoftGracePeriod: {pid.available: ▸'60'}"), `allow "60"`},
		{kubeletFlags("system-reserved: ▸'cpu=1,memory=1gb'"), "memory in --system-reserved"},
		{apiServer("tls-min-version: ▸'1.3'"), "VersionTLS13"},
		{apiServer("authorization-mode: ▸'Node, RBAC'"), "remove the space"},
		{proxy("nodePortAddresses: [▸192.0.2.1]"), "write a network"},

		{kubelet("shutdownGracePeriodCriticalPods: ▸10s"), "0s by default"},
		{kubelet("shutdownGracePeriod: ▸9s, shutdownGracePeriodByPodPriority: [{priority: 0}]"), "remove one"},
		{kubeletFlags("image-gc-low-threshold: ▸85"), "--image-gc-low-threshold 85"},
		{kubelet("imageMaximumGCAge: ▸1m"), "2m0s by default"},
		{kubeletFlags("eviction-soft: ▸memory.available<1Gi"), "has no grace period"},
		{kubelet("cpuManagerPolicy: ▸static, kubeReserved: {cpu: 0m}"), "needs a reserved CPU"},
		{kubelet("reservedSystemCPUs: ▸0-1, kubeReservedCgroup: /kube.slice"), "or kubeReservedCgroup"},
		{kubelet("systemCgroups: ▸/system.slice"), "needs cgroupRoot"},
		{kubelet("enforceNodeAllocatable: [pods, ▸none]"), "none beside other items"},
		{kubelet("cgroupsPerQOS: ▸false"), "set enforceNodeAllocatable to [none]"},
		{kubeletFlags("image-credential-provider-config: ▸/usr/a"), "needs --image-credential-provider-bin-dir"},
		{apiServer("oidc-username-claim: ▸email"), "--oidc-issuer-url and --oidc-client-id"},
		{apiServer("authorization-webhook-config-file: ▸/usr/a"), "needs the mode Webhook"},
		{apiServer("authorization-config: ▸/usr/a, authorization-mode: RBAC"), "or --authorization-mode"},
		{apiServer("admission-control: ▸AlwaysPullImages"), "excludes --admission-control"},
		{apiServer("enable-admission-plugins: Priority, disable-admission-plugins: ▸Priority"), "both enabled and"},
		{apiServer("enable-admission-plugins: ▸'NodeRestriction, Priority'"), "Priority, without the space"},
		{on("proxyMode: nftables", proxy("nftables: {minSyncPeriod: ▸9s, syncPeriod: 5s}")), "nftables.syncPeriod 5s"},

		{kubeletFlags("feature-gates: ▸CSIMigration=true"), "has no feature gate CSIMigration"},
		{apiServer("feature-gates: ▸NodeSwap=false"), "locks the feature gate NodeSwap to true"},
		{apiServer("feature-gates: ▸CompositePodGroup=true"), "needs GenericWorkload and"},
		{kubelet("cpuCFSQuotaPeriod: ▸50ms") + olderWorker, "in kubelet 1.34, cpuCFSQuotaPeriod needs"},
	})
}

func TestWarnings(t *testing.T) {
	expect(t, diag.Warning, [][2]string{
		{proxy("▸strictARP: true"), "did you mean ipvs: {strictARP: ...}?"},
		{kubelet("▸fail-swap-on: false"), "did you mean failSwapOn?"},
		{kubelet("▸event-qps: 1"), "did you mean eventRecordQPS?"},
		{kubelet("authentication: {webhook: {▸cacheTtl: 1m}}"), "did you mean cacheTTL?"},
		{kubelet("▸memorySwap.swapBehavior: NoSwap"), "did you mean memorySwap: {swapBehavior: ...}?"},
		{kubelet("▸memoryReservationPolicy: None") + olderWorker, "it came with 1.36"},
		{apiServer("audit-policy-file: ▸/usr/a"), "nowhere to go"},
		{kubelet("tlsCertFile: ▸/etc/kubelet.crt, tlsPrivateKeyFile: /usr/a"), "nothing writes /etc/kubelet.crt"},
		{flagsOf("scheduler", "config: ▸/etc/kubernetes/scheduler.yaml"), "a node that runs kube-scheduler"},

		// Something that parbake cannot see may put these right.
		{on("bootstrap: none", kubelet("imageGCHighThresholdPercent: ▸70")), "is not above"},
		{on("extraArgs: {kubelet: {config-dir: /run/a}}", kubelet("cpuManagerPolicy: ▸static")), "a reserved CPU"},
		{on("version: 1.37.99", kubelet("featureGates: {▸NewInAPatch: true}")), "has no feature gate NewInAPatch"},
		{on("version: 1.99.0", kubeletFlags("▸cloud-config: /a")), "1.33 was the last"},
		{on("version: 1.99.0", kubelet("cpuManagerPolicy: ▸dynamic")), `does not allow "dynamic"`},
	})
}

func TestALaterMinorMayHaveAddedAName(t *testing.T) {
	expect(t, diag.Note, [][2]string{
		{on("version: 1.99.0", kubeletFlags("▸warp: 9")), "knows no flag --warp"},
		{on("version: 1.99.0", kubelet("▸warp: 9")), "knows no field warp"},
		{on("version: 1.99.0", proxy("featureGates: {▸Warp: true}")), "knows no feature gate Warp"},
		{on("version: 1.99.0", apiServer("enable-admission-plugins: ▸Warp")), "knows no admission plugin"},
	})
}

func TestLookAlikesPass(t *testing.T) {
	for _, file := range []string{
		on("version: 1.34.3", kubeletFlags("pod-infra-container-image: a, containerd: /run/a.sock")),
		kubeletFlags("fail_swap_on: 0, event-qps: 0x10, eviction-hard: '', cloud-provider: '', v: 2"),
		kubeletFlags("feature-gates: ' AllAlpha = true,,CompositePodGroup=1'"),
		kubeletFlags("memory-manager-policy: Static, reserved-memory: '0:memory=100Mi'"),
		kubelet("eventBurst: 100.0, podPidsLimit: -1, readOnlyPort: 0, streamingConnectionIdleTimeout: '0'"),
		kubelet("authentication: {x509: null}, logging: {flushFrequency: 5000000000, verbosity: 2}"),
		kubelet("evictionHard: {memory.available: 0%, nodefs.available: '1e9', pid.available: 7.5%}"),
		kubelet("evictionSoft: {memory.available: 100%}, evictionSoftGracePeriod: {pid.available: 0s}"),
		kubelet("cpuManagerPolicy: static, reservedSystemCPUs: '0'"),
		kubelet("cpuManagerPolicy: static, systemReserved: {cpu: '.5'}, cpuCFSQuotaPeriod: 0.1s") + olderWorker,
		kubelet("shutdownGracePeriod: 1m, shutdownGracePeriodCriticalPods: 60s, imageMaximumGCAge: 0s"),
		kubelet("maxParallelImagePulls: 5, cgroupsPerQOS: false, enforceNodeAllocatable: []"),
		kubelet("featureGates: {NodeSwap: true, WatchListClient: false, RuntimeClassInImageCriApi: true}"),
		kubelet("tlsCipherSuites: [TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305, TLS_AES_128_GCM_SHA256]"),
		on("extraArgs: {kubelet: {image-gc-low-threshold: 60}}", kubelet("imageGCHighThresholdPercent: 70")),
		on("extraArgs: {kubelet: {cpu-manager-policy: none}}", kubelet("cpuManagerPolicy: static")),
		on("bootstrap: none", kubelet("authentication: {x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}}")),
		proxy("metricsBindAddress: '[::]:10249', healthzBindAddress: 010.0.0.1, nodePortAddresses: [primary]"),
		proxy("ipvs: {minSyncPeriod: 5m, strictARP: true}, clientConnection: {qps: 7.5}"),
		apiServer("default-not-ready-toleration-seconds: 60, enable-logs-handler: false, anonymous-auth: true"),
		apiServer("emulated-version: '1.36', feature-gates: 'kube:NodeSwap=false'"),
		apiServer("kubelet-certificate-authority: /etc/kubernetes/ssl/ca.crt, token-auth-file: ''"),
		apiServer("audit-policy-file: /usr/a, audit-log-path: /dev/stdout, enable-admission-plugins: ''"),
		flagsOf("controllerManager", "concurrent_rc_syncs: 9, cloud-provider: external, cloud-config: /etc/unread"),
	} {
		t.Run(strings.TrimSpace(file), func(t *testing.T) {
			t.Parallel()
			if found := problems(t, file); len(found) > 0 {
				t.Error(found)
			}
		})
	}
}

func TestEveryMistakeIsReportedInOneRun(t *testing.T) {
	file := on("kubelet: {eventBurst: many, imageGCHighThresholdPercent: 70}",
		apiServer("feature-gates: 'A=true,B=true', oidc-client-id: a"))
	if found := problems(t, file+olderWorker); len(found) != 5 {
		t.Errorf("want 5 problems, got:\n%s", found)
	}
}
