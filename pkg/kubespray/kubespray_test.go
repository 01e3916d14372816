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
	return result, c
}

func TestFixtures(t *testing.T) {
	for _, name := range []string{"racks", "legacy", "everything"} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(filepath.Join(fixtures, name))
			result, _ := mustImport(t, "inventory")
			for file, got := range map[string]string{"imported.yaml": string(result.File), "report.txt": result.Report()} {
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
				if result, _ := mustImport(t, dir); string(result.File) != read(t, filepath.Join(fixtures, name, "imported.yaml")) {
					t.Errorf("got\n%s", result.File)
				}
			})
		}
	}
}

const threeHosts = "[kube_control_plane]\ncp ip=192.0.2.11\n[kube_node]\nw1 ip=192.0.2.21\nw2\n"

// inventoryOf writes files, given as alternating names and texts, and enters their folder.
func inventoryOf(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	write(t, "hosts", threeHosts)
	for file := range slices.Chunk(files, 2) {
		write(t, file[0], file[1])
	}
}

func TestOutcomes(t *testing.T) {
	const all, carried, needless, unsupported = "group_vars/all.yml", kubespray.CarriedOver, kubespray.NotNeeded, kubespray.NotSupported
	for name, c := range map[string]struct {
		files    []string
		variable string
		outcome  kubespray.Outcome
		note     string
		inFile   string
	}{
		"a default in other spelling": {[]string{all, "kube_log_level: '2'"}, "kube_log_level", needless, "default", ""},
		"a changed value":             {[]string{all, "kube_log_level: 4"}, "kube_log_level", unsupported, "extraArgs", ""},
		"a protection turned off":     {[]string{all, "kubelet_fail_swap_on: false"}, "kubelet_fail_swap_on", unsupported, "kubernetes.kubelet", ""},
		"an add-on that is off":       {[]string{all, "metallb_protocol: bgp"}, "metallb_protocol", needless, "not in use", ""},
		"an add-on that is on":        {[]string{all, "metallb_enabled: yes\nmetallb_protocol: bgp"}, "metallb_protocol", unsupported, "add-ons", ""},
		"a cycle that is not needed":  {[]string{all, "bin_dir: '{{ bin_dir }}'"}, "bin_dir", needless, "paths", ""},
		"a fact":                      {[]string{"host_vars/w2", "ip: '{{ ansible_eth1.ipv4.address }}'\nansible_host: 192.0.2.9"}, "ip", unsupported, "ansible_eth1", "{name: w2}"},
		"hosts that disagree":         {[]string{"host_vars/w1", "kube_pods_subnet: 10.9.0.0/16"}, "kube_pods_subnet", unsupported, "one value for all", ""},
		"a template that disagrees":   {[]string{all, "kubelet_max_pods: '{{ 90 + inventory_hostname | length + (ip is defined) | int }}'"}, "kubelet_max_pods", unsupported, "host to host", ""},
		"a flag that parbake owns":    {[]string{all, "kube_kubeadm_apiserver_extra_args: {secure-port: 1, v: 2}"}, "kube_kubeadm_apiserver_extra_args", unsupported, "secure-port", "v: 2"},
		"a label made of a token":     {[]string{all, "my_token: hunter2\nnode_labels: {a: '{{ my_token }}'}"}, "node_labels", unsupported, "password, token", ""},
		"a mirror with a login":       {[]string{all, "docker_registry_mirrors: ['https://u:hunter2@m.example']"}, "docker_registry_mirrors", unsupported, "password, token", ""},
		"a proxy from a lookup":       {[]string{all, `http_proxy: "{{ lookup('env', 'P') }}"`}, "http_proxy", carried, "export", "{env: PARBAKE_HTTP_PROXY}"},
		"tuning that is out of reach": {[]string{all, "event_ttl_duration: '{{ elsewhere }}'"}, "event_ttl_duration", unsupported, "elsewhere is not defined", ""},
		"one key from two variables": {
			[]string{all, "kube_cpu_reserved: 1\nkubelet_config_extra_args: {kubeReserved: {cpu: '2'}}"}, "kube_cpu_reserved", needless, "overridden by kubelet_config", `{cpu: "2"}`,
		},
		"one host's own version": {[]string{all, "kube_version: 1.34.2", "host_vars/w2", "kube_version: 1.33.1"}, "kube_version", carried, "", "\n  version: 1.34.2"},
		"text that looks like YAML": {
			[]string{all, `additional_sysctl: [{name: kernel.core_pattern, value: "|/bin/x # {a: b}"}]`}, "additional_sysctl", carried, "", `"|/bin/x # {a: b}"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			inventoryOf(t, c.files...)
			result, _ := mustImport(t, ".")
			v := result.Variables[slices.IndexFunc(result.Variables, func(v kubespray.Variable) bool { return v.Name == c.variable })]
			if v.Outcome != c.outcome || !strings.Contains(v.Note, c.note) {
				t.Errorf("got %+v, want %s with %q", v, c.outcome, c.note)
			}
			if file := string(result.File); !strings.Contains(file, c.inFile) || strings.Contains(file+result.Report(), "hunter2") {
				t.Errorf("want %q and no password in\n%s", c.inFile, file)
			}
		})
	}
}

func TestProblems(t *testing.T) {
	const all = "group_vars/all.yml"
	for name, c := range map[string]struct {
		files  []string
		want   string
		marked string // the start of the line that the file marks; empty if there is no file
	}{
		"placeholder":        {[]string{"host_vars/w2", "\nip: CHANGEME"}, "host_vars/w2:2:1: error: ip: 'CHANGEME' is not an IP address", ""},
		"needed vault value": {[]string{all, "kube_pods_subnet: !vault x"}, "all.yml:1:1: error: kube_pods_subnet: the value is needed", ""},
		"needed lookup":      {[]string{all, "cluster_name: '{{ a }}'\na: \"{{ lookup('file', 'x') }}\""}, "all.yml:2:1: error: a: it calls a lookup", ""},
		"encrypted file":     {[]string{all, "$ANSIBLE_VAULT;1.1;AES256\n00", "host_vars/w2", "ip: '{{ a }}'"}, "all.yml is encrypted and was not read", ""},
		"needed cycle":       {[]string{all, "cluster_name: '{{ dns_domain }}'"}, "cluster_name -> dns_domain -> cluster_name", ""},
		"no hosts":           {[]string{"hosts", "[web]\na"}, "no host is in kube_control_plane", ""},
		"group as a host":    {[]string{"hosts", threeHosts + "[etcd]\nkube_control_plane"}, "hosts:7:1: error: kube_control_plane is a group", ""},
		"too many nodes":     {[]string{"hosts", threeHosts + "n[1:9999]"}, "hosts:6:1: error: the cluster has 10002 hosts", ""},
		"no address":         {[]string{"hosts", "[kube-master]\ncp ansible_host=127.0.0.1"}, "hosts:2:1: error: cp has no ip", "  - {name: cp"},
		"forwarded ports":    {[]string{"hosts", "[kube-master]\ncp\n[kube-node]\nw\n[all:vars]\nansible_host=192.0.2.1"}, "cp has no ip", "  - {name: cp"},
		"two etcd members":   {[]string{"hosts", threeHosts + "[etcd]\ncp\nw1"}, "hosts:4:1: error: etcd would have 2 members", "  - {name: w1"},
		"one address twice":  {[]string{"host_vars/w2", "ip: 192.0.2.21"}, "host_vars/w2:1:1: error: ip: 192.0.2.21 is already used by w1", "  - {name: w2"},
		"networks overlap":   {[]string{all, "kube_pods_subnet: 10.233.0.0/16"}, "all.yml:1:1: error: kube_pods_subnet: ", "  pods: 10.233.0.0/16"},
		"unknown backend":    {[]string{all, "kube_network_plugin: flannel\nflannel_backend_type: udp"}, "all.yml:2:1: error: flannel_backend_type: ", "  backend: udp"},
		"IPv6 only":          {[]string{all, "ipv4_stack: false\nipv6_stack: true"}, "all.yml:1:1: error: ipv4_stack: the inventory is IPv6 only", "  pods: "},
	} {
		t.Run(name, func(t *testing.T) {
			inventoryOf(t, c.files...)
			result, problems := kubespray.Import("hosts", kubespray.Options{})
			if !problems.HasErrors() || !strings.Contains(problems.String(), c.want) || (result == nil) != (c.marked == "") {
				t.Fatalf("got a file: %v, and\n%v\nwant %q", result != nil, problems, c.want)
			}
			if result != nil && !slices.ContainsFunc(strings.Split(string(result.File), "\n"), func(line string) bool {
				return strings.HasPrefix(line, c.marked) && strings.Contains(line, "# FIXME: ")
			}) {
				t.Errorf("%q is not marked in\n%s", c.marked, result.File)
			}
		})
	}
}

func TestExtraVarsBeatAll(t *testing.T) {
	inventoryOf(t, "host_vars/cp", "cluster_name: own\nndots: 4", "more.yml", "cluster_name: file\nkubelet_max_pods: 50")
	_, c := mustImport(t, "hosts", "@more.yml", "cluster_name='last' ndots={{ 1 + 2 }}",
		`{"nameservers": ["192.0.2.53"], "disable_host_nameservers": true}`)
	if c.Name != "last" || c.DNS.Ndots != 3 || c.Kubernetes.MaxPods != 50 || len(c.DNS.Nameservers) != 1 {
		t.Errorf("got %+v", c.Shared)
	}
}

func TestFolder(t *testing.T) {
	inventoryOf(t, "stale.ini", "[kube_node]\nstale", "credentials/admin.creds", "[kube_node]\nhunter2", "run.sh", "#!/bin/sh", "group_vars/k8s-cluster.yml", "a: 1")
	result, problems := kubespray.Import(".", kubespray.Options{})
	if file := string(result.File); strings.Contains(file, "stale") || strings.Contains(file, "hunter2") {
		t.Errorf("got\n%s", file)
	}
	for _, want := range []string{"stale.ini: warning: not read", "run.sh: warning: not read", "k8s-cluster.yml: warning: not read, by Ansible either"} {
		if !strings.Contains(problems.String(), want) {
			t.Errorf("want %q in\n%v", want, problems)
		}
	}
}

func TestLinksStayInside(t *testing.T) {
	inventoryOf(t, "outside.yml", "cluster_name: outside", "in/hosts", threeHosts, "in/group_vars/etcd.yml", "cluster_name: inside")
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
	if result, problems := kubespray.Import("in", kubespray.Options{}); result != nil || !strings.Contains(problems.String(), "kube_node.yml: error: this link leads out") {
		t.Errorf("got %v", problems)
	}
}
