package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/part/interrupt"
	"github.com/parbake/parbake/internal/part/output"
)

func newKubeconfigCommand(a *app) *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "kubeconfig FILE",
		Short: "Print an administrator's kubeconfig",
		Long: "Makes a kubeconfig from the secrets file, without contacting the cluster. " +
			"It has one context for each control-plane node.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.kubeconfig(cmd.Context(), args[0], path) },
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "write it to `PATH`, readable only by you")
	a.secretsFlag(cmd)
	return cmd
}

// kubeconfig writes to path, or to stdout if that is empty.
func (a *app) kubeconfig(ctx context.Context, file, path string) error {
	p, err := a.open(file)
	if err != nil {
		return err
	}
	inputs := output.Inputs(p.Inputs())
	// This comes before a first use makes the secrets.
	if path != "" {
		if err := inputs.Check(path); err != nil {
			return err
		}
	}
	kubeconfig, err := p.Kubeconfig(ctx)
	if err != nil {
		return err
	}
	if path != "" {
		return interrupt.Whole(ctx, func() error { return inputs.WriteFile(path, kubeconfig, 0o600) })
	}
	_, err = a.stdout.Write(kubeconfig)
	return err
}
