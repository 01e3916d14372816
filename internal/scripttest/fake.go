package scripttest

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

//go:embed fake.bash
var fakeProgram string

// tools are the only real programs that a script can reach. They act on nothing but their arguments.
var tools = strings.Fields(`
	awk bash cat env find grep gzip head install jq mkdir mktemp mv od readlink rm
	sed sha256sum sort stat tail tar tee touch tr truncate xargs`)

// downloaded are the programs that Flatcar has in /opt/bin, which is not on a unit's PATH.
var downloaded = []string{"crictl", "etcd", "etcdctl", "etcdutl", "kubeadm", "kubectl"}

// An answer is what a fake program does for the calls that fit a pattern.
type answer struct {
	pattern     string
	bash        string
	afterSleeps int
}

func linkTools(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	for _, name := range tools {
		path, err := exec.LookPath(name)
		if err != nil {
			return err
		}
		if err := os.Symlink(path, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func defaultAnswers(ts *testscript.TestScript) []answer {
	answers := []answer{{pattern: "sleep *"}, {pattern: "sync*"}}
	for line := range strings.Lines(ts.ReadFile("fakes")) {
		pattern, bash, ok := strings.Cut(line, "=>")
		if !ok {
			ts.Fatalf("this line of fakes has no =>: %s", line)
		}
		answers = append(answers, answer{pattern: strings.TrimSpace(pattern), bash: bash})
	}
	return answers
}

func (n *node) fake(ts *testscript.TestScript, args []string) {
	after := 0
	if len(args) > 1 && args[0] == "-after" {
		after = number(ts, args[1])
		args = args[2:]
	}
	if len(args) != 2 {
		ts.Fatalf("usage: fake [-after N] CALL SH")
	}
	n.answers = append(n.answers, answer{pattern: args[0], bash: args[1], afterSleeps: after})
}

// installFakes gives the node a program for each name that has an answer.
func (n *node) installFakes(ts *testscript.TestScript) {
	var answers strings.Builder
	for _, a := range slices.Backward(n.answers) {
		pattern := strings.ReplaceAll(quote(a.pattern), "*", "'*'")
		fmt.Fprintf(&answers, "if ((sleeps >= %d)) && [[ $call == %s ]]; then\n", a.afterSleeps, pattern)
		fmt.Fprintf(&answers, ":\n%s\nexit\nfi\n", a.bash)

		name := strings.TrimSuffix(strings.Fields(a.pattern)[0], "*")
		path := "/usr/bin/" + name
		if slices.Contains(downloaded, name) {
			path = "/opt/bin/" + name
		}
		n.writeFile(ts, path, fakeProgram, 0o755)
	}
	ts.Check(os.WriteFile(n.state+"/answers", []byte(answers.String()), 0o644))
}

// reported returns the lines that the fakes wrote to one file of the state.
func (n *node) reported(ts *testscript.TestScript, name string) []string {
	data, err := os.ReadFile(filepath.Join(n.state, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	ts.Check(err)
	return strings.Split(strings.TrimSuffix(n.outside(string(data)), "\n"), "\n")
}

func (n *node) called(ts *testscript.TestScript, negated bool, patterns []string) {
	rest := n.calls
	for _, pattern := range patterns {
		at := slices.IndexFunc(rest, func(call string) bool { return matches(pattern, call) })
		switch {
		case negated && at >= 0:
			ts.Fatalf("the script called %s", rest[at])
		case !negated && at < 0:
			ts.Fatalf("the script did not call %s, or not in this order", pattern)
		}
		rest = rest[at+1:]
	}
}

func quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func number(ts *testscript.TestScript, text string) int {
	value, err := strconv.Atoi(text)
	ts.Check(err)
	return value
}
