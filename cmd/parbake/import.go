package main

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/part/interrupt"
	"github.com/parbake/parbake/internal/workflow/importer"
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
	var opts importer.Options
	cmd := &cobra.Command{
		Use:   "kubespray INVENTORY",
		Short: "Make a cluster file from a Kubespray inventory",
		Long: `Reads an Ansible inventory, a file or a folder, and writes the cluster file that says the same.
A report sorts each variable into not supported, carried over and not needed; --strict fails on the first group.
Where you must decide something, the file is still written, with the place marked FIXME, and the exit code is 1.`,
		Example: "  parbake import kubespray inventory/prod --os flatcar -o cluster.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.OS = cluster.OS(strings.ToLower(string(opts.OS)))
			systems := opts.OS.Values()
			if opts.OS != "" && !slices.Contains(systems, string(opts.OS)) {
				return usagef("--os %q is not one of %s", opts.OS, strings.Join(systems, ", "))
			}
			opts.Inventory = args[0]
			return a.importKubespray(cmd.Context(), opts)
		},
	}
	cmd.Flags().StringVarP(&opts.Path, "output", "o", "cluster.yaml",
		"write the cluster file to `FILE`; - is standard output")
	cmd.Flags().StringVar((*string)(&opts.OS), "os", "",
		"the nodes' `OS`: flatcar or fcos (default: what the inventory hints at, or flatcar)")
	cmd.Flags().StringArrayVarP(&opts.ExtraVars, "extra-vars", "e", nil,
		"set `VARS` as Ansible does: name=value, @FILE or JSON (repeatable)")
	cmd.Flags().BoolVar(&opts.Force, "force", false, "replace FILE even if it is not an unedited import")
	return cmd
}

func (a *app) importKubespray(ctx context.Context, opts importer.Options) error {
	toStdout := opts.Path == "-"
	if toStdout {
		opts.Path = ""
	}
	result, problems := kubespray.Import(opts.Inventory, opts.Options)
	if result == nil {
		return a.report(problems)
	}
	reportTo := a.stdout
	var err error
	if toStdout {
		reportTo = a.stderr
		_, err = a.stdout.Write(result.File)
	} else {
		err = interrupt.Whole(ctx, func() error { return importer.Save(result.File, opts) })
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
