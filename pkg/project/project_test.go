package project_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/project"
)

const demo = `
version: 1
name: demo
os: flatcar
sshKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl]
nodes:
  - {name: cp1, roles: [control-plane], ip: 192.0.2.11}
  - {name: w1}
`

// clashingSnippet is valid by itself, and refused once it is merged into a node.
const clashingSnippet = "storage: {directories: [{path: /etc/hostname/sub}]}"

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func inFolderWith(t *testing.T, clusterFile string) {
	t.Chdir(t.TempDir())
	write(t, "cluster.yaml", clusterFile)
}

func open(t *testing.T, options project.Options) *project.Project {
	t.Helper()
	p, err := project.Open("cluster.yaml", options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func diskConfig(t *testing.T, p *project.Project, node string) []byte {
	t.Helper()
	config, err := p.Config(t.Context(), node, project.Disk)
	if err != nil {
		t.Fatal(err)
	}
	return config.Ignition
}

func expectFiles(t *testing.T, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the folder holds %q (%v), want %q", got, err, want)
	}
}

func expectRefusal(t *testing.T, err error, says string) {
	t.Helper()
	refused, ok := errors.AsType[*project.Error](err)
	if !ok || !refused.Problems.HasErrors() || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want a refusal that says %q", err, says)
	}
}

func TestFirstUseWarnsOnceAndThenWrites(t *testing.T) {
	inFolderWith(t, demo)
	var heard []string
	p := open(t, project.Options{
		Report: func(problem diag.Problem) {
			if problem.Severity != diag.Note {
				heard = append(heard, problem.Message)
			}
		},
		Wrote: func(message string) { heard = append(heard, message) },
	})
	expectFiles(t, "cluster.yaml")
	first := diskConfig(t, p, "cp1")
	diskConfig(t, p, "w1")

	want := []string{"the lock pins no digest", "Created cluster.secrets.yaml", "Created cluster.lock"}
	if !slices.EqualFunc(heard, want, strings.HasPrefix) {
		t.Errorf("heard %q, want %q", heard, want)
	}
	if !bytes.Equal(diskConfig(t, open(t, project.Options{}), "cp1"), first) {
		t.Error("a second use gives another config")
	}
}

func TestAFaultInAnotherNodeCreatesNothing(t *testing.T) {
	inFolderWith(t, demo+"  - {name: w2, butane: clash.bu}\n")
	write(t, "clash.bu", clashingSnippet)
	_, err := open(t, project.Options{}).Config(t.Context(), "w1", project.Disk)
	expectRefusal(t, err, "/etc/hostname")
	expectFiles(t, "clash.bu", "cluster.yaml")
}

func TestStrictRefusesBeforeAnythingIsCreated(t *testing.T) {
	inFolderWith(t, demo)
	_, err := open(t, project.Options{Strict: true}).Compiler(t.Context())
	expectRefusal(t, err, "error: the lock pins no digest")
	expectFiles(t, "cluster.yaml")
}

func TestAWrongCallCreatesNothing(t *testing.T) {
	inFolderWith(t, demo)
	p := open(t, project.Options{})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, test := range []struct {
		ctx    context.Context
		node   string
		medium project.Medium
		says   string
	}{
		{ctx: t.Context(), node: "w11", medium: project.Disk, says: `no node or pool "w11"`},
		{ctx: t.Context(), node: "w1", medium: "floppy", says: `not "floppy"`},
		{ctx: ended, node: "w1", medium: project.Disk, says: "context canceled"},
	} {
		_, err := p.Config(test.ctx, test.node, test.medium)
		if err == nil || !strings.Contains(err.Error(), test.says) {
			t.Errorf("got %v, want %q", err, test.says)
		}
	}
	expectFiles(t, "cluster.yaml")
}

