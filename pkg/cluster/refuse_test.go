package cluster_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/diagtest"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

const (
	head = "version: 1\nname: demo\nos: flatcar\n"
	// kubernetes and docker are valid files that end in their list of nodes, so a case can add a node or a key.
	kubernetes = head + "nodes:\n- {name: cp1, roles: [control-plane], ip: 192.0.2.11, mac: '52:54:00:aa:00:11'}\n"
	docker     = head + "flannel: {mode: docker}\nnodes:\n- {name: e1, roles: [etcd, worker], ip: 192.0.2.11}\n"
	resolver   = "dns: {nameservers: [192.0.2.53]}\n"
	external   = head + "flannel: {mode: docker}\npools: [{name: hosts}]\n"
)

func workers(count int) string {
	var list strings.Builder
	for i := range count {
		fmt.Fprintf(&list, "- {name: w%d}\n", i)
	}
	return list.String()
}

// problemCase is a cluster file with one problem, whose place diagtest.Mark shows.
type problemCase struct {
	file string
	// want is a part of the message.
	want string
}

func expect(t *testing.T, severity diag.Severity, cases map[string]problemCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "cluster.yaml")
			text, at := diagtest.Unmark(path, c.file)
			loaded, problems := cluster.Parse(path, []byte(text))
			diagtest.Expect(t, problems, at, severity, c.want)
			if (loaded == nil) != (severity == diag.Error) {
				t.Errorf("got the cluster %v with a problem of severity %s", loaded, severity)
			}
		})
	}
}

func TestRefusesBadYAML(t *testing.T) {
	expect(t, diag.Error, map[string]problemCase{
		"empty file": {
			file: "▸\n# nothing\n",
			want: "the file is empty",
		},
		"no version": {
			file: "▸name: demo\n",
			want: `add "version: 1"`,
		},
		"newer version": {
			file: "version: ▸2\nfuture: key\n",
			want: "this cluster file is version 2",
		},
		"a list": {
			file: "▸- a\n",
			want: "expected a cluster file",
		},
		"tab": {
			file: "version: 1\n▸\tname: demo\n",
			want: "indent with spaces",
		},
		"no-break space": {
			file: "version: 1\n▸name:\u00a0demo\nos: fcos\n",
			want: "no-break space",
		},
		"Markdown fence": {
			file: "▸```yaml\n" + kubernetes + "```\n",
			want: "remove the Markdown fence",
		},
		"second document": {
			file: kubernetes + "---\n▸name: other\n",
			want: "a second YAML document",
		},
		"unknown key": {
			file: kubernetes + "dns: {▸nameserver: [192.0.2.53]}",
			want: `did you mean "nameservers"?`,
		},
		"key in capitals": {
			file: kubernetes + "▸SSHKeys: []",
			want: `did you mean "sshKeys"?`,
		},
		"far key": {
			file: kubernetes + "etcd: {▸zzz: 1}",
			want: "expected one of version, external",
		},
		"unused group": {
			file: kubernetes + "groups: {idle: {▸lnk: {}}}",
			want: `did you mean "link"?`,
		},
		"cluster-wide key": {
			file: kubernetes + "- {name: w, flannel: {▸backend: vxlan}}",
			want: `unknown key "backend"`,
		},
		"duplicate key": {
			file: kubernetes + "▸name: again",
			want: "first set on line 2",
		},
		"node that is not a map": {
			file: kubernetes + "- ▸w1",
			want: "expected a map with keys such as name",
		},
		"empty node": {
			file: kubernetes + "- ▸null",
			want: "this list item is empty",
		},
		"inherited wrong shape": {
			file: kubernetes + workers(2) + "kubernetes: ▸1.37",
			want: "expected a map",
		},
		"wrong shape": {
			file: kubernetes + "dns: ▸192.0.2.53",
			want: "expected a map",
		},
		"not a number": {
			file: kubernetes + "link: {mtu: ▸9k}",
			want: `"9k" is not a whole number`,
		},
		"not a boolean": {
			file: kubernetes + "dns: {clusterOnHost: ▸maybe}",
			want: "neither true nor false",
		},
		"not in an enum": {
			file: kubernetes + "flannel: {backend: ▸udp}",
			want: `"udp" is not one of vxlan, host-gw, wireguard`,
		},
		"bad mode alone": {
			file: head + "flannel: {mode: ▸dockr}\nnodes: [{name: a}]",
			want: "is not one of cni, docker, none",
		},
		"bad role alone": {
			file: head + "nodes: [{name: a, ip: 192.0.2.11, roles: [▸master]}]",
			want: "is not one of control-plane",
		},
		"line break": {
			file: kubernetes + `host: {sysctls: {vm.swappiness: ▸"1\nkernel.x=2"}}`,
			want: "line break",
		},
		"foreign tag": {
			file: kubernetes + "installDisk: ▸!vault /dev/sda",
			want: "the tag !vault",
		},
	})
}

