package cluster_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/cluster"
)

func TestAPasswordIsKeptWholeOrRefused(t *testing.T) {
	for name, c := range map[string]struct{ written, file, want, refusal string }{
		"quoted":                {written: `" pw "`, want: " pw "},
		"only spaces":           {written: `"  "`, want: "  "},
		"a block":               {written: "|\n        pw", want: "pw"},
		"like a number":         {written: "010", want: "010"},
		"a file from Windows":   {written: "{file: pw}", file: "\ufeff pü \r\n", want: " pü "},
		"a file in Latin-1":     {written: "{file: pw}", file: "p\xfcw\n", refusal: "is not UTF-8"},
		"a file of two lines":   {written: "{file: pw}", file: "p\nw\n", refusal: "must be one line"},
		"a quoted line break":   {written: `"pw\n"`, want: "pw"},
		"a tab at a file's end": {written: "{file: pw}", file: "pw\t\n", refusal: "must be one line"},
	} {
		t.Run(name, func(t *testing.T) {
			text := "artifacts:\n  registries:\n    r.example:\n      username: me\n      password: " + c.written + "\n"
			dir := rulecase.Files{rulecase.ClusterFile: text, "pw": c.file}.Completed().Write(t)
			loaded, problems := cluster.Load(filepath.Join(dir, rulecase.ClusterFile))
			var got string
			if !problems.HasErrors() {
				var values *cluster.Values
				values, problems = loaded.AllValues()
				got = values.Secret(loaded.Artifacts.Registries["r.example"].Password)
			}
			if c.refusal == "" && (got != c.want || len(problems) > 0) {
				t.Errorf("got %q, want %q\n%s", got, c.want, problems)
			}
			if c.refusal != "" && (len(problems) != 1 || !strings.Contains(problems[0].Message, c.refusal)) {
				t.Errorf("want a problem that says %q, got:\n%s", c.refusal, problems)
			}
		})
	}
}
