// Package sops_test follows the manual's recipe for keeping the secrets file in git, with the real SOPS.
package sops_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

func TestRecipe(t *testing.T) {
	page, err := os.ReadFile(parbake.Checkout("docs", "sites.md"))
	if err != nil {
		t.Fatal(err)
	}
	recipe := regexp.MustCompile("(?s)```sh\n(sops .*?)```").FindSubmatch(page)
	if recipe == nil {
		t.Fatal("docs/sites.md has no recipe for SOPS")
	}
	for name, script := range map[string]string{
		"the configs stay the same": `
			age-keygen -o key
			export SOPS_AGE_KEY_FILE=key AGE_RECIPIENT=$(age-keygen -y key)
			bash -c "$RECIPE"
			diff -r plain out
			test ! -e cluster.secrets.yaml
			test "$(grep -c 'PRIVATE KEY' cluster.sops.yaml)" = 0`,
		"a failed encryption loses nothing": `
			if AGE_RECIPIENT=mistyped bash -c "$RECIPE"; then exit 1; fi
			parbake build cluster.yaml -o out
			diff -r plain out`,
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command("bash", "-euxc", "parbake init; parbake build cluster.yaml -o plain"+script)
			cmd.Dir = t.TempDir()
			cmd.Env = []string{
				"RECIPE=" + string(recipe[1]), "HOME=" + cmd.Dir,
				"PATH=" + filepath.Dir(parbake.Binary(t)) + ":" + cache.Path("bin") + ":/usr/bin:/bin",
			}
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		})
	}
}
