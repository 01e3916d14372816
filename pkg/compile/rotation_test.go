package compile_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/secrets"
)

const (
	ssl          = "/etc/kubernetes/ssl/"
	etcdSSL      = "/etc/ssl/etcd/ssl/"
	rotatedFleet = `version: 1
name: demo
os: flatcar
kubernetes: {hardening: cis}
nodes:
  - {name: cp1, roles: [control-plane], ip: 192.0.2.11}
  - {name: w1, ip: 192.0.2.21}
pools: [{name: spot}]
`
	rotatedOverlay = `version: 1
name: demo
os: flatcar
flannel: {mode: docker}
nodes:
  - {name: e1, roles: [etcd], ip: 192.0.2.11}
  - {name: w1}
`
)

// A stage is a cluster at one step of a rotation. The node "operator" has parbake's kubeconfig.
type stage struct {
	cluster *cluster.Cluster
	bundle  *secrets.Bundle
	nodes   map[string]inspect.Config
}

func newStage(t *testing.T, file string, bundle *secrets.Bundle) stage {
	c, _ := cluster.Load(folder(t, map[string]string{"cluster.yaml": file}))
	bundle.UpdateLock(c)
	s := stage{cluster: c, bundle: bundle, nodes: decodeAll(t, c, bundle)}
	if text, err := compile.Kubeconfig(c, bundle); err == nil {
		s.nodes["operator"] = inspect.Config{{Name: "kubeconfig", Contents: string(text)}}
	}
	return s
}

func decodeAll(t *testing.T, c *cluster.Cluster, bundle *secrets.Bundle) map[string]inspect.Config {
	nodes := map[string]inspect.Config{}
	for name, config := range compileAll(t, c, bundle) {
		nodes[name] = decode(t, config)
	}
	return nodes
}

// stages returns a cluster before a rotation, and at each of its steps.
func stages(t *testing.T, file string) (all []stage) {
	c, _ := cluster.Load(folder(t, map[string]string{"cluster.yaml": file}))
	bundle := secrets.Generate(c, time.Now())
	for range 4 {
		all = append(all, newStage(t, file, bundle))
		var err error
		if bundle, err = bundle.Rotate(c, time.Now(), nil); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func (s stage) text(node, path string) string { return s.nodes[node].Get(path).Contents }

func (s stage) facts(t *testing.T, node string) record.Facts {
	r, err := record.Parse([]byte(s.text(node, record.Path)))
	if err != nil {
		t.Fatal(err)
	}
	return r.Facts
}

// An end is the files of one end of a connection. Either its ca is a kubeconfig, or it has a cert and a key.
type end struct{ node, ca, cert, key string }

func (e end) config(t *testing.T, s stage) *tls.Config {
	ca, cert, key := []byte(s.text(e.node, e.ca)), []byte(s.text(e.node, e.cert)), []byte(s.text(e.node, e.key))
	if e.cert == "" {
		var file struct {
			Clusters []struct {
				Cluster struct {
					CA []byte `json:"certificate-authority-data"`
				}
			}
			Users []struct{ User map[string][]byte }
		}
		if err := yaml.Unmarshal(ca, &file); err != nil {
			t.Fatal(err)
		}
		user := file.Users[0].User
		ca, cert, key = file.Clusters[0].Cluster.CA, user["client-certificate-data"], user["client-key-data"]
	}
	pool := x509.NewCertPool()
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil || !pool.AppendCertsFromPEM(ca) {
		t.Fatalf("%v: %v", e, err)
	}
	return &tls.Config{
		Certificates: []tls.Certificate{pair},
		RootCAs:      pool,
		ClientCAs:    pool,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}
}

func handshake(t *testing.T, client, server *tls.Config) error {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", server)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	served := make(chan error, 1)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			defer conn.Close()
			err = conn.(*tls.Conn).Handshake()
		}
		served <- err
	}()
	raw, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer raw.Close()
	_, err = io.ReadAll(tls.Client(raw, client))
	return errors.Join(err, <-served)
}

var (
	apiServer = end{"cp1", ssl + "ca.crt", ssl + "apiserver.crt", ssl + "apiserver.key"}
	member    = end{"cp1", etcdSSL + "ca.pem", etcdSSL + "member.pem", etcdSSL + "member-key.pem"}
	kubelet   = end{"w1", ssl + "ca.crt", ssl + "kubelet-client.crt", ssl + "kubelet-client.key"}
)