func TestRefusesBadIdentities(t *testing.T) {
	expect(t, diag.Error, map[string]problemCase{
		"no name": {
			file: `
▸version: 1
os: fcos
nodes: [{name: a, roles: control-plane, ip: 192.0.2.11}]
`,
			want: "has no name",
		},
		"no os": {
			file: `
▸version: 1
name: a
nodes: [{name: a, roles: control-plane, ip: 192.0.2.11}, {name: b}]
`,
			want: "no operating system",
		},
		"no nodes": {
			file: "▸" + head,
			want: "no machine to build for",
		},
		"bad host name": {
			file: kubernetes + "- {name: ▸w_1}",
			want: `"w_1" cannot be a host name`,
		},
		"long host name": {
			file: kubernetes + "- {name: ▸" + strings.Repeat("a", 64) + "}",
			want: "cannot be a host name",
		},
		"empty DNS label": {
			file: kubernetes + "dns: {domain: ▸a..example}",
			want: "is not a domain name",
		},
		"long DNS label": {
			file: kubernetes + "dns: {domain: ▸" + strings.Repeat("a", 64) + ".example}",
			want: "is not a domain name",
		},
		"path as name": {
			file: kubernetes + "- {name: ▸../x}",
			want: "cannot be a host name",
		},
		"name in capitals": {
			file: kubernetes + "- {name: ▸CP1}",
			want: "cp1 is already used by cp1 (line 5)",
		},
		"pool takes a name": {
			file: kubernetes + "pools: [{name: ▸cp1}]",
			want: "already used",
		},
		"same address": {
			file: kubernetes + "- {name: w, ip: ▸192.0.2.11}",
			want: "192.0.2.11 is already used by cp1 (line 5)",
		},
		"mapped address": {
			file: kubernetes + "- {name: w, ip: ▸'::ffff:192.0.2.11'}",
			want: "already used by cp1",
		},
		"IPv6 spellings": {
			file: kubernetes + `
- {name: a, ip: [192.0.2.1, '2001:db8::a']}
- {name: b, ip: [192.0.2.2, ▸'2001:DB8:0::A']}
`,
			want: "already used by a",
		},
		"same access": {
			file: kubernetes + "- {name: w, ip: 10.0.2.15, accessIP: ▸192.0.2.11}",
			want: "already used by cp1",
		},
		"MAC spellings": {
			file: kubernetes + "- {name: w, mac: ▸52-54-00-AA-00-11}",
			want: "52:54:00:aa:00:11 is already used by cp1",
		},
		"bad MAC": {
			file: kubernetes + "- {name: w, mac: ▸'52:54:00'}",
			want: "is not a MAC address",
		},
		"bad address": {
			file: kubernetes + "- {name: w, ip: ▸CHANGEME}",
			want: `"CHANGEME" is not an IP address`,
		},
		"loopback address": {
			file: kubernetes + "- {name: w, ip: ▸127.0.0.1}",
			want: "not an address that other machines can reach",
		},
		"etcd with no ip": {
			file: head + "nodes: [▸{name: a, roles: control-plane}]",
			want: "a has no ip",
		},
		"pool with an ip": {
			file: kubernetes + "pools: [{name: p, ▸ip: 192.0.2.5}]",
			want: "has no ip; remove the key",
		},
		"unknown group": {
			file: kubernetes + `
- {name: w, groups: [▸rack-b]}
groups: {rack-a: {}}
`,
			want: `unknown group "rack-b"; did you mean "rack-a"?`,
		},
		"wrong channel": {
			file: kubernetes + `
- {name: w, os: fcos}
osChannel: ▸lts
`,
			want: `"lts" is not a channel of fcos`,
		},
		"other's osVersion": {
			file: kubernetes + `
- {name: w, os: fcos}
osVersion: ▸4593.2.5
`,
			want: "is not a release of fcos",
		},
		"private key": {
			file: kubernetes + `
sshKeys:
- ▸|
  -----BEGIN OPENSSH PRIVATE KEY-----
  b3Bl
`,
			want: "this is a private key",
		},
		"damaged key": {
			file: kubernetes + "sshKeys: [▸ssh-ed25519 AAAA]",
			want: "not one SSH public key",
		},
	})
}

