package compile_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/compile/internal/payload"
)

const (
	containerdConfig = "/etc/containerd/config.toml"
	containerdDropIn = "/etc/containerd/conf.d/site.toml"
)

// The real containerd judges what the merge says, in e2e/rules/containers. This is about the files that hold it.
func TestContainerdDropInsAreMerged(t *testing.T) {
	configs := compileEach(t, rulecase.Files{
		rulecase.ClusterFile: `
nodes:
  - {name: plain, ip: 192.0.2.11, roles: [control-plane], butane: [motd.bu]}
  - {name: stable, butane: [open.bu]}
  - {name: lts, osChannel: lts, butane: [open.bu]}
  - {name: private, butane: [open.bu, private.bu]}
  - {name: appended, butane: [open.bu, append.bu]}
`,
		"motd.bu":    "storage: {files: [{path: /etc/containerd/motd, contents: {inline: hello}}]}",
		"open.bu":    "storage: {files: [{path: " + containerdDropIn + ", contents: {local: site.toml}}]}",
		"private.bu": "storage: {files: [{path: " + containerdDropIn + ", mode: 0640}]}",
		"append.bu":  "storage: {files: [{path: " + containerdConfig + ", append: [{local: debug.toml}]}]}",
		"debug.toml": "[debug]\nlevel = 'warn'\n",
		"site.toml":  "version = 3\n[plugins.'io.containerd.cri.v1.runtime']\nenable_cdi = true\n",
	})
	for name, want := range map[string]struct {
		has  string
		mode int
	}{
		"plain":    {"version = 2\noom_score = -999\n", 0o644},
		"stable":   {"[plugins.'io.containerd.cri.v1.runtime']\nenable_cdi = true\n", 0o644},
		"lts":      {"[plugins.'io.containerd.grpc.v1.cri']\nenable_cdi = true\n", 0o644},
		"private":  {"enable_cdi = true\n", 0o600},
		"appended": {"[debug]\nlevel = 'warn'\n", 0o644},
	} {
		file, text := fileOf(t, configs[name], containerdConfig)
		if !strings.Contains(text, want.has) || *file.Mode != want.mode || len(file.Append) > 0 {
			t.Errorf("%s has the mode %o, %d more parts, and:\n%s", name, *file.Mode, len(file.Append), text)
		}
	}

	_, left := fileOf(t, configs["lts"], containerdDropIn)
	if !strings.HasPrefix(left, "version = 2\n") || !strings.HasSuffix(left, "\n# enable_cdi = true\n") {
		t.Errorf("the drop-in is left as:\n%s", left)
	}
	main, _ := configs["stable"].Explain(containerdConfig)
	if len(main.Snippets) != 1 || filepath.Base(main.Snippets[0].File) != "open.bu" {
		t.Errorf("config.toml is explained as %+v", main)
	}
	if dropIn, _ := configs["stable"].Explain(containerdDropIn); !strings.Contains(dropIn.Why, containerdConfig) {
		t.Errorf("the drop-in is explained as %+v", dropIn)
	}
}

func compileEach(t *testing.T, files rulecase.Files) map[string]*compile.Config {
	t.Helper()
	c, problems := cluster.Load(filepath.Join(files.Completed().Write(t), rulecase.ClusterFile))
	if c == nil {
		t.Fatal(problems)
	}
	compiler, problems := compile.New(c, nil)
	if compiler == nil {
		t.Fatal(problems)
	}
	configs := map[string]*compile.Config{}
	for _, n := range c.Nodes {
		if configs[n.Name], problems = compiler.Compile(n); len(problems) > 0 {
			t.Fatal(problems)
		}
	}
	return configs
}

func fileOf(t *testing.T, config *compile.Config, path string) (types.File, string) {
	t.Helper()
	parsed, found, err := v3_4.Parse(config.Ignition)
	if err != nil {
		t.Fatal(err, found)
	}
	files := parsed.Storage.Files
	file := files[slices.IndexFunc(files, func(f types.File) bool { return f.Path == path })]
	text, err := payload.Decode(file.Contents)
	if err != nil {
		t.Fatal(err)
	}
	return file, string(text)
}
