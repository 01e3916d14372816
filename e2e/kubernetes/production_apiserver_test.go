package kubernetes_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
)

// apiServerSettings give the API servers a second certificate as two files, and turn on a gate that does no harm.
const apiServerSettings = `
kubernetes:
  oidc: {issuer: "%s", clientID: kubernetes, ca: login-ca.pem, requiredClaims: {site: lab}}
  featureGates: {LoggingAlphaOptions: true}
  files:
    apiServer:
      /etc/kubernetes/api.crt: api.crt
      /etc/kubernetes/api.key: {file: api.key}
    scheduler:
      /etc/kubernetes/site/login-ca.pem: login-ca.pem
  extraArgs:
    apiServer: {tls-sni-cert-key: "/etc/kubernetes/api.crt,/etc/kubernetes/api.key:api.example"}
`

const auditLog = "/var/log/kubernetes/audit/audit.log"

func apiServerFeature() feature {
	var a *apiServers
	return feature{
		name:    "apiServer",
		prepare: func(t *testing.T, s *site) { a = prepareAPIServers(t, s, "outside.example") },
		check: func(t *testing.T, _ *site) {
			for _, node := range []string{"cp1", "cp2", "cp3"} {
				a.checkLogin(t, node, "oidc:")
			}
			a.checkWrongTokens(t, "cp1")
			a.checkAuditLog(t, "cp2", "oidc:ada")
			a.checkRotation(t, "cp2")
			a.checkSchedulersFile(t, "cp1")
			a.checkGate(t, "cp1", "b1")
		},
	}
}

// apiServers are those of a site, as someone with a token sees them.
type apiServers struct {
	*site
	issuer issuer
	// client trusts only the certificate that kubernetes.files gives the API servers.
	client *http.Client
}

func prepareAPIServers(t *testing.T, s *site, issuerHost string) *apiServers {
	authority := lab.NewAuthority(t)
	a := &apiServers{site: s, issuer: newIssuer(t, issuerHost)}
	a.issuer.serve(t, s.network, authority.Issue(t, "issuer", issuerHost))

	second := authority.Issue(t, "api", "api.example")
	s.WriteFile(t, "login-ca.pem", authority.CertPEM)
	s.WriteFile(t, "api.crt", second.CertPEM)
	s.WriteFile(t, "api.key", second.KeyPEM)
	s.Merge(t, fmt.Sprintf(apiServerSettings, a.issuer.url))

	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(authority.CertPEM)
	a.client = &http.Client{Timeout: patience, Transport: &http.Transport{
		DialContext:     s.network.DialContext,
		TLSClientConfig: &tls.Config{ServerName: "api.example", RootCAs: trusted},
	}}
	t.Cleanup(a.client.CloseIdleConnections)
	return a
}