func TestRefusesBadAddressPlans(t *testing.T) {
	expect(t, diag.Error, map[string]problemCase{
		"host bits": {
			file: kubernetes + "network: {services: ▸10.0.3.0/16}",
			want: "10.0.3.0/16 has host bits set; did you mean 10.0.0.0/16?",
		},
		"pods in services": {
			file: kubernetes + "network: {pods: ▸10.233.32.0/20}",
			want: "overlaps",
		},
		"services in pods": {
			file: kubernetes + "network: {services: ▸10.233.65.0/24}",
			want: "overlaps network.pods",
		},
		"node among pods": {
			file: kubernetes + "- {name: w, ip: ▸10.233.64.9}",
			want: "overlaps network.pods 10.233.64.0/18",
		},
		"LAN around pods": {
			file: docker + "- {name: w, ip: ▸10.0.0.9/8, link: {interface: eth0}}\n" + resolver,
			want: "overlaps network.pods",
		},
		"wrong family": {
			file: kubernetes + "network: {pods: ▸'fd00::/56'}",
			want: "other address family",
		},
		"64 etcd leases": {
			file: docker + workers(62) + "- ▸{name: last}",
			want: "holds 63 /24 subnets (flannel never leases the first), and 64 nodes",
		},
		"65 nodes": {
			file: kubernetes + workers(63) + "- ▸{name: last}",
			want: "holds 64 /24 subnets, and 65 nodes",
		},
		"pool too large": {
			file: kubernetes + "pools: [{name: p, maxNodes: ▸64}]",
			want: "65 nodes are declared",
		},
		"too few leases": {
			file: docker + "network: {pods: ▸10.1.0.0/23}",
			want: "must be from /25 to /30",
		},
		"subnet for maxPods": {
			file: kubernetes + "network: {nodePrefix: ▸26}",
			want: "addresses for 61 pods, and kubernetes.maxPods is 110",
		},
		"huge services": {
			file: kubernetes + "network: {services: ▸172.0.0.0/8}",
			want: "/12 to /28",
		},
		"dual stack, no v6": {
			file: kubernetes + `
- {name: w, ip: ▸192.0.2.5/24, link: {interface: eth0}}
network: {nodePrefixV6: 120}
` + resolver,
			want: "has no IPv6 address",
		},
		"loopback resolver": {
			file: kubernetes + "dns: {nameservers: [▸127.0.0.53]}",
			want: "loopback",
		},
		"resolver in a pod": {
			file: kubernetes + "dns: {nameservers: [▸169.254.25.10]}",
			want: "served from inside the cluster",
		},
		"cluster's resolver": {
			file: kubernetes + "dns: {nameservers: [▸10.233.0.3]}",
			want: "served from inside the cluster",
		},
		"four resolvers": {
			file: kubernetes + "dns: {nameservers: [192.0.2.1, 192.0.2.2, 192.0.2.3, ▸192.0.2.4]}",
			want: "uses only 3",
		},
	})
}

