package butane

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/coreos/butane/config/common"
	"github.com/coreos/ignition/v2/config/shared/errors"
	"github.com/coreos/vcontext/report"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// oneForEachPlace keeps the first problem of a key or a position.
// A decimal mode, for one, draws a second remark on its sticky bit.
func oneForEachPlace(problems diag.List) diag.List {
	keys, positions := map[string]bool{}, map[diag.Position]bool{}
	return slices.DeleteFunc(problems, func(p diag.Problem) bool {
		repeated := positions[p.Position] || p.Key != "" && keys[p.Key]
		keys[p.Key], positions[p.Position] = true, true
		return repeated
	})
}

// problemsOf puts Butane's report into parbake's words.
func (d dialect) problemsOf(found report.Report, doc *yamldoc.Value) (problems diag.List) {
	for _, entry := range found.Entries {
		steps := make([]string, len(entry.Context.Path))
		for i, step := range entry.Context.Path {
			steps[i] = fmt.Sprint(step)
		}
		v := doc.Nearest(strings.Join(steps, "."))
		isUnknownKey := strings.HasPrefix(strings.ToLower(entry.Message), "unused key") && len(steps) > 0
		switch {
		case entry.Message == errors.ErrInsecureProxy.Error():
			// Most sites reach their proxy over plain HTTP, and TLS passes through it unread.
		case !isUnknownKey:
			problems.Errorf(v.Pos(), v.Path, "%s", reworded(entry.Message, v))
		case !strings.HasPrefix(v.Path, "storage.trees["): // readTrees knows more of their keys
			problems = append(problems, d.unknownKey(v, steps[:len(steps)-1]))
		}
	}
	return problems
}

func (d dialect) unknownKey(v *yamldoc.Value, parents []string) diag.Problem {
	p := yamldoc.UnknownKey(v, keysAt(d.shape, parents))
	if d.version > d.known {
		p.Message += fmt.Sprintf(" (parbake knows the keys of %s up to 1.%d.0)", d.name, d.known)
	}
	return p
}

func reworded(message string, v *yamldoc.Value) string {
	switch {
	case message == common.ErrDecimalMode.Error():
		mode, _ := modeOf(v)
		return fmt.Sprintf("mode %d is decimal (octal %[1]o); write 0%[1]d", mode)
	case message == common.ErrUnkownIgnitionVersion.Error():
		return "a config that is merged from inline or local must have the snippet's own Ignition spec, " +
			"which is at most 3.4.0 here; change its ignition.version"
	case strings.Contains(message, "no such file"), message == common.ErrFilesDirEscape.Error():
		return message + "; local paths are relative to the cluster file, and stay within its folder"
	}
	return message
}

// keysAt lists the keys that Butane knows at a place in its schema.
func keysAt(t reflect.Type, steps []string) []string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		if t.Kind() == reflect.Slice && len(steps) > 0 {
			steps = steps[1:]
		}
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var keys []string
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if len(steps) > 0 && key == steps[0] {
			return keysAt(field.Type, steps[1:])
		} else if key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}
