package fleetdiff

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/namelist"
)

// namesInHeading is how many names or runs stand over a change. The roll-out lists them all.
const namesInHeading = 8

// sections yields the changes, as a diff, under the nodes that they reach.
func (r *Report) sections() iter.Seq2[string, string] {
	return func(yield func(heading, diff string) bool) {
		rest := r.Changes
		for len(rest) > 0 {
			nodes := rest[0].Nodes
			var diff strings.Builder
			for len(rest) > 0 && slices.Equal(rest[0].Nodes, nodes) {
				diff.WriteString(rest[0].diff())
				rest = rest[1:]
			}
			if !yield(headingOf(nodes), diff.String()) {
				return
			}
		}
	}
}

func headingOf(nodes []string) string {
	names := namelist.Some(nodes, namesInHeading)
	if len(nodes) == 1 {
		return names
	}
	return fmt.Sprintf("%d nodes: %s", len(nodes), names)
}

func (g *Group) diff() string {
	text := g.String()
	if g.Varies {
		text += fmt.Sprintf("\\ As on %s; each node has its own name and addresses here\n", namelist.All(g.Nodes[:1]))
	}
	if g.Effect != "" {
		text += fmt.Sprintf("\\ Effect: %s\n", g.Effect)
	}
	return text
}

func (r *Report) hasEffects() bool {
	return slices.ContainsFunc(r.Changes, func(g *Group) bool { return g.Effect != "" })
}

func (r *Report) summary() string {
	counts := map[string]int{}
	for _, step := range r.Steps {
		counts[step.Action] += len(step.Nodes)
	}
	var parts []string
	unchanged := r.Nodes
	for _, action := range []string{actionReimage, actionBoot, actionRetire} {
		if n := counts[action]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", n, action))
			unchanged -= n
		}
	}
	if unchanged > 0 {
		parts = append(parts, fmt.Sprintf("%d unchanged", unchanged))
	}
	return "Nodes: " + strings.Join(parts, ", ")
}

const (
	hazardsHeading   = "A running cluster does not survive this change"
	deleteNodeAdvice = "Their labels or taints change, so run kubectl delete node while each of these is off: "
	effectsNote      = "An effect is the least that a change takes on a running node."
)

// wayForward introduces the steps, which are those of re-imaging every node that changes.
func (r *Report) wayForward() string {
	if slices.ContainsFunc(r.Changes, func(g *Group) bool { return g.Effect == record.Reimage }) {
		return effectsNote + " parbake apply makes the changes in place, but for a reimage.\n" +
			"To re-image every node that changes instead:"
	}
	return effectsNote + " parbake apply makes these changes in place.\nTo re-image the nodes instead:"
}

// The terminal's styles.
const (
	plain      = ""
	bold       = "1"
	red        = "31"
	green      = "32"
	yellow     = "33"
	cyan       = "36"
	boldRed    = "1;31"
	boldYellow = "1;33"
)

// Text gives the report as a unified diff and a plan. Like diff(1), it says nothing if nothing differs.
func (r *Report) Text(color bool) string {
	if r.Same() {
		return ""
	}
	var out strings.Builder
	write := func(style, line string) {
		if color && style != plain {
			line = "\x1b[" + style + "m" + line + "\x1b[0m"
		}
		out.WriteString(line + "\n")
	}
	for heading, diff := range r.sections() {
		write(boldYellow, "# "+heading)
		for line := range strings.Lines(diff) {
			write(styleOf(line), strings.TrimSuffix(line, "\n"))
		}
		write(plain, "")
	}
	if r.hasEffects() {
		write(plain, r.wayForward())
		write(plain, "")
	}
	write(bold, r.summary())
	for i, step := range r.Steps {
		write(plain, fmt.Sprintf("  %d. %s: %s", i+1, step.Advice, namelist.All(step.Nodes)))
		if step.DeleteNode != nil {
			write(plain, "     "+deleteNodeAdvice+namelist.All(step.DeleteNode))
		}
	}
	if len(r.Hazards) > 0 {
		write(plain, "")
		write(boldRed, hazardsHeading+":")
	}
	for _, hazard := range r.Hazards {
		write(red, "  ! "+hazard.String())
	}
	return out.String()
}

var styleByFirstByte = map[byte]string{'-': red, '+': green, '@': cyan, '\\': yellow}

func styleOf(line string) string {
	if isFileHeader(line) {
		return bold
	}
	return styleByFirstByte[line[0]]
}

// isFileHeader tells the lines that name a file from a removed line that begins with two dashes.
func isFileHeader(line string) bool {
	if !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "+++ ") {
		return false
	}
	return strings.Contains(line, "\t(") || line[len("--- "):] == "/dev/null\n"
}