func TestRefusesBadLinks(t *testing.T) {
	const static = kubernetes + "- {name: w, ip: 192.0.2.21/24, mac: '52:54:00:00:00:21', groups: g}\n" + resolver
	expect(t, diag.Error, map[string]problemCase{
		"no card": {
			file: kubernetes + "- {name: w, ip: ▸192.0.2.5/24}\n" + resolver,
			want: "nothing says which network card",
		},
		"network address": {
			file: kubernetes + "- {name: w, ip: ▸192.0.2.0/24, link: {interface: eth0}}\n" + resolver,
			want: "first or last address",
		},
		"inherited gateway": {
			file: static + "groups: {g: {link: {gateway: ▸198.51.100.1}}}",
			want: "198.51.100.1 is outside 192.0.2.0/24, the network of w (line 6)",
		},
		"own gateway": {
			file: static + "groups: {g: {link: {gateway: ▸192.0.2.21}}}",
			want: "address of w itself",
		},
		"route's next hop": {
			file: static + "groups: {g: {link: {routes: [{to: 10.9.0.0/16, via: ▸10.9.0.1}]}}}",
			want: "is outside",
		},
		"route over pods": {
			file: static + "groups: {g: {link: {routes: [{to: ▸10.233.65.0/24}]}}}",
			want: "off the overlay",
		},
		"VLAN id": {
			file: static + "groups: {g: {link: {vlan: ▸4095}}}",
			want: "use 1 to 4094",
		},
		"VLAN zero": {
			file: static + "groups: {g: {link: {vlan: ▸0}}}",
			want: "use 1 to 4094",
		},
		"wide match": {
			file: kubernetes + "link: {interface: ▸'*'}",
			want: "could also select the overlay's links",
		},
		"member twice": {
			file: kubernetes + "link: {bond: {members: [eth0, ▸eth0]}}",
			want: "in the bond twice",
		},
		"card in two bonds": {
			file: kubernetes + "- {name: w, link: {bond: {members: [▸'52:54:00:AA:00:11']}}}",
			want: "a card cannot be in two bonds",
		},
		"bond and interface": {
			file: kubernetes + "link: {interface: ▸eth0, bond: {members: [eth0, eth1]}}",
			want: "both the interface eth0 and a bond",
		},
		"one odd MTU": {
			file: kubernetes + `
- {name: a}
- {name: b, link: {mtu: ▸1500}}
link: {mtu: 9000}
`,
			want: "b has MTU 1500 and cp1 has 9000",
		},
		"one jumbo group": {
			file: static + "groups: {g: {link: {mtu: ▸9000}}}",
			want: "w has MTU 9000 and cp1 has 1500",
		},
		"host-gw over NAT": {
			file: kubernetes + `
- {name: w, ip: 10.0.2.15, accessIP: ▸192.0.2.5}
flannel: {backend: host-gw}
`,
			want: "cannot cross a NAT",
		},
		"host-gw, two racks": {
			file: kubernetes + `
- {name: a, ip: 192.0.2.5/24}
- {name: b, ip: 10.1.0.5/24}
link: {interface: eth0}
flannel: {backend: ▸host-gw}
` + resolver,
			want: "one network",
		},
		"pattern misses": {
			file: kubernetes + `
link: {interface: eth0}
flannel: {interfaceRegex: ▸'^ens'}
`,
			want: "matches neither the link eth0 of cp1",
		},
	})
}

