package cluster

import "github.com/parbake/parbake/pkg/diag"

// KeySource is like Source, but returns where the key itself stands, and not its value.
func (c *Cluster) KeySource(key string) diag.Position { return c.doc.Get(key).KeyPos() }
