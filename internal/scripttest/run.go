package scripttest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/unit"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/rogpeppe/go-internal/testscript"
)

const (
	// endlessSleeps and endlessTime stop a script that should have ended, and fail its test.
	endlessSleeps = 50
	endlessTime   = time.Minute
)

// preamble reports a program that is neither a tool nor a fake, even if the script hides its failure.
const preamble = `
command_not_found_handle() { echo "$*" >>"$WORK/state/unanswered"; return 127; }
export -f command_not_found_handle
set -ae
`

func (n *node) run(ts *testscript.TestScript, negated bool, command []string) {
	stopped, err := n.execute(ts, command, endlessSleeps)
	switch {
	case stopped:
		ts.Fatalf("the script goes on waiting")
	case err != nil && !negated:
		ts.Fatalf("the script failed: %v", err)
	case err == nil && negated:
		ts.Fatalf("the script succeeded")
	}
}

func (n *node) waits(ts *testscript.TestScript, args []string) {
	if stopped, err := n.execute(ts, args[1:], number(ts, args[0])); !stopped {
		ts.Fatalf("the script ended, with the error %v", err)
	}
}

// execute runs a command, and reports whether it was stopped at the limit of sleeps.
func (n *node) execute(ts *testscript.TestScript, command []string, sleepLimit int) (stopped bool, err error) {
	ts.Check(os.RemoveAll(n.state))
	ts.Check(os.Mkdir(n.state, 0o755))
	ts.Check(os.WriteFile(n.state+"/sleeps", []byte("0\n"), 0o644))
	n.installFakes(ts)

	ctx, cancel := context.WithTimeout(context.Background(), endlessTime)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, "bash", "-c", n.launcher(ts, command))
	cmd.Dir = n.root
	cmd.Env = []string{
		"PATH=" + n.root + "/usr/bin:" + ts.MkAbs("tools"),
		"ROOT=" + n.root,
		"WORK=" + ts.Getenv("WORK"),
		"SLEEP_LIMIT=" + strconv.Itoa(sleepLimit),
		// Under the race detector, jq would pause for a second at each exit.
		"GORACE=atexit_sleep_ms=0",
	}
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = endlessTime
	err = cmd.Run()

	fmt.Fprint(ts.Stdout(), n.outside(stdout.String()))
	fmt.Fprint(ts.Stderr(), n.outside(stderr.String()))
	n.calls = n.reported(ts, "calls")
	ts.Logf("[calls]\n%s", strings.Join(n.calls, "\n"))

	ts.Check(ctx.Err())
	if _, ran := errors.AsType[*exec.ExitError](err); !ran {
		ts.Check(err)
	}
	if calls := n.reported(ts, "unanswered"); calls != nil {
		ts.Fatalf("no fake answers %q", calls)
	}
	return n.reported(ts, "stopped") != nil, err
}

// launcher returns the bash that starts a command as its unit would.
func (n *node) launcher(ts *testscript.TestScript, words []string) string {
	first := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
	variables, command := words[:first], words[first:]

	var setup string
	if name, ok := strings.CutPrefix(command[0], "./"); ok {
		script, err := os.ReadFile(name)
		ts.Check(err)
		n.writeFile(ts, "/opt/bin/"+name, n.inside(strings.ReplaceAll(string(script), "@BIN@", "/opt/bin")), 0o755)
		command[0] = name
	}
	for _, u := range n.units {
		options := serviceOptions(ts, u)
		if line := execLine(options, command); line != nil {
			command = slices.Concat(command[:1], line[1:])
			setup = n.environment(options)
			break
		}
	}
	if strings.HasPrefix(command[0], "parbake-") || strings.HasSuffix(command[0], ".sh") {
		command[0] = "/opt/bin/" + command[0]
	}

	// A unit may set its own PATH.
	launcher := preamble + setup + "PATH=$PATH:$WORK/tools\nexec env"
	for _, variable := range variables {
		launcher += " " + quote(variable)
	}
	for _, word := range command {
		launcher += " " + quote(n.inside(word))
	}
	return launcher
}

// serviceOptions returns the lines of a unit and its drop-ins.
func serviceOptions(ts *testscript.TestScript, u types.Unit) []*unit.UnitOption {
	text := *cmp.Or(u.Contents, new(""))
	for _, dropIn := range u.Dropins {
		text += "\n" + *cmp.Or(dropIn.Contents, new(""))
	}
	options, err := unit.DeserializeOptions(strings.NewReader(text))
	ts.Check(err)
	return options
}

// execLine returns the words of the Exec line that begins with a command, if there is one.
func execLine(options []*unit.UnitOption, command []string) []string {
	for _, option := range options {
		line := strings.Fields(option.Value)
		if !strings.HasPrefix(option.Name, "Exec") || len(line) < len(command) {
			continue
		}
		if path.Base(line[0]) == command[0] && slices.Equal(line[1:len(command)], command[1:]) {
			return line
		}
	}
	return nil
}

// environment returns the bash that sets a unit's variables. A shell and systemd read parbake's files alike.
func (n *node) environment(options []*unit.UnitOption) string {
	var bash strings.Builder
	for _, option := range options {
		value := n.inside(option.Value)
		switch option.Name {
		case "Environment":
			fmt.Fprintf(&bash, "export %s\n", value)
		case "EnvironmentFile":
			if file, optional := strings.CutPrefix(value, "-"); optional {
				fmt.Fprintf(&bash, "if [[ -e %s ]]; then . %[1]s; fi\n", quote(file))
			} else {
				fmt.Fprintf(&bash, ". %s\n", quote(file))
			}
		case "StateDirectory":
			fmt.Fprintf(&bash, "STATE_DIRECTORY=$ROOT/var/lib/%s\nmkdir -p \"$STATE_DIRECTORY\"\n", value)
		}
	}
	return bash.String()
}
