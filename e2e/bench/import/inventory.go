package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const controlPlaneHosts = 3

// There are few group variables, which favours Ansible: it prints each once for every host.
const groupVars = `kube_network_plugin: flannel
kube_pods_subnet: 10.64.0.0/10
kube_service_addresses: 10.32.0.0/16
cluster_name: bench.example
dns_domain: "{{ cluster_name }}"
upstream_dns_servers: [192.0.2.53]
disable_host_nameservers: true
node_labels: {topology.kubernetes.io/zone: "rack-{{ rack }}"}
`

// A format says how an inventory begins a group, lists a host, and ends.
type format struct {
	title, file         string
	group, host, ending string
}

var formats = []format{
	{
		title:  "INI",
		file:   "hosts.ini",
		group:  "[%s]\n",
		host:   "node%d ansible_host=%s ip=%[2]s rack=%d\n",
		ending: "[k8s_cluster:children]\nkube_control_plane\nkube_node\n",
	},
	{
		title:  "YAML",
		file:   "hosts.yaml",
		group:  "%s:\n  hosts:\n",
		host:   "    node%d:\n      ansible_host: %s\n      ip: %[2]s\n      rack: %d\n",
		ending: "k8s_cluster:\n  children:\n    kube_control_plane:\n    kube_node:\n",
	},
}

// writeInventory gives every host its own addresses, and a label from a template.
func (f format) writeInventory(dir string, hosts int) (string, error) {
	var text strings.Builder
	for i := range hosts {
		switch i {
		case 0:
			fmt.Fprintf(&text, f.group, "kube_control_plane")
		case controlPlaneHosts:
			fmt.Fprintf(&text, f.group, "kube_node")
		}
		fmt.Fprintf(&text, f.host, i, fmt.Sprintf("10.0.%d.%d", i/250, 1+i%250), i/40)
	}
	if err := os.MkdirAll(filepath.Join(dir, "group_vars"), 0o755); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, "group_vars", "k8s_cluster.yml"), []byte(groupVars), 0o644); err != nil {
		return "", err
	}
	path := filepath.Join(dir, f.file)
	return path, os.WriteFile(path, []byte(text.String()+f.ending), 0o644)
}
