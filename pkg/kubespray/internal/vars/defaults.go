package vars

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/parbake/parbake/pkg/kubespray/internal/inventory"
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

var (
	//go:embed defaults.yaml
	defaultsFile string
	//go:embed former.yaml
	formerFile string

	defaults = sync.OnceValue(func() map[string]*inventory.Var { return mustParse(defaultsFile) })
	former   = sync.OnceValue(func() map[string]*inventory.Var { return mustParse(formerFile) })
)

func mustParse(text string) map[string]*inventory.Var {
	list, err := inventory.ParseVars("built-in defaults", text)
	if err != nil {
		panic(err)
	}
	byName := make(map[string]*inventory.Var, len(list))
	for _, v := range list {
		byName[v.Name] = v
	}
	return byName
}

// Default returns Kubespray's default for a variable, unevaluated.
func Default(name string) (any, bool) {
	if def := defaults()[name]; def != nil {
		return def.Value, true
	}
	return nil, false
}

// IsDefault reports whether a value is Kubespray's default for the variable.
func IsDefault(name string, value any) bool {
	def, ok := Default(name)
	return ok && Alike(def, value)
}

// WasDefault reports whether an earlier Kubespray's sample inventory came with this value.
func WasDefault(name string, value any) bool {
	def := former()[name]
	return def != nil && Alike(def.Value, value)
}

// Alike compares values as Kubespray ends up using them, where 2 is "2" and false is "false".
func Alike(a, b any) bool {
	return python.EqualFunc(a, b, func(a, b any) bool {
		_, aIsBool := a.(bool)
		_, bIsBool := b.(bool)
		if aIsBool || bIsBool {
			x, xOK := python.Bool(a)
			y, yOK := python.Bool(b)
			return xOK && yOK && x == y
		}
		return strings.ReplaceAll(python.Str(a), " ", "") == strings.ReplaceAll(python.Str(b), " ", "")
	})
}