func TestRefusesBadHostsAndComponents(t *testing.T) {
	const twoServers = kubernetes + "- {name: cp2, roles: ▸[control-plane], ip: 192.0.2.12}\n"
	expect(t, diag.Error, map[string]problemCase{
		"forwarding off": {
			file: docker + "host: {sysctls: {net.ipv4.ip_forward: ▸0}}",
			want: "without net.ipv4.ip_forward=1",
		},
		"bridge filter gone": {
			file: docker + "host: {sysctls: {net/bridge/bridge-nf-call-iptables: ▸null}}",
			want: "bridge-nf-call-iptables=1",
		},
		"sysctl name": {
			file: docker + "host: {sysctls: {▸'a b=c': 1}}",
			want: "is not a sysctl",
		},
		"time zone": {
			file: docker + "host: {timezone: ▸../../etc/shadow}",
			want: "is not a time zone",
		},
		"NTP options": {
			file: docker + "host: {ntp: [▸0.pool.ntp.org iburst]}",
			want: "with no options",
		},
		"GRUB expansion": {
			file: docker + "host: {kernelArguments: [▸'a=$b']}",
			want: "one kernel argument",
		},
		"generated argument": {
			file: docker + "install: {kernelArguments: [▸initrd=x]}",
			want: "initrd is generated",
		},
		"missing CA": {
			file: docker + "host: {caCertificates: [▸ca.pem]}",
			want: "cannot read ca.pem",
		},
		"proxy URL": {
			file: docker + "host: {proxy: {http: ▸'proxy:3128'}}",
			want: "not a proxy URL",
		},
		"two sources": {
			file: docker + "host: {proxy: {http: ▸{env: A, file: b}}}",
			want: "exactly one source",
		},
		"mirror password": {
			file: docker + "artifacts: {mirror: ▸'http://me:hunter2@m.example'}",
			want: `"...@m.example" is not a plain`,
		},
		"even etcd": {
			file: twoServers,
			want: "etcd would have 2 members (cp1, cp2)",
		},
		"no etcd": {
			file: head + `
flannel: {mode: ▸docker}
nodes: [{name: a}]
`,
			want: "no node has the role etcd",
		},
		"two etcds": {
			file: external + `
nodes: [{name: a, ip: 192.0.2.1, roles: ▸[etcd]}]
etcd: {external: {endpoints: 'http://e:2379'}}
`,
			want: "remove one of the two",
		},
		"CA alone": {
			file: external + "etcd: {external: ▸{endpoints: 'https://e:2379', ca: {onNode: /etc/ca.pem}}}",
			want: "give ca, cert and key together",
		},
		"control plane in docker": {
			file: docker + "- {name: cp, ip: 192.0.2.5, roles: ▸[control-plane]}",
			want: "refused when flannel.mode is docker",
		},
		"kubeadm in docker": {
			file: docker + "kubernetes: {bootstrap: ▸kubeadm}",
			want: "needs Kubernetes",
		},
		"static pod in cni": {
			file: kubernetes + "flannel: {runAs: ▸static-pod}",
			want: "is for flannel.mode docker",
		},
		"no control plane": {
			file: head + "nodes: ▸[{name: w}]",
			want: "no node has the role control-plane",
		},
		"1.30 stays 1.30": {
			file: kubernetes + "kubernetes: {version: ▸1.30}",
			want: "Kubernetes 1.30 is not supported; use 1.33 to 1.37",
		},
		"kubelet ahead": {
			file: kubernetes + `
- {name: w, groups: canary}
groups: {canary: {kubernetes: {version: ▸1.37.1}}}
kubernetes: {version: 1.36.3}
`,
			want: "newer than the control plane (1.36.3 on cp1)",
		},
		"derived flag": {
			file: kubernetes + "kubernetes: {extraArgs: {kubelet: {▸node-ip: 192.0.2.1}}}",
			want: "follows from the node's ip",
		},
		"hyphens in a flag": {
			file: kubernetes + "kubernetes: {extraArgs: {apiServer: {▸--v: 2}}}",
			want: "no leading hyphens",
		},
		"endpoint as URL": {
			file: kubernetes + "kubernetes: {endpoint: ▸'https://k8s.example:6443'}",
			want: "with no https://",
		},
		"not JSON": {
			file: kubernetes + "kubernetes: {kubelet: ▸{memoryThrottlingFactor: .nan}}",
			want: "JSON",
		},
		"label value": {
			file: kubernetes + "labels: {a: ▸'b,c=d'}",
			want: "not a label value",
		},
		"long label value": {
			file: kubernetes + "labels: {a: ▸" + strings.Repeat("b", 64) + "}",
			want: "not a label value",
		},
		"taint effect": {
			file: kubernetes + "taints: [▸a=b]",
			want: "is not a taint",
		},
		"enforcing Flatcar": {
			file: kubernetes + "host: {selinux: ▸enforcing}",
			want: "flannel's pods fail",
		},
	})
}

