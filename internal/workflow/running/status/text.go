package status

import (
	"fmt"
	"strings"

	"github.com/parbake/parbake/internal/workflow/report"
)

// Text gives a table of the nodes, what is amiss with them, and a summary.
func (r *Report) Text() string {
	var out strings.Builder
	if len(r.Nodes) > 0 {
		writeTable(&out, r.Nodes)
		writeDetails(&out, r.Nodes)
		out.WriteString("\n")
	}
	if len(r.Problems) > 0 || len(r.UnlistedPools) > 0 {
		out.WriteString("The cluster:\n")
		for _, p := range r.Problems {
			writeIndented(&out, p.Message)
		}
		for _, pool := range r.UnlistedPools {
			fmt.Fprintf(&out, "  no API lists the machines of the pool %s, so none was looked at; "+
				"name each with --address %[1]s/MACHINE=ADDRESS\n", pool)
		}
		out.WriteString("\n")
	}
	out.WriteString(r.summary() + "\n")
	return out.String()
}

func (r *Report) summary() string {
	counts := []struct {
		what  string
		holds func(*Node) bool
	}{
		{"in order", func(n *Node) bool { return n.InOrder }},
		{"unreachable", func(n *Node) bool { return n.Error != "" && !n.Reachable }},
		{"not inspected", func(n *Node) bool { return n.Error != "" && n.Reachable }},
		{"unhealthy", func(n *Node) bool { return len(n.Problems) > 0 }},
		{"not as in the file", func(n *Node) bool { return n.Config != Same && n.Config != Unknown }},
		{"left unfinished by apply", func(n *Node) bool { return n.Transaction.isOpen() || n.CordonedByApply }},
	}
	var parts []string
	for _, c := range counts {
		count := 0
		for i := range r.Nodes {
			if c.holds(&r.Nodes[i]) {
				count++
			}
		}
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, c.what))
		}
	}
	if len(parts) == 0 {
		return "No node was looked at."
	}
	return report.Count(len(r.Nodes), "node") + ": " + strings.Join(parts, ", ") + "."
}
