package fleet

import (
	"context"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/etcdapi"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

// questions are all that a fleet asks of its machines. None of them writes.
type questions struct {
	record      func(context.Context, remote.Shell) (*record.Record, error)
	inspect     func(context.Context, remote.Shell, *drift.Wanted) (*drift.Found, error)
	compare     func(*drift.Wanted, *drift.Found) drift.Differences
	health      func(context.Context, remote.Shell, *record.Record) (*health.Report, error)
	transaction func(context.Context, remote.Shell) (*transaction.State, error)
	nodes       func(context.Context, remote.Shell) ([]kubeapi.Node, error)
	members     func(context.Context, remote.Shell) ([]etcdapi.Member, error)
}

var ofNodes = questions{
	record:      readRecord,
	inspect:     drift.Inspect,
	compare:     drift.Compare,
	health:      health.Check,
	transaction: transaction.Read,
	nodes:       listNodes,
	members:     etcdapi.Members,
}

// readRecord returns nil for a record that is missing or damaged. To inspect the machine tells more.
func readRecord(ctx context.Context, machine remote.Shell) (*record.Record, error) {
	text, err := machine.Run(ctx, remote.Script(`if [[ -f $1 ]]; then echo "$(<"$1")"; fi`, record.Path))
	own, _ := record.Parse(text)
	return own, err
}

func listNodes(ctx context.Context, controlPlane remote.Shell) ([]kubeapi.Node, error) {
	return kubeapi.API{Shell: controlPlane}.Nodes(ctx)
}