func pairOn(node, ca, name string) end {
	return end{node, ssl + ca, ssl + name + ".crt", ssl + name + ".key"}
}

func kubeconfig(name string) end { return end{node: "cp1", ca: "/etc/kubernetes/" + name} }

func TestOnlyAdjacentStepsTrustEachOther(t *testing.T) {
	const flannel = "/etc/flannel/certs/"
	kubernetes, overlay := stages(t, rotatedFleet), stages(t, rotatedOverlay)
	for name, test := range map[string]struct {
		at             []stage
		client, server end
		serverName     string
	}{
		"etcd's peers":  {kubernetes, member, member, "cp1"},
		"etcd's client": {kubernetes, pairOn("cp1", "etcd/ca.crt", "apiserver-etcd-client"), member, "cp1"},
		"a kubelet":     {kubernetes, kubelet, apiServer, "cp1"},
		"logs and exec": {
			kubernetes,
			pairOn("cp1", "ca.crt", "apiserver-kubelet-client"),
			pairOn("w1", "ca.crt", "kubelet-server"), "w1",
		},
		// An aggregated API has its clients' authority from the front proxy's file, and here the pods' for its own.
		"the front proxy": {
			kubernetes,
			pairOn("cp1", "ca-chain.crt", "front-proxy-client"),
			pairOn("cp1", "front-proxy-ca.crt", "apiserver"), "cp1",
		},
		"admin.conf":       {kubernetes, kubeconfig("admin.conf"), apiServer, "cp1"},
		"the node's units": {kubernetes, kubeconfig("super-admin.conf"), apiServer, "cp1"},
		"the controllers":  {kubernetes, kubeconfig("controller-manager.conf"), apiServer, "cp1"},
		"the scheduler":    {kubernetes, kubeconfig("scheduler.conf"), apiServer, "cp1"},
		"the operator":     {kubernetes, end{node: "operator", ca: "kubeconfig"}, apiServer, "cp1"},
		"flanneld": {
			overlay,
			end{"w1", flannel + "ca_cert.crt", flannel + "cert.crt", flannel + "key.pem"},
			end{"e1", member.ca, member.cert, member.key}, "e1",
		},
	} {
		for i, ofClient := range test.at {
			for j, ofServer := range test.at {
				client := test.client.config(t, ofClient)
				client.ServerName = test.serverName
				err := handshake(t, client, test.server.config(t, ofServer))
				if (err == nil) != adjacent(i, j) {
					t.Errorf("%s, from step %d to step %d: %v", name, i, j, err)
				}
			}
		}
	}
}

func adjacent(i, j int) bool { return max(i-j, j-i) <= 1 }

func TestTheLastStepRefusesOldCredentials(t *testing.T) {
	at := stages(t, rotatedFleet)
	// Their holder may well trust the new server.
	client := kubelet.config(t, at[1])
	client.ServerName = "cp1"
	client.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		return &client.Certificates[0], nil
	}
	err := handshake(t, client, apiServer.config(t, at[3]))
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestTokensOverlap(t *testing.T) {
	at := stages(t, rotatedFleet)
	for i, holder := range at {
		id, secret := holder.bundle.BootstrapToken("spot", 1)
		if !strings.Contains(holder.text("spot", "/etc/kubernetes/bootstrap-kubelet.conf"), id+"."+secret) ||
			holder.text("spot", kubelet.ca) != holder.text("w1", kubelet.ca) {
			t.Errorf("step %d: the pool lacks its token, or trusts others than a named node does", i)
		}
		for j, judge := range at {
			want := adjacent(i, j) || j == 1 || j == 2
			for path, text := range map[string]string{
				"/etc/kubernetes/addons/tokens.yaml": secret,
				"/etc/parbake/addons.env":            id,
				ssl + "sa.pub":                       holder.bundle.ServiceAccountKey().Cert,
			} {
				if strings.Contains(judge.text("cp1", path), text) != want {
					t.Errorf("%s of step %d accepts step %d: want %t", path, j, i, want)
				}
			}
		}
	}
}

