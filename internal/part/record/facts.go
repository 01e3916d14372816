package record

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
)

// Facts are the values that decide how a change can be rolled out. A node has only those that its config uses.
// A list is sorted, with commas between its members.
type Facts map[Fact]string

// Fact names one of those values. A concern may add its own.
type Fact string

// What the nodes of a running cluster must agree on.
const (
	// PodNetwork is 10.233.64.0/18, and with dual stack the IPv6 network after a comma.
	PodNetwork Fact = "network.pods"
	// NodePrefix is /24, and with dual stack /24,/120.
	NodePrefix Fact = "network.nodePrefix"
	// ServiceNetwork has the form of PodNetwork.
	ServiceNetwork Fact = "network.services"
	// DNSDomain is the cluster's domain.
	DNSDomain Fact = "dns.domain"
	// FlannelMode is docker, cni or none.
	FlannelMode Fact = "flannel.mode"
	// FlannelTransport is "vxlan VNI 1 port 8472", "wireguard port 51820" or "host-gw".
	FlannelTransport Fact = "flannel.transport"
	// FlannelEtcdPrefix is where flanneld keeps its leases.
	FlannelEtcdPrefix Fact = "flannel.etcdPrefix"
	// EtcdMembers lists NAME=ADDRESS for each member, or is "external".
	EtcdMembers Fact = "etcd.members"
	// EtcdVersion is 3.7.5.
	EtcdVersion Fact = "etcd.version"
	// APIEndpoint is HOST:PORT.
	APIEndpoint Fact = "kubernetes.endpoint"
	// VIP is the floating address. A cluster that has none lacks the fact.
	VIP Fact = "kubernetes.vip"
	// ControlPlaneVersion lists the versions of Kubernetes on the control plane, such as 1.37.3.
	ControlPlaneVersion Fact = "kubernetes.version"
)

// Authority is the fact that holds the Fingerprint of an authority.
// Renewing the authority's certificate keeps it. A config made without the secrets lacks it.
func Authority(name string) Fact { return Fact(authorityPrefix + name) }

// IsAuthority reports whether the fact is one that Authority names.
func (f Fact) IsAuthority() bool { return strings.HasPrefix(string(f), authorityPrefix) }

const authorityPrefix = "authority."

// Fingerprint gives sha256: and 12 digits for the key of a chain's first certificate, or nothing if it has none.
func Fingerprint(chain string) string {
	block, _ := pem.Decode([]byte(chain))
	if block == nil {
		return ""
	}
	cert, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("sha256:%.6x", sha256.Sum256(cert.RawSubjectPublicKeyInfo))
}

// What one node is.
const (
	// EtcdAddress is where the other members reach this one. Only a member of etcd has it.
	EtcdAddress Fact = "etcd.address"
	// KubeletLabels lists KEY=VALUE for each label that the kubelet sets when it creates its Node.
	// Every node that joins Kubernetes has it, if empty.
	KubeletLabels Fact = "kubelet.labels"
	// KubeletTaints lists KEY=VALUE:EFFECT, or KEY:EFFECT, for each taint that the kubelet sets then.
	KubeletTaints Fact = "kubelet.taints"
)
