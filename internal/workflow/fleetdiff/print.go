package fleetdiff

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// namesInHeading is how many names or runs stand over a change. The roll-out lists them all.
const namesInHeading = 8

// sections yields the changes, as a diff, under the nodes that they reach.
func (r *Report) sections() iter.Seq2[string, string] {
	return func(yield func(heading, diff string) bool) {
		for rest := r.Changes; len(rest) > 0; {
			nodes := rest[0].Nodes
			var diff strings.Builder
			for ; len(rest) > 0 && slices.Equal(rest[0].Nodes, nodes); rest = rest[1:] {
				diff.WriteString(rest[0].String())
				if rest[0].Varies {
					fmt.Fprintf(&diff, "\\ As on %s; each node has its own name and addresses here\n", fold(nodes[:1], 0))
				}
			}
			heading := fold(nodes, namesInHeading)
			if len(nodes) > 1 {
				heading = fmt.Sprintf("%d nodes: %s", len(nodes), heading)
			}
			if !yield(heading, diff.String()) {
				return
			}
		}
	}
}

func (r *Report) summary() string {
	counts := map[string]int{}
	for _, step := range r.Steps {
		counts[step.Action] += len(step.Nodes)
	}
	var parts []string
	untouched := r.Nodes
	for _, action := range []string{"re-image", "boot", "retire"} {
		if n := counts[action]; n > 0 {
			parts, untouched = append(parts, fmt.Sprintf("%d to %s", n, action)), untouched-n
		}
	}
	if untouched > 0 {
		parts = append(parts, fmt.Sprintf("%d unchanged", untouched))
	}
	return "Nodes: " + strings.Join(parts, ", ")
}

const (
	hazardsHeading   = "A running cluster does not survive this change"
	deleteNodeAdvice = "Their labels or taints change, so run kubectl delete node while each of these is off: "
)

// The terminal's styles.
const (
	bold    = "1"
	red     = "31"
	green   = "32"
	yellow  = "33"
	cyan    = "36"
	boldRed = "1;31"
)

// Text gives the report as a unified diff and a plan. Like diff(1), it says nothing if nothing differs.
func (r *Report) Text(color bool) string {
	if r.Same() {
		return ""
	}
	var out strings.Builder
	write := func(style, line string) {
		if color && style != "" {
			line = "\x1b[" + style + "m" + line + "\x1b[0m"
		}
		out.WriteString(line + "\n")
	}
	for heading, diff := range r.sections() {
		write(bold+";"+yellow, "# "+heading)
		for line := range strings.Lines(diff) {
			write(styleOf(line), strings.TrimSuffix(line, "\n"))
		}
		write("", "")
	}
	write(bold, r.summary())
	for i, step := range r.Steps {
		write("", fmt.Sprintf("  %d. %s: %s", i+1, step.Advice, fold(step.Nodes, 0)))
		if step.DeleteNode != nil {
			write("", "     "+deleteNodeAdvice+fold(step.DeleteNode, 0))
		}
	}
	if len(r.Hazards) > 0 {
		write("", "")
		write(boldRed, hazardsHeading+":")
	}
	for _, hazard := range r.Hazards {
		write(red, "  ! "+hazard.String())
	}
	return out.String()
}

func styleOf(line string) string {
	if (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")) && (strings.Contains(line, "\t(") || line[4:] == "/dev/null\n") {
		return bold
	}
	return map[byte]string{'-': red, '+': green, '@': cyan, '\\': yellow}[line[0]]
}

// Markdown gives the report for a comment on a pull request: the verdict first, and each diff folded away.
func (r *Report) Markdown() string {
	if r.Same() {
		return "No node changes.\n"
	}
	var out strings.Builder
	if len(r.Hazards) > 0 {
		out.WriteString("> [!CAUTION]\n> **" + hazardsHeading + "**\n")
		for _, hazard := range r.Hazards {
			out.WriteString("> - " + escapeMarkdown(hazard.String()) + "\n")
		}
		out.WriteString("\n")
	}
	out.WriteString("**" + r.summary() + "**\n\n")
	for i, step := range r.Steps {
		fmt.Fprintf(&out, "%d. %s: %s\n", i+1, step.Advice, escapeMarkdown(fold(step.Nodes, 0)))
		if step.DeleteNode != nil {
			out.WriteString("    - " + deleteNodeAdvice + escapeMarkdown(fold(step.DeleteNode, 0)) + "\n")
		}
	}
	for heading, diff := range r.sections() {
		// A fence that is longer than any run of backticks in the diff cannot be closed from inside.
		fence := "```"
		for strings.Contains(diff, fence) {
			fence += fence
		}
		fmt.Fprintf(&out, "\n<details><summary>%s</summary>\n\n%sdiff\n%s%[2]s\n\n</details>\n", escapeHTML(heading), fence, diff)
	}
	return out.String()
}

var (
	escapeHTML     = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	escapeMarkdown = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "<", `\<`, "&", `\&`, "~", `\~`).Replace
)