// ask sends one request to a node's API server, and returns the status and the answer.
func (a *apiServers) ask(t *testing.T, node, token, method, path, body string) (int, []byte) {
	t.Helper()
	url := "https://" + a.nodes[node].IP + ":6443" + path
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := a.client.Do(request)
	if err != nil {
		t.Fatalf("%.300s", err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, answer
}

// whoAmI returns the status, and the user's name followed by the groups.
func (a *apiServers) whoAmI(t *testing.T, node, token string) (int, []string) {
	t.Helper()
	status, answer := a.ask(t, node, token, http.MethodPost, "/apis/authentication.k8s.io/v1/selfsubjectreviews", "{}")
	if status != http.StatusCreated {
		return status, nil
	}
	var review struct {
		Status struct {
			UserInfo struct {
				Username string
				Groups   []string
			}
		}
	}
	if err := json.Unmarshal(answer, &review); err != nil {
		t.Fatal(err)
	}
	return status, append([]string{review.Status.UserInfo.Username}, review.Status.UserInfo.Groups...)
}

func (a *apiServers) checkLogin(t *testing.T, node, prefix string) {
	want := []string{prefix + "ada", prefix + "ops", "system:authenticated"}
	if status, got := a.whoAmI(t, node, a.issuer.token(t, nil)); !slices.Equal(got, want) {
		t.Errorf("%s answers %d and takes the token for %q, want %q", node, status, got, want)
	}
	// With a prefix the group is harmless, and without one the token is refused.
	status, got := a.whoAmI(t, node, a.issuer.token(t, claims{"groups": []string{"system:masters"}}))
	isHarmless := prefix != "" && slices.Contains(got, prefix+"system:masters")
	isRefused := prefix == "" && status == http.StatusUnauthorized
	if !isHarmless && !isRefused {
		t.Errorf("%s answers %d and takes a claim to system:masters for %q", node, status, got)
	}
}

func (a *apiServers) checkWrongTokens(t *testing.T, node string) {
	for name, token := range map[string]string{
		"another key":           newIssuer(t, "other.example").token(t, claims{"iss": a.issuer.url}),
		"another client":        a.issuer.token(t, claims{"aud": "wiki"}),
		"expired":               a.issuer.token(t, claims{"exp": 1}),
		"a wrong claim of site": a.issuer.token(t, claims{"site": "elsewhere"}),
	} {
		if status, got := a.whoAmI(t, node, token); status != http.StatusUnauthorized {
			t.Errorf("%s: %s answers %d and takes the token for %q", name, node, status, got)
		}
	}
}

func (a *apiServers) checkAuditLog(t *testing.T, node, user string) {
	const password = "kept-out-of-the-log"
	server := "--server=https://" + a.nodes[node].IP + ":6443"
	a.kubectl(t, server, "create", "secret", "generic", "audited", "--from-literal=password="+password)
	a.kubectl(t, server, "delete", "secret", "audited")
	token := a.issuer.token(t, nil)
	a.ask(t, node, token, http.MethodGet, "/api/v1/namespaces/default/secrets/audited", "")

	// The log is written once the answer has been sent.
	m := a.machines[node]
	m.Await(t, patience, `grep '"username":"`+user+`"' `+auditLog+` | grep secrets/audited | grep '"code":403'`)
	m.Run(t, `grep '"verb":"create"' `+auditLog+` | grep '"resource":"secrets","namespace":"default","name":"audited"'`)
	m.Expect(t, `stat -c %a `+auditLog, "600")
	for _, unwanted := range []string{
		password, base64.StdEncoding.EncodeToString([]byte(password)), token[len(token)-40:], `"requestURI":"/readyz`,
		// A scheduler asks for its lease every few seconds, whether it leads or not.
		`"verb":"\(get\|update\)","user":{"username":"system:\(kube-scheduler\|node:\).*"resource":"leases"`,
	} {
		m.Expect(t, `grep -c -e '`+unwanted+`' `+auditLog+` || true`, "0")
	}
}

// checkRotation fills the log to its default size of 100 MB, with requests that have long URLs.
func (a *apiServers) checkRotation(t *testing.T, node string) {
	const rotated = "/var/log/kubernetes/audit/audit-*.log"
	m := a.machines[node]
	m.Run(t, "! ls "+rotated)
	token, path := a.issuer.token(t, nil), "/version?padding="+strings.Repeat("x", 1<<19)
	for range 202 {
		a.ask(t, node, token, http.MethodGet, path, "")
	}
	m.Await(t, patience, "ls "+rotated)
	m.Expect(t, "find "+rotated+" -size +99M -size -101M | wc -l; find "+auditLog+" -size -50M | wc -l", "1\n1")
	m.Run(t, "rm "+rotated)
}

// checkSchedulersFile looks for a file that no flag names, which only its own component's pod has.
func (a *apiServers) checkSchedulersFile(t *testing.T, node string) {
	const file = "/etc/kubernetes/site/login-ca.pem"
	a.machines[node].Run(t, `cmp `+file+` "/proc/$(pidof kube-scheduler)/root`+file+`"
		test -e "/proc/$(pidof kube-apiserver)/root/etc/kubernetes/api.key"
		test ! -e "/proc/$(pidof kube-apiserver)/root`+file+`"`)
}

// checkGate asks each program for its own view of the gate, which is off by default.
func (a *apiServers) checkGate(t *testing.T, controlPlane, worker string) {
	const metric = `kubernetes_feature_enabled{name="LoggingAlphaOptions",stage="ALPHA"}`
	const isOn = ` | grep -F '` + metric + `' | cut -d ' ' -f 2`
	for _, port := range []string{"6443", "10257", "10259"} {
		a.machines[controlPlane].Expect(t, onPath+`kubectl --kubeconfig=/etc/kubernetes/super-admin.conf \
			--cache-dir=/run/checkGate --server=https://127.0.0.1:`+port+` --insecure-skip-tls-verify \
			get --raw /metrics`+isOn, "1")
	}
	a.machines[worker].Expect(t, `curl --silent --noproxy '*' http://127.0.0.1:10249/metrics`+isOn, "1")
	if !strings.Contains(a.kubectl(t, "get", "--raw", "/api/v1/nodes/"+worker+"/proxy/metrics"), metric+" 1") {
		t.Errorf("the gate is off in the kubelet of %s", worker)
	}
}
