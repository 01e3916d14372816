// Package health asks a node whether it works.
package health

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/internal/workflow/running/remote"
)

var (
	//go:embed check.sh
	checkScript string
	//go:embed last-lines.sh
	lastLinesScript string
)

// The topics that are not a unit's name.
const (
	Etcd              = "etcd"
	APIServer         = "api-server"
	ControllerManager = "controller-manager"
	Scheduler         = "scheduler"
	Kubelet           = "kubelet"
	Flannel           = "flannel"
	Gateway           = "gateway"
	Certificate       = "certificate"
)

// A Problem is one thing that does not work.
type Problem struct {
	// Topic is the same for as long as the problem lasts: a unit's name, etcd, api-server, kubelet, gateway and so on.
	Topic   string `json:"topic"`
	Message string `json:"message"`
	// Final is set if waiting is unlikely to help: a unit has failed for good, or crashes again and again.
	Final bool `json:"-"`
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

func (r *Report) add(topic, format string, values ...any) {
	r.Problems = append(r.Problems, Problem{Topic: topic, Message: redact.Message(fmt.Sprintf(format, values...))})
}

// Check asks once, and writes nothing. The record is that of the config that the node runs.
func Check(ctx context.Context, node remote.Shell, r *record.Record) (*Report, error) {
	output, err := node.Run(ctx, remote.Script(checkScript, questions(r)...))
	if err != nil {
		return nil, fmt.Errorf("checking its health: %w", err)
	}
	seen, err := parse(string(output))
	if err != nil {
		return nil, fmt.Errorf("checking its health: %w", err)
	}
	report := &Report{BootID: seen.bootID}
	report.judgeUnits(seen)
	report.judgeEtcd(seen)
	report.judgeKubernetes(seen)
	report.judgeNetwork(seen)
	report.judgeCertificates(seen)
	return report, nil
}

// logs are the arguments of last-lines.sh for each topic that has a log, and is not a unit's name.
var logs = map[string][]string{
	Etcd:              {"unit", "etcd.service"},
	Kubelet:           {"unit", "kubelet.service"},
	Flannel:           {"unit", "flanneld.service"},
	APIServer:         {"container", "kube-apiserver"},
	ControllerManager: {"container", "kube-controller-manager"},
	Scheduler:         {"container", "kube-scheduler"},
}

// LastLines returns the end of the log of what is behind a problem, or nothing. Credentials in it are hidden.
func LastLines(ctx context.Context, node remote.Shell, p Problem) string {
	args := logs[p.Topic]
	if strings.Contains(p.Topic, ".") {
		args = []string{"unit", p.Topic}
	}
	if args == nil {
		return ""
	}
	output, err := node.Run(ctx, remote.Script(lastLinesScript, args...))
	if err != nil {
		return ""
	}
	return redact.Message(strings.TrimSpace(string(output)))
}
