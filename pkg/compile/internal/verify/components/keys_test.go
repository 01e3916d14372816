package components_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

const (
	policyHead = "apiVersion: audit.k8s.io/v1\nkind: Policy\n"
	login      = "issuer: 'https://login.example', clientID: a"
)

func audit(settings string) string   { return kubernetes("audit: {" + settings + "}") }
func oidc(settings string) string    { return kubernetes("oidc: {" + settings + "}") }
func gates(settings string) string   { return kubernetes("featureGates: {" + settings + "}") }
func podFiles(entries string) string { return kubernetes("files: {apiServer: {" + entries + "}}") }

func TestErrorsOfTheKeys(t *testing.T) {
	expect(t, diag.Error, [][2]string{
		{audit("policy: ▸none.yaml"), "cannot read none.yaml"},
		{audit("policy: a.yaml, ▸rules: [{level: None}]"), "a.yaml has the rules"},
		{audit("rules: [▸{verbs: [get]}]"), "the rule has no level"},
		{audit("rules: ▸[]"), "the policy has no rule"},
		{audit("rules: [{level: None, omitStages: [▸panic]}]"), `did you mean "Panic"?`},
		{audit("path: ▸/srv/audit.log"), "is not a file below /var/log"},
		{audit("path: ▸/var/log/kubernetes/"), `"/var/log/kubernetes/" is not a file`},
		{audit("path: ▸/var/log/audit/audit.log"), "belongs to another program's logs"},
		{audit("path: ▸/var/log/audit"), "/var/log/audit belongs to"},
		{audit("maxSize: ▸0"), "0 is out of range"},
		{audit("maxAge: ▸999999"), "use 0 to 36500"},

		{oidc("issuer: ▸login.example, clientID: a"), "starts with https://"},
		{oidc("issuer: ▸'https://a:hunter2@login.example', clientID: a"), `"https://<hidden>@login.example"`},
		{oidc("issuer: ▸'https://a.example/.well-known/openid-configuration', clientID: a"), "itself"},
		{kubernetes("▸oidc: {clientID: a}"), "without issuer"},
		{oidc(login + `, usernameClaim: ▸""`), "without usernameClaim"},
		{oidc(login + ", groupsPrefix: ▸'system:'"), "names that start with system:"},
		{oidc(login + ", requiredClaims: {▸hd: }"), "needs a name and a value"},
		{oidc(login + ", ca: ▸cluster.yaml"), "holds no PEM certificate"},

		{gates("▸GenericWorkload: true") + olderWorker, "Kubernetes 1.34 has no feature gate GenericWorkload"},
		{gates("NFTablesProxyMode: ▸false") + olderWorker, "Kubernetes 1.34 locks the feature gate"},
		{on("version: '1.35'", gates("GangScheduling: ▸true")), "needs GenericWorkload"},
		{on("kubelet: {maxParallelImagePulls: 1}", gates("▸Nothing: true")), "has no feature gate Nothing"},
		{
			on("featureGates: {RotateKubeletServerCertificate: false}", kubelet("serverTLSBootstrap: ▸true")),
			"needs the feature gate",
		},

		{podFiles("▸/usr/local/bin/kube-apiserver: cluster.yaml"), "or hide one in the pod"},
		{podFiles("▸/etc/kubernetes/../passwd: cluster.yaml"), `"/etc/passwd" is not below`},
		{podFiles("▸/etc/kubernetes: cluster.yaml"), `"/etc/kubernetes" is not below`},
		{podFiles("▸/etc/kubernetes/a/: cluster.yaml"), "is a folder"},
		{podFiles("▸'/etc/kubernetes/a,b': cluster.yaml"), "is not a plain path"},
		{podFiles("/etc/kubernetes/a: cluster.yaml, ▸/etc/kubernetes/a/b: cluster.yaml"), "cannot both be files"},
		{podFiles("▸/etc/kubernetes/a: {env: A}, /etc/kubernetes//a: {env: B}"), "already gets other contents"},
		{podFiles("/etc/kubernetes/a: ▸none.txt"), "cannot read none.txt"},
		{podFiles(`/etc/kubernetes/a: ▸""`), "names no file"},
	})
}