func TestRefusesAKubeletTooFarBehind(t *testing.T) {
	const text = kubernetes + `
- {name: w, kubernetes: {version: 1.33.1}}
kubernetes: {version: 1.37.0}
`
	const want = "cluster.yaml:7:35: error: nodes[1].kubernetes.version: " +
		"kubelet 1.33.1 would be more than 3 minor versions behind"
	_, problems := cluster.Parse("cluster.yaml", []byte(text))
	if !strings.Contains(problems.String(), want) {
		t.Errorf("got:\n%s\nwant: %s", problems, want)
	}
}

func TestEachOfManyUnknownGroupsIsReported(t *testing.T) {
	const count = 60
	text := kubernetes
	for i := range count {
		text += fmt.Sprintf("- {name: w%d, groups: rack%[1]d}\n", i)
	}
	_, problems := cluster.Parse("cluster.yaml", []byte(text+"groups: {rack: {}}"))
	if len(problems) != count {
		t.Fatalf("want %d problems, got:\n%s", count, problems)
	}
	if got, want := problems[0].Message, `unknown group "rack0"; did you mean "rack"?`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := problems[count-1].Message, `unknown group "rack59"; define it in groups`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWarns(t *testing.T) {
	expect(t, diag.Warning, map[string]problemCase{
		"newer Kubernetes": {
			file: kubernetes + "kubernetes: {version: ▸1.38.0}",
			want: "newer than 1.37",
		},
		"newer minor": {
			file: kubernetes + "kubernetes: {version: ▸1.38}",
			want: "Kubernetes 1.38.0 is newer than 1.37",
		},
		"etcd, no restore": {
			file: kubernetes + "etcd: {version: ▸3.5.9}",
			want: "cannot restore a snapshot",
		},
		"etcd, lost vote": {
			file: kubernetes + "etcd: {version: ▸3.5.19}",
			want: "use 3.5.26 or later",
		},
		"flannel that hangs": {
			file: strings.Replace(docker, "mode: docker", "mode: docker, version: ▸0.28.8", 1),
			want: "use 0.28.9 or later",
		},
		"setting unused": {
			file: docker + "kubernetes: {proxyMode: ▸ipvs}",
			want: "no effect when flannel.mode is docker",
		},
		"options unused": {
			file: docker + "dns: {ndots: ▸1}",
			want: "no effect without dns.nameservers",
		},
		"no resolver": {
			file: "▸" + docker + "- {name: w, ip: 192.0.2.5/24, link: {interface: eth0}}",
			want: "get no resolver from DHCP",
		},
		"kubelet resets it": {
			file: kubernetes + "host: {sysctls: {kernel.panic: ▸0}}",
			want: "the kubelet sets kernel.panic to 10",
		},
	})
}

func TestReportsEveryProblemInOneRun(t *testing.T) {
	const text = kubernetes + `
- {name: w, ip: 192.0.2.11}
network: {pods: 10.1.0.1/16}
colour: red
`
	_, problems := cluster.Parse("cluster.yaml", []byte(text))
	var lines []int
	for _, p := range problems {
		lines = append(lines, p.Line)
	}
	if fmt.Sprint(lines) != "[7 8 9]" {
		t.Errorf("want problems on lines 7, 8 and 9, got:\n%s", problems)
	}
	const want = "cluster.yaml:7:17: error: nodes[1].ip: " +
		"192.0.2.11 is already used by cp1 (line 5); give each node its own address"
	if problems[0].String() != want {
		t.Errorf("got  %s\nwant %s", problems[0], want)
	}
}

func TestLimits(t *testing.T) {
	bomb := "x-0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for want, text := range map[string]string{
		"10001 nodes and pools pass the limit": kubernetes + workers(cluster.MaxNodes),
		"with its aliases expanded":            kubernetes + bomb,
		"nest deeper than the limit":           kubernetes + "x-loop: &loop [*loop]",
	} {
		_, problems := cluster.Parse("cluster.yaml", []byte(text))
		if len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("want %q, got:\n%.500s", want, problems)
		}
	}
	_, problems := cluster.Load("/dev/zero")
	if !strings.Contains(problems.String(), "larger than the limit of 8 MiB") {
		t.Errorf("an endless file gave: %s", problems)
	}
}
