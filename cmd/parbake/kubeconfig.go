package main

import (
	"fmt"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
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
			if !c.RunsKubeadm() {
				return fmt.Errorf("%s forms no Kubernetes cluster: that needs flannel.mode cni or none, and kubernetes.bootstrap kubeadm", c.Path)
			}
			compiler, err := a.compilerAfter(c, nil)
			if err != nil {
				return err
			}
			kubeconfig, err := compiler.Kubeconfig()
			if err != nil {
				return err
			}
			if output != "" {
				return renameio.WriteFile(output, kubeconfig, 0o600, renameio.WithStaticPermissions(0o600))
			}
			_, err = a.stdout.Write(kubeconfig)
			return err
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write it to `PATH`, readable only by you")
	a.secretsFlag(cmd)
	return cmd
}
