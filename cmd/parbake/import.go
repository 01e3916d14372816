package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/kubespray"
)

func newImportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Make a cluster file from another tool's configuration",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return usagef("say what to import: kubespray") },
	}
	cmd.AddCommand(newImportKubesprayCommand(a))
	return cmd
}

func newImportKubesprayCommand(a *app) *cobra.Command {
	var opts kubespray.Options
	var force bool
	cmd := &cobra.Command{
		Use:   "kubespray INVENTORY",
		Short: "Make a cluster file from a Kubespray inventory",
		Long: `Reads an Ansible inventory, a file or a folder, and writes the cluster file that says the same.
A report sorts each variable into not supported, carried over and not needed; --strict fails on the first group.
Where you must decide something, the file is still written, with the place marked FIXME, and the exit code is 1.`,
		Example: "  parbake import kubespray inventory/prod --os flatcar -o cluster.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			opts.OS = cluster.OS(strings.ToLower(string(opts.OS)))
			if systems := opts.OS.Values(); opts.OS != "" && !slices.Contains(systems, string(opts.OS)) {
				return usagef("--os %q is not one of %s", opts.OS, strings.Join(systems, ", "))
			}
			return a.importKubespray(args[0], opts, force)
		},
	}
	cmd.Flags().StringVarP(&opts.Path, "output", "o", "cluster.yaml", "write the cluster file to `FILE`; - is standard output")
	cmd.Flags().StringVar((*string)(&opts.OS), "os", "", "the nodes' `OS`: flatcar or fcos (default: what the inventory hints at, or flatcar)")
	cmd.Flags().StringArrayVarP(&opts.ExtraVars, "extra-vars", "e", nil, "set `VARS` as Ansible does: name=value, @FILE or JSON (repeatable)")
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE even if it is not an unedited import")
	return cmd
}

func (a *app) importKubespray(inventory string, opts kubespray.Options, force bool) error {
	toStdout := opts.Path == "-"
	if toStdout {
		opts.Path = ""
	}
	result, problems := kubespray.Import(inventory, opts)
	if result == nil {
		return a.report(problems)
	}
	reportTo := a.stdout
	var err error
	if toStdout {
		reportTo = a.stderr
		_, err = a.stdout.Write(result.File)
	} else {
		err = saveImport(opts.Path, result.File, force, importInputs(inventory, opts))
	}
	if err != nil {
		return err
	}
	if err := a.printImport(reportTo, result); err != nil {
		return err
	}
	undecided := problems.HasErrors()
	for _, v := range result.Variables {
		if a.strict && v.Outcome == kubespray.NotSupported {
			problems.Errorf(v.Position, v.Name, "not supported")
		}
	}
	err = a.report(problems)
	if undecided && !toStdout {
		a.notef("wrote %s; settle each line marked FIXME before building", opts.Path)
	} else if !toStdout {
		a.notef("wrote %s", opts.Path)
	}
	return err
}

func (a *app) printImport(out io.Writer, result *kubespray.Result) error {
	if a.format != "json" {
		_, err := io.WriteString(out, result.Report())
		return err
	}
	return writeJSON(out, result)
}

// saveImport replaces an earlier import, so that one can adjust the inventory and try again, but not a person's work.
func saveImport(path string, file []byte, force bool, inputs output.Inputs) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; name the cluster file to write, or - for standard output", path)
	}
	if isClusterFile(path) {
		inputs = nil // an earlier import may stand in the inventory's folder
	}
	if err := inputs.Check(path); err != nil {
		return err
	}
	switch old, err := os.ReadFile(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !force && len(old) > 0 && !kubespray.Unedited(old):
		return fmt.Errorf("%s exists and is not an unedited import; choose another name with -o, or pass --force to replace it", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return inputs.WriteFile(path, file, 0o644)
}

// importInputs lists the files that not even --force replaces.
func importInputs(inventory string, opts kubespray.Options) output.Inputs {
	roots := []string{inventory}
	for _, folder := range []string{"group_vars", "host_vars"} {
		roots = append(roots, filepath.Join(filepath.Dir(inventory), folder))
	}
	for _, vars := range opts.ExtraVars {
		if file, ok := strings.CutPrefix(vars, "@"); ok {
			roots = append(roots, file)
		}
	}
	var inputs output.Inputs
	if filepath.Ext(opts.Path) == ".lock" {
		inputs = append(inputs, output.Input{Path: opts.Path, Role: "the name of a lock"})
	}
	for _, root := range roots {
		for _, path := range output.FilesUnder(root) {
			inputs = append(inputs, output.Input{Path: path, Role: "part of the inventory"})
		}
	}
	return inputs
}

func isClusterFile(path string) bool {
	text, err := yamldoc.ReadFile(path)
	if err != nil {
		return false
	}
	doc, _ := yamldoc.Parse(path, text)
	return doc.Field("version").IsSet() && doc.Field("name").IsSet()
}
