package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

const concernList = "pkg/compile/concerns.go"

// The concern is the example of docs/architecture.md, and the checks are in testdata/concern.txtar.
func TestANewConcernIsOnePackageAndOneLine(t *testing.T) {
	binary := buildWithDocumentedConcern(t)
	mirror := httptest.NewServer(http.HandlerFunc(serveAnyProgram))
	t.Cleanup(mirror.Close)
	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join("testdata", "concern.txtar")},
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXTENDED", binary)
			env.Setenv("MIRROR", mirror.URL)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// buildWithDocumentedConcern lays the two edits over the source tree, and leaves the tree as it is.
func buildWithDocumentedConcern(t *testing.T) string {
	root := checkoutDir(t)
	edits := map[string]string{}
	page := readText(t, filepath.Join(root, "docs/architecture.md"))
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		if language, file, text := block[1], block[2], block[3]; language == "go" {
			edits[file] = text
		}
	}
	line := edits[concernList]
	if len(edits) != 2 || strings.Count(line, "\n") != 1 {
		t.Fatalf("the page has more than one package and one line: %v", edits)
	}
	const list = "var concerns = []plan.Concern{\n"
	edits[concernList] = strings.NewReplacer(
		"import (\n", "import (\n\t\"github.com/parbake/parbake/pkg/compile/internal/agent\"\n",
		list, list+line,
	).Replace(readText(t, filepath.Join(root, concernList)))

	dir := t.TempDir()
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for file, text := range edits {
		edited := filepath.Join(dir, filepath.Base(file))
		writeText(t, edited, text)
		overlay.Replace[filepath.Join(root, file)] = edited
	}
	overlayJSON, err := json.Marshal(overlay)
	if err != nil {
		t.Fatal(err)
	}
	overlayFile := filepath.Join(dir, "overlay.json")
	writeText(t, overlayFile, string(overlayJSON))

	binary := filepath.Join(dir, "parbake")
	build := exec.Command("go", "build", "-overlay", overlayFile, "-o", binary, ".")
	build.Dir = filepath.Join(root, "cmd/parbake")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		t.Fatal(err)
	}
	return binary
}

// serveAnyProgram answers each path with the same few bytes, or with their checksum.
func serveAnyProgram(w http.ResponseWriter, r *http.Request) {
	const program = "\x7fELF"
	if strings.HasSuffix(r.URL.Path, ".sha256") {
		fmt.Fprintf(w, "%x", sha256.Sum256([]byte(program)))
	} else {
		fmt.Fprint(w, program)
	}
}
