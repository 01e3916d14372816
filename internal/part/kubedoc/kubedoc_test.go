package kubedoc_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/parbake/parbake/internal/part/diagtest"
	"github.com/parbake/parbake/internal/part/kubedoc"
	"github.com/parbake/parbake/internal/part/kubedoc/kubedoctest"
	"github.com/parbake/parbake/pkg/diag"
)

func TestRefusesWhatKubectlCannotParse(t *testing.T) {
	for name, form := range kubedoctest.Refused {
		t.Run(name, func(t *testing.T) {
			text, at := diagtest.Unmark("app.yaml", form.Text)
			_, problems := kubedoc.Parse("app.yaml", text)
			diagtest.Expect(t, problems, at, diag.Error, form.Says)
			if strings.Contains(problems.String(), "hunter2") {
				t.Errorf("the message quotes a value: %s", problems)
			}
		})
	}
}

func TestAValueKnowsItsPlace(t *testing.T) {
	for name, marked := range map[string]string{
		"YAML":             "x: 1\n---\n# second\na:\n  - 1\n  - b: ▸here\n",
		"JSON":             "{\"ü\": \"\\/\"}\n{\"ü\": [],\n\t\"ö\": {}, \"a\" : [null, {\"b\":▸\"here\"}]}",
		"YAML after JSON":  "{\n\"x\": 1\n}\n---\na: [1, {b: ▸here}]\n",
		"through an alias": "x: &item {b: ▸here}\na: [1, *item]\n",
		"through a merge":  "x: &item {b: here}\na: [1, ▸{<<: *item}]\n",
		"the later of two": "a: [1, {b: there, b: ▸here}]\n",
	} {
		t.Run(name, func(t *testing.T) {
			text, at := diagtest.Unmark("app.yaml", marked)
			docs, problems := kubedoc.Parse("app.yaml", text)
			if len(problems) > 0 {
				t.Fatal(problems)
			}
			v := docs[len(docs)-1].Get("a").Items()[1].Get("b")
			if v.Text() != "here" || v.Pos() != at || v.Path != "a[1].b" {
				t.Errorf("%s is %q at %s, want it at %s", v.Path, v.Text(), v.Pos(), at)
			}
		})
	}
}

func TestRefusesAliasesThatExplode(t *testing.T) {
	text := "a: &a [x, x, x, x, x, x, x, x]\n"
	for name := 'b'; name <= 'z'; name++ {
		text += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+",", 8) + "]\n"
	}
	if _, problems := kubedoc.Parse("app.yaml", text); !strings.Contains(problems.String(), "excessive aliasing") {
		t.Errorf("got: %s", problems)
	}
}

func FuzzEveryValueHasAPlace(f *testing.F) {
	for _, form := range kubedoctest.Taken {
		f.Add(form.Text)
	}
	for _, form := range kubedoctest.Refused {
		f.Add(strings.ReplaceAll(form.Text, diagtest.Mark, ""))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		var visit func(kubedoc.Value)
		visit = func(v kubedoc.Value) {
			if v.Pos().Line < 1 || v.KeyPos().Line < 1 {
				t.Errorf("%s has no place", v.Path)
			}
			for _, child := range append(v.Fields(), v.Items()...) {
				visit(child)
			}
		}
		docs, _ := kubedoc.Parse("app.yaml", text)
		for _, doc := range docs {
			visit(doc.Value)
		}
	})
}
