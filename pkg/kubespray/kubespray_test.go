package kubespray_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/kubespray"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const fixtures = "../../fixtures/kubespray"

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func mustImport(t *testing.T, path string, extra ...string) (*kubespray.Result, *cluster.Cluster) {
	result, problems := kubespray.Import(path, kubespray.Options{ExtraVars: extra})
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	c, problems := cluster.Parse("cluster.yaml", result.File)
	if c == nil {
		t.Fatalf("%v\n%s", problems, result.File)
	}
	compiler, problems := compile.New(c, nil)
	if compiler != nil {
		problems = append(problems, compiler.Check()...)
	}
	if slices.ContainsFunc(problems, func(p diag.Problem) bool { return p.Severity != diag.Note }) {
		t.Fatalf("validate objects:\n%v\n%s", problems, result.File)
	}
	return result, c
}

func TestFixtures(t *testing.T) {
	for _, name := range []string{"racks", "legacy", "everything"} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(filepath.Join(fixtures, name))
			result, _ := mustImport(t, "inventory")
			outputs := map[string]string{"imported.yaml": string(result.File), "report.txt": result.Report()}
			for file, got := range outputs {
				if *update {
					write(t, file, got)
				}
				if got != read(t, file) {
					t.Errorf("%s differs; -update rewrites it. Got:\n%s", file, got)
				}
				if strings.Contains(got, "hunter2") {
					t.Errorf("%s holds a password", file)
				}
			}
		})
	}
}

func TestDocsNameWhatIsCarriedOver(t *testing.T) {
	page := read(t, "../../docs/kubespray-reference.md")
	result, _ := mustImport(t, fixtures+"/everything/inventory")
	for _, v := range result.Variables {
		if v.Outcome == kubespray.CarriedOver && !strings.Contains(page, "`"+v.Name+"`") {
			t.Errorf("docs/kubespray-reference.md does not name %s", v.Name)
		}
	}
}

func TestAnyWayOfSavingReadsTheSame(t *testing.T) {
	utf16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for way, save := range map[string]func(string) string{
		"CRLF":             crlf,
		"BOM":              func(text string) string { return "\ufeff" + crlf(text) },
		"UTF-16":           func(text string) string { return utf16(crlf(text)) },
		"no final newline": strings.TrimSpace,
	} {
		for _, name := range []string{"racks", "legacy"} {
			t.Run(way+" "+name, func(t *testing.T) {
				dir, source := t.TempDir(), filepath.Join(fixtures, name, "inventory")
				err := filepath.WalkDir(source, func(path string, entry os.DirEntry, err error) error {
					if err == nil && !entry.IsDir() {
						write(t, filepath.Join(dir, strings.TrimPrefix(path, source)), save(read(t, path)))
					}
					return err
				})
				if err != nil {
					t.Fatal(err)
				}
				result, _ := mustImport(t, dir)
				if string(result.File) != read(t, filepath.Join(fixtures, name, "imported.yaml")) {
					t.Errorf("got\n%s", result.File)
				}
			})
		}
	}
}

const threeHosts = "[kube_control_plane]\ncp ip=192.0.2.11\n[kube_node]\nw1 ip=192.0.2.21\nw2\n"

// files holds the text of each file of an inventory, by its path.
type files map[string]string

// inventoryOf writes an inventory, which by default has threeHosts, and enters its folder.
func inventoryOf(t *testing.T, texts files) {
	t.Chdir(t.TempDir())
	write(t, "hosts", threeHosts)
	for path, text := range texts {
		write(t, path, text)
	}
}

const (
	all = "group_vars/all.yml"

	carried     = kubespray.CarriedOver
	needless    = kubespray.NotNeeded
	unsupported = kubespray.NotSupported
)

