package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/parbake/parbake/internal/part/initrd"
)

// TestImageScripts runs the scripts that need more than text files: stock.cpio is a
// miniature Flatcar initrd, and $SERVER serves the script's folder www.
func TestImageScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "image"),
		Setup: func(env *testscript.Env) error {
			server := httptest.NewServer(publishers(filepath.Join(env.WorkDir, "www")))
			env.Defer(server.Close)
			env.Setenv("SERVER", server.URL)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			stock, err := initrd.Gzip("usr.squashfs", nil)
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(env.WorkDir, "stock.cpio"), stock, 0o644)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "hasmode": hasMode},
	})
}

// publishers serves a folder, in which it also finds a proxy's requests. Under
// /any, each file that the folder lacks holds its own name, and has its checksum.
func publishers(dir string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, makeUp := strings.CutPrefix(r.URL.Path, "/any")
		_, err := os.Stat(filepath.Join(dir, name))
		base := path.Base(name)
		switch {
		case err == nil || !makeUp:
			http.ServeFile(w, r, filepath.Join(dir, name))
		case strings.HasSuffix(base, ".sha256"):
			fmt.Fprintf(w, "%x", sha256.Sum256([]byte(strings.TrimSuffix(base, ".sha256"))))
		case base == "SHA256SUMS":
			for _, arch := range []string{"amd64", "arm64"} {
				file := fmt.Sprintf("etcd-%s-linux-%s.tar.gz", path.Base(path.Dir(name)), arch)
				fmt.Fprintf(w, "%x  %s\n", sha256.Sum256([]byte(file)), file)
			}
		case strings.HasPrefix(base, "flanneld"):
			fmt.Fprint(w, "\x7fELF"+base) // it has no checksum, so it must look like a program
		default:
			fmt.Fprint(w, base)
		}
	}
}
