package cluster

import (
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
)

// EtcdDataDir is where a member keeps its data.
const EtcdDataDir = "/var/lib/etcd"

func (l *loader) checkEtcd() {
	if external := l.Etcd.External; external != nil {
		l.checkExternalEtcd(external)
		l.warnUnused("with etcd.external", "etcd.awaitRestore", etcdFlagsKey)
		return
	}
	l.checkEtcdFlags()
	if l.Etcd.AwaitRestore && !l.Lock.Exists() {
		l.advisef(rule.AwaitsRestore, l.doc, "etcd.awaitRestore",
			"there is no lock, so this may be a new cluster, whose etcd would never start; "+
				"set this key after the first boot")
	}
	switch count := len(l.etcd); count {
	case 1, 3, 5:
	case 0:
		if l.Flannel.Mode == FlannelDocker && len(l.Nodes) > 0 {
			l.errorf(l.doc, "flannel.mode", "mode docker keeps its leases in etcd, and no node has the role etcd; "+
				"give it to one, three or five nodes, or set etcd.external")
		}
	default:
		const mostListed = 8
		var members []string
		for _, n := range l.etcd[:min(count, mostListed)] {
			members = append(members, n.Name)
		}
		l.errorf(l.etcd[count-1].doc, "roles", "etcd would have %d members (%s); "+
			"give the role etcd to one, three or five nodes, "+
			"since an even member adds no safety and more slow every write",
			count, strings.Join(members, ", "))
	}
}

func (l *loader) checkExternalEtcd(e *ExternalEtcd) {
	const key = "etcd.external"
	for _, n := range l.etcd {
		l.errorf(n.doc, "roles",
			"%s has the role etcd, but etcd.external names another etcd; remove one of the two", n.Name)
	}
	if len(e.Endpoints) == 0 {
		l.errorf(l.doc, key+".endpoints", "an external etcd needs endpoints, like [https://etcd1.corp.example:2379]")
	}
	for i, endpoint := range e.Endpoints {
		at := item(key+".endpoints", i)
		switch {
		case !isWebURL(endpoint) || strings.Contains(endpoint, ","):
			l.errorf(l.doc, at, "%q is not an etcd endpoint; write it like https://etcd1.corp.example:2379",
				withoutCredentials(endpoint))
		case strings.HasPrefix(endpoint, "http:") && e.CA.IsSet():
			l.errorf(l.doc, at, "%s does not use TLS, so the certificates would not be used; write https://", endpoint)
		}
	}
	if e.CA.IsSet() != e.Cert.IsSet() || e.Cert.IsSet() != e.Key.IsSet() {
		l.errorf(l.doc, key,
			"give ca, cert and key together: flanneld ignores a ca that comes alone, and kubeadm refuses it")
	}
	for name, p := range map[string]PEM{"ca": e.CA, "cert": e.Cert, "key": e.Key} {
		l.checkOneSource(l.doc, key+"."+name)
		if p.OnNode != "" && !pathPattern.MatchString(p.OnNode) {
			l.errorf(l.doc, key+"."+name+".onNode",
				"%q is not a plain absolute path; write it like /etc/ssl/etcd/%s.pem", p.OnNode, name)
		}
	}
}
