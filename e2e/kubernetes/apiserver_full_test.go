//go:build full

package kubernetes_test

import (
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
)

// behindAProxy has an issuer whose name only the proxy knows, and takes its users and groups with no prefix.
const behindAProxy = `version: 1
name: demo
os: fcos
link: {gateway: 192.0.2.1}
dns: {nameservers: [192.0.2.53]}
host:
  proxy: {https: "http://` + lab.Services + `:3128"}
kubernetes:
  audit: {}
  oidc: {usernamePrefix: "", groupsPrefix: ""}
nodes:
  - {name: cp1, ip: 192.0.2.11/24, mac: "52:54:00:00:00:11", roles: [control-plane, etcd, worker]}
`

func TestAnIssuerBehindAProxy(t *testing.T) {
	s := newSite(t, behindAProxy)
	a := prepareAPIServers(t, s, "login.example")
	var asked sync.Map
	s.network.Serve(t, lab.Services+":3128", nil, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.Host, true)
		if r.Method != http.MethodConnect || r.Host != "login.example:8443" {
			http.Error(w, "only the issuer is behind this proxy", http.StatusForbidden)
		} else if err := tunnelToIssuer(w, r, s.network); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
		}
	}))
	s.build(t)
	s.administer(t)
	s.powerOn(t, "cp1")
	s.awaitReady(t, "cp1")

	a.checkLogin(t, "cp1", "")
	a.checkWrongTokens(t, "cp1")
	for _, reserved := range []claims{
		{"sub": "system:kube-scheduler"}, {"sub": "kube-apiserver-kubelet-client"},
		{"groups": []string{"ops", "kubeadm:cluster-admins"}},
	} {
		if status, got := a.whoAmI(t, "cp1", a.issuer.token(t, reserved)); status != http.StatusUnauthorized {
			t.Errorf("the API server answers %d and takes %v for %q", status, reserved, got)
		}
	}
	if status, _ := a.whoAmI(t, "cp1", a.issuer.token(t, claims{"groups": nil})); status != http.StatusCreated {
		t.Errorf("the API server answers %d to a token with no groups", status)
	}
	a.checkAuditLog(t, "cp1", "ada")
	step(t, "the log rotates", func() { a.checkRotation(t, "cp1") })
	a.checkSchedulersFile(t, "cp1")
	s.machines["cp1"].Await(t, patience, `curl --silent --fail --noproxy '*' http://127.0.0.1:10249/healthz`)
	a.checkGate(t, "cp1", "cp1")
	asked.Range(func(host, _ any) bool {
		if host != "login.example:8443" {
			t.Errorf("the proxy was asked for %s", host)
		}
		return true
	})
}

func tunnelToIssuer(w http.ResponseWriter, r *http.Request, network *lab.Network) error {
	server, err := network.DialContext(r.Context(), "tcp", issuerAddress)
	if err != nil {
		return err
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer client.Close()
	// A tunnel ends when either side hangs up, which is no error.
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(server, client) }()
	_, _ = io.Copy(client, server)
	return nil
}
