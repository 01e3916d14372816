package cluster

import "strings"

const etcdFlagsKey = "etcd.extraArgs"

// derivedEtcdFlags follow from other settings, which the values name.
var derivedEtcdFlags = map[string]string{
	"name":                        "the node's name",
	"listen-client-urls":          "the node's ip",
	"listen-peer-urls":            "the node's ip",
	"advertise-client-urls":       "the node's ip or accessIP",
	"initial-advertise-peer-urls": "the node's ip or accessIP",
	"initial-cluster":             "the nodes' roles",
	"initial-cluster-token":       "the cluster's name",
}

func (l *loader) checkEtcdFlags() {
	if len(l.etcd) == 0 {
		l.warnUnused("when no node has the role etcd", etcdFlagsKey)
		return
	}
	flags := l.Etcd.ExtraArgs.Map()
	l.checkFlags(etcdFlagsKey, flags, derivedEtcdFlags)
	for name := range flags {
		key := etcdFlagsKey + "." + name
		if reason := whyEtcdFlagIsRefused(name); reason != "" {
			l.keyErrorf(l.doc, key, "--%s cannot be set: %s", name, reason)
		} else if flagPattern.MatchString(name) && strings.Contains(name, "_") {
			l.keyErrorf(l.doc, key, "etcd's flags have no underscores; write %s", strings.ReplaceAll(name, "_", "-"))
		}
	}
}

// whyEtcdFlagIsRefused returns the reason and the remedy, for a flag that would break how parbake runs a member.
func whyEtcdFlagIsRefused(name string) string {
	switch name {
	case "data-dir", "wal-dir":
		return "a member looks for its data in " + EtcdDataDir + "; to move that, mount a disk there with disks"
	case "cert-file", "key-file", "trusted-ca-file", "client-cert-auth", "auto-tls",
		"peer-cert-file", "peer-key-file", "peer-trusted-ca-file", "peer-client-cert-auth", "peer-auto-tls":
		return "parbake issues the certificates by which members and clients know each other; " +
			"to use an authority of your own, put it in the secrets file"
	case "initial-cluster-state", "discovery", "discovery-srv", "discovery-srv-name", "discovery-endpoints",
		"discovery-token", "discovery-fallback":
		return "an empty member asks the others in the cluster file whether to bootstrap or to join; remove it"
	case "force-new-cluster":
		return "each member would leave the cluster at every start; to recover, run parbake-etcd-restore"
	case "config-file":
		return "etcd would ignore all that parbake sets; write the file's settings as flags"
	case "proxy", "version":
		return "it is not for a member of a cluster; remove it"
	}
	return ""
}
