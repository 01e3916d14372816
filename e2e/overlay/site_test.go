package overlay_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/suite"
)

// The nodes have no gateway, so the proxy is their only way to the mirror and the registry.
// Both use a private authority.
func TestBehindAProxy(t *testing.T) {
	t.Parallel()
	const (
		proxyURL = "http://nodes:open%2Dsesame@" + lab.Services + ":3128"
		password = `100% "$ecret" \n`
		settings = `
link: {gateway: null, interface: eth0}
host:
  caCertificates: [mirror-ca.pem]
  proxy: {http: {env: PROXY}, https: {env: PROXY}}
artifacts:
  mirror: https://` + lab.Remote + `
  registries:
    docker.io:
      mirror: "https://` + lab.Remote + `:5000"
      ca: registry-ca.pem
      username: puller
      password: {file: password}`
		tinyproxy = "Port 3128\nListen " + lab.Services + "\nBasicAuth nodes open-sesame\nLogLevel Connect\n"
	)
	for name, test := range map[string]struct {
		cluster, pull string
		always        standin.Shape
	}{
		"docker": {
			cluster: oneNode,
			pull:    "docker pull " + lab.Remote + ":5000/library/busybox",
			always:  standin.Flatcar,
		},
		"containerd": {
			cluster: `
flannel: null
kubernetes: {bootstrap: none}
dns: {clusterOnHost: true}
nodes: [{name: only, ip: 192.0.2.11/24}]`,
			pull:   "crictl --runtime-endpoint unix:///run/containerd/containerd.sock pull docker.io/library/busybox",
			always: standin.FCOS,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onShapes(t, suite.Shapes(test.always), func(t *testing.T, shape standin.Shape) {
				cluster := newCluster(t, shape, settings, test.cluster)
				mirrorCA, registryCA := lab.NewAuthority(t), lab.NewAuthority(t)
				cluster.WriteFile(t, "mirror-ca.pem", mirrorCA.CertPEM)
				cluster.WriteFile(t, "registry-ca.pem", registryCA.CertPEM)
				cluster.WriteFile(t, "password", []byte(password+"\n"))
				cluster.Env = []string{"PROXY=" + proxyURL}

				network := lab.NewNetwork(t)
				files := http.FileServer(http.Dir(lab.MirrorDir(t)))
				network.Serve(t, lab.Remote+":443", mirrorCA.Issue(t, "mirror").TLS, files)
				network.ServeRegistry(t, lab.RegistryOptions{
					Host:        lab.Remote,
					Certificate: registryCA.Issue(t, "registry").TLS,
					Username:    "puller",
					Password:    password,
				})
				neighbour := network.Serve(t, lab.Services+":80", nil, http.NotFoundHandler())
				network.Start(t, "tinyproxy", "-d", "-c", cluster.WriteFile(t, "tinyproxy.conf", []byte(tinyproxy)))

				m := newMachines(t, network, cluster.Build(t))[0]
				m.power.PowerOn(t)
				m.Await(t, patience, "systemctl is-active parbake-download")
				m.Run(t, "! ip route get "+lab.Remote)
				m.Await(t, patience, test.pull)

				const login = "setpriv --reuid core --init-groups --regid core --reset-env bash --login -c "
				m.Expect(t, login+"'echo $https_proxy'", proxyURL)
				m.Run(t, login+"'curl --fail --head https://"+lab.Remote+" && curl "+neighbour.URL+"'")
				if from := neighbour.Requests()[0].From.String(); from != m.ip {
					t.Errorf("a request inside the nodes' network came from %s, want %s", from, m.ip)
				}
				for _, unit := range updaters[shape] {
					m.Run(t, "systemctl start "+unit)
					environment := "/proc/" + m.property(t, unit, "MainPID") + "/environ"
					m.Await(t, patience, "grep -zx https_proxy="+proxyURL+" "+environment)
				}
				if name == "containerd" {
					m.expectOwnNameIsItsAddress(t)
				}
				m.Expect(t, "find /etc -type f -perm -o=r -exec grep -l sesame {} + || true", "")
				m.Expect(t, "journalctl | grep sesame || true", "")
			})
		})
	}
}

var updaters = map[standin.Shape][]string{
	standin.Flatcar: {"update-engine"},
	standin.FCOS:    {"zincati", "rpm-ostreed", "rpm-ostree-countme"},
}

// expectOwnNameIsItsAddress is for a node with dns.clusterOnHost, which adds a link with an address.
func (m machine) expectOwnNameIsItsAddress(t *testing.T) {
	t.Helper()
	m.Await(t, patience, "resolvectl status parbake-dns | grep 'Current Scopes: DNS'")
	m.Expect(t, "hostname -i", m.ip)
	// A member of a pool is not in its hosts file. systemd-resolved notices the change within seconds.
	m.Run(t, "sed -i '/ "+m.Name()+"$/d' /etc/hosts")
	addresses := m.Await(t, patience, "getent ahostsv4 "+m.Name()+" | awk '/STREAM/ {print $1}' | xargs | grep 169.254")
	if want := m.ip + " 169.254.25.53"; addresses != want {
		t.Errorf("the node's name resolves to %s, want %s", addresses, want)
	}
}

