// Package etcdapi reaches etcd through etcdctl on a member.
package etcdapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"net/url"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// A Member is one member of etcd.
type Member struct {
	ID uint64
	// Name is empty until the member has started for the first time.
	Name    string
	Address netip.Addr
	Learner bool
}

// Etcdctl runs etcdctl on a member, with that member's certificate and endpoint.
func Etcdctl(ctx context.Context, member remote.Shell, args ...string) ([]byte, error) {
	return member.Run(ctx, remote.Script(`parbake-etcdctl "$@"`, args...))
}

// Members asks one member for all.
func Members(ctx context.Context, member remote.Shell) ([]Member, error) {
	out, err := Etcdctl(ctx, member, "member", "list", "--write-out=json")
	if err != nil {
		return nil, err
	}
	// Source: MemberListResponse in go.etcd.io/etcd/api/v3/etcdserverpb.
	var list struct {
		Members []struct {
			ID        uint64   `json:"ID"`
			Name      string   `json:"name"`
			PeerURLs  []string `json:"peerURLs"`
			IsLearner bool     `json:"isLearner"`
		} `json:"members"`
	}
	if err := json.Unmarshal(out, &list); err != nil {
		return nil, fmt.Errorf("etcd's list of members: %w", err)
	}
	members := make([]Member, len(list.Members))
	for i, m := range list.Members {
		members[i] = Member{ID: m.ID, Name: m.Name, Address: firstAddress(m.PeerURLs), Learner: m.IsLearner}
	}
	return members, nil
}

// firstAddress is invalid for a member that was added by a host name.
func firstAddress(urls []string) netip.Addr {
	for _, text := range urls {
		if u, err := url.Parse(text); err == nil {
			if address, err := netip.ParseAddr(u.Hostname()); err == nil {
				return address
			}
		}
	}
	return netip.Addr{}
}
