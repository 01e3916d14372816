package scripttest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/vincent-petithory/dataurl"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
)

// A node is the machine of one archive's current case.
type node struct {
	build Build
	// configs saves compiling a node again for each case.
	configs map[string]compiled
	current compiled
	// root stands for /, and state is where the fakes leave word of a run.
	root, state string

	units   []types.Unit
	answers []answer
	calls   []string
}

// compiled is a config, and what it was made from.
type compiled struct {
	ignition []byte
	compiler *compile.Compiler
	node     *cluster.Node
}

// absolutePath matches the first name of an absolute path, and the character before it.
// Of /dev it leaves /dev/null alone, and takes disks.
var absolutePath = regexp.MustCompile(
	`([^\w./}*]|^)(/(?:boot|etc|home|mnt|oem|opt|proc|root|run|srv|sys|tmp|usr|var)\b|/dev/(?:sd|disk/))`)

// inside moves the absolute paths of a text into the node's folder.
func (n *node) inside(text string) string {
	return absolutePath.ReplaceAllString(text, "${1}"+n.root+"${2}")
}

// outside undoes inside.
func (n *node) outside(text string) string {
	return strings.ReplaceAll(text, n.root, "")
}

func (n *node) unpack(ts *testscript.TestScript, args []string) {
	ts.Check(os.RemoveAll(n.root))
	ts.Check(os.MkdirAll(n.root+"/run", 0o755))
	n.answers = defaultAnswers(ts)
	n.units = nil
	n.calls = nil
	if len(args) == 0 {
		return
	}

	var config types.Config
	n.current = n.compile(ts, args[0], args[1:])
	ts.Check(json.Unmarshal(n.current.ignition, &config))
	n.units = config.Systemd.Units
	for _, file := range config.Storage.Files {
		contents, err := decode(file.Contents)
		ts.Check(err)
		mode := fs.FileMode(0o644)
		if file.Mode != nil {
			mode = fs.FileMode(*file.Mode)
		}
		n.writeFile(ts, file.Path, n.inside(string(contents)), mode)
	}
}

func (n *node) compile(ts *testscript.TestScript, name string, settings []string) compiled {
	text := "version: 1\nname: demo\n" + ts.ReadFile("cluster.yaml") + strings.Join(settings, "\n")
	if config, ok := n.configs[name+text]; ok {
		return config
	}
	c, problems := cluster.Parse(ts.MkAbs("cluster.yaml"), []byte(text))
	if problems.HasErrors() {
		ts.Fatalf("%v", problems)
	}
	compiler, problems := compile.New(c, nil)
	if problems.HasErrors() {
		ts.Fatalf("%v", problems)
	}
	for _, declared := range c.Nodes {
		if declared.Name == name {
			config, problems := n.build(compiler, c, declared)
			if problems.HasErrors() {
				ts.Fatalf("%v", problems)
			}
			n.configs[name+text] = compiled{config, compiler, declared}
			return n.configs[name+text]
		}
	}
	ts.Fatalf("cluster.yaml has no node %s", name)
	return compiled{}
}

func decode(contents types.Resource) ([]byte, error) {
	if contents.Source == nil {
		return nil, nil
	}
	url, err := dataurl.DecodeString(*contents.Source)
	if err != nil {
		return nil, err
	}
	if contents.Compression == nil || *contents.Compression == "" {
		return url.Data, nil
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(url.Data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacked)
}

func (n *node) writeFile(ts *testscript.TestScript, path, text string, mode fs.FileMode) {
	// A child that another test forks meanwhile would hold the file open, and a script cannot run while it is.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ts.Check(os.MkdirAll(filepath.Dir(n.root+path), 0o755))
	ts.Check(os.WriteFile(n.root+path, []byte(text), mode))
}

func (n *node) write(ts *testscript.TestScript, args []string) {
	n.writeFile(ts, args[0], n.inside(lines(args[1:])), 0o644)
}

func (n *node) has(ts *testscript.TestScript, negated bool, args []string) {
	path, want := args[0], "*"
	if len(args) > 1 {
		want = lines(args[1:])
	}
	paths, err := filepath.Glob(n.root + path)
	ts.Check(err)
	found := false
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, syscall.EISDIR) {
			ts.Fatalf("%v", err)
		}
		text := n.outside(string(data))
		ts.Logf("%s holds %q", n.outside(path), text)
		found = found || matches(want, text)
	}
	if found == negated {
		ts.Fatalf("a file %s with the text %q: found is %t", path, want, found)
	}
}

func lines(words []string) string {
	return strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(strings.Join(words, " "))
}

// matches reports whether a whole text fits a pattern, in which only * is special.
func matches(pattern, text string) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	return regexp.MustCompile("(?s)^" + expression + "$").MatchString(text)
}
