package profiles

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEveryProfileIsEmbeddedAndNoSecret(t *testing.T) {
	embedded, _ := fs.Glob(Files, "*")
	want, _ := filepath.Glob("*.yaml")
	want = slices.DeleteFunc(want, func(name string) bool { return strings.HasSuffix(name, ".secrets.yaml") })
	if len(want) == 0 || !slices.Equal(embedded, want) {
		t.Errorf("the binary holds %v, and the profiles are %v", embedded, want)
	}
}