func TestSecretsFromElsewhere(t *testing.T) {
	inFolderWith(t, demo)
	want := diskConfig(t, open(t, project.Options{}), "cp1")
	text, err := os.ReadFile("cluster.secrets.yaml")
	if err := errors.Join(err, os.Rename("cluster.secrets.yaml", "backup.yaml")); err != nil {
		t.Fatal(err)
	}
	_, err = open(t, project.Options{}).Compiler(t.Context())
	expectRefusal(t, err, "this cluster has been built before")

	if err := os.Remove("cluster.lock"); err != nil {
		t.Fatal(err)
	}
	for name, source := range map[string]project.SecretsSource{
		"a file":   project.SecretsFile("backup.yaml"),
		"a reader": project.SecretsReader("vault", bytes.NewReader(text)),
	} {
		p := open(t, project.Options{Secrets: source})
		// A reader gives the secrets only once, and both calls need them.
		if _, err := p.Kubeconfig(t.Context()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if !bytes.Equal(diskConfig(t, p, "cp1"), want) {
			t.Errorf("%s gives another config", name)
		}
	}
	expectFiles(t, ".gitignore", "backup.yaml", "cluster.yaml")
}

func TestPreviewsCreateNothingAndOnlyRevealHoldsTheKeys(t *testing.T) {
	inFolderWith(t, demo)
	compileWith := func(preview func(*project.Project) (*compile.Compiler, error)) []byte {
		p := open(t, project.Options{})
		compiler, err := preview(p)
		if err != nil {
			t.Fatal(err)
		}
		config, problems := compiler.Compile(p.Cluster().Node("cp1"))
		if config == nil {
			t.Fatal(problems)
		}
		return config.Ignition
	}
	if !bytes.Equal(compileWith((*project.Project).Reveal), compileWith((*project.Project).Preview)) {
		t.Error("with no secrets yet, Reveal differs from Preview")
	}
	if _, err := project.Validate(t.Context(), "cluster.yaml", project.Options{}); err != nil {
		t.Error(err)
	}
	expectFiles(t, "cluster.yaml")

	booting := diskConfig(t, open(t, project.Options{}), "cp1")
	if !bytes.Equal(compileWith((*project.Project).Reveal), booting) {
		t.Error("Reveal differs from the config that boots")
	}
	if bytes.Equal(compileWith((*project.Project).Preview), booting) {
		t.Error("Preview holds the keys")
	}
}

func TestValidateCompilesEveryNode(t *testing.T) {
	inFolderWith(t, demo+"  - {name: w2, butane: clash.bu}\n")
	write(t, "clash.bu", clashingSnippet)
	_, err := project.Validate(t.Context(), "cluster.yaml", project.Options{})
	expectRefusal(t, err, "/etc/hostname")
}

func TestAMediumThatDoesNotSuitTheNode(t *testing.T) {
	inFolderWith(t, demo)
	var heard diag.List
	p := open(t, project.Options{Report: func(problem diag.Problem) { heard = append(heard, problem) }})
	_, err := p.Config(t.Context(), "w1", project.Installer)
	expectRefusal(t, err, "w1 has no disk to install to")

	config, err := p.Config(t.Context(), "cp1", project.Live)
	if err != nil || !config.HoldsAuthorityKey {
		t.Fatalf("want a config that holds an authority's key: %v", err)
	}
	if !strings.Contains(heard.String(), "warning: cp1 holds etcd data") {
		t.Errorf("no warning of etcd in memory in:\n%s", heard)
	}
}

func TestErrorsHideCredentials(t *testing.T) {
	inFolderWith(t, demo+"arch: https://me:hunter2@example.com\n")
	_, err := project.Open("cluster.yaml", project.Options{})
	expectRefusal(t, err, "https://<hidden>@example.com")
}

func TestImportingItBringsNoFetcher(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(string(listed)) {
		if strings.Contains(name, "openpgp") || strings.HasSuffix(name, "/workflow/artifact") {
			t.Errorf("it imports %s", name)
		}
	}
}
