package etcd

import (
	"net/netip"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/secrets"
)

const (
	clientPort = 2379
	peerPort   = 2380
	answerPort = 2382
)

// Files are the paths of a client's authority, certificate and key. They are
// empty for an external etcd that takes no certificate.
type Files struct{ CA, Cert, Key string }

// Endpoints returns the client URLs of the cluster's etcd.
func Endpoints(c *cluster.Cluster) []string {
	if c.Etcd.External != nil {
		return c.Etcd.External.Endpoints
	}
	var endpoints []string
	for _, member := range c.EtcdMembers() {
		endpoints = append(endpoints, url(member.AccessAddress(), clientPort))
	}
	return endpoints
}

// AddClient gives a program on the node its credentials for the cluster's etcd, at the
// wanted paths. It returns the paths to use, which differ for files already on the node.
func AddClient(p *plan.Plan, program string, wanted Files) Files {
	why := "How " + program + " and etcd know each other."
	if p.Cluster.Etcd.External != nil {
		return addExternalClient(p, wanted, why)
	}
	authority := secrets.EtcdAuthority(p.Cluster)
	pair := p.Issue(secrets.Request{Authority: authority, CommonName: program + ":" + p.Node.Name})
	p.File(wanted.CA, p.Trust(authority)).Because(why, "etcd.external").OnChange(plan.Restart)
	p.File(wanted.Cert, pair.Cert).Because(why, "name", "keyGeneration").OnChange(plan.Restart)
	p.Private(wanted.Key, pair.Key).Because(why, "name", "keyGeneration").OnChange(plan.Restart)
	return wanted
}

func addExternalClient(p *plan.Plan, wanted Files, why string) Files {
	p.Uses(members)
	place := func(source cluster.PEM, path, key string) string {
		if !source.IsSet() || source.OnNode != "" {
			return source.OnNode
		}
		p.File(path, p.Values.PEM(source)).
			PrivateIf(key == "key" || source.IsDeferred()).
			Because(why, "etcd.external."+key).
			OnChange(plan.Restart)
		return path
	}
	external := p.Cluster.Etcd.External
	return Files{
		CA:   place(external.CA, wanted.CA, "ca"),
		Cert: place(external.Cert, wanted.Cert, "cert"),
		Key:  place(external.Key, wanted.Key, "key"),
	}
}

// DownloadClient has the node download etcdctl, unless it has it as a member.
func DownloadClient(p *plan.Plan) {
	if !p.Node.Has(cluster.RoleEtcd) {
		download(p, "etcdctl").
			Because("Stores flannel's network config in etcd, or elects the holder of kubernetes.vip.", "etcd.version").
			OnChange(plan.Live)
	}
}

func download(p *plan.Plan, programs ...string) *plan.Reason {
	return p.Download(catalog.EtcdDownload(p.Cluster.Etcd.Version, string(p.Node.Arch), programs...))
}

func url(addr netip.Addr, port uint16) string {
	return "https://" + netip.AddrPortFrom(addr, port).String()
}
