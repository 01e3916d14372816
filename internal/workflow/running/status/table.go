package status

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/parbake/parbake/internal/workflow/namelist"
	"github.com/parbake/parbake/internal/workflow/report"
)

const (
	// longestTable is the number of nodes above which those that are alike share a row.
	longestTable = 40
	// namesInRow is how many names, or runs of them, such a row gives.
	namesInRow = 3
)

// A row stands for nodes with the same verdicts.
type row struct {
	verdicts
	names   []string
	address string
	// certificate is the one that ends first among them.
	certificate *Certificate
}

type verdicts struct{ health, config string }

func writeTable(out io.Writer, nodes []Node) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NODE\tADDRESS\tHEALTH\tCERTIFICATES\tCONFIG")
	for _, r := range rowsOf(nodes) {
		address, days := cmp.Or(r.address, "-"), "-"
		if len(r.names) > 1 {
			address = "(" + report.Count(len(r.names), "node") + ")"
		}
		if r.certificate != nil {
			days = report.Count(r.certificate.DaysLeft, "day")
		}
		cells := []string{namelist.Some(namelist.Sorted(r.names), namesInRow), address, r.health, days, r.config}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // The text is built in memory.
}

func rowsOf(nodes []Node) (rows []*row) {
	alike := map[verdicts]*row{}
	for _, n := range nodes {
		v := verdicts{n.healthVerdict(), n.configVerdict()}
		r := alike[v]
		if r == nil || len(nodes) <= longestTable {
			r = &row{verdicts: v, address: n.Address}
			alike[v] = r
			rows = append(rows, r)
		}
		r.names = append(r.names, n.Name)
		if c := n.Certificate; c != nil && (r.certificate == nil || c.Expires.Before(r.certificate.Expires)) {
			r.certificate = c
		}
	}
	return rows
}

func (n *Node) healthVerdict() string {
	switch {
	case n.Config == Removed:
		return "-"
	case !n.Reachable:
		return "unreachable"
	case n.Error != "":
		return "unknown"
	case !n.Healthy:
		return "unhealthy"
	}
	return "healthy"
}

var configWords = map[Config]string{
	Same:    "same",
	Differs: "differs",
	Edited:  "edited by hand",
	Newer:   "newer than the file",
	Removed: "not in the file",
	Unknown: "-",
}

func (n *Node) configVerdict() string {
	verdict := configWords[n.Config]
	if n.Effect != "" {
		verdict += fmt.Sprintf(" (%s)", n.Effect)
	}
	if n.Transaction.isOpen() {
		verdict += ", change not confirmed"
	} else if n.Transaction != nil {
		verdict += ", change reverted"
	}
	if n.CordonedByApply {
		verdict += ", cordoned"
	}
	return verdict
}
