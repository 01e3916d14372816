package transaction

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// A role tells the node when to run a script.
type role string

const (
	rolePrepare   role = "prepare"
	roleFirst     role = "first"
	roleLast      role = "last"
	roleUndoFirst role = "undo-first"
	roleUndoLast  role = "undo-last"
	roleKeep      role = "keep"
	roleReset     role = "reset"
	roleRun       role = "run"
)

// encode returns the input of read_change in plan.sh.
func (c *Change) encode() []byte {
	var m message
	seconds := int(math.Ceil(c.Timeout.Seconds()))
	m.add(c.From, c.To, base64.StdEncoding.EncodeToString(c.Note), strconv.Itoa(seconds), strconv.FormatBool(c.Reboot))

	for _, e := range slices.SortedStableFunc(slices.Values(c.Edits), switchOrder) {
		m.add("edit", string(e.Kind), e.Path, octal(e.Mode), e.User+":"+e.Group, e.Source)
		m.add(strconv.FormatBool(e.Stays), string(e.Contents))
	}
	for _, path := range c.Prune {
		m.add("prune", path)
	}

	for _, command := range c.Prepare {
		m.addCommand(rolePrepare, "prepare", false, command)
	}
	for _, a := range c.Actions {
		do, _ := a.roles()
		m.addCommand(do, a.Name, false, a.Do)
		m.addCommand(roleKeep, a.Name, false, a.Keep)
	}
	for _, a := range slices.Backward(c.Actions) {
		_, undo := a.roles()
		m.addCommand(undo, "undo the step to "+a.Name, a.NeedsServices, a.Undo)
	}
	for _, h := range c.Handlers {
		m.addCommand(roleReset, "prepare to "+h.Name, false, remote.Script(h.Reset))
		m.addCommand(roleRun, h.Name, false, remote.Script(h.Run))
	}
	m.add("end")
	return m
}

func (a Action) roles() (do, undo role) {
	if a.First {
		return roleFirst, roleUndoFirst
	}
	return roleLast, roleUndoLast
}

// switchOrder puts removals first, each before its parent, then the rest, each after its parent, and hard links last.
func switchOrder(a, b Edit) int {
	if a.Kind == Absent && b.Kind == Absent {
		return cmp.Compare(b.Path, a.Path)
	}
	return cmp.Or(cmp.Compare(turns[a.Kind], turns[b.Kind]), cmp.Compare(a.Path, b.Path))
}

var turns = map[Kind]int{Absent: -1, HardLink: 1}

// octal takes the special bits in Go's form or in Ignition's. It has five digits, or chmod would keep a setgid bit.
func octal(mode fs.FileMode) string {
	bits := mode & 0o7777
	special := map[fs.FileMode]fs.FileMode{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000}
	for flag, bit := range special {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return fmt.Sprintf("%05o", uint32(bits))
}

// A message has one field a line, escaped for bash's printf %b. The node can then write files with no process.
type message []byte

func (m *message) add(fields ...string) {
	for _, field := range fields {
		for _, b := range []byte(field) {
			if b < ' ' || b == '\\' || b == 0x7f {
				*m = fmt.Appendf(*m, `\x%02x`, b)
			} else {
				*m = append(*m, b)
			}
		}
		*m = append(*m, '\n')
	}
}

func (m *message) addCommand(r role, name string, needsServices bool, c remote.Command) {
	if strings.TrimSpace(c.Script) == "" {
		return
	}
	m.add("command", string(r), name, strconv.FormatBool(needsServices))
	m.add(c.Script, strconv.Itoa(len(c.Args)), string(c.Input))
	m.add(c.Args...)
}
