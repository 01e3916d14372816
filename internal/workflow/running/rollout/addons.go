package rollout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
)

const addonsUnit = "parbake-addons.service"

func (r *Rollout) controlPlaneHasFile() bool {
	return !slices.ContainsFunc(r.pillars, func(m *fleet.Machine) bool {
		return runsAPI(m) && (m.Err != nil || isLeaving(m) || m.Digest != m.WantedDigest)
	})
}

// addonsOwner returns a control-plane node that applies the file's add-ons, once all have the file's config.
// Until then there is nothing to wait for: a new minor or a rollback waits for the last of them.
func (r *Rollout) addonsOwner() *fleet.Machine {
	if !hasAPI(r.cluster) || !r.controlPlaneHasFile() {
		return nil
	}
	for _, m := range filter(r.pillars, runsAPI) {
		if isCanary := m.Node.Kubernetes.Version != r.cluster.Kubernetes.Version; !isCanary {
			return m
		}
	}
	return nil
}

// checkAddons reads the ConfigMap that addons.jq describes.
func (r *Rollout) checkAddons(ctx context.Context) error {
	owner := r.addonsOwner()
	if owner == nil {
		return nil
	}
	revision, err := r.site.Reach(owner).Run(ctx, remote.Script(`. /etc/parbake/addons.env; printf %s "$REVISION"`))
	if err != nil {
		return err
	}
	var history struct{ Data struct{ Applied string } }
	err = r.withAPI(ctx, nil, func(api kubeapi.API) error {
		out, err := api.Kubectl(ctx, nil, "get", "--raw=/api/v1/namespaces/kube-system/configmaps/parbake-addons")
		if err != nil {
			return err
		}
		return json.Unmarshal(out, &history)
	})
	if err == nil && history.Data.Applied != string(revision) {
		return errors.New("the cluster does not have the file's add-ons and manifests")
	}
	return err
}

func (r *Rollout) awaitAddons(ctx context.Context) error {
	owner := r.addonsOwner()
	if owner == nil {
		r.tell("add-ons", "not waited for, since not every control-plane node has the file's config")
		return nil
	}
	lastLines := func(ctx context.Context) string {
		return strings.TrimSpace(health.LastLines(ctx, r.site.Reach(owner), health.Problem{Topic: addonsUnit}))
	}
	r.tell("add-ons", "waiting")
	// A manifest may be refused only until another has taken hold, so the wait goes on. But the user should know.
	explainAt := time.Now().Add(settleTime)
	err := poll(ctx, r.options.Timeout, func(ctx context.Context) error {
		err := r.checkAddons(ctx)
		if err != nil && !explainAt.IsZero() && time.Now().After(explainAt) {
			explainAt = time.Time{}
			r.tell("add-ons", "still waiting; %s says:\n%s", owner.Name, lastLines(ctx))
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("after %v, %w; %s keeps trying, and says:\n%s",
			r.options.Timeout, err, owner.Name, lastLines(ctx))
	}
	if err == nil {
		r.tell("add-ons", "applied")
	}
	return err
}

func (r *Rollout) restartDNS(ctx context.Context) error {
	r.tell("add-ons", "restarting CoreDNS")
	return r.insist(ctx, nil, func(ctx context.Context, api kubeapi.API) error { return api.RestartDNS(ctx) })
}

func (r *Rollout) settle(ctx context.Context) error {
	if !r.controlPlaneHasFile() {
		r.tell("add-ons", "their pods are restarted once every control-plane node has the file's config")
		return nil
	}
	return r.withAPI(ctx, nil, func(api kubeapi.API) error {
		return r.site.Settle(ctx, api, func(line string) { r.tell("add-ons", "%s", line) })
	})
}
