package units

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
	"github.com/parbake/parbake/pkg/compile/internal/verify/units/unitfile"
)

// usersCommands yields the commands of snippets that must succeed for a service to start.
func (n *node) usersCommands(u *unit) iter.Seq2[setting, unitfile.Command] {
	return func(yield func(setting, unitfile.Command) bool) {
		for _, key := range []string{"ExecStartPre", "ExecStart", "ExecStartPost"} {
			for _, s := range u.list("Service", key) {
				for _, command := range s.Commands {
					if !command.MayFail && !command.ViaShell && n.isUsers(s.text) && !yield(s, command) {
						return
					}
				}
			}
		}
	}
}

// seesOtherFiles reports whether a service looks for programs elsewhere than the node does.
func (u *unit) seesOtherFiles() bool {
	return u.last("Service", "RootDirectory", "RootImage", "ExecSearchPath", "BindPaths", "BindReadOnlyPaths",
		"MountImages", "ExtensionImages", "ExtensionDirectories") != unset
}

func (n *node) checkPrograms(u *unit) {
	if u.unseen || u.seesOtherFiles() {
		return
	}
	for s, command := range n.usersCommands(u) {
		program := command.Program
		if strings.ContainsAny(program, `%$\=`) {
			continue
		}
		if !path.IsAbs(program) {
			n.checkBareName(u, s, program)
		} else if file, written := n.Find(path.Clean(program)); written {
			n.checkExecutable(u, s, file)
		} else {
			n.checkAbsent(u, s, path.Clean(program))
		}
	}
}

// checkBareName finds a program in /opt/bin, which a login shell searches and systemd does not.
func (n *node) checkBareName(u *unit, s setting, name string) {
	program := n.OS.BinDir + "/" + name
	_, written := n.Find(program)
	if (written || n.downloads(program)) && !strings.HasPrefix(program, "/usr/") && !n.OS.MayShipProgram(name) {
		n.reportLine(rule.UnitProgramMissing, s.spot(),
			"systemd looks for %s only under /usr, so %s would fail; write %s", name, u.name, program)
	}
}

func (n *node) checkAbsent(u *unit, s setting, program string) {
	name := path.Base(program)
	shipped := n.OS.MayShipFile(program)
	hasName := func(d *plan.Download) bool { return strings.HasPrefix(name, d.Name) } // as etcd has etcdctl
	if shipped && !slices.ContainsFunc(n.Downloads, hasName) {
		return
	}
	switch ours := n.OS.BinDir + "/" + name; {
	case n.downloads(program):
	case n.downloads(ours) && (!shipped || !n.OS.MayShipProgram(name)) && !n.mayAppear(u, program):
		n.reportLine(rule.UnitProgramMissing, s.spot(),
			"this node has no %s, so %s would fail; write %s, where parbake puts it", program, u.name, ours)
	case !shipped && !n.mayAppear(u, program) && !n.runsSomethingFirst(u, s):
		n.reportLine(rule.UnitProgramMissing, s.spot(), "nothing in this node's config writes %s, so %s would fail; "+
			"correct the path, or add the program under storage.files", program, u.name)
	}
}

// downloads reports whether parbake-download.service installs a program.
func (n *node) downloads(program string) bool {
	realPath := n.OS.RealPath(program)
	return slices.ContainsFunc(n.Downloads, func(d *plan.Download) bool {
		return slices.ContainsFunc(n.Programs(d.Download), func(installed string) bool {
			installed = n.OS.RealPath(installed)
			return installed == realPath || installed == path.Dir(realPath)
		})
	})
}

// runsSomethingFirst reports whether an earlier command of the unit may install a program.
func (n *node) runsSomethingFirst(u *unit, s setting) bool {
	for _, key := range []string{"ExecCondition", "ExecStartPre", "ExecStart"} {
		if earlier := u.list("Service", key); len(earlier) > 0 {
			return earlier[0] != s
		}
	}
	return false
}

func (n *node) checkExecutable(u *unit, s setting, file merged.Path) {
	text := n.TextAt(file.Path)
	if file.Kind != merged.File || file.Keeps && text.Contents == "" || !n.FromSnippet(file.Path) {
		return
	}
	var why string
	switch {
	case file.Mode == nil && !file.Keeps:
		why = "has the default mode 0644; give it mode: 0755"
	case file.Mode != nil && *file.Mode&0o111 == 0:
		why = "has a mode that lets nobody run it; give it mode: 0755"
	case file.Keeps || n.isRemote(file.Path) || strings.HasPrefix(text.Contents, "\x7fELF"):
		return
	case !strings.HasPrefix(strings.TrimPrefix(text.Contents, "\ufeff"), "#!"): // the checks of files find that mark
		why = "does not start with #!, which systemd needs although a shell does not; make #!/bin/bash its first line"
	default:
		return
	}
	if !n.mayBeMended(file.Path) {
		n.reportFailure(rule.UnitProgramNotExecutable, u, s.spot(),
			"%s would fail, since %s %s", u.name, file.Path, why)
	}
}
