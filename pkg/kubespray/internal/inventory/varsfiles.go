package inventory

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

// varsExtensions are tried in this order, and only the first match is read.
var varsExtensions = []string{"", ".yml", ".yaml", ".json"}

// LoadVars reads group_vars, host_vars and the arguments of -e, and settles
// precedence. It reports every file that is at fault, joined; each is an *Error.
func (inv *Inventory) LoadVars(extra []string) error {
	errs := []error{
		inv.loadFolder("group_vars", "group", func(name string) (layer, *Group) {
			if group := inv.groups[name]; group != nil {
				return group.files, group
			}
			return nil, nil
		}),
		inv.loadFolder("host_vars", "host", func(name string) (layer, *Group) {
			if host := inv.hosts[name]; host != nil {
				return host.vars, nil
			}
			return nil, nil
		}),
	}
	for i, argument := range extra {
		vars, err := inv.extraVars(argument, diag.Position{File: "-e", Line: i + 1})
		for _, v := range vars {
			v.Extra = true
			inv.extra[v.Name] = v
		}
		inv.Vars = append(inv.Vars, vars...)
		errs = append(errs, err)
	}
	inv.assignProfiles()
	return errors.Join(errs...)
}

// loadFolder goes through the folder once, where Ansible probes it for every host.
func (inv *Inventory) loadFolder(name, kind string, owner func(name string) (layer, *Group)) error {
	dir := filepath.Join(inv.Dir, name)
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if _, err := inv.isFolder(dir); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fileError(dir, err)
	}
	exists := make(map[string]bool, len(entries))
	for _, entry := range entries {
		exists[entry.Name()] = true
	}
	var errs []error
	for _, entry := range entries {
		if isHidden(entry.Name()) {
			continue
		}
		name := entry.Name()
		path := filepath.Join(dir, entry.Name())
		if ext := filepath.Ext(name); slices.Contains(varsExtensions, ext) {
			name = strings.TrimSuffix(name, ext)
		}
		i := slices.IndexFunc(varsExtensions, func(ext string) bool { return exists[name+ext] })
		first := name + varsExtensions[i]
		into, group := owner(name)
		switch {
		case into == nil:
			inv.warnUnread(path, "no "+kind+" is named "+name)
		case first != entry.Name():
			inv.warnUnread(path, "it stops at "+filepath.Join(dir, first))
		default:
			errs = append(errs, inv.loadVarsAt(path, into, group))
		}
	}
	return errors.Join(errs...)
}

// warnUnread points out variables that look as if they applied and do not.
// A file with nothing but comments, as samples have, is not worth a word.
func (inv *Inventory) warnUnread(path, reason string) {
	scratch := newInventory(inv.Dir)
	if err := scratch.loadVarsAt(path, layer{}, nil); err != nil || len(scratch.Vars)+len(scratch.Encrypted) > 0 {
		inv.warnings.Warnf(diag.Position{File: path}, "", "not read, by Ansible either: %s", reason)
	}
}

func (inv *Inventory) loadVarsAt(path string, into layer, group *Group) error {
	files := []string{path}
	folder, err := inv.isFolder(path)
	if folder {
		files, err = inv.walk(path, 0,
			func(path string) bool { return !slices.Contains(varsExtensions, filepath.Ext(path)) },
			func(dir string) bool { return filepath.Ext(dir) == "" })
	}
	if err != nil {
		return err
	}
	var errs []error
	for _, file := range files {
		vars, err := inv.readVarsFile(file)
		for _, v := range vars {
			v.Group = group
			into[v.Name] = v
		}
		inv.Vars = append(inv.Vars, vars...)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (inv *Inventory) readVarsFile(path string) ([]*Var, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(text, vaultHeader) {
		inv.Encrypted = append(inv.Encrypted, path)
		inv.warnings.Warnf(diag.Position{File: path}, "",
			"not read: the file is encrypted; if it holds more than passwords, add -e @<(ansible-vault view FILE)")
		return nil, nil
	}
	return ParseVars(path, text)
}

// ParseVars reads the text of a file of variables.
func ParseVars(name, text string) ([]*Var, error) {
	f, entries, err := parseYAML(name, text)
	if err != nil {
		return nil, err
	}
	return f.vars(entries)
}

// extraVars reads one argument of -e: @file, inline YAML or JSON, or name=value pairs.
func (inv *Inventory) extraVars(argument string, pos diag.Position) ([]*Var, error) {
	if path, ok := strings.CutPrefix(argument, "@"); ok {
		return inv.readVarsFile(path)
	}
	if strings.HasPrefix(argument, "{") || strings.HasPrefix(argument, "[") {
		vars, err := ParseVars(pos.File, argument)
		for _, v := range vars {
			v.Pos = pos
		}
		return vars, err
	}
	var vars []*Var
	for _, pair := range splitPairs(argument) {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return nil, errorAt(pos, "expected name=value, @FILE or a JSON object")
		}
		if body, rest, quoted := python.CutQuoted(value); quoted && rest == "" {
			value = body
		}
		vars = append(vars, &Var{Name: name, Value: python.Unescape(value), Pos: pos}) // always text
	}
	return vars, nil
}

// splitPairs splits at the spaces that are outside quotes and template braces.
func splitPairs(text string) []string {
	var quote, previous rune
	depth := 0
	return strings.FieldsFunc(text, func(c rune) bool {
		escaped := previous == '\\'
		previous = c
		switch {
		case escaped:
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '{':
			depth++
		case c == '}':
			depth--
		}
		return quote == 0 && depth <= 0 && (c == ' ' || c == '\n')
	})
}
