// Package health asks a node whether it works.
package health

import (
	"context"
	"time"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// A Problem is one thing that does not work.
type Problem struct {
	// Topic is the same for as long as the problem lasts: a unit's name, etcd, api-server, kubelet, gateway and so on.
	Topic   string `json:"topic"`
	Message string `json:"message"`
}

// A Report is a node's own view of its health.
type Report struct {
	Problems []Problem
	// LeadsEtcd is set on etcd's leader.
	LeadsEtcd bool
	// Expiry is when the first of the node's certificates ends, and Certificate is its path. Both may be zero.
	Expiry      time.Time
	Certificate string
	// BootID is new with each boot.
	BootID string
}

// Check asks once, and writes nothing. The record is that of the config that the node runs.
func Check(ctx context.Context, node remote.Shell, r *record.Record) (*Report, error) {
	panic("unwritten")
}

// LastLines returns the end of the journal of the unit behind a problem, or nothing. Credentials in it are hidden.
func LastLines(ctx context.Context, node remote.Shell, p Problem) string { panic("unwritten") }
