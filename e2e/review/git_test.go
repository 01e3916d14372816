// Package review tests diff against real git repositories, and on a real terminal.
package review

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/parbake"
)

// repository is a script that commits a built cluster.
// Its snippet stands outside its folder, and reads a file that git ignores.
const repository = `
git init --quiet --initial-branch=main .
mkdir prod shared
cat >prod/cluster.yaml <<-END
	version: 1
	name: demo
	os: flatcar
	butane: [../shared/site.bu]
	kubernetes: {manifests: [app.yaml]}
	nodes: [{name: cp1, roles: [control-plane], ip: 192.0.2.11}, {name: w1, ip: 192.0.2.21}]
END
cat >shared/site.bu <<-END
	variant: flatcar
	version: 1.1.0
	storage: {files: [
	  {path: /etc/greeting, contents: {local: greeting}},
	  {path: /etc/licence, mode: 0600, contents: {local: licence}}]}
END
echo hello >prod/greeting
echo licence-key >prod/licence
echo '{apiVersion: v1, kind: Namespace, metadata: {name: first}}' >prod/app.yaml
echo licence >.gitignore
echo 'greeting export-ignore' >.gitattributes
parbake build prod/cluster.yaml -o "$HOME/out" >/dev/null 2>&1
git add --all
git commit --quiet --message first
`

const diff = "parbake diff --git main prod/cluster.yaml"

func TestDiff(t *testing.T) {
	binary := parbake.Binary(t)
	for name, test := range map[string]struct {
		script string
		code   int
		want   []string
	}{
		"no change":          {script: diff},
		"no change revealed": {script: diff + " --reveal"},
		"a snippet's file, from a subfolder and without secrets": {
			script: `
				cd prod
				rm cluster.secrets.yaml
				echo goodbye >greeting
				parbake diff --git HEAD cluster.yaml`,
			code: 1,
			want: []string{"# 2 nodes: cp1, w1", "-hello\n+goodbye"},
		},
		"a manifest": {
			script: "sed -i s/first/second/ prod/app.yaml; " + diff + " --reveal",
			code:   1,
			want:   []string{"# cp1\n", "second", "1 unchanged"},
		},
		"the lock": {
			script: `sed -i -E 's/(etcd: 3.[0-9]+)\.[0-9]+/\1.99/' prod/cluster.lock; ` + diff,
			code:   1,
			want:   []string{".99-linux", "1 unchanged"},
		},
		"new secrets": {
			script: `
				rm prod/cluster.{lock,secrets.yaml}
				parbake build prod/cluster.yaml -o ~/out
				` + diff,
			code: 1,
			want: []string{"a certificate authority changes", "2 to re-image"},
		},
		"a submodule": {
			script: `
				git init -q ~/sub
				mv shared/* ~/sub
				git -C ~/sub add .
				git -C ~/sub commit -qm first
				git rm -rq shared
				git -c protocol.file.allow=always submodule -q add ~/sub shared
				git commit -qm second
				sed -i s,/etc/greeting,/etc/welcome, shared/site.bu
				` + diff,
			code: 1,
			want: []string{"--- /etc/greeting", "+++ /etc/welcome"},
		},
		"a new file": {
			script: "cp prod/cluster.yaml prod/new.yaml; parbake diff --git main prod/new.yaml",
			code:   1,
			want:   []string{"Nodes: 2 to boot"},
		},
		"a broken old side": {
			script: `
				echo 'dsn: {}' >>prod/cluster.yaml
				git commit -qam broken
				git checkout -q HEAD~ .
				` + diff,
			code: 2,
			want: []string{"main:prod/cluster.yaml:7:1: error"},
		},
		"no such revision": {
			script: "parbake diff --git=--all prod/cluster.yaml",
			code:   2,
			want:   []string{`no revision "--all"`},
		},
		"no repository": {
			script: "rm -rf .git; " + diff,
			code:   2,
			want:   []string{"not a git repository"},
		},
		"the work tree and index stay": {
			script: `
				echo staged >prod/greeting
				git add .
				echo edited >prod/greeting
				git status --short >~/before
				` + diff + ` >/dev/null || git status --short | cmp - ~/before
				grep -q edited prod/greeting`,
		},
		"colour on a terminal": {
			script: "echo goodbye >prod/greeting; TERM=xterm script -qec '" + diff + "' /dev/null",
			code:   1,
			want:   []string{"\x1b[32m+goodbye\x1b[0m"},
		},
		"NO_COLOR": {
			script: "echo goodbye >prod/greeting; NO_COLOR=1 TERM=xterm script -qec '" + diff + "' /dev/null",
			code:   1,
			want:   []string{"\n+goodbye\r\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			temp := t.TempDir()
			cmd := exec.Command("bash", "-euc", repository+test.script)
			cmd.Dir = t.TempDir()
			cmd.Env = []string{
				"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + temp,
				"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com",
			}
			out, _ := cmd.CombinedOutput()
			if code := cmd.ProcessState.ExitCode(); code != test.code || test.want == nil && len(out) > 0 {
				t.Errorf("exit code %d, want %d:\n%s", code, test.code, out)
			}
			for _, want := range test.want {
				if !strings.Contains(string(out), want) {
					t.Errorf("%q is missing from:\n%s", want, out)
				}
			}
			if left, _ := os.ReadDir(temp); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}
