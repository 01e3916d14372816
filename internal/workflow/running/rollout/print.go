package rollout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/internal/workflow/namelist"
	"github.com/parbake/parbake/internal/workflow/running/drift"
)

var headings = map[Action]string{
	Resume:      "Check and confirm the change that is on trial on %s",
	Revert:      "Take back the unconfirmed change on %s",
	Tidy:        "Tidy up after an earlier run on %s",
	Snapshot:    "Take a snapshot of etcd",
	Update:      "Update %s",
	Reimage:     "Re-image %s",
	Boot:        "Boot %s",
	Remove:      "Remove %s from the cluster",
	AwaitAddons: "Wait until the cluster has the add-ons and manifests",
	RestartDNS:  "Restart CoreDNS, which reads its node's resolver only as it starts",
	Settle:      "Restart the pods of the add-ons, which read their authorities only as they start",
}

// String gives the plan for a person. Steps that follow each other and are alike are told once.
func (p *Plan) String() string {
	var lines []string
	if p.Renewal != "" {
		lines = append(lines, p.Renewal)
	}
	for i, group := range runsOf(p.Steps, Step.isLike) {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, heading(group)))
		for _, detail := range group[0].details() {
			lines = append(lines, "     "+detail)
		}
	}
	if p.Preliminary {
		lines = append(lines, "The rest is planned after that.")
	}
	for _, absence := range p.Unreachable {
		lines = append(lines, fmt.Sprintf("Unreachable: %s: %s", absence.Node, absence.Reason))
	}
	for _, warning := range p.Warnings {
		lines = append(lines, "Warning: "+warning)
	}
	if len(p.Steps)+len(p.Unreachable)+len(p.Refusals) == 0 {
		lines = append(lines, "Nothing to do.")
	}

	var text strings.Builder
	for _, line := range lines {
		text.WriteString(inspect.OneLine(line) + "\n")
	}
	return text.String()
}

func heading(group []Step) string {
	s := group[0]
	if s.Node == "" {
		return headings[s.Action]
	}
	var names []string
	for _, step := range group {
		names = append(names, step.Node)
	}
	text := fmt.Sprintf(headings[s.Action], namelist.All(names))
	if len(group) > 1 && s.stage == reviving {
		text += ", all at once, since etcd has no quorum"
	} else if len(group) > 1 && s.stage.isControl() && s.Action != Boot {
		text += ", one at a time"
	}
	if s.Action == Update {
		text += " (" + string(s.Effect) + ")"
	}
	return text
}

func (s Step) details() (lines []string) {
	if s.Drains {
		lines = append(lines, "first    drain")
	}
	for _, d := range s.telling() {
		line := fmt.Sprintf("%-8s %s", d.How, d.Name)
		if d.Detail != "" {
			line += " (" + d.Detail + ")"
		}
		lines = append(lines, line)
	}
	for _, handler := range s.Handlers {
		lines = append(lines, "then     "+handler)
	}
	if !s.isTaken() {
		lines = append(lines, "Not in this run: "+s.Left+".")
	}
	return lines
}

// telling returns the differences that matter. A re-image replaces every path, so there it is only its causes.
func (s Step) telling() drift.Differences {
	isMilder := func(d drift.Difference) bool { return d.Effect != record.Reimage }
	if causes := slices.DeleteFunc(slices.Clone(s.Differences), isMilder); len(causes) > 0 {
		return causes
	}
	return s.Differences
}

func (s Step) isLike(other Step) bool {
	return s.stage == other.stage && s.Action == other.Action && s.Effect == other.Effect &&
		slices.Equal(s.details(), other.details())
}

// runsOf cuts steps into runs, in each of which all are like the first.
func runsOf(steps []Step, alike func(a, b Step) bool) (runs [][]Step) {
	for len(steps) > 0 {
		end := 1
		for end < len(steps) && alike(steps[0], steps[end]) {
			end++
		}
		runs, steps = append(runs, steps[:end]), steps[end:]
	}
	return runs
}
