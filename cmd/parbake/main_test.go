package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var updateScripts = flag.Bool("update-scripts", false, "rewrite the expected output in testdata/script")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"parbake": main, "ssh": refuseToConnect})
}

// refuseToConnect is first on the PATH of every test here, so that none can reach the addresses of an example.
func refuseToConnect() {
	fmt.Fprintln(os.Stderr, "ssh: these tests connect to nothing")
	os.Exit(255)
}

// TestScripts runs the real command in each of testdata/script. $PROFILES and $FIXTURES are those folders.
func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join("testdata", "script"),
		UpdateScripts: *updateScripts,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PROFILES", filepath.Join(root, "profiles"))
			env.Setenv("FIXTURES", filepath.Join(root, "fixtures"))
			// The race detector otherwise waits a second at each exit.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "hasmode": hasMode},
	})
}

// exits CODE COMMAND... is exec that demands one exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// hasmode MODE FILE... demands permissions, given in octal.
func hasMode(ts *testscript.TestScript, _ bool, args []string) {
	for _, file := range args[1:] {
		info, err := os.Stat(ts.MkAbs(file))
		ts.Check(err)
		if mode := strconv.FormatUint(uint64(info.Mode().Perm()), 8); mode != args[0] {
			ts.Fatalf("%s has mode %s, want %s", file, mode, args[0])
		}
	}
}