func TestWarningsOfTheKeys(t *testing.T) {
	const secrets = `resources: [{group: "", resources: [secrets]}]`
	const gateOff = "featureGates: {ContextualLogging: false}"
	expect(t, diag.Warning, [][2]string{
		{"kubernetes:\n  ▸audit:\n", "write {} for the defaults"},
		{kubernetes("bootstrap: none, audit: ▸{}"), "no effect with kubernetes.bootstrap none"},
		{on("audit: {maxAge: 90}", apiServer("audit-log-maxage: ▸7")), "overrides kubernetes.audit.maxAge in line 1"},
		{on("oidc: {"+login+"}", apiServer("authentication-config: ▸/usr/a.yaml")), "overrides kubernetes.oidc"},
		{
			on(gateOff, flagsOf("scheduler", "feature-gates: ▸ContextualLogging=true")),
			"kube-scheduler would differ",
		},
		{
			on(gateOff, kubelet("featureGates: {ContextualLogging: ▸true}")),
			"kubelet would differ",
		},
		{"host: {proxy: {https: ▸'http://a:b@proxy.example'}}\n" + oidc(login), "its pod shows the URL"},
		{audit("rules: [{level: ▸Request}]"), "level Request would write the contents of Secrets"},
		{
			audit("rules: [{level: None, users: [a], " + secrets + "}, {level: ▸RequestResponse, verbs: [get]}]"),
			"level RequestResponse would write",
		},
	})
}

func TestKeysThatPass(t *testing.T) {
	const secrets = `resources: [{group: "", resources: [secrets]}]`
	for _, file := range []string{
		on("audit: {}", apiServer("audit-log-maxage: 7, audit-log-compress: true")),
		on("audit: {maxAge: 7}", apiServer("audit-log-maxage: 7")),
		on("hardening: cis", apiServer("enable-admission-plugins: AlwaysPullImages")),
		audit(`path: "-"`),
		audit("rules: [{level: Metadata, " + secrets + "}, {level: RequestResponse}]"),
		audit(`rules: [{level: Request, verbs: [get, list]}, {level: Metadata, resources: [{group: "*"}]}]`),
		oidc("issuer: 'https://[2001:db8::2]:8443/realms/a/', clientID: 123"),
		on("version: '1.35', featureGates: {GenericWorkload: true}", apiServer("feature-gates: GangScheduling=true")),
		on("files: {apiServer: {/etc/kubernetes/a: {file: unread}}, scheduler: {/etc/kubernetes/a: {file: unread}}}",
			apiServer("token-auth-file: /etc/kubernetes/a")),
	} {
		if found := problems(t, file); len(found) > 0 {
			t.Errorf("%s%s", file, found)
		}
	}
}

func TestProblemsStandInTheirSideFile(t *testing.T) {
	policy := func(text string) rulecase.Files {
		return rulecase.Files{rulecase.ClusterFile: audit("policy: a.yaml"), "a.yaml": text}
	}
	verifytest.Expect(t, policy(policyHead+"rules: [{level: None, ▸user: [a]}]"), diag.Error, `did you mean "users"?`)
	verifytest.Expect(t, policy("▸rules: [{level: None}]"), diag.Error, "write apiVersion: audit.k8s.io/v1")
	verifytest.Expect(t, policy("apiVersion: audit.k8s.io/v1\nkind: ▸Pod\n"), diag.Error, "write kind: Policy")
	verifytest.Expect(t, rulecase.Files{
		rulecase.ClusterFile: on("files: {apiServer: {"+admissionFile+": a.yaml}}", apiServer(admissionFlag)),
		"a.yaml":             "kind: AdmissionConfiguration\nplugins:\n▸- {name: PodSecurity, path: ../pods.yaml}\n",
	}, diag.Error, "does not mount /etc/kubernetes/pods.yaml")
}

func TestTheBuiltInPolicyPassesTheChecks(t *testing.T) {
	builtIn, err := os.ReadFile("../../audit/policy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	files := rulecase.Files{rulecase.ClusterFile: audit("policy: a.yaml"), "a.yaml": string(builtIn)}
	if found := verifytest.Problems(t, files); len(found) > 0 {
		t.Error(found)
	}
}

// A concern that gains a path in /etc/kubernetes must add its name to those that kubernetes.files refuses.
func TestFilesCannotTakeAPathOfParbakes(t *testing.T) {
	const settings = "host: {selinux: enforcing}\npools: [{name: p}]\nkubernetes: {hardening: cis}\n"
	dir := rulecase.Files{rulecase.ClusterFile: verifytest.FCOS + settings}.Completed().Write(t)
	c, found := cluster.Load(filepath.Join(dir, rulecase.ClusterFile))
	if c == nil {
		t.Fatal(found)
	}
	compiler, _ := compile.New(c, nil)
	names := map[string]bool{}
	for _, n := range c.Nodes {
		config, _ := compiler.Compile(n)
		for _, match := range regexp.MustCompile(`"(/etc/kubernetes/[^/"]+)`).FindAllSubmatch(config.Ignition, -1) {
			names[string(match[1])] = true
		}
	}
	if !names["/etc/kubernetes/ssl"] {
		t.Fatalf("found only %v", names)
	}
	for name := range names {
		found := problems(t, podFiles(name+": cluster.yaml"))
		if !strings.Contains(fmt.Sprint(found), "belongs to parbake") {
			t.Errorf("%s is not refused: %s", name, found)
		}
	}
}