func TestOutcomes(t *testing.T) {
	const kubeVIP = `
kube_vip_enabled: true
kube_vip_controlplane_enabled: true
kube_vip_address: 192.0.2.10
`
	for name, c := range map[string]struct {
		files     files
		variable  string
		outcome   kubespray.Outcome
		note      string
		inFile    string
		notInFile string
	}{
		"a default in other spelling": {
			files:    files{all: "kube_log_level: '2'"},
			variable: "kube_log_level",
			outcome:  needless,
			note:     "default",
		},
		"a changed value": {
			files:    files{all: "kube_log_level: 4"},
			variable: "kube_log_level",
			outcome:  unsupported,
			note:     "extraArgs",
		},
		"a protection turned off": {
			files:    files{all: "kubelet_fail_swap_on: false"},
			variable: "kubelet_fail_swap_on",
			outcome:  unsupported,
			note:     "kubernetes.kubelet",
		},
		"an add-on that is off": {
			files:    files{all: "metallb_protocol: bgp"},
			variable: "metallb_protocol",
			outcome:  needless,
			note:     "not in use",
		},
		"an add-on that is on": {
			files: files{all: `
metallb_enabled: yes
metallb_protocol: bgp`},
			variable: "metallb_protocol",
			outcome:  unsupported,
			note:     "add-ons",
		},
		"a cycle that is not needed": {
			files:    files{all: "bin_dir: '{{ bin_dir }}'"},
			variable: "bin_dir",
			outcome:  needless,
			note:     "paths",
		},
		"a fact": {
			files: files{"host_vars/w2": `
ip: '{{ ansible_eth1.ipv4.address }}'
ansible_host: 192.0.2.9`},
			variable: "ip",
			outcome:  unsupported,
			note:     "ansible_eth1",
			inFile:   "{name: w2}",
		},
		"hosts that disagree": {
			files:    files{"host_vars/w1": "kube_pods_subnet: 10.9.0.0/16"},
			variable: "kube_pods_subnet",
			outcome:  unsupported,
			note:     "one value for all",
		},
		"a template that disagrees": {
			files:    files{all: "event_ttl_duration: '{{ 1 + (ip is defined) | int }}h'"},
			variable: "event_ttl_duration",
			outcome:  unsupported,
			note:     "host to host",
		},
		"a flag that parbake owns": {
			files:    files{all: "kube_kubeadm_apiserver_extra_args: {secure-port: 1, v: 2}"},
			variable: "kube_kubeadm_apiserver_extra_args",
			outcome:  unsupported,
			note:     "secure-port",
			inFile:   "v: 2",
		},
		"a label made of a token": {
			files: files{all: `
my_token: hunter2
node_labels: {a: '{{ my_token }}'}`},
			variable: "node_labels",
			outcome:  unsupported,
			note:     "password, token",
		},
		"a mirror with a login": {
			files:    files{all: "docker_registry_mirrors: ['https://u:hunter2@m.example']"},
			variable: "docker_registry_mirrors",
			outcome:  unsupported,
			note:     "password, token",
		},
		"a proxy from a lookup": {
			files:    files{all: `http_proxy: "{{ lookup('env', 'P') }}"`},
			variable: "http_proxy",
			outcome:  carried,
			note:     "export",
			inFile:   "{env: PARBAKE_HTTP_PROXY}",
		},
		"tuning that is out of reach": {
			files:    files{all: "event_ttl_duration: '{{ elsewhere }}'"},
			variable: "event_ttl_duration",
			outcome:  unsupported,
			note:     "elsewhere is not defined",
		},
		"an endpoint that kube-vip held": {
			files:     files{all: kubeVIP + `loadbalancer_apiserver: {address: "{{ kube_vip_address }}"}`},
			variable:  "loadbalancer_apiserver",
			outcome:   carried,
			inFile:    "vip: 192.0.2.10",
			notInFile: "endpoint:",
		},
		"an endpoint that kube-vip announced by BGP": {
			files: files{all: kubeVIP + `
kube_vip_bgp_enabled: true
loadbalancer_apiserver: {address: "{{ kube_vip_address }}"}`},
			variable:  "loadbalancer_apiserver",
			outcome:   unsupported,
			note:      "kube-vip holds this address",
			inFile:    "certSANs: [192.0.2.10]",
			notInFile: " vip:",
		},
		"the name of an endpoint that kube-vip held": {
			files: files{all: kubeVIP + `
loadbalancer_apiserver: {address: 192.0.2.10, port: 6443}
apiserver_loadbalancer_domain_name: k8s.example`},
			variable:  "loadbalancer_apiserver",
			outcome:   carried,
			inFile:    "certSANs: [k8s.example, 192.0.2.10]",
			notInFile: "endpoint:",
		},
		"an endpoint beside a kube-vip whose address is not known": {
			files: files{all: `
kube_vip_enabled: true
kube_vip_controlplane_enabled: true
loadbalancer_apiserver: {address: 192.0.2.10}`},
			variable:  "loadbalancer_apiserver",
			outcome:   unsupported,
			notInFile: "endpoint:",
		},
		"a proxy on each node": {
			files:     files{all: "loadbalancer_apiserver: {address: 127.0.0.1, port: 8443}"},
			variable:  "loadbalancer_apiserver",
			outcome:   unsupported,
			notInFile: "endpoint:",
		},
		"a load balancer on a node": {
			files:     files{all: "loadbalancer_apiserver: {address: 192.0.2.11, port: 8443}"},
			variable:  "loadbalancer_apiserver",
			outcome:   unsupported,
			note:      "runs on cp, which is installed afresh",
			notInFile: "endpoint:",
		},
		"an endpoint that is an API server": {
			files:    files{all: "loadbalancer_apiserver: {address: 192.0.2.11, port: 6443}"},
			variable: "loadbalancer_apiserver",
			outcome:  carried,
			inFile:   "endpoint: 192.0.2.11:6443",
		},
		"a load balancer beside kube-vip": {
			files:    files{all: kubeVIP + "loadbalancer_apiserver: {address: 192.0.2.9, port: 443}"},
			variable: "loadbalancer_apiserver",
			outcome:  carried,
			inFile:   "192.0.2.9:443",
		},
		"OIDC whose issuer cannot be evaluated": {
			files: files{all: `
kube_oidc_auth: true
kube_oidc_url: "https://login.{{ elsewhere }}"
kube_oidc_client_id: demo`},
			variable:  "kube_oidc_client_id",
			outcome:   unsupported,
			note:      "issuer",
			notInFile: "oidc",
		},
		"OIDC flags with no client": {
			files:     files{all: "kube_kubeadm_apiserver_extra_args: {oidc-issuer-url: 'https://a.example', v: 2}"},
			variable:  "kube_kubeadm_apiserver_extra_args",
			outcome:   unsupported,
			inFile:    "v: 2",
			notInFile: "oidc",
		},
		"an admission plugin without its file": {
			files:     files{all: "kube_apiserver_enable_admission_plugins: [NodeRestriction, EventRateLimit]"},
			variable:  "kube_apiserver_enable_admission_plugins",
			outcome:   unsupported,
			note:      "EventRateLimit has no configuration",
			notInFile: "EventRateLimit",
		},
		"an admission plugin that needs no file": {
			files:    files{all: "kube_apiserver_enable_admission_plugins: [MutatingAdmissionWebhook]"},
			variable: "kube_apiserver_enable_admission_plugins",
			outcome:  carried,
			inFile:   "MutatingAdmissionWebhook",
		},
		"an authorizer without its file": {
			files: files{all: `
kube_kubeadm_apiserver_extra_args:
  authorization-mode: Node,RBAC,Webhook
  authorization-webhook-config-file: /etc/webhook.yaml`},
			variable:  "kube_kubeadm_apiserver_extra_args",
			outcome:   unsupported,
			note:      "the authorization mode Webhook",
			notInFile: "authorization",
		},
		"a flag that has been removed": {
			files:     files{all: "kube_kubeadm_controller_extra_args: {pod-eviction-timeout: 1m, v: 2}"},
			variable:  "kube_kubeadm_controller_extra_args",
			outcome:   unsupported,
			note:      "has no flag --pod-eviction-timeout",
			inFile:    "v: 2",
			notInFile: "eviction",
		},
		"a gate that has been removed": {
			files:     files{all: "kubelet_config_extra_args: {featureGates: {TTLAfterFinished: true, AllBeta: true}}"},
			variable:  "kubelet_config_extra_args",
			outcome:   unsupported,
			note:      "Its other items were left out",
			notInFile: "featureGates",
		},
		"a file that nothing writes": {
			files:     files{all: "kubelet_config_extra_args: {tlsCertFile: /etc/crt, tlsPrivateKeyFile: /etc/key}"},
			variable:  "kubelet_config_extra_args",
			outcome:   unsupported,
			note:      "nothing writes /etc/crt",
			notInFile: "tls",
		},
		"one key from two variables": {
			files: files{all: `
kube_cpu_reserved: 1
kubelet_config_extra_args: {kubeReserved: {cpu: '2'}}`},
			variable: "kube_cpu_reserved",
			outcome:  needless,
			note:     "overridden by kubelet_config",
			inFile:   `{cpu: "2"}`,
		},
		"one host's own version": {
			files:    files{all: "kube_version: 1.34.2", "host_vars/w2": "kube_version: 1.33.1"},
			variable: "kube_version",
			outcome:  carried,
			inFile:   "\n  version: 1.34.2",
		},
		"text that looks like YAML": {
			files:    files{all: `additional_sysctl: [{name: kernel.core_pattern, value: "|/bin/x # {a: b}"}]`},
			variable: "additional_sysctl",
			outcome:  carried,
			inFile:   `"|/bin/x # {a: b}"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			inventoryOf(t, c.files)
			result, _ := mustImport(t, ".")
			i := slices.IndexFunc(result.Variables, func(v kubespray.Variable) bool { return v.Name == c.variable })
			v := result.Variables[i]
			if v.Outcome != c.outcome || !strings.Contains(v.Note, c.note) {
				t.Errorf("got %+v, want %s with %q", v, c.outcome, c.note)
			}
			file := string(result.File)
			if c.notInFile != "" && strings.Contains(file, c.notInFile) {
				t.Errorf("want no %q in\n%s", c.notInFile, file)
			}
			if !strings.Contains(file, c.inFile) || strings.Contains(file+result.Report(), "hunter2") {
				t.Errorf("want %q and no password in\n%s", c.inFile, file)
			}
		})
	}
}

func TestProblems(t *testing.T) {
	for name, c := range map[string]struct {
		files  files
		want   string
		marked string // the start of the line that the file marks; empty if there is no file
	}{
		"placeholder": {
			files: files{"host_vars/w2": "\nip: CHANGEME"},
			want:  "host_vars/w2:2:1: error: ip: 'CHANGEME' is not an IP address",
		},
		"Latin-1 in YAML": {
			files: files{all: "a: 1\ncluster_name: m\xfcller"},
			want:  "all.yml:2:16: error: not valid YAML: this byte is not UTF-8",
		},
		"Latin-1 in INI, outside a comment": {
			files: files{"hosts": "# M\xfcller\n[kube_node]\nw # \xfc\n m\xfcller"},
			want:  "hosts:4:3: error: this byte is not UTF-8",
		},
		"needed vault value": {
			files: files{all: "kube_pods_subnet: !vault x"},
			want:  "all.yml:1:1: error: kube_pods_subnet: the value is needed",
		},
		"needed lookup": {
			files: files{all: "cluster_name: '{{ a }}'\na: \"{{ lookup('file', 'x') }}\""},
			want:  "all.yml:2:1: error: a: it calls a lookup",
		},
		"encrypted file": {
			files: files{all: "$ANSIBLE_VAULT;1.1;AES256\n00", "host_vars/w2": "ip: '{{ a }}'"},
			want:  "all.yml is encrypted and was not read",
		},
		"needed cycle": {
			files: files{all: "cluster_name: '{{ dns_domain }}'"},
			want:  "cluster_name -> dns_domain -> cluster_name",
		},
		"no hosts": {
			files: files{"hosts": "[web]\na"},
			want:  "no host is in kube_control_plane",
		},
		"group as a host": {
			files: files{"hosts": threeHosts + "[etcd]\nkube_control_plane"},
			want:  "hosts:7:1: error: kube_control_plane is a group",
		},
		"too many nodes": {
			files: files{"hosts": threeHosts + "n[1:9999]"},
			want:  "hosts:6:1: error: the cluster has 10002 hosts",
		},
		"no address": {
			files:  files{"hosts": "[kube-master]\ncp ansible_host=127.0.0.1"},
			want:   "hosts:2:1: error: cp has no ip",
			marked: "  - {name: cp",
		},
		"forwarded ports": {
			files:  files{"hosts": "[kube-master]\ncp\n[kube-node]\nw\n[all:vars]\nansible_host=192.0.2.1"},
			want:   "cp has no ip",
			marked: "  - {name: cp",
		},
		"two etcd members": {
			files:  files{"hosts": threeHosts + "[etcd]\ncp\nw1"},
			want:   "hosts:4:1: error: etcd would have 2 members",
			marked: "  - {name: w1",
		},
		"one address twice": {
			files:  files{"host_vars/w2": "ip: 192.0.2.21"},
			want:   "host_vars/w2:1:1: error: ip: 192.0.2.21 is already used by w1",
			marked: "  - {name: w2",
		},
		"networks overlap": {
			files:  files{all: "kube_pods_subnet: 10.233.0.0/16"},
			want:   "all.yml:1:1: error: kube_pods_subnet: ",
			marked: "  pods: 10.233.0.0/16",
		},
		"unknown backend": {
			files:  files{all: "kube_network_plugin: flannel\nflannel_backend_type: udp"},
			want:   "all.yml:2:1: error: flannel_backend_type: ",
			marked: "  backend: udp",
		},
		"IPv6 only": {
			files:  files{all: "ipv4_stack: false\nipv6_stack: true"},
			want:   "all.yml:1:1: error: ipv4_stack: the inventory is IPv6 only",
			marked: "  pods: ",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inventoryOf(t, c.files)
			result, problems := kubespray.Import("hosts", kubespray.Options{})
			refused := problems.HasErrors() && strings.Contains(problems.String(), c.want)
			if !refused || (result == nil) != (c.marked == "") {
				t.Fatalf("got a file: %v, and\n%v\nwant %q", result != nil, problems, c.want)
			}
			isMarked := func(line string) bool {
				return strings.HasPrefix(line, c.marked) && strings.Contains(line, "# FIXME: ")
			}
			if result != nil && !slices.ContainsFunc(strings.Split(string(result.File), "\n"), isMarked) {
				t.Errorf("%q is not marked in\n%s", c.marked, result.File)
			}
		})
	}
}

func TestNothingThatCannotWorkIsCarriedOver(t *testing.T) {
	// The file cannot be loaded until the user has decided on a name, a network and an address.
	inventoryOf(t, files{"hosts": "[kube_control_plane]\ncp\n", all: `
cluster_name: "my cluster"
kube_pods_subnet: 10.233.0.0/16
kube_apiserver_enable_admission_plugins: [PodSecurityPolicy]
event_ttl_duration: 2h`})
	result, _ := kubespray.Import("hosts", kubespray.Options{})
	for _, v := range result.Variables {
		if (v.Outcome == carried) != (v.Name == "event_ttl_duration") {
			t.Errorf("%s is %s: %s", v.Name, v.Outcome, v.Note)
		}
	}
}

func TestExtraVarsBeatAll(t *testing.T) {
	inventoryOf(t, files{
		"host_vars/cp": "cluster_name: own\nndots: 4",
		"more.yml":     "cluster_name: file\nkubelet_max_pods: 50",
	})
	_, c := mustImport(t, "hosts", "@more.yml", "cluster_name='last' ndots={{ 1 + 2 }}",
		`{"nameservers": ["192.0.2.53"], "disable_host_nameservers": true}`)
	if c.Name != "last" || c.DNS.Ndots != 3 || c.Kubernetes.MaxPods != 50 || len(c.DNS.Nameservers) != 1 {
		t.Errorf("got %+v", c.Shared)
	}
}

func TestFolder(t *testing.T) {
	inventoryOf(t, files{
		"stale.ini":                  "[kube_node]\nstale",
		"credentials/admin.creds":    "[kube_node]\nhunter2",
		"run.sh":                     "#!/bin/sh",
		"group_vars/k8s-cluster.yml": "a: 1",
	})
	result, problems := kubespray.Import(".", kubespray.Options{})
	if file := string(result.File); strings.Contains(file, "stale") || strings.Contains(file, "hunter2") {
		t.Errorf("got\n%s", file)
	}
	for _, want := range []string{
		"stale.ini: warning: not read",
		"run.sh: warning: not read",
		"k8s-cluster.yml: warning: not read, by Ansible either",
	} {
		if !strings.Contains(problems.String(), want) {
			t.Errorf("want %q in\n%v", want, problems)
		}
	}
}

func TestLinksStayInside(t *testing.T) {
	inventoryOf(t, files{
		"outside.yml":            "cluster_name: outside",
		"in/hosts":               threeHosts,
		"in/group_vars/etcd.yml": "cluster_name: inside",
	})
	link := func(target, name string) {
		if err := os.Symlink(target, "in/group_vars/"+name); err != nil {
			t.Fatal(err)
		}
	}
	link("etcd.yml", "all.yml")
	if _, c := mustImport(t, "in"); c.Name != "inside" {
		t.Errorf("the name is %s", c.Name)
	}
	link("../../outside.yml", "kube_node.yml")
	result, problems := kubespray.Import("in", kubespray.Options{})
	if result != nil || !strings.Contains(problems.String(), "kube_node.yml: error: this link leads out") {
		t.Errorf("got %v", problems)
	}
}
