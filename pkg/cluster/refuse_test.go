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

func expect(t *testing.T, severity diag.Severity, cases map[string][2]string) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "cluster.yaml")
			text, at := diagtest.Unmark(path, c[0])
			loaded, problems := cluster.Parse(path, []byte(text))
			diagtest.Expect(t, problems, at, severity, c[1])
			if (loaded == nil) != (severity == diag.Error) {
				t.Errorf("got the cluster %v with a problem of severity %s", loaded, severity)
			}
		})
	}
}

func TestRefusesBadYAML(t *testing.T) {
	expect(t, diag.Error, map[string][2]string{
		"empty file":       {"▸\n# nothing\n", "the file is empty"},
		"no version":       {"▸name: demo\n", `add "version: 1"`},
		"newer version":    {"version: ▸2\nfuture: key\n", "this cluster file is version 2"},
		"a list":           {"▸- a\n", "expected a cluster file"},
		"tab":              {"version: 1\n▸\tname: demo\n", "indent with spaces"},
		"no-break space":   {"version: 1\n▸name:\u00a0demo\nos: fcos\n", "no-break space"},
		"Markdown fence":   {"▸```yaml\n" + kubernetes + "```\n", "remove the Markdown fence"},
		"second document":  {kubernetes + "---\n▸name: other\n", "a second YAML document"},
		"unknown key":      {kubernetes + "dns: {▸nameserver: [192.0.2.53]}", `did you mean "nameservers"?`},
		"key in capitals":  {kubernetes + "▸SSHKeys: []", `did you mean "sshKeys"?`},
		"far key":          {kubernetes + "etcd: {▸zzz: 1}", "expected one of version, external"},
		"unused group":     {kubernetes + "groups: {idle: {▸lnk: {}}}", `did you mean "link"?`},
		"cluster-wide key": {kubernetes + "- {name: w, flannel: {▸backend: vxlan}}", `unknown key "backend"`},
		"duplicate key":    {kubernetes + "▸name: again", "first set on line 2"},
		"wrong shape":      {kubernetes + "dns: ▸192.0.2.53", "expected a map"},
		"not a number":     {kubernetes + "link: {mtu: ▸9k}", `"9k" is not a whole number`},
		"not a boolean":    {kubernetes + "dns: {clusterOnHost: ▸maybe}", "neither true nor false"},
		"not in an enum":   {kubernetes + "flannel: {backend: ▸udp}", `"udp" is not one of vxlan, host-gw, wireguard`},
		"bad mode alone":   {head + "flannel: {mode: ▸dockr}\nnodes: [{name: a}]", "is not one of cni, docker, none"},
		"bad role alone":   {head + "nodes: [{name: a, ip: 192.0.2.11, roles: [▸master]}]", "is not one of control-plane"},
		"line break":       {kubernetes + `host: {sysctls: {vm.swappiness: ▸"1\nkernel.x=2"}}`, "line break"},
		"foreign tag":      {kubernetes + "installDisk: ▸!vault /dev/sda", "the tag !vault"},
	})
}

func TestRefusesBadIdentities(t *testing.T) {
	expect(t, diag.Error, map[string][2]string{
		"no name":           {"▸version: 1\nos: fcos\nnodes: [{name: a, roles: control-plane, ip: 192.0.2.11}]", "has no name"},
		"no os":             {"▸version: 1\nname: a\nnodes: [{name: a, roles: control-plane, ip: 192.0.2.11}, {name: b}]", "no operating system"},
		"no nodes":          {"▸" + head, "no machine to build for"},
		"bad host name":     {kubernetes + "- {name: ▸w_1}", `"w_1" cannot be a host name`},
		"path as name":      {kubernetes + "- {name: ▸../x}", "cannot be a host name"},
		"name in capitals":  {kubernetes + "- {name: ▸CP1}", "cp1 is already used by cp1 (line 5)"},
		"pool takes a name": {kubernetes + "pools: [{name: ▸cp1}]", "already used"},
		"same address":      {kubernetes + "- {name: w, ip: ▸192.0.2.11}", "192.0.2.11 is already used by cp1 (line 5)"},
		"mapped address":    {kubernetes + "- {name: w, ip: ▸'::ffff:192.0.2.11'}", "already used by cp1"},
		"IPv6 spellings":    {kubernetes + "- {name: a, ip: [192.0.2.1, '2001:db8::a']}\n- {name: b, ip: [192.0.2.2, ▸'2001:DB8:0::A']}", "already used by a"},
		"same access":       {kubernetes + "- {name: w, ip: 10.0.2.15, accessIP: ▸192.0.2.11}", "already used by cp1"},
		"MAC spellings":     {kubernetes + "- {name: w, mac: ▸52-54-00-AA-00-11}", "52:54:00:aa:00:11 is already used by cp1"},
		"bad MAC":           {kubernetes + "- {name: w, mac: ▸'52:54:00'}", "is not a MAC address"},
		"bad address":       {kubernetes + "- {name: w, ip: ▸CHANGEME}", `"CHANGEME" is not an IP address`},
		"loopback address":  {kubernetes + "- {name: w, ip: ▸127.0.0.1}", "not an address that other machines can reach"},
		"etcd with no ip":   {head + "nodes: [▸{name: a, roles: control-plane}]", "a has no ip"},
		"pool with an ip":   {kubernetes + "pools: [{name: p, ▸ip: 192.0.2.5}]", "has no ip; remove the key"},
		"unknown group":     {kubernetes + "- {name: w, groups: [▸rack-b]}\ngroups: {rack-a: {}}", `unknown group "rack-b"; did you mean "rack-a"?`},
		"wrong channel":     {kubernetes + "- {name: w, os: fcos}\nosChannel: ▸lts", `"lts" is not a channel of fcos`},
		"other's osVersion": {kubernetes + "- {name: w, os: fcos}\nosVersion: ▸4593.2.5", "is not a release of fcos"},
		"private key":       {kubernetes + "sshKeys:\n- ▸|\n  -----BEGIN OPENSSH PRIVATE KEY-----\n  b3Bl\n", "this is a private key"},
		"damaged key":       {kubernetes + "sshKeys: [▸ssh-ed25519 AAAA]", "not one SSH public key"},
	})
}

