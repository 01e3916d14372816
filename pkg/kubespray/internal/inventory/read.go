package inventory

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/diag"
)

var (
	// Ansible passes over the first three names. Kubespray keeps keys, binaries
	// and manifests under the others, and Ansible would take a password for a host.
	skippedNames = []string{
		"group_vars", "host_vars", "vars_plugins",
		"credentials", "artifacts", "patches", "ansible.cfg",
	}
	skippedExtensions = []string{".pyc", ".pyo", ".swp", ".bak", ".rpm", ".md", ".txt", ".rst", ".orig", ".retry"}

	yamlStart     = regexp.MustCompile(`^(---|%YAML|\{|- |[^\s=\[]+\s*:(\s|$))`)
	likeInventory = regexp.MustCompile(`(?m)^\s*\[[\w.-]+(:\w+)?\]\s*(#.*)?$` + // an INI section
		`|[\s{,]"?(hosts|children|vars)"?:` + // a key of a YAML group
		`|^\S+\s+\w+=`) // a host with a variable
	// Playbooks, manifests and scripts can look like one.
	likeOtherFile = regexp.MustCompile(`\A#!/|(?m)^(- |apiVersion:)`)
)

// Read reads the hosts and groups of an inventory, which is a file or a folder.
// Its errors are of type *Error. Call LoadVars next.
func Read(path string) (*Inventory, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	inv := newInventory(path)
	if info.IsDir() {
		err = inv.readFolder()
	} else {
		inv.Dir = filepath.Dir(path)
		err = inv.readFile(path)
	}
	if err != nil {
		return nil, err
	}
	return inv, inv.reconcile()
}

func (inv *Inventory) readFile(path string) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	return inv.parse(path, text)
}

// parse goes by the content, since inventories have any extension or none.
func (inv *Inventory) parse(path, text string) error {
	start := diag.Position{File: path, Line: 1, Column: 1}
	switch {
	case strings.HasPrefix(text, vaultHeader):
		return errorAt(start, "the hosts are encrypted; import a copy decrypted with ansible-vault")
	case strings.HasPrefix(text, "#!/"):
		return errorAt(start, "this is a script, and %s", dynamicAdvice)
	case strings.HasPrefix(text, "```"):
		return errorAt(start, "this is a Markdown fence; remove it, and the one at the end")
	case filepath.Ext(path) == ".toml":
		return errorAt(start, "TOML is not read; convert it with `ansible-inventory -i FILE --list --yaml --export`")
	case strings.ContainsRune(text, 0):
		return errorAt(start, "this is not text; save it as UTF-8")
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		if yamlStart.MatchString(line) {
			return inv.readYAML(path, text)
		}
		break
	}
	return inv.readINI(path, text)
}

// readFolder merges the files of a folder. Ansible before 2.19 passes over .ini
// and .cfg there, and many folders keep a stale inventory.ini beside the
// hosts.yaml in use, so those count only if nothing else names a host.
func (inv *Inventory) readFolder() error {
	var nested []string
	enter := func(dir string) bool {
		if _, err := os.Lstat(filepath.Join(dir, "group_vars")); err != nil {
			return true
		}
		nested = append(nested, dir)
		return false
	}
	files, err := inv.walk(inv.Dir, 0, isSkipped, enter)
	if err != nil {
		return err
	}
	var reserve []string
	for _, path := range files {
		if ext := filepath.Ext(path); ext == ".ini" || ext == ".cfg" {
			reserve = append(reserve, path)
		} else if err := inv.readFound(path); err != nil {
			return err
		}
	}
	needed := len(inv.Hosts) == 0
	for _, path := range reserve {
		if !needed {
			inv.warnings.Warnf(diag.Position{File: path}, "",
				"not read: as in Ansible, the other files of the folder give the hosts; "+
					"name this file to import it instead")
		} else if err := inv.readFound(path); err != nil {
			return err
		}
	}
	if len(inv.Hosts) == 0 && len(nested) > 0 {
		return errorAt(diag.Position{File: inv.Dir},
			"this folder holds inventories and is not one itself; name one of them: %s", strings.Join(nested, ", "))
	}
	for _, dir := range nested {
		inv.warnings.Warnf(diag.Position{File: dir}, "",
			"not read: it has its own group_vars, so it is another inventory")
	}
	return nil
}

func isSkipped(path string) bool {
	return slices.Contains(skippedNames, filepath.Base(path)) || slices.Contains(skippedExtensions, filepath.Ext(path))
}

// readFound reads a file that merely lies in the folder, where people also keep scripts and notes.
func (inv *Inventory) readFound(path string) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	if likeOtherFile.MatchString(text) || !likeInventory.MatchString(text) {
		inv.warnings.Warnf(diag.Position{File: path}, "", "not read: it is not a static inventory with groups of hosts")
		return nil
	}
	return inv.parse(path, text)
}
