// Package etcd runs an etcd member on a node, and gives other programs their way in.
package etcd

import (
	"embed"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/secrets"
)

//go:embed *.service *.sh *.timer
var files embed.FS

var sources = plan.Embedded(files)

const (
	certDir = "/etc/ssl/etcd/ssl"
	envPath = "/etc/etcd/etcd.env"
)

var memberFiles = Files{CA: certDir + "/ca.pem", Cert: certDir + "/member.pem", Key: certDir + "/member-key.pem"}

// Concern is a member of etcd.
var Concern = plan.Concern{Add: Add, Handle: Handle, Invariants: []*plan.Invariant{members, version}}

// Add makes the node a member of etcd, if it has that role.
func Add(p *plan.Plan) {
	if !p.Node.Has(cluster.RoleEtcd) {
		return
	}
	download(p, "etcd", "etcdctl", "etcdutl").
		Because("etcd, its client, and its tool for snapshots.", "etcd.version").
		OnChange(plan.Restart)
	peers := p.Cluster.EtcdMembers()
	p.TCP(clientPort).From(clients(p.Cluster)).Because("etcd's clients.", "roles")
	p.TCP(peerPort).From(peers).Because("etcd's other members.", "roles")
	p.TCP(answerPort).From(peers).
		Because("An empty member asks here whether a cluster exists, before it bootstraps one.", "roles")
	addExtraPorts(p)
	p.Uses(members, version)
	p.Facts[record.EtcdAddress] = p.Node.AccessAddress().String()

	addCertificate(p)
	p.File(envPath, plan.Env(withExtraArgs(p.Cluster, environment(p))...)).
		Because("This member's settings, and the list of all members.",
			"name", "roles", "ip", "accessIP", "etcd.awaitRestore", "etcd.extraArgs", "kubernetes.vip").
		OnChange(plan.Restart)
	sources.Unit(p, "etcd.service").Enable().
		Because("Runs this node's member of etcd.", "roles").
		OnChange(plan.Restart)

	// Each script is read afresh when it is called.
	script := func(name, why string) { sources.Script(p, name).Because(why, "roles").OnChange(plan.Live) }
	p.Script("parbake-etcd-start", sources.Fill(p, "parbake-etcd-start.sh", "@ETCD@", command(p.Cluster))).
		Because("Decides whether an empty member bootstraps a cluster, joins the live one or waits.",
			"roles", "kubernetes.hardening").
		OnChange(plan.Live)
	script("parbake-etcd-promote", "Gives a member that joined as a learner its vote, once it has caught up.")

	const whyAnswer = "Tells the other members whether this one knows of a cluster."
	sources.Unit(p, "parbake-etcd-answer.service").Because(whyAnswer, "roles").OnChange(plan.Restart)
	sources.Script(p, "parbake-etcd-answer").Because(whyAnswer, "roles").OnChange(plan.Restart)

	script("parbake-etcdctl", "For operators: etcdctl with this member's endpoints and certificate.")
	script("parbake-etcd-wait", "For operators: waits until the next member can be taken down.")
	p.Script("parbake-etcd-restore", sources.Fill(p, "parbake-etcd-restore.sh", "@BUMP@", revisionBump(p.Cluster))).
		Because("For operators: starts etcd again from a snapshot.", "roles", "etcd.backup").
		OnChange(plan.Live)

	addBackup(p)
}

// clients returns the nodes that use etcd, or nil if any node may, as every Docker host does.
func clients(c *cluster.Cluster) []*cluster.Node {
	if c.Flannel.Mode == cluster.FlannelDocker || len(c.ControlPlane()) == 0 {
		return nil
	}
	return slices.Concat(c.EtcdMembers(), c.ControlPlane())
}

// command starts etcd. An audit of the CIS benchmark looks for the data's folder on the command line,
// and etcd refuses a flag whose variable is set too. Source: verifyEnv in etcd's pkg/flags.
func command(c *cluster.Cluster) string {
	if c.Kubernetes.Hardening == cluster.HardeningCIS {
		return `env --unset=ETCD_DATA_DIR etcd --data-dir="$ETCD_DATA_DIR"`
	}
	return "etcd"
}