func TestTheControllerManagerSignsWithOneCertificate(t *testing.T) {
	for step, s := range stages(t, rotatedFleet) {
		path := ssl + "ca.crt"
		if strings.Contains(s.text("cp1", "/etc/kubernetes/kubeadm-config.yaml"), ssl+"ca-signing.crt") {
			path = ssl + "ca-signing.crt"
		}
		key := []byte(s.text("cp1", ssl+"ca.key"))
		pair, err := tls.X509KeyPair([]byte(s.text("cp1", path)), key)
		if err != nil || len(pair.Certificate) != 1 {
			t.Errorf("step %d: %s has %d certificates: %v", step, path, len(pair.Certificate), err)
		}
		if _, err := tls.X509KeyPair([]byte(s.text("cp1", ssl+"ca.crt")), key); err != nil {
			t.Errorf("step %d: the issuer is not first: %v", step, err)
		}
	}
}

func TestOnlyASkippedStepIsAHazard(t *testing.T) {
	for _, file := range []string{rotatedFleet, rotatedOverlay} {
		at := stages(t, file)
		for i, before := range at {
			for j, after := range at {
				ways := map[string][2]record.Facts{
					"locks": {compile.FactsOf(before.cluster), compile.FactsOf(after.cluster)},
				}
				for _, n := range before.cluster.Nodes {
					ways[n.Name] = [2]record.Facts{before.facts(t, n.Name), after.facts(t, n.Name)}
				}
				for way, facts := range ways {
					hazards := compile.Hazards(facts[0], facts[1])
					isNamed := hazards == nil || strings.Contains(hazards[0].Message, "skipped")
					if (hazards == nil) != adjacent(i, j) || !isNamed {
						t.Errorf("%s, from step %d to step %d: %v", way, i, j, hazards)
					}
				}
			}
		}
	}
}

func TestASkippedStepIsAHazardUnderAuthoritiesThatAreKept(t *testing.T) {
	kept := func(epochs ...int) record.Facts {
		facts := record.Facts{record.Authority("etcd"): "sha256:aaaa"}
		facts.SetEpochs(epochs)
		return facts
	}
	if hazards := compile.Hazards(kept(1), kept(2, 1)); len(hazards) != 1 || hazards[0].Fact != record.Epochs {
		t.Errorf("got %v", hazards)
	}
	if hazards := compile.Hazards(kept(1, 2), kept(2, 1)); hazards != nil {
		t.Errorf("got %v", hazards)
	}
	if hazards := compile.Hazards(record.Facts{}, kept(2)); hazards != nil {
		t.Errorf("a cluster file with no lock yet: %v", hazards)
	}
}

func TestPlaceholdersChangeWhereTheKeysDo(t *testing.T) {
	changed := func(before, after inspect.Config) (names []string) {
		for _, pair := range inspect.Compare(before, after) {
			names = append(names, pair.Name())
		}
		return names
	}
	at := stages(t, rotatedFleet)
	for step := 1; step < len(at); step++ {
		before, after := decodeAll(t, at[step-1].cluster, nil), decodeAll(t, at[step].cluster, nil)
		for node := range before {
			got, want := changed(before[node], after[node]), changed(at[step-1].nodes[node], at[step].nodes[node])
			if !slices.Equal(got, want) {
				t.Errorf("step %d on %s:\n got %v\nwant %v", step, node, got, want)
			}
		}
	}
}

func TestRenewedNodesAndOldOnesTrustEachOther(t *testing.T) {
	c, _ := cluster.Load(folder(t, map[string]string{"cluster.yaml": rotatedFleet}))
	bundle := secrets.Generate(c, time.Now().AddDate(-9, -11, 0))
	both := []stage{newStage(t, rotatedFleet, bundle), newStage(t, rotatedFleet, bundle.Renew(time.Now()))}
	for i, ofClient := range both {
		for j, ofServer := range both {
			for _, years := range []int{0, 9} {
				client, server := kubelet.config(t, ofClient), apiServer.config(t, ofServer)
				client.ServerName = "cp1"
				client.Time = func() time.Time { return time.Now().AddDate(years, 0, 0) }
				server.Time = client.Time
				if err := handshake(t, client, server); (err == nil) != (years == 0 || i+j == 2) {
					t.Errorf("from %d to %d, in %d years: %v", i, j, years, err)
				}
			}
		}
	}
	if hazards := compile.Hazards(both[0].facts(t, "cp1"), both[1].facts(t, "cp1")); hazards != nil {
		t.Error(hazards)
	}
}
