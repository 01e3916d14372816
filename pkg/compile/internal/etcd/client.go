package etcd

import (
	"net/netip"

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
	external := p.Cluster.Etcd.External
	if external == nil {
		authority := secrets.EtcdAuthority(p.Cluster)
		pair := p.Keys.Issue(secrets.Request{Authority: authority, CommonName: program + ":" + p.Node.Name, Generation: p.Node.KeyGeneration})
		p.File(wanted.CA, p.Keys.Authority(authority).FirstCert()).Because(why, "etcd.external")
		p.File(wanted.Cert, pair.Cert).Because(why, "name", "keyGeneration")
		p.Private(wanted.Key, pair.Key).Because(why, "name", "keyGeneration")
		return wanted
	}
	place := func(source cluster.PEM, path, key string) string {
		switch {
		case !source.IsSet() || source.OnNode != "":
			return source.OnNode
		case key == "key" || source.IsDeferred():
			p.Private(path, p.Values.PEM(source)).Because(why, "etcd.external."+key)
		default:
			p.File(path, p.Values.PEM(source)).Because(why, "etcd.external."+key)
		}
		return path
	}
	return Files{place(external.CA, wanted.CA, "ca"), place(external.Cert, wanted.Cert, "cert"), place(external.Key, wanted.Key, "key")}
}

func url(addr netip.Addr, port uint16) string {
	return "https://" + netip.AddrPortFrom(addr, port).String()
}
