package cluster

import "github.com/parbake/parbake/pkg/diag"

// KeySource is like Source, but returns where the key itself stands, and not its value.
func (c *Cluster) KeySource(key string) diag.Position { return c.doc.Get(key).KeyPos() }

// KeySource is like Source, but returns where the key itself stands, and not its value.
func (n *Node) KeySource(key string) diag.Position {
	if v := n.doc.Get(key); v != nil {
		return v.KeyPos()
	}
	return n.cluster.KeySource(key)
}
