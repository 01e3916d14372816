// Package etcdapi reaches etcd through etcdctl on a member.
package etcdapi

import (
	"context"
	"net/netip"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// A Member is one member of etcd.
type Member struct {
	ID      uint64
	Name    string
	Address netip.Addr
	Learner bool
}

// Members asks one member for all.
func Members(ctx context.Context, member remote.Shell) ([]Member, error) { panic("unwritten") }
