package fleetdiff

import (
	"fmt"
	"strings"

	"github.com/parbake/parbake/internal/workflow/namelist"
)

var (
	htmlEscaper     = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	markdownEscaper = strings.NewReplacer(
		`\`, `\\`,
		"`", "\\`",
		"*", `\*`,
		"_", `\_`,
		"[", `\[`,
		"<", `\<`,
		"&", `\&`,
		"~", `\~`,
	)
)

// Markdown gives the report for a comment on a pull request: the verdict first, and each diff folded away.
func (r *Report) Markdown() string {
	if r.Same() {
		return "No node changes.\n"
	}
	var out strings.Builder
	if len(r.Hazards) > 0 {
		out.WriteString("> [!CAUTION]\n> **" + hazardsHeading + "**\n")
		for _, hazard := range r.Hazards {
			out.WriteString("> - " + markdownEscaper.Replace(hazard.String()) + "\n")
		}
		out.WriteString("\n")
	}
	if r.hasEffects() {
		out.WriteString(r.wayForward() + "\n\n")
	}
	out.WriteString("**" + r.summary() + "**\n\n")
	for i, step := range r.Steps {
		fmt.Fprintf(&out, "%d. %s: %s\n", i+1, step.Advice, markdownEscaper.Replace(namelist.All(step.Nodes)))
		if step.DeleteNode != nil {
			out.WriteString("    - " + deleteNodeAdvice + markdownEscaper.Replace(namelist.All(step.DeleteNode)) + "\n")
		}
	}
	for heading, diff := range r.sections() {
		fmt.Fprintf(&out, "\n<details><summary>%s</summary>\n\n", htmlEscaper.Replace(heading))
		out.WriteString(fenced(diff))
		out.WriteString("\n</details>\n")
	}
	return out.String()
}

// fenced uses a fence that is longer than any run of backticks in the diff, which cannot be closed from inside.
func fenced(diff string) string {
	fence := "```"
	for strings.Contains(diff, fence) {
		fence += fence
	}
	return fence + "diff\n" + diff + fence + "\n"
}