func TestRefusesBadAddressPlans(t *testing.T) {
	expect(t, diag.Error, map[string][2]string{
		"host bits":          {kubernetes + "network: {services: ▸10.0.3.0/16}", "10.0.3.0/16 has host bits set; did you mean 10.0.0.0/16?"},
		"pods in services":   {kubernetes + "network: {pods: ▸10.233.32.0/20}", "overlaps"},
		"services in pods":   {kubernetes + "network: {services: ▸10.233.65.0/24}", "overlaps network.pods"},
		"node among pods":    {kubernetes + "- {name: w, ip: ▸10.233.64.9}", "overlaps network.pods 10.233.64.0/18"},
		"LAN around pods":    {docker + "- {name: w, ip: ▸10.0.0.9/8, link: {interface: eth0}}\n" + resolver, "overlaps network.pods"},
		"wrong family":       {kubernetes + "network: {pods: ▸'fd00::/56'}", "other address family"},
		"64 etcd leases":     {docker + workers(62) + "- ▸{name: last}", "holds 63 /24 subnets (flannel never leases the first), and 64 nodes"},
		"65 nodes":           {kubernetes + workers(63) + "- ▸{name: last}", "holds 64 /24 subnets, and 65 nodes"},
		"pool too large":     {kubernetes + "pools: [{name: p, maxNodes: ▸64}]", "65 nodes are declared"},
		"too few leases":     {docker + "network: {pods: ▸10.1.0.0/23}", "must be from /25 to /30"},
		"subnet for maxPods": {kubernetes + "network: {nodePrefix: ▸26}", "addresses for 61 pods, and kubernetes.maxPods is 110"},
		"huge services":      {kubernetes + "network: {services: ▸172.0.0.0/8}", "/12 to /28"},
		"dual stack, no v6":  {kubernetes + "- {name: w, ip: ▸192.0.2.5/24, link: {interface: eth0}}\nnetwork: {nodePrefixV6: 120}\n" + resolver, "has no IPv6 address"},
		"loopback resolver":  {kubernetes + "dns: {nameservers: [▸127.0.0.53]}", "loopback"},
		"resolver in a pod":  {kubernetes + "dns: {nameservers: [▸169.254.25.10]}", "served from inside the cluster"},
		"cluster's resolver": {kubernetes + "dns: {nameservers: [▸10.233.0.3]}", "served from inside the cluster"},
		"four resolvers":     {kubernetes + "dns: {nameservers: [192.0.2.1, 192.0.2.2, 192.0.2.3, ▸192.0.2.4]}", "uses only 3"},
	})
}

