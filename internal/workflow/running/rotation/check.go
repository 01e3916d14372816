package rotation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/parbake/parbake/internal/workflow/namelist"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/project"
	"github.com/parbake/parbake/pkg/secrets"
)

// A check holds the running cluster against the move from one revision of its secrets to the next.
type check struct {
	project       *project.Project
	present, next *secrets.Bundle
	options       Options

	survey *fleet.Survey
	// login returns a machine's connection, and logout ends it.
	login    func(context.Context, *fleet.Machine) (remote.Shell, error)
	logout   func(*fleet.Machine)
	warnings diag.List
}

// run returns what is not ready, and reports what the move is likely to break.
func (c *check) run(ctx context.Context) (behind []Laggard, err error) {
	if c.options.Undo && c.present.Step() == secrets.AtRest {
		return nil, nil // to trust the old keys again cuts nothing off
	}
	machines, err := fleet.Open(ctx, c.project, c.options.Fleet)
	if err != nil {
		return nil, err
	}
	defer machines.Close()
	if c.survey, err = machines.Survey(ctx); err != nil {
		return nil, err
	}
	c.login = func(ctx context.Context, m *fleet.Machine) (remote.Shell, error) { return machines.Shell(ctx, m) }
	c.logout = machines.Drop
	return c.judge(ctx)
}

func (c *check) judge(ctx context.Context) (behind []Laggard, err error) {
	if c.options.Undo {
		behind = behindAnUndo(c.survey, c.next)
	} else {
		behind = behindTheFile(c.survey)
	}
	if len(behind) == 0 && !c.options.Undo && c.project.Cluster().RunsKubeadm() {
		behind, err = c.askKubernetes(ctx)
	}
	if len(behind) > 0 || err != nil {
		return behind, err
	}
	c.warnOf(c.survey.UnlistedPools, "no API lists the machines of these pools, so they were not checked; "+
		"name each with --address POOL/MACHINE=ADDRESS here and for apply, or re-image them at each step")
	return nil, c.project.Report(c.warnings)
}

// warnOf warns of a list, unless it is empty.
func (c *check) warnOf(names []string, message string) {
	if len(names) > 0 {
		c.warnings.Warnf(diag.Position{File: c.project.Cluster().Path}, "", "%s:\n  %s",
			message, namelist.Some(namelist.Sorted(names), mostNamed))
	}
}

func (c *check) askKubernetes(ctx context.Context) ([]Laggard, error) {
	api, err := c.api(ctx)
	if err != nil {
		return nil, err
	}
	if Unsettled(c.project) {
		settled, err := isSettled(ctx, api, c.present)
		if err != nil {
			return nil, err
		}
		if !settled {
			return []Laggard{{Name: "the add-ons", Reason: "have yet to restart with the present secrets"}}, nil
		}
	}
	switch c.present.Step() {
	case secrets.TrustsNext:
		pods, err := podsFromBefore(ctx, api)
		c.warnOf(pods, "these pods started before step 1, and most programs read the cluster's authority only once; "+
			"restart those that talk to the API before you apply step 2")
		return nil, err
	case secrets.IssuesFromNext:
		tokens, err := tokenSecretsFromBefore(ctx, api)
		if err != nil {
			return nil, err
		}
		c.warnOf(tokens, "the tokens in these Secrets are from before step 2, and step 3 makes them worthless; "+
			"delete and create each Secret again, and hand out its new token, before you apply step 3")
		machines, err := c.staleKubelets(ctx)
		c.warnOf(machines, "these kubelets still have a certificate from the old authority, which step 3 refuses; "+
			"before you apply it, remove /var/lib/kubelet/pki/kubelet-*.pem there and restart the kubelet")
		return nil, err
	case secrets.AtRest:
	}
	return nil, nil
}

// api leads to a control-plane node, a healthy one if there is any.
func (c *check) api(ctx context.Context) (kubeapi.API, error) {
	controlPlane := slices.DeleteFunc(slices.Clone(c.survey.Machines), func(m *fleet.Machine) bool {
		return !m.Node.Has(cluster.RoleControlPlane)
	})
	best := slices.MinFunc(controlPlane, func(a, b *fleet.Machine) int {
		return cmp.Compare(len(a.Health.Problems), len(b.Health.Problems))
	})
	shell, err := c.login(ctx, best)
	return kubeapi.API{Shell: shell}, err
}

// staleKubelets looks at those that keep certificates of their own: those of pools, and all that are hardened.
func (c *check) staleKubelets(ctx context.Context) (names []string, err error) {
	hardened := c.project.Cluster().Kubernetes.Hardening == cluster.HardeningCIS
	var mu sync.Mutex
	visits, ctx := errgroup.WithContext(ctx)
	visits.SetLimit(cmp.Or(c.options.Fleet.Connections, fleet.DefaultConnections))
	for _, m := range c.survey.Machines {
		if m.Kube == nil || !m.Node.Pool && !hardened {
			continue
		}
		visits.Go(func() error {
			shell, err := c.login(ctx, m)
			if err != nil {
				return fmt.Errorf("%s: %w", m.Name, err)
			}
			defer c.logout(m)
			stale, err := holdsStaleCertificate(ctx, shell, c.present.Authority(secrets.Kubernetes))
			if err != nil {
				return fmt.Errorf("%s: %w", m.Name, err)
			}
			if stale {
				mu.Lock()
				defer mu.Unlock()
				names = append(names, m.Name)
			}
			return nil
		})
	}
	err = visits.Wait()
	return names, err
}
