package draft

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

// Finish writes the cluster file that is to stand at path. Optional settings
// that validate would object to are left out. Each other problem is marked on its line
// and returned with the position in the inventory that caused it.
func (d *Draft) Finish(path string) ([]byte, diag.List) {
	d.trySettings(path)
	ids := d.numberSettings()
	for {
		lines := d.write(ids)
		file := render(lines)
		_, found := cluster.Parse(path, file)
		// Advice is for validate to give: it says nothing about the import.
		found = slices.DeleteFunc(found, func(p diag.Problem) bool { return p.Severity == diag.Note })
		if refuseOptional(lines, found, path, ids) {
			continue
		}
		for i, l := range lines {
			for _, s := range l.settings {
				if s.Question != "" {
					found.Errorf(diag.Position{File: path, Line: i + 1}, strings.Join(s.Key, "."), "%s", s.Question)
				}
			}
		}
		if len(found) == 0 {
			return file, nil
		}
		for i, p := range found {
			if l := lineOf(lines, p, path); l != nil {
				found[i] = d.mark(l, p)
			}
		}
		return render(lines), found
	}
}

func lineOf(lines []line, p diag.Problem, path string) *line {
	if p.File != path || p.Line < 1 || p.Line > len(lines) {
		return nil // the lock beside the file can have problems too
	}
	return &lines[p.Line-1]
}

var nodeIndex = regexp.MustCompile(`^nodes\[\d+\]\.`)

// culprit picks among the settings of a line by the problem's key, such as nodes[2].ip or kubernetes.maxPods.
func (l *line) culprit(p diag.Problem) *Setting {
	field := nodeIndex.ReplaceAllString(p.Key, "")
	for _, s := range l.settings {
		if l.node == nil || strings.HasPrefix(field, s.Key[0]) {
			return s
		}
	}
	return nil
}

func refuseOptional(lines []line, found diag.List, path string, ids settingIDs) (refused bool) {
	for _, p := range found {
		if s := settingAt(lines, p, path); s != nil && s.Optional && p.Severity == diag.Error {
			s.Refusal = p.Message
			refused = true
		}
	}
	ids.shareRefusals()
	return refused
}

const longestComment = 400

var lineReference = regexp.MustCompile(`\(line (\d+)\)`)

// mark notes a problem at the end of its line, so that no line number shifts,
// and returns it as seen from the inventory.
func (d *Draft) mark(l *line, p diag.Problem) diag.Problem {
	marked := diag.Position{File: p.File, Line: p.Line}
	p.Position = d.Pos
	if l.node != nil {
		p.Position = l.node.Pos
	}
	if s := l.culprit(p); s != nil && s.Source() != nil {
		p.Position = s.Source().Def.Pos
		p.Key = s.Source().Name
		s.Marked = s.Marked || p.Severity == diag.Error
	} else if l.node != nil {
		p.Key = ""
	}
	word := map[diag.Severity]string{diag.Error: "FIXME", diag.Warning: "NOTE"}[p.Severity]
	origin := diag.Position{File: filepath.Base(p.File), Line: p.Line}
	// One line can be at fault for each of thousands of nodes, and the first few marks say enough.
	if len(l.comment) < longestComment || !strings.Contains(l.comment, word) {
		l.comment = strings.TrimSuffix(fmt.Sprintf("%s: %s (%v); %s", word, p.Message, origin, l.comment), "; ")
	}
	p.Message = lineReference.ReplaceAllString(p.Message, "(line $1 of the cluster file)")
	p.Message += fmt.Sprintf(" (marked at %v)", marked)
	return p
}
