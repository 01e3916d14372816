// Package scripttest runs the scripts of a node under the real bash, in a folder that stands for the node's root.
//
// The cases of NAME.sh are in testdata/NAME.txtar, in the language of testscript with these further commands:
//
//	node [NAME [YAML...]]    Begin a case: unpack that node of the archive's cluster.yaml, with more lines of YAML.
//	write PATH [TEXT]        Give the node a file. In the text, \n is a new line.
//	fake [-after N] CALL SH  Answer a call by running some bash; with -after, once the script has slept N times.
//	[!] run COMMAND          Run a script to its end. It succeeds, or with ! it fails.
//	[!] handle PATH...       Run the handlers of these changed paths, as apply does. Each prints "* NAME" first.
//	waits N COMMAND          Run a script until it sleeps for the Nth time, and stop it there. It must get that far.
//	[!] called CALL...       The script made these calls in this order, or with ! none of them.
//	[!] has PATH [TEXT]      The node has a file, with that text.
//
// In a CALL, and in the TEXT of has, * stands for any text. The archive's file "fakes" holds the answers that every
// case begins with, as lines of "CALL => SH". The latest answer that fits is used, and a call with none fails the test.
//
// A COMMAND gets the environment and the further arguments of the unit that runs it. It may begin with NAME=VALUE.
// ./NAME.sh is a script of the package that is in no node's config.
package scripttest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gojq "github.com/itchyny/gojq/cli"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

// Main is the TestMain of a package with scripts. It makes the test binary their jq.
func Main(m *testing.M) {
	testscript.Main(m, map[string]func(){"jq": jq})
}

// jq is gojq, which always sorts keys and never buffers, and so has no option for either.
func jq() {
	os.Args = slices.DeleteFunc(os.Args, func(arg string) bool {
		return arg == "--sort-keys" || arg == "--unbuffered"
	})
	os.Exit(gojq.Run())
}

// A Build returns the Ignition config that holds the scripts.
type Build func(*compile.Compiler, *cluster.Cluster, *cluster.Node) ([]byte, diag.List)

// Run runs the package's cases on the config of an installed node.
func Run(t *testing.T) {
	RunOn(t, func(compiler *compile.Compiler, _ *cluster.Cluster, n *cluster.Node) ([]byte, diag.List) {
		config, problems := compiler.Compile(n)
		if problems.HasErrors() {
			return nil, problems
		}
		return config.Ignition, nil
	})
}

// RunOn runs the package's cases on another config. It fails if a script of the package has none.
func RunOn(t *testing.T, build Build) {
	scripts, _ := filepath.Glob("*.sh") // The pattern is valid.
	for _, script := range scripts {
		if _, err := os.Stat("testdata/" + strings.TrimSuffix(script, ".sh") + ".txtar"); err != nil {
			t.Errorf("%s has no cases: %v", script, err)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Values[nodeKey{}] = &node{
				build:   build,
				configs: map[string]compiled{},
				root:    filepath.Join(env.WorkDir, "node"),
				state:   filepath.Join(env.WorkDir, "state"),
			}
			return linkTools(filepath.Join(env.WorkDir, "tools"))
		},
		Cmds: map[string]command{
			"node":   action((*node).unpack),
			"write":  action((*node).write),
			"fake":   action((*node).fake),
			"waits":  action((*node).waits),
			"run":    check((*node).run),
			"handle": check((*node).handle),
			"called": check((*node).called),
			"has":    check((*node).has),
		},
	})
}

type (
	nodeKey struct{}
	command = func(ts *testscript.TestScript, negated bool, args []string)
)

// check makes a command that may be negated.
func check(method func(*node, *testscript.TestScript, bool, []string)) command {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if len(args) == 0 {
			ts.Fatalf("this command needs an argument")
		}
		method(ts.Value(nodeKey{}).(*node), ts, negated, args)
	}
}

// action makes a command that may not.
func action(method func(*node, *testscript.TestScript, []string)) command {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		method(ts.Value(nodeKey{}).(*node), ts, args)
	}
}
