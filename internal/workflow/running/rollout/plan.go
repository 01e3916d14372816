// Package rollout brings a running cluster to its file: it plans a safe order, and then changes one node after another.
package rollout

import (
	"slices"
	"time"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
)

// Options are the user's choices.
type Options struct {
	// Partial is set if the user has named nodes. Nothing is then removed.
	Partial bool
	// Force lets hazards pass, and Rollback a config that a node has moved on from.
	Force, Rollback bool
	// Parallel is how many workers change at once.
	Parallel int
	// Timeout is how long a node has to come back healthy, and DrainTimeout how long its pods have to leave it.
	Timeout, DrainTimeout time.Duration
	// Renewal says how the certificates have been renewed for this run, if they have.
	Renewal string
	// Reimager, if set, re-images the nodes that need it.
	Reimager Reimager
	// Progress gets a line for each stage of each node. Its calls do not overlap.
	Progress func(line string)
}

// Action is what a step does.
type Action string

// The actions.
const (
	// Resume checks and confirms a change that an earlier run has left on trial.
	Resume Action = "resume"
	// Revert takes back any other change that is still open.
	Revert Action = "revert"
	// Tidy uncordons a node, and clears what an earlier run has staged on it.
	Tidy     Action = "tidy"
	Snapshot Action = "snapshot"
	Update   Action = "update"
	Reimage  Action = "reimage"
	Boot     Action = "boot"
	Remove   Action = "remove"
	// AwaitAddons waits until the cluster has the file's add-ons and manifests.
	AwaitAddons Action = "await-addons"
	// RestartDNS has CoreDNS read its node's resolver anew.
	RestartDNS Action = "restart-dns"
	// Settle brings new certificates to the pods of the add-ons.
	Settle Action = "settle"
)

// A Step is one action, on one node or on the cluster. It holds no contents and no key.
type Step struct {
	Action      Action            `json:"action"`
	Node        string            `json:"node,omitempty"`
	Effect      record.Effect     `json:"effect,omitempty"`
	Differences drift.Differences `json:"differences,omitempty"`
	Handlers    []string          `json:"handlers,omitempty"`
	Drains      bool              `json:"drains,omitempty"`
	// Left says why this run leaves the step undone, and what the user has to do.
	Left string `json:"left,omitempty"`

	stage   stage
	machine *fleet.Machine
	// digest is that of the node's config when the plan was made.
	digest string
}

// A Plan is what one run does, in order.
type Plan struct {
	// Renewal says that the certificates are renewed first.
	Renewal string `json:"renewal,omitempty"`
	Steps   []Step `json:"steps"`
	// Unreachable names the machines that could not be looked at, and says why.
	Unreachable []Absence `json:"unreachable,omitempty"`
	Warnings    []string  `json:"warnings,omitempty"`
	// Refusals are the reasons for which no step may be taken.
	Refusals []string `json:"refusals,omitempty"`
	// Preliminary is set if the rest can be planned only once these steps are done.
	Preliminary bool `json:"preliminary,omitempty"`
}

// An Absence is a machine, or a pool, that could not be looked at.
type Absence struct {
	Node   string `json:"node"`
	Reason string `json:"reason"`
}

// HasWork reports whether the run has any step to take.
func (p *Plan) HasWork() bool { return slices.ContainsFunc(p.Steps, Step.isTaken) }

func (s Step) isTaken() bool { return s.Left == "" }

// stage is a step's place in a plan. What others depend on goes first, as in the order that diff gives.
type stage uint8

const (
	// concluding ends what earlier runs have left open, since nothing else can be planned until then.
	concluding stage = iota
	// tidying gives later drains their room.
	tidying
	snapshotting
	// reviving changes all members at once, since none can be healthy until a quorum of them is.
	reviving
	mendingEtcd
	mendingAPI
	removingDead
	// bootingThirdVote brings a pair of members back to three, before one of them restarts.
	bootingThirdVote
	// removingEarly spares the members that stay a time in which their firewalls shut out one that still votes.
	removingEarly
	updatingControl
	reimagingNewMembers
	reimagingControl
	// bootingControl follows the update of the others' firewalls and hosts files.
	bootingControl
	// removingLate keeps a third vote for as long as one or two members restart.
	removingLate
	bootingWorkers
	changingWorkers
	removingWorkers
	finishing
)

// isControl reports whether the stage acts on etcd or the control plane.
func (s stage) isControl() bool { return reviving <= s && s <= removingLate }
