package etcdapi

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/pkg/cluster"
)

//go:embed snapshot.sh
var snapshotScript string

// SnapshotDir is apart from etcd's data, which a restore replaces, and from the scheduled backups.
const SnapshotDir = "/var/lib/parbake/snapshots"

const snapshotsKept = 3

// Snapshot saves etcd's data on a member, for root alone to read, and returns the path.
func Snapshot(ctx context.Context, member remote.Shell) (string, error) {
	const database = cluster.EtcdDataDir + "/member/snap/db"
	path, err := member.Run(ctx, remote.Script(snapshotScript, SnapshotDir, database, strconv.Itoa(snapshotsKept)))
	return string(path), err
}

// Answering has one member try a read on each, and returns the addresses of those on which it works.
// Source: epHealthCommandFunc in etcdctl/ctlv3/command/ep_command.go of github.com/etcd-io/etcd.
func Answering(ctx context.Context, member remote.Shell) ([]netip.Addr, error) {
	// It prints its report, and then fails if any member is unhealthy.
	out, err := member.Run(ctx, remote.Script(
		"parbake-etcdctl --command-timeout=3s endpoint health --cluster --write-out=json 2>/dev/null || true"))
	if err != nil {
		return nil, err
	}
	var report []struct {
		Endpoint string
		Health   bool
	}
	if json.Unmarshal(out, &report) != nil {
		return nil, fmt.Errorf("etcd does not list its members: it printed %q", out)
	}
	var addresses []netip.Addr
	for _, entry := range report {
		endpoint, err := netip.ParseAddrPort(strings.TrimPrefix(entry.Endpoint, "https://"))
		if err == nil && entry.Health {
			addresses = append(addresses, endpoint.Addr())
		}
	}
	return addresses, nil
}

// HandOverLead has etcd's leader make another member the leader. It fails on any other member.
func HandOverLead(ctx context.Context, leader remote.Shell, to uint64) error {
	_, err := Etcdctl(ctx, leader, "move-leader", strconv.FormatUint(to, 16))
	return err
}

// Remove has one member take another out of etcd, even if that costs the quorum.
func Remove(ctx context.Context, member remote.Shell, id uint64) error {
	_, err := Etcdctl(ctx, member, "member", "remove", strconv.FormatUint(id, 16))
	return err
}
