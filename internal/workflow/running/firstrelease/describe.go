package firstrelease

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/envfile"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/fleetdiff"
	"github.com/parbake/parbake/internal/workflow/inspect"
)

// etcdClients may be the user's own files, which are read and never removed.
var etcdClients = expand(`
	/etc/flannel/certs/{ca_cert,cert}.crt
	/etc/kubernetes/ssl/{apiserver-etcd-client,etcd/ca}.crt`)

// telling are the files whose texts give a node's name, roles and facts.
var telling = append(expand(`
	/etc/parbake/{downloads,kubelet.env}
	/etc/etcd/etcd.env
	/etc/flannel/{etcd.env,network.json}
	/etc/kubernetes/{kubeadm-config.yaml,kubelet-config.yaml,kubelet.conf.d/10-parbake.conf}
	/etc/kubernetes/addons/parbake/flannel.yaml
	/etc/kubernetes/ssl/{ca,front-proxy-ca}.crt
	/etc/ssl/etcd/ssl/ca.pem`), etcdClients...)

// describe returns a record with the node's name, roles and facts.
func describe(found files, owned map[string]record.Effect) *record.Record {
	var config inspect.Config
	for _, file := range slices.Sorted(maps.Keys(found)) {
		if owned[file] != "" || slices.Contains(etcdClients, file) {
			config = append(config, inspect.Entry{Kind: inspect.File, Name: file, Contents: found[file]})
		}
	}
	r := fleetdiff.LegacyRecord(config)
	r.Name = cmp.Or(
		envfile.Parse(found[kubeletEnv])["NODE_NAME"],
		envfile.Parse(found[etcdEnv])["ETCD_NAME"],
		flanneldsNode(found[flanneldCert]),
	)
	runsContainers := found.has(kubeletEnv) || found.has(dockerEnv)
	if runsContainers && !isReserved(r) {
		r.Roles = append(r.Roles, "worker")
	}
	return r
}

// flanneldsNode returns the node that parbake issued a certificate to. One for an external etcd names none.
func flanneldsNode(text string) string {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return ""
	}
	cert, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return ""
	}
	if name, ok := strings.CutPrefix(cert.Subject.CommonName, "flanneld:"); ok {
		return name
	}
	return ""
}

// isReserved reports whether a node has the label and the taint of a control-plane node that is no worker.
func isReserved(r *record.Record) bool {
	has := func(fact record.Fact, member string) bool {
		return slices.ContainsFunc(strings.Split(r.Facts[fact], ","), func(m string) bool {
			return strings.HasPrefix(m, member)
		})
	}
	return slices.Contains(r.Roles, "control-plane") &&
		has(record.KubeletLabels, "node.kubernetes.io/exclude-from-external-load-balancers=") &&
		has(record.KubeletTaints, "node-role.kubernetes.io/control-plane")
}
