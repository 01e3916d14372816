package status

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/internal/workflow/namelist"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

// namesInHeading is how many names, or runs of them, stand over a detail. The JSON has them all.
const namesInHeading = 8

// anyAddress stands for each node's own, in an error that many have.
const anyAddress = "ADDRESS"

// A detail is one line, and the nodes of which it is true, by their places in the report.
type detail struct {
	text  string
	nodes []int32
}

// writeDetails says each thing once, under the nodes that it is true of.
func writeDetails(out io.Writer, nodes []Node) {
	var sections [][]*detail
	byFirstNode := map[int32][]int{}
	for _, d := range detailsOf(nodes) {
		first := d.nodes[0]
		hasSameNodes := func(s int) bool { return slices.Equal(sections[s][0].nodes, d.nodes) }
		i := slices.IndexFunc(byFirstNode[first], hasSameNodes)
		if i >= 0 {
			s := byFirstNode[first][i]
			sections[s] = append(sections[s], d)
			continue
		}
		byFirstNode[first] = append(byFirstNode[first], len(sections))
		sections = append(sections, []*detail{d})
	}

	for _, section := range sections {
		var names []string
		for _, i := range section[0].nodes {
			names = append(names, nodes[i].Name)
		}
		fmt.Fprintf(out, "\n%s:\n", namelist.Some(namelist.Sorted(names), namesInHeading))
		for _, d := range section {
			text := d.text
			if only := nodes[d.nodes[0]]; len(names) == 1 && text == only.errorDetail() {
				text = only.Error
			}
			writeIndented(out, text)
		}
	}
}

// writeIndented keeps the lines of a node's text, and lets none of them pass for one of the report's own.
func writeIndented(out io.Writer, text string) {
	indent := "  "
	for line := range strings.Lines(text) {
		fmt.Fprintln(out, indent+inspect.OneLine(strings.TrimRight(line, "\r\n")))
		indent = "    | "
	}
}

func detailsOf(nodes []Node) (details []*detail) {
	byText := map[string]*detail{}
	for i := range nodes {
		for _, text := range nodes[i].details() {
			d := byText[text]
			if d == nil {
				d = &detail{text: text}
				byText[text] = d
				details = append(details, d)
			}
			if len(d.nodes) == 0 || d.nodes[len(d.nodes)-1] != int32(i) {
				d.nodes = append(d.nodes, int32(i))
			}
		}
	}
	return details
}

func (n *Node) details() (texts []string) {
	if n.Error != "" {
		texts = append(texts, n.errorDetail())
	}
	for _, p := range n.Problems {
		texts = append(texts, p.Topic+": "+p.Message)
	}
	if t := n.Transaction; t != nil {
		texts = append(texts, strings.TrimSuffix(phaseWords[t.Phase]+": "+t.Reason, ": "))
	}
	if n.CordonedByApply {
		texts = append(texts, "apply has cordoned it, and uncordons it when it runs again")
	}
	switch {
	case n.Config == Removed:
		texts = append(texts, "the cluster has it and the file does not, so apply would remove it")
	case n.Config == Newer:
		texts = append(texts, "it has moved on from this file's config, so the file may be out of date")
	case n.Config == Differs && n.Digest == "":
		texts = append(texts, "it has no record, as a node of the first release has none")
	}
	for _, d := range n.Differences {
		text := fmt.Sprintf("%-8s  %-7s  %s", d.How, d.Effect, d.Name)
		if d.Detail != "" {
			text += " (" + d.Detail + ")"
		}
		texts = append(texts, text)
	}
	return texts
}

func (n *Node) errorDetail() string {
	if n.Address == "" {
		return n.Error
	}
	return strings.ReplaceAll(n.Error, n.Address, anyAddress)
}

var phaseWords = map[transaction.Phase]string{
	transaction.Staged:    "a change is staged, and not in use",
	transaction.Switching: "a change is being made",
	transaction.Trial:     "a change awaits its confirmation, and is reverted unless apply gives that",
	transaction.Reverting: "a change is being reverted",
	transaction.Reverted:  "the last change was reverted",
}
