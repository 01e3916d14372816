package main

import (
	"github.com/spf13/cobra"

	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/secrets"
)

func newKubeconfigCommand(a *app) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "kubeconfig FILE",
		Short: "Print an administrator's kubeconfig",
		Long:  "Makes a kubeconfig from the secrets file, without contacting the cluster. It has one context for each control-plane node.",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			c, err := a.load(args[0])
			if err != nil {
				return err
			}
			inputs := a.inputsOf(c)
			if output != "" {
				// Before a first run makes the secrets.
				if err := inputs.Check(output); err != nil {
					return err
				}
			}
			switch {
			case !c.RunsKubeadm():
			case a.secretsPath == "" && secrets.Missing(c):
				_, err = a.compilerAfter(c, nil)
			default:
				// An administrator need not have the {env} and {file} values of a build.
				_, err = a.useSecrets(c)
			}
			if err != nil {
				return err
			}
			kubeconfig, err := compile.Kubeconfig(c, a.bundle)
			if err != nil {
				return err
			}
			if output != "" {
				return inputs.WriteFile(output, kubeconfig, 0o600)
			}
			_, err = a.stdout.Write(kubeconfig)
			return err
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write it to `PATH`, readable only by you")
	a.secretsFlag(cmd)
	return cmd
}