func TestRefusesBadLinks(t *testing.T) {
	const static = kubernetes + "- {name: w, ip: 192.0.2.21/24, mac: '52:54:00:00:00:21', groups: g}\n" + resolver
	expect(t, diag.Error, map[string][2]string{
		"no card":            {kubernetes + "- {name: w, ip: ▸192.0.2.5/24}\n" + resolver, "nothing says which network card"},
		"network address":    {kubernetes + "- {name: w, ip: ▸192.0.2.0/24, link: {interface: eth0}}\n" + resolver, "first or last address"},
		"inherited gateway":  {static + "groups: {g: {link: {gateway: ▸198.51.100.1}}}", "198.51.100.1 is outside 192.0.2.0/24, the network of w (line 6)"},
		"own gateway":        {static + "groups: {g: {link: {gateway: ▸192.0.2.21}}}", "address of w itself"},
		"route's next hop":   {static + "groups: {g: {link: {routes: [{to: 10.9.0.0/16, via: ▸10.9.0.1}]}}}", "is outside"},
		"route over pods":    {static + "groups: {g: {link: {routes: [{to: ▸10.233.65.0/24}]}}}", "off the overlay"},
		"VLAN id":            {static + "groups: {g: {link: {vlan: ▸4095}}}", "use 1 to 4094"},
		"VLAN zero":          {static + "groups: {g: {link: {vlan: ▸0}}}", "use 1 to 4094"},
		"wide match":         {kubernetes + "link: {interface: ▸'*'}", "could also select the overlay's links"},
		"member twice":       {kubernetes + "link: {bond: {members: [eth0, ▸eth0]}}", "in the bond twice"},
		"card in two bonds":  {kubernetes + "- {name: w, link: {bond: {members: [▸'52:54:00:AA:00:11']}}}", "a card cannot be in two bonds"},
		"bond and interface": {kubernetes + "link: {interface: ▸eth0, bond: {members: [eth0, eth1]}}", "both the interface eth0 and a bond"},
		"one odd MTU":        {kubernetes + "- {name: a}\n- {name: b, link: {mtu: ▸1500}}\nlink: {mtu: 9000}", "b has MTU 1500 and cp1 has 9000"},
		"one jumbo group":    {static + "groups: {g: {link: {mtu: ▸9000}}}", "w has MTU 9000 and cp1 has 1500"},
		"host-gw over NAT":   {kubernetes + "- {name: w, ip: 10.0.2.15, accessIP: ▸192.0.2.5}\nflannel: {backend: host-gw}", "cannot cross a NAT"},
		"host-gw, two racks": {kubernetes + "- {name: a, ip: 192.0.2.5/24}\n- {name: b, ip: 10.1.0.5/24}\nlink: {interface: eth0}\nflannel: {backend: ▸host-gw}\n" + resolver, "one network"},
		"pattern misses":     {kubernetes + "link: {interface: eth0}\nflannel: {interfaceRegex: ▸'^ens'}", "matches neither the link eth0 of cp1"},
	})
}

func TestRefusesBadHostsAndComponents(t *testing.T) {
	const twoPlanes = kubernetes + "- {name: cp2, roles: ▸[control-plane], ip: 192.0.2.12}\n"
	expect(t, diag.Error, map[string][2]string{
		"forwarding off":     {docker + "host: {sysctls: {net.ipv4.ip_forward: ▸0}}", "without net.ipv4.ip_forward=1"},
		"bridge filter gone": {docker + "host: {sysctls: {net/bridge/bridge-nf-call-iptables: ▸null}}", "bridge-nf-call-iptables=1"},
		"sysctl name":        {docker + "host: {sysctls: {▸'a b=c': 1}}", "is not a sysctl"},
		"time zone":          {docker + "host: {timezone: ▸../../etc/shadow}", "is not a time zone"},
		"NTP options":        {docker + "host: {ntp: [▸0.pool.ntp.org iburst]}", "with no options"},
		"GRUB expansion":     {docker + "host: {kernelArguments: [▸'a=$b']}", "one kernel argument"},
		"generated argument": {docker + "install: {kernelArguments: [▸initrd=x]}", "initrd is generated"},
		"missing CA":         {docker + "host: {caCertificates: [▸ca.pem]}", "cannot read ca.pem"},
		"proxy URL":          {docker + "host: {proxy: {http: ▸'proxy:3128'}}", "not a proxy URL"},
		"two sources":        {docker + "host: {proxy: {http: ▸{env: A, file: b}}}", "exactly one source"},
		"mirror password":    {docker + "artifacts: {mirror: ▸'http://me:hunter2@m.example'}", `"...@m.example" is not a plain`},
		"even etcd":          {twoPlanes, "etcd would have 2 members (cp1, cp2)"},
		"no etcd":            {head + "flannel: {mode: ▸docker}\nnodes: [{name: a}]", "no node has the role etcd"},
		"two etcds":          {external + "nodes: [{name: a, ip: 192.0.2.1, roles: ▸[etcd]}]\netcd: {external: {endpoints: 'http://e:2379'}}", "remove one of the two"},
		"CA alone":           {external + "etcd: {external: ▸{endpoints: 'https://e:2379', ca: {onNode: /etc/ca.pem}}}", "give ca, cert and key together"},
		"plane in docker":    {docker + "- {name: cp, ip: 192.0.2.5, roles: ▸[control-plane]}", "refused when flannel.mode is docker"},
		"kubeadm in docker":  {docker + "kubernetes: {bootstrap: ▸kubeadm}", "needs Kubernetes"},
		"static pod in cni":  {kubernetes + "flannel: {runAs: ▸static-pod}", "is for flannel.mode docker"},
		"no control plane":   {head + "nodes: ▸[{name: w}]", "no node has the role control-plane"},
		"1.30 stays 1.30":    {kubernetes + "kubernetes: {version: ▸1.30}", "Kubernetes 1.30 is not supported; use 1.33 to 1.37"},
		"kubelet ahead":      {kubernetes + "- {name: w, groups: canary}\ngroups: {canary: {kubernetes: {version: ▸1.37.1}}}\nkubernetes: {version: 1.36.3}", "newer than the control plane (1.36.3 on cp1)"},
		"owned flag":         {kubernetes + "kubernetes: {extraArgs: {kubelet: {▸node-ip: 192.0.2.1}}}", "follows from the node's ip"},
		"hyphens in a flag":  {kubernetes + "kubernetes: {extraArgs: {apiServer: {▸--v: 2}}}", "no leading hyphens"},
		"endpoint as URL":    {kubernetes + "kubernetes: {endpoint: ▸'https://k8s.example:6443'}", "with no https://"},
		"not JSON":           {kubernetes + "kubernetes: {kubelet: ▸{memoryThrottlingFactor: .nan}}", "JSON"},
		"label value":        {kubernetes + "labels: {a: ▸'b,c=d'}", "not a label value"},
		"taint effect":       {kubernetes + "taints: [▸a=b]", "is not a taint"},
		"enforcing Flatcar":  {kubernetes + "host: {selinux: ▸enforcing}", "flannel's pods fail"},
	})
}