func addCertificate(p *plan.Plan) {
	n := p.Node
	addresses := []netip.Addr{loopback}
	for _, ip := range n.IP {
		addresses = append(addresses, ip.Addr)
	}
	if n.AccessAddress() != n.Address() {
		addresses = append(addresses, n.AccessIP)
	}
	authority := secrets.EtcdAuthority(p.Cluster)
	pair := p.Issue(secrets.Request{
		Authority:  authority,
		CommonName: "etcd:" + n.Name,
		Names:      []string{n.Name, "localhost"},
		Addresses:  addresses,
	})
	const why = "How this member, its peers and its clients know each other."
	p.File(memberFiles.CA, p.Trust(authority)).Because(why, "roles").OnChange(plan.Restart)
	p.File(memberFiles.Cert, pair.Cert).Because(why, "name", "ip", "accessIP", "keyGeneration").OnChange(plan.Restart)
	p.Private(memberFiles.Key, pair.Key).Because(why, "name", "keyGeneration").OnChange(plan.Restart)

	// Whoever can write to Kubernetes' etcd can make themselves its administrator.
	if authority == secrets.Etcd {
		p.HoldsAuthorityKey = true
	}
}

var loopback = netip.MustParseAddr("127.0.0.1")

// Timing returns the heartbeat interval and the election timeout in milliseconds, before etcd.extraArgs.
func Timing(c *cluster.Cluster) (heartbeat, election int) {
	if len(c.EtcdMembers()) == 1 || c.Kubernetes.VIP.IsValid() {
		// etcd's own defaults. A lone member cannot lose its lead, but each start waits for up to one timeout.
		// A floating address cannot move until there is a leader, which takes up to two timeouts.
		return 100, 1000
	}
	// Kubespray's timing, which rides out a busy disk or a short partition.
	return 250, 5000
}

// environment returns names and values in turn.
func environment(p *plan.Plan) []string {
	n := p.Node
	var peers, others []string
	for _, member := range p.Cluster.EtcdMembers() {
		addr := member.AccessAddress()
		peers = append(peers, member.Name+"="+url(addr, peerPort))
		if member != n {
			others = append(others, member.Name+","+url(addr, answerPort)+"/answer,"+url(addr, clientPort))
		}
	}
	heartbeat, election := Timing(p.Cluster)
	return []string{
		"ETCD_NAME", n.Name,
		"ETCD_DATA_DIR", cluster.EtcdDataDir,
		"ETCD_LISTEN_CLIENT_URLS", url(n.Address(), clientPort) + "," + url(loopback, clientPort),
		"ETCD_LISTEN_PEER_URLS", url(n.Address(), peerPort),
		"ETCD_ADVERTISE_CLIENT_URLS", url(n.AccessAddress(), clientPort),
		"ETCD_INITIAL_ADVERTISE_PEER_URLS", url(n.AccessAddress(), peerPort),
		"ETCD_INITIAL_CLUSTER", strings.Join(peers, ","),
		"ETCD_INITIAL_CLUSTER_TOKEN", p.Cluster.Name,
		"ETCD_HEARTBEAT_INTERVAL", strconv.Itoa(heartbeat),
		"ETCD_ELECTION_TIMEOUT", strconv.Itoa(election),
		"ETCD_AUTO_COMPACTION_RETENTION", "8h",
		// The check would keep a wiped member out while any other is down. A learner cannot cost the quorum.
		"ETCD_STRICT_RECONFIG_CHECK", "false",
		"ETCD_CLIENT_CERT_AUTH", "true",
		"ETCD_TRUSTED_CA_FILE", memberFiles.CA,
		"ETCD_CERT_FILE", memberFiles.Cert,
		"ETCD_KEY_FILE", memberFiles.Key,
		"ETCD_PEER_CLIENT_CERT_AUTH", "true",
		"ETCD_PEER_TRUSTED_CA_FILE", memberFiles.CA,
		"ETCD_PEER_CERT_FILE", memberFiles.Cert,
		"ETCD_PEER_KEY_FILE", memberFiles.Key,
		"ETCDCTL_ENDPOINTS", strings.Join(Endpoints(p.Cluster), ","),
		"ETCDCTL_CACERT", memberFiles.CA,
		"ETCDCTL_CERT", memberFiles.Cert,
		"ETCDCTL_KEY", memberFiles.Key,
		"MEMBER_ADDRESS", n.Address().String(),
		"ANSWER_LISTEN", netip.AddrPortFrom(n.Address(), answerPort).String(),
		"OTHER_MEMBERS", strings.Join(others, " "),
		"AWAIT_RESTORE", plan.Flag(p.Cluster.Etcd.AwaitRestore),
	}
}
