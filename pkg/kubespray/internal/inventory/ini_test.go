package inventory

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

func parseText(text string) (*Inventory, error) {
	inv := newInventory("")
	if err := inv.parse("hosts", text); err != nil {
		return nil, err
	}
	if err := inv.reconcile(); err != nil {
		return nil, err
	}
	inv.assignProfiles()
	return inv, nil
}

// generator writes random inventories. The seed is in the name of the subtest.
type generator struct{ *rand.Rand }

func eachSeed(t *testing.T, test func(t *testing.T, g generator)) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { test(t, generator{rand.New(rand.NewPCG(seed, 7))}) })
	}
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) value(depth int) any {
	switch kind := g.IntN(7); {
	case kind == 0:
		return g.IntN(2000) - 1000
	case kind == 1:
		return g.IntN(2) == 0
	case kind == 2:
		return float64(g.IntN(100)) / 4
	case kind == 3 && depth < 3:
		return []any{g.value(depth + 1), nil, g.value(depth + 1)}
	case kind == 4 && depth < 3:
		return python.DictOf("k", g.value(depth+1))
	}
	var text strings.Builder
	for range g.IntN(6) {
		text.WriteString(g.pick("a", "1", " ", "#", "=", `"`, "'", `\`, "[", ";", "é", "\t", "{{", "True"))
	}
	return text.String()
}

// shellQuote quotes a word in one of the three ways that a host line allows.
func (g generator) shellQuote(word string) string {
	switch g.IntN(3) {
	case 0:
		return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
	case 1:
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `"`
	}
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "'", `\'`, " ", `\ `, "#", `\#`).Replace(word)
}

// line lays a line out as people do.
func (g generator) line(words ...string) string {
	above := g.pick("", "", "\n", "# note\n", " ; note\n")
	indent := g.pick("", " ", "\t")
	separator := g.pick(" ", "\t", "   ")
	after := g.pick("", " ", " # why")
	return above + indent + strings.Join(words, separator) + after + "\n"
}

func TestAnyValueSurvivesAnyLayout(t *testing.T) {
	eachSeed(t, func(t *testing.T, g generator) {
		want := reading{map[string][]string{}, map[string]map[string]any{}}
		var sections []string
		for i := range 1 + g.IntN(4) {
			group, shared := fmt.Sprint("g", i), g.value(0)
			hosts := g.line("[" + group + "]")
			for j := range 1 + g.IntN(3) {
				host, own := fmt.Sprintf("h%d%d", i, j), g.value(0)
				hosts += g.line(host, "own="+g.shellQuote(python.Repr(own)))
				want.HostVars[host] = map[string]any{"own": plain(own), "shared": plain(shared)}
				for _, name := range []string{group, "parent", "all"} {
					want.Groups[name] = append(want.Groups[name], host)
				}
			}
			sections = append(sections, hosts,
				g.line("["+group+":vars]")+g.line("shared", "=", python.Repr(shared))+g.line("own=0"),
				g.line("[parent:children]")+g.line(group))
		}
		sections = append(sections, g.line("[parent:vars]")+g.line("shared=0"))
		g.Shuffle(len(sections), func(i, j int) { sections[i], sections[j] = sections[j], sections[i] })

		text := strings.Join(sections, "")
		inv, err := parseText(text)
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		if got := readingOf(inv); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v\nwant %v\nfrom\n%s", got, want, text)
		}
	})
}

func TestRangeNamesWhatALoopWould(t *testing.T) {
	eachSeed(t, func(t *testing.T, g generator) {
		first, step, layout := g.IntN(90), 1+g.IntN(5), g.pick("%d", "%04d")
		last, lastLetter := first+g.IntN(30), 'a'+rune(g.IntN(4))
		var want []string
		for n := first; n <= last; n += step {
			for letter := 'a'; letter <= lastLetter; letter++ {
				want = append(want, fmt.Sprintf("n"+layout+"-%c.lab", n, letter))
			}
		}
		pattern := fmt.Sprintf("n["+layout+":"+layout+":%d]-[a:%c].lab:22", first, last, step, lastLetter)
		if got, port, err := expandPattern(pattern); err != nil || port != 22 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %v, port %d, %v; want %v", pattern, got, port, err, want)
		}
	})
}