func TestRefusesAKubeletTooFarBehind(t *testing.T) {
	_, problems := cluster.Parse("cluster.yaml", []byte(kubernetes+"- {name: w, kubernetes: {version: 1.33.1}}\nkubernetes: {version: 1.37.0}"))
	if want := "cluster.yaml:6:35: error: nodes[1].kubernetes.version: kubelet 1.33.1 would be more than 3 minor versions behind"; !strings.Contains(problems.String(), want) {
		t.Errorf("got:\n%s\nwant: %s", problems, want)
	}
}

func TestWarns(t *testing.T) {
	expect(t, diag.Warning, map[string][2]string{
		"newer Kubernetes":   {kubernetes + "kubernetes: {version: ▸1.38.0}", "newer than 1.37"},
		"newer minor":        {kubernetes + "kubernetes: {version: ▸1.38}", "Kubernetes 1.38.0 is newer than 1.37"},
		"etcd, no restore":   {kubernetes + "etcd: {version: ▸3.5.9}", "cannot restore a snapshot"},
		"etcd, lost vote":    {kubernetes + "etcd: {version: ▸3.5.19}", "use 3.5.26 or later"},
		"flannel that hangs": {strings.Replace(docker, "mode: docker", "mode: docker, version: ▸0.28.8", 1), "use 0.28.9 or later"},
		"setting unused":     {docker + "kubernetes: {proxyMode: ▸ipvs}", "no effect when flannel.mode is docker"},
		"options unused":     {docker + "dns: {ndots: ▸1}", "no effect without dns.nameservers"},
		"no resolver":        {"▸" + docker + "- {name: w, ip: 192.0.2.5/24, link: {interface: eth0}}", "get no resolver from DHCP"},
		"kubelet resets it":  {kubernetes + "host: {sysctls: {kernel.panic: ▸0}}", "the kubelet sets kernel.panic to 10"},
	})
}

func TestReportsEveryProblemInOneRun(t *testing.T) {
	_, problems := cluster.Parse("cluster.yaml", []byte(kubernetes+"- {name: w, ip: 192.0.2.11}\nnetwork: {pods: 10.1.0.1/16}\ncolour: red\n"))
	var lines []int
	for _, p := range problems {
		lines = append(lines, p.Line)
	}
	if fmt.Sprint(lines) != "[6 7 8]" {
		t.Errorf("want problems on lines 6, 7 and 8, got:\n%s", problems)
	}
	if want := "cluster.yaml:6:17: error: nodes[1].ip: 192.0.2.11 is already used by cp1 (line 5); give each node its own address"; problems[0].String() != want {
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
		if _, problems := cluster.Parse("cluster.yaml", []byte(text)); len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("want %q, got:\n%.500s", want, problems)
		}
	}
	if _, problems := cluster.Load("/dev/zero"); !strings.Contains(problems.String(), "larger than the limit of 8 MiB") {
		t.Errorf("an endless file gave: %s", problems)
	}
}
