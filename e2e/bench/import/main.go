// Command import times parbake import kubespray beside ansible-inventory --list,
// which only reads the same inventory.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const runs = 9

func main() {
	log.SetFlags(0)
	hosts := flag.Int("hosts", 5000, "the size of the larger inventory; the smaller has a tenth")
	flag.Parse()
	if err := run(*hosts); err != nil {
		log.Fatal(err)
	}
}

func run(hosts int) error {
	dir, err := os.MkdirTemp("", "parbake-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	_, source, _, _ := runtime.Caller(0)
	binary := filepath.Join(dir, "parbake")
	if _, err := median(1, "go", "build", "-C", filepath.Join(filepath.Dir(source), "../../.."), "-o", binary, "./cmd/parbake"); err != nil {
		return err
	}
	fmt.Printf("%d processors; parbake is the median of %d runs, ansible-inventory is one run\n\n", runtime.NumCPU(), runs)
	fmt.Println("| Format | Hosts | `parbake import kubespray` | `ansible-inventory --list` | Ratio | Growth |")
	fmt.Println("|---|--:|--:|--:|--:|--:|")
	for _, format := range []string{"ini", "yaml"} {
		var previous time.Duration
		for _, size := range []int{hosts / 10, hosts} {
			path, err := writeInventory(filepath.Join(dir, fmt.Sprint(format, size)), format, size)
			if err != nil {
				return err
			}
			ours, err := median(runs, binary, "import", "kubespray", path, "--strict", "-o", path+".out")
			if err != nil {
				return err
			}
			theirs, err := median(1, "ansible-inventory", "-i", path, "--list")
			if err != nil {
				return err
			}
			growth := ""
			if previous != 0 {
				growth = fmt.Sprintf("%.1f×", ours.Seconds()/previous.Seconds())
			}
			fmt.Printf("| %s | %d | %.3f s | %.1f s | %.0f× | %s |\n", format, size, ours.Seconds(), theirs.Seconds(), theirs.Seconds()/ours.Seconds(), growth)
			previous = ours
		}
	}
	fmt.Println("\nTargets: at 5000 hosts a ratio of at least 10×; growth of at most 12×.")
	return nil
}

func median(runs int, program string, args ...string) (time.Duration, error) {
	times := make([]time.Duration, runs)
	for i := range times {
		cmd, stderr := exec.Command(program, args...), &strings.Builder{}
		cmd.Env, cmd.Stderr = append(os.Environ(), "ANSIBLE_INVENTORY_UNPARSED_FAILED=1", "LC_ALL=C.UTF-8"), stderr
		start := time.Now()
		if err := cmd.Run(); err != nil {
			return 0, fmt.Errorf("%s: %w\n%s", cmd, err, stderr)
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[runs/2], nil
}

// There are few group variables, which favours Ansible: it prints each once for every host.
const groupVars = `kube_network_plugin: flannel
kube_pods_subnet: 10.64.0.0/10
kube_service_addresses: 10.32.0.0/16
cluster_name: bench.example
dns_domain: "{{ cluster_name }}"
upstream_dns_servers: [192.0.2.53]
node_labels: {topology.kubernetes.io/zone: "rack-{{ rack }}"}
`

// writeInventory gives every host its own addresses, and a label from a template.
func writeInventory(dir, format string, hosts int) (string, error) {
	section, host, ending := "[%s]\n", "node%d ansible_host=%s ip=%[2]s rack=%d\n", "[k8s_cluster:children]\nkube_control_plane\nkube_node\n"
	if format == "yaml" {
		section, host = "%s:\n  hosts:\n", "    node%d:\n      ansible_host: %s\n      ip: %[2]s\n      rack: %d\n"
		ending = "k8s_cluster:\n  children:\n    kube_control_plane:\n    kube_node:\n"
	}
	var text strings.Builder
	for i := range hosts {
		if group, starts := map[int]string{0: "kube_control_plane", 3: "kube_node"}[i]; starts {
			fmt.Fprintf(&text, section, group)
		}
		fmt.Fprintf(&text, host, i, fmt.Sprintf("10.0.%d.%d", i/250, 1+i%250), i/40)
	}
	if err := os.MkdirAll(filepath.Join(dir, "group_vars"), 0o755); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, "group_vars", "k8s_cluster.yml"), []byte(groupVars), 0o644); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "hosts."+format)
	return path, os.WriteFile(path, []byte(text.String()+ending), 0o644)
}