func TestRefusals(t *testing.T) {
	var deep, bomb strings.Builder
	bomb.WriteString("all:\n  vars:\n    a0: &a0 [x, x]\n")
	for i := range 100 {
		fmt.Fprintf(&deep, "[g%d:children]\ng%d\n", i, i+1)
		fmt.Fprintf(&bomb, "    a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, c := range map[string]struct{ text, want string }{
		"range past the limit": {
			"a\nn[0:10000]",
			"hosts:2:1: host range n[0:10000]: it names more than 10000 hosts",
		},
		"ranges multiply":         {"[a]\nn[0:99][0:99][0:99][0:99][0:99]", "more than 10000 hosts"},
		"range past any integer":  {"n[1:99999999999999999999999]", "more than 10000 hosts"},
		"range backwards":         {"n[3:1]", "ends before it begins"},
		"range padded unevenly":   {"n[01:100]", "equally long"},
		"range with a dash":       {"n[1-3]", "write it as [first:last]"},
		"step of zero":            {"n[1:3:0]", "above zero"},
		"unquoted space":          {"n pass=hunter2 hunter2", "hosts:1:16: expected name=value"},
		"open quote":              {"n pass='hunter2", "hosts:1:3: a quote is never closed"},
		"variable among hosts":    {"[a]\npass=hunter2", "hosts:2:1: expected a host before this variable"},
		"host among variables":    {"[all:vars]\nhunter2", "hosts:2:1: expected name=value in [all:vars]"},
		"space in a section":      {"[a b]", "hosts:1:1: a section is written"},
		"unknown kind of section": {"[a:kids]", "use :children or :vars"},
		"undefined child":         {"[a:children]\nb", "hosts:2:1: there is no group b"},
		"vars of no group":        {"n\n[a:vars]\nx=1", "hosts:2:1: there is no group a"},
		"loop of groups":          {"[a:children]\nb\n[b:children]\na", "closes a loop"},
		"deep groups":             {deep.String() + "[g100]", "nested more than 64 deep"},
		"script":                  {"#!/bin/sh\necho", "this is a script"},
		"plugin":                  {"plugin: aws_ec2", "dynamic inventory"},
		"Markdown fence":          {"```yaml\nall:\n```", "hosts:1:1: this is a Markdown fence"},
		"hosts as a list":         {"all:\n  hosts:\n    - a", "hosts:3:5: hosts of all must be a mapping"},
		"unquoted template":       {"all:\n  vars:\n    a: {{ b }}", "hosts:3:8: a key must be plain text"},
		"password like an alias": {
			"all:\n  vars:\n    pass: *hunter2",
			"hosts:3: not valid YAML: a value starts with *",
		},
		"password like a tag": {"all:\n  vars:\n    pass: !hunter2", "hosts:3:11: a value starts with a tag"},
		"alias bomb":          {bomb.String(), "aliases expand"},
		"alias of itself":     {"all: &a\n  children:\n    b: *a", "nested more than 100 deep"},
		"tab in YAML":         {"all:\n\thosts:", "hosts:2: not valid YAML: a line is indented with a tab"},
		"no-break space":      {"all:\n  vars:\n    a:\u00a01\n    b: 2", "no-break space"},
		"two documents":       {"a:\n---\nb:", "hosts:3:1: a second YAML document"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := parseText(c.text)
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %q and no password", err, c.want)
			}
		})
	}
}

func FuzzINI(f *testing.F) {
	for _, seed := range []string{
		"a ip=1 b='[1, {\"k\": (2,)}]' # c\n[g]\nn[01:03:2][a:b]:22\n",
		"[p:children]\ng\n[g]\n[g:vars]\nx = u'a' \"b\"\nansible_group_priority=2\n",
		"[::1]:22 v=-0x_f w=1.e5 z=\\",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		inv := newInventory("")
		err := inv.readINI("hosts", text)
		if err == nil {
			err = inv.reconcile()
		}
		if err != nil {
			placed, ok := errors.AsType[*Error](err)
			if !ok || placed.Pos.Line > strings.Count(text, "\n")+1 {
				t.Fatalf("the error has no place in the file: %v", err)
			}
			return
		}
		inv.assignProfiles()
		if all := inv.Members("all"); len(all) != len(inv.Hosts) {
			t.Fatalf("all has %d of %d hosts", len(all), len(inv.Hosts))
		}
		for v := range inv.Winners(inv.Hosts) {
			if v.Pos.Line == 0 {
				t.Fatalf("%s has no line", v.Name)
			}
		}
	})
}
