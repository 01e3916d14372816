package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/artifact"
	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/netboot/plan"
	"github.com/parbake/parbake/pkg/project"
)

// netbootOptions are the flags that serve shares with the exports for boot servers.
type netbootOptions struct {
	url   string
	cache artifact.Cache
	plan  plan.Options
}

func (o *netbootOptions) addFlags(a *app, cmd *cobra.Command, urlUsage string) {
	cmd.Flags().StringVar(&o.url, "url", "", urlUsage)
	cmd.Flags().BoolVar(&o.plan.ExposeControlPlane, "expose-control-plane", false,
		"include nodes whose config holds a CA key, which anyone on the boot network can then fetch")
	cmd.Flags().StringVar((*string)(&o.cache), "cache", "",
		"the `DIR` that parbake fetch filled (default: the same as for fetch)")
	nodesFlag(cmd, &o.plan.Nodes)
	a.secretsFlag(cmd)
}

func (o *netbootOptions) parseURL() (netboot.URL, error) {
	url, err := netboot.ParseURL(o.url)
	if err != nil {
		return "", usagef("--url: %v", err)
	}
	return url, nil
}

// planBoot compiles the nodes that boot from the network, and says which do not.
func (a *app) planBoot(ctx context.Context, p *project.Project, options plan.Options) (*plan.Plan, error) {
	boot, err := plan.New(ctx, p, options)
	if err != nil {
		return nil, err
	}
	for _, note := range boot.Notes {
		a.notef("note: %s", note)
	}
	return boot, a.report(boot.Problems)
}
