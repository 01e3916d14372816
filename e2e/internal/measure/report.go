package measure

import (
	"fmt"
	"strings"
	"time"
)

// Table prints a caption and the head of a table. The first column names a row, and the others hold figures.
func Table(caption string, columns ...string) {
	fmt.Printf("\n%s\n\n", caption)
	Row(columns...)
	fmt.Println("|---|" + strings.Repeat("--:|", len(columns)-1))
}

// Row prints a row of the table that was begun last.
func Row(cells ...string) {
	fmt.Println("| " + strings.Join(cells, " | ") + " |")
}

// Seconds formats a time with no more digits than a second run would repeat.
func Seconds(d time.Duration) string {
	switch {
	case d < 100*time.Millisecond:
		return fmt.Sprintf("%.3f s", d.Seconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	default:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
}

// Megabytes formats an amount of memory.
func Megabytes(bytes int) string {
	return fmt.Sprintf("%d MB", bytes/MB)
}

// A Ratio says how many times as long one job took as another.
type Ratio float64

// RatioOf divides a by b.
func RatioOf(a, b time.Duration) Ratio {
	return Ratio(a.Seconds() / b.Seconds())
}

func (r Ratio) String() string {
	return fmt.Sprintf("%.1f×", float64(r))
}

// Goals collects what a benchmark aims for, and how this run did.
type Goals struct {
	rows   [][]string
	missed int
}

// Add records a goal, the figure that this run measured, and whether that meets it.
func (g *Goals) Add(goal, measured string, met bool) {
	verdict := "met"
	if !met {
		verdict = "**missed**"
		g.missed++
	}
	g.rows = append(g.rows, []string{goal, measured, verdict})
}

func (g *Goals) report() error {
	if len(g.rows) == 0 {
		fmt.Println("\nThis run measured nothing that has a goal.")
		return nil
	}
	Table("The goals that this run measured:", "Goal", "Measured", "Result")
	for _, row := range g.rows {
		Row(row...)
	}
	if g.missed > 0 {
		return fmt.Errorf("missed %d of %d goals", g.missed, len(g.rows))
	}
	return nil
}
