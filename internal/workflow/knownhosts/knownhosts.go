// Package knownhosts lists the SSH host keys that are derived for a cluster's nodes.
package knownhosts

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/project"
)

// A Host is a node, and what ssh is to know it by.
type Host struct {
	Name      string       `json:"name"`
	Addresses []netip.Addr `json:"addresses"`
	// Keys has the key of the node's config first. During a rotation it has a second.
	Keys []Key `json:"keys"`
}

// A Key is a public host key.
type Key struct {
	// Key is its type and its base64, as in a .pub file.
	Key         string `json:"key"`
	Fingerprint string `json:"fingerprint"`
}

// Lines returns the host's lines for a known_hosts file.
func (h Host) Lines() string {
	names := []string{h.Name}
	for _, address := range h.Addresses {
		names = append(names, address.String())
	}
	var lines strings.Builder
	for _, key := range h.Keys {
		lines.WriteString(strings.Join(names, ",") + " " + key.Key + "\n")
	}
	return lines.String()
}

// List returns the nodes that have a derived key, in the order of the cluster file.
// It needs the secrets, and none of the {env} and {file} values.
func List(ctx context.Context, p *project.Project) ([]Host, error) {
	nodes, err := withDerivedKey(ctx, p)
	if err != nil || len(nodes) == 0 {
		return nil, err
	}
	bundle, err := p.Secrets(ctx)
	if err != nil {
		return nil, err
	}
	var hosts []Host
	for _, n := range nodes {
		host := Host{Name: n.Name, Addresses: addresses(n)}
		for _, raw := range bundle.KnownHostKeys(n.Name, n.KeyGeneration) {
			key, _ := ssh.NewPublicKey(raw) // every Ed25519 key has this form
			host.Keys = append(host.Keys, Key{
				Key:         strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))),
				Fingerprint: ssh.FingerprintSHA256(key),
			})
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// withDerivedKey asks the configs, since a snippet may bring a key of its own.
func withDerivedKey(ctx context.Context, p *project.Project) ([]*cluster.Node, error) {
	compiler, err := p.Preview()
	if err != nil {
		return nil, err
	}
	var hasKey sync.Map
	nodes := p.Cluster().Nodes
	problems, err := compiler.Each(ctx, nodes, func(n *cluster.Node, config *compile.Config) error {
		if config.HasDerivedHostKey() {
			hasKey.Store(n, true)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := p.Report(problems); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(n *cluster.Node) bool {
		_, has := hasKey.Load(n)
		return !has
	}), nil
}

func addresses(n *cluster.Node) []netip.Addr {
	all := []netip.Addr{}
	for _, ip := range n.IP {
		all = append(all, ip.Addr)
	}
	if n.AccessIP.IsValid() && !slices.Contains(all, n.AccessIP) {
		all = append(all, n.AccessIP)
	}
	return all
}
