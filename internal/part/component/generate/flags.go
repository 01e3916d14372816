package main

import (
	"fmt"
	"go/ast"
	"go/types"
	"log"
	"path"
	"regexp"
	"strings"
)

// definer matches the methods of pflag.FlagSet that define a flag, such as DurationVar, BoolP and Var.
var definer = regexp.MustCompile(
	`^(Bool|String|Duration|IP|(?:Int|Uint|Float)\d*|\w+(?:Slice|Array)|StringTo\w+?|IPNet|)(Var)?P?$`)

// A flag is what a call of a definer says.
type flag struct {
	name, kind string
	// target is the expression that receives the value, such as &c.MaxPods.
	target string
}

func flagsIn(patterns []string) func(*source) rows {
	return func(s *source) rows {
		found := rows{}
		for _, f := range readFlags(s, patterns) {
			found[f.name] = f.kind
		}
		return found
	}
}

var configField = regexp.MustCompile(`&c\.([\w.]+?)(?:\.Duration)?\)*$`)

func kubeletFlags(s *source) rows {
	paths := readFields(s, kubeletConfig).paths
	found := rows{}
	for _, f := range readFlags(s, kubeletFiles) {
		found[f.name] = f.kind
		if field := configField.FindStringSubmatch(f.target); field != nil && paths[field[1]] != "" {
			found[f.name] += " " + paths[field[1]]
		}
	}
	return found
}

func readFlags(s *source, patterns []string) []flag {
	flags := []flag{{name: "help", kind: "bool"}, {name: "version", kind: "other"}}
	for _, pattern := range patterns {
		pattern, receiver, _ := strings.Cut(pattern, " ")
		if last, isDropped := droppedAfter[pattern]; isDropped && s.release.Minor > last {
			continue
		}
		importPath, names := path.Split("k8s.io/" + pattern)
		matched := false
		for _, f := range s.files(path.Clean(importPath)) {
			if must(path.Match(names, f.name)) {
				matched = true
				flags = append(flags, f.flags(receiver)...)
			}
		}
		if !matched {
			log.Fatalf("%s has no %s", s.release, pattern)
		}
	}
	return flags
}

func (f file) flags(receiver string) (flags []flag) {
	for _, decl := range f.Decls {
		if receiver != "" && !isMethodOf(decl, receiver) {
			continue
		}
		for node := range ast.Preorder(decl) {
			if call, ok := node.(*ast.CallExpr); ok && len(call.Args) >= 3 {
				flags = append(flags, f.flagsOfCall(call)...)
			}
		}
	}
	return flags
}

func isMethodOf(decl ast.Decl, receiver string) bool {
	method, ok := decl.(*ast.FuncDecl)
	return ok && method.Recv != nil && types.ExprString(method.Recv.List[0].Type) == "*"+receiver
}

func (f file) flagsOfCall(call *ast.CallExpr) (flags []flag) {
	function := types.ExprString(call.Fun)
	if function == "register" || function == "registerDeprecated" {
		return f.cadvisorFlag(call.Args[2])
	}
	method := definer.FindStringSubmatch(strings.TrimPrefix(path.Ext(function), "."))
	if method == nil || method[0] == "" {
		return nil
	}
	defined, name := flag{kind: kindOf(method[1])}, call.Args[0]
	if method[2] == "Var" {
		defined.target, name = types.ExprString(call.Args[0]), call.Args[1]
	}
	if defined.kind == "other" {
		defined.kind = kindOfValue(defined.target)
	}
	for _, name := range f.flagNames(name) {
		defined.name = strings.ReplaceAll(name, "_", "-") // as the programs do
		flags = append(flags, defined)
	}
	return flags
}

// cadvisorFlag reads a flag that the kubelet takes over from cAdvisor, in whose source its type is.
func (f file) cadvisorFlag(name ast.Expr) []flag {
	switch types.ExprString(name) {
	case "globalName": // one helper calls the other
		return nil
	case "cadvisorflags.HousekeepingInterval":
		return []flag{{name: "housekeeping-interval", kind: "other"}}
	}
	return []flag{{name: strings.ReplaceAll(f.text(name), "_", "-"), kind: "other"}}
}

func (f file) flagNames(name ast.Expr) []string {
	switch text := types.ExprString(name); {
	case strings.HasPrefix(text, `fmt.Sprintf("audit-%s-`):
		format := f.text(name.(*ast.CallExpr).Args[0])
		return []string{fmt.Sprintf(format, "log"), fmt.Sprintf(format, "webhook")}
	case text == "f": // etcd's loop over the flags that it ignores
		return nil
	case text == "name" || text == "f.Name": // an adapter passes on a flag that is defined elsewhere
		return nil
	}
	return []string{f.text(name)}
}

func kindOf(method string) string {
	switch kind := strings.ToLower(method); {
	case kind == "stringslice":
		return "list"
	case regexp.MustCompile(`^(bool|string|duration|ip|(u?int|float)\d*)$`).MatchString(kind):
		return kind
	}
	return "other"
}

// kindOfValue knows the types of Kubernetes' own that parbake can check.
func kindOfValue(target string) string {
	for prefix, kind := range map[string]string{
		"VerbosityLevelPflag(":                       "uint32",
		"cliflag.NewMapStringString(":                "key=value",
		"cliflag.NewLangleSeparatedMapStringString(": "key<value",
	} {
		if strings.HasPrefix(target, prefix) {
			return kind
		}
	}
	return "other"
}
