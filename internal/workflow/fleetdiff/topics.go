package fleetdiff

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/pkg/cluster"
)

// topic is a fact that all nodes of a running cluster have agreed on.
type topic struct {
	name, breaks string
	// of reads it from a cluster file. An empty value means that the cluster has no such thing.
	of func(*cluster.Cluster) string
	// pattern finds it in a config that was built earlier, in the text that follows marker.
	marker  string
	pattern *regexp.Regexp
	// fatal narrows the changes that matter. Without it, all do.
	fatal func(before, after string) bool
}

const startAnew = "; build a new cluster and move the workloads"

var etcdMembers = &topic{
	name:   "the etcd member list",
	breaks: "a plain roll would cost the quorum; take a snapshot, and add and remove members before you re-image one that stays",
	of: func(c *cluster.Cluster) string {
		if c.Etcd.External != nil {
			return "external"
		}
		return join(c.EtcdMembers(), func(n *cluster.Node) string { return n.Name + "=" + n.AccessAddress().String() })
	},
	marker: "ETCD_INITIAL_CLUSTER=", pattern: regexp.MustCompile(`^"?([^"\s]+)`),
}

var topics = []*topic{
	{
		name: "the pod network", breaks: "nodes keep their leases in the old one, and old and new cannot reach each other" + startAnew,
		of:     func(c *cluster.Cluster) string { return families(c, c.Network.Pods, c.Network.PodsV6) },
		marker: "podSubnet: ", pattern: plainValue,
	},
	{
		name: "the pod network", breaks: "etcd keeps the old one, and flannel refuses to start on another" + startAnew,
		marker: `"Network":`, pattern: regexp.MustCompile(`^\s*"([^"]+)`),
	},
	{
		name: "each node's share of the pod network", breaks: "new shares overlap those that are handed out" + startAnew,
		of: func(c *cluster.Cluster) string {
			return families(c, fmt.Sprint("/", c.Network.NodePrefix), fmt.Sprint("/", c.Network.NodePrefixV6))
		},
		marker: `"SubnetLen":`, pattern: regexp.MustCompile(`^\s*(\d+)`),
	},
	{
		name: "the Service network", breaks: "existing Services, the API's and DNS among them, keep their old addresses" + startAnew,
		of: func(c *cluster.Cluster) string {
			return when(c.Flannel.Mode != cluster.FlannelDocker, families(c, c.Network.Services, c.Network.ServicesV6))
		},
		marker: "serviceSubnet: ", pattern: plainValue,
	},
	{
		name: "the DNS domain", breaks: "running pods and service account tokens name the old one" + startAnew,
		of:     func(c *cluster.Cluster) string { return when(c.Flannel.Mode != cluster.FlannelDocker, c.DNS.Domain) },
		marker: "clusterDomain: ", pattern: plainValue,
	},
	etcdMembers,
	{
		name: "flannel.mode", breaks: "old and new nodes share no container network" + startAnew,
		of: func(c *cluster.Cluster) string { return string(c.Flannel.Mode) },
	},
	{
		name: "flannel's transport", breaks: "containers on old and new nodes cannot reach each other until all nodes have it; plan for an outage",
		of: func(c *cluster.Cluster) string {
			f := c.Flannel
			return when(f.Mode != cluster.FlannelNone, string(f.Backend)+
				when(f.Backend == cluster.VXLAN, fmt.Sprint(" VNI ", f.VNI))+when(f.Backend != cluster.HostGW, fmt.Sprint(" port ", f.Port)))
		},
	},
	{
		name: "flannel.etcdPrefix", breaks: "new nodes do not see the old nodes' leases, and take the same subnets" + startAnew,
		of: func(c *cluster.Cluster) string {
			return when(c.Flannel.Mode == cluster.FlannelDocker, c.Flannel.EtcdPrefix)
		},
	},
	{
		name: "the API endpoint", breaks: "old nodes go on dialling the old one; keep it reachable, and in kubernetes.certSANs, until all are re-imaged",
		of:     func(c *cluster.Cluster) string { return when(c.RunsKubeadm(), c.APIEndpoint().String()) },
		marker: "controlPlaneEndpoint: ", pattern: plainValue,
	},
	{
		name: "Kubernetes", breaks: "a control plane can only move up, by one minor version; roll out each minor in turn",
		of: func(c *cluster.Cluster) string {
			return join(c.ControlPlane(), func(n *cluster.Node) string { return n.Kubernetes.Version.String() })
		},
		marker: "kubernetesVersion: ", pattern: plainValue, fatal: skipsMinor,
	},
	{
		name: "etcd", breaks: "its members can only move up, by one minor version; roll out each minor in turn",
		of:     func(c *cluster.Cluster) string { return when(len(c.EtcdMembers()) > 0, c.Etcd.Version.String()) },
		marker: "/etcd/releases/download/", pattern: regexp.MustCompile(`^v([\d.]+)`), fatal: skipsMinor,
	},
}

var plainValue = regexp.MustCompile(`^["']?([^"'\s]+)`)

func when(condition bool, value string) string {
	if condition {
		return value
	}
	return ""
}

func families(c *cluster.Cluster, v4, v6 any) string {
	return fmt.Sprint(v4) + when(c.Network.DualStack(), fmt.Sprint(",", v6))
}

// join lists the distinct values that nodes have.
func join(nodes []*cluster.Node, value func(*cluster.Node) string) string {
	values := map[string]bool{}
	for _, n := range nodes {
		values[value(n)] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(values)), ",")
}

// skipsMinor reports whether any new version is more than a minor ahead of an old one, or all are behind one.
func skipsMinor(before, after string) bool {
	oldLow, oldHigh := minors(before)
	_, newHigh := minors(after)
	return newHigh > oldLow+1 || newHigh < oldHigh
}

func minors(versions string) (low, high int) {
	var all []int
	for text := range strings.SplitSeq(versions, ",") {
		var v cluster.Version
		_ = v.UnmarshalText([]byte(text)) // one that cannot be read counts as far from any other
		all = append(all, v.Minor)
	}
	return slices.Min(all), slices.Max(all)
}

func (t *topic) find(e inspect.Entry) string {
	if _, rest, ok := strings.Cut(e.Contents, t.marker); ok && t.pattern != nil {
		if found := t.pattern.FindStringSubmatch(rest); found != nil {
			return found[1]
		}
	}
	return ""
}

func (t *topic) check(hazards []Hazard, before, after string) []Hazard {
	if before == "" || after == "" || before == after || t.fatal != nil && !t.fatal(before, after) {
		return hazards
	}
	return append(hazards, Hazard{t.name, before, after, t.breaks})
}