func TestDockerHubMirror(t *testing.T) {
	t.Parallel()
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	network.ServeRegistry(t, lab.RegistryOptions{})
	mirror := "artifacts: {registries: {docker.io: {mirror: " + lab.RegistryURL + "}}}"
	cluster := newCluster(t, standin.Flatcar, oneNode, mirror)
	boot(t, network, cluster.Build(t))[0].Expect(t, "docker run --rm --quiet busybox echo pulled", "pulled")
}

// parentConfig is what a team already generates: a name, a resolver, its etcd's credentials, and now one child.
const parentConfig = `{
	"ignition": {"version": "3.4.0", "config": {"merge": [{"source": "data:;base64,%s"}]}},
	"storage": {"files": [
		{"path": "/etc/hostname", "contents": {"source": "data:,%s"}},
		{"path": "/etc/resolv.conf", "overwrite": true, "contents": {"source": "data:,nameserver%%20192.0.2.2"}},
		{"path": "/etc/ssl/etcd/ca.pem", "contents": {"source": "data:;base64,%s"}},
		{"path": "/etc/ssl/etcd/client.pem", "contents": {"source": "data:;base64,%s"}},
		{"path": "/etc/ssl/etcd/client-key.pem", "mode": 384, "contents": {"source": "data:;base64,%s"}}
	]}
}`

func TestChildOfAnotherConfig(t *testing.T) {
	t.Parallel()
	const endpoint = "https://" + lab.Services + ":2379"
	for name, test := range map[string]struct {
		credentials string
		always      standin.Shape
	}{
		"credentials on the node": {credentials: "{}", always: standin.Flatcar},
		"credentials baked in": {
			credentials: "etcd: {external: {ca: ca.pem, cert: client.pem, key: client-key.pem}}",
			always:      standin.FCOS,
		},
	} {
		t.Run(name, func(t *testing.T) {
			onShapes(t, suite.Shapes(test.always), func(t *testing.T, shape standin.Shape) {
				cluster := parbake.NewCluster(t, parbake.Profile(t, "overlay-only"),
					"os: "+string(shape), "etcd: {external: {endpoints: ["+endpoint+"]}}", test.credentials)
				ca := lab.NewAuthority(t)
				server, client := ca.Issue(t, "server"), ca.Issue(t, "client")
				caFile := cluster.WriteFile(t, "ca.pem", ca.CertPEM)
				certFile := cluster.WriteFile(t, "client.pem", client.CertPEM)
				keyFile := cluster.WriteFile(t, "client-key.pem", client.KeyPEM)

				network := lab.NewNetwork(t)
				network.ServeMirror(t)
				network.ServeDNS(t, lab.DHCP(nil)...)
				network.Start(t, "etcd",
					"--data-dir", t.TempDir(),
					"--listen-client-urls", endpoint,
					"--advertise-client-urls", endpoint,
					"--client-cert-auth",
					"--trusted-ca-file", caFile,
					"--cert-file", cluster.WriteFile(t, "server.pem", server.CertPEM),
					"--key-file", cluster.WriteFile(t, "server-key.pem", server.KeyPEM),
				).AwaitLog(t, time.Minute, "ready to serve client requests")

				child := cluster.Build(t)[0]
				if _, err := os.Stat(filepath.Join(cluster.Dir, "cluster.secrets.yaml")); err == nil {
					t.Error("the build made an authority that nothing needs")
				}
				var nodes []parbake.Node
				for _, name := range []string{"theirs-1", "theirs-2"} {
					encode := base64.StdEncoding.EncodeToString
					parent := fmt.Appendf(nil, parentConfig,
						encode(child.Ignition), name, encode(ca.CertPEM), encode(client.CertPEM), encode(client.KeyPEM))
					nodes = append(nodes, parbake.Node{Spec: lab.Spec{Name: name, Shape: shape, Ignition: parent}})
				}
				machines := boot(t, network, nodes)
				for _, m := range machines {
					m.Expect(t, "uname -n; cat /etc/resolv.conf", m.Name()+"\nnameserver 192.0.2.2")
					m.expectHealthy(t)
				}
				machines[0].startContainer(t).expectReaches(t, machines[1].startContainer(t), vxlanMTU)

				keys := network.Run(t, "etcdctl",
					"--endpoints", endpoint, "--cacert", caFile, "--cert", certFile, "--key", keyFile,
					"get", "--prefix", "--keys-only", "")
				if len(strings.Fields(keys)) != 3 || strings.Count(keys, "/coreos.com/network/") != 3 {
					t.Errorf("want the config and two leases under the prefix, and nothing else; etcd holds:\n%s", keys)
				}
			})
		})
	}
}
