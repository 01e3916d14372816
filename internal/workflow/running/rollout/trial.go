package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

// A trial follows a node from its switch until it is confirmed or has gone back.
type trial struct {
	*Rollout
	machine *fleet.Machine
	node    node
	note    note
	// record is that of the new config. A resumed trial gets it from its first look at the node.
	record *record.Record

	report *health.Report
	// problems are those that last stood in the way.
	problems []health.Problem
	// reason is the node's own account of why it went back.
	reason string

	isChecking, hasBooted, hasLoggedIn, hasRelabelled, hasSentConfirm bool
}

var errWentBack = errors.New("the node has given up the change")

// glance is how long one command waits for a node's phase to change.
const glance = 3 * time.Second

// pass returns once the change is confirmed, or says what stood in its way.
func (t *trial) pass(ctx context.Context) error {
	return poll(ctx, t.options.Timeout, func(ctx context.Context) error {
		state, err := t.node.Await(ctx, glance)
		if err != nil {
			return err
		}
		if t.isConfirmed(state) {
			return nil
		}
		switch state.Phase {
		case transaction.Trial:
			return t.examine(ctx)
		case transaction.Staged:
			return errors.Join(errors.New("it has not begun to switch"), t.node.Switch(ctx))
		case transaction.Switching:
			return errors.New("it has not finished switching")
		}
		return finalError{errWentBack}
	})
}

// isConfirmed recognises a confirmation whose answer was lost.
func (t *trial) isConfirmed(state *transaction.State) bool {
	return t.hasSentConfirm && (state.Phase == transaction.None || state.Phase == transaction.Staged && state.To == "")
}

// examine makes each check once, and confirms the change if all pass.
func (t *trial) examine(ctx context.Context) error {
	if !t.isChecking {
		t.isChecking = true
		t.tell(t.machine.Name, "checking")
	}
	checks := []func(context.Context) error{t.checkLogin, t.checkBoot, t.checkHealth, t.checkReady, t.relabel}
	for _, check := range checks {
		if err := check(ctx); err != nil {
			return err
		}
	}
	t.hasSentConfirm = true
	return t.node.Confirm(ctx, t.record.Digest)
}

func (t *trial) checkLogin(ctx context.Context) error {
	if !t.note.NeedsLogin || t.hasLoggedIn {
		return nil
	}
	err := t.node.Login(ctx)
	if t.hasLoggedIn = err == nil; t.hasLoggedIn {
		return nil
	}
	err = fmt.Errorf("a new login fails: %w", err)
	if errors.Is(err, remote.ErrLogin) || errors.Is(err, remote.ErrHostKey) {
		return bleakError{err}
	}
	return err
}

// checkBoot notices a boot that has fallen back to the former release of the OS, or to its kernel arguments.
func (t *trial) checkBoot(ctx context.Context) error {
	if t.record != nil && (t.note.Effect != record.Reboot || t.hasBooted) {
		return nil
	}
	found, err := t.node.Inspect(ctx)
	if err != nil {
		return err
	}
	t.record = found.wanted
	for _, d := range found.differences {
		if d.Effect == record.Reboot && !strings.HasPrefix(d.Name, "/") {
			return bleakError{fmt.Errorf("it has booted without the change of %s (%s)", d.Name, d.Detail)}
		}
	}
	t.hasBooted = true
	return nil
}

func (t *trial) checkHealth(ctx context.Context) error {
	report, err := t.node.Check(ctx, t.record)
	if err != nil {
		return err
	}
	t.report = report
	t.problems = slices.DeleteFunc(slices.Clone(t.report.Problems), func(p health.Problem) bool {
		// The add-ons of a new minor wait for the other control-plane nodes. Their turn is at the end.
		return slices.Contains(t.note.Excused, p.Topic) || p.Topic == addonsUnit
	})
	if len(t.problems) == 0 {
		return nil
	}
	var messages []string
	for _, p := range t.problems {
		messages = append(messages, p.Message)
	}
	err = errors.New(strings.Join(messages, "; "))
	if slices.ContainsFunc(t.problems, func(p health.Problem) bool { return p.Final }) {
		return bleakError{err}
	}
	return err
}

func (t *trial) checkReady(ctx context.Context) error {
	isHarmless := !t.note.NeedsLogin && (t.note.Effect == record.API || t.note.Effect == record.Live)
	if !joinsAPI(t.cluster, t.machine) || isHarmless || slices.Contains(t.note.Excused, notReadyTopic) {
		return nil
	}
	started, err := kubeletStart(ctx, t.node)
	if err != nil {
		return err
	}
	// Ready may be left over from the kubelet before, for most of a minute.
	switch kube, err := t.nodeObject(ctx, t.machine); {
	case err != nil:
		return err
	case kube == nil:
		return errors.New("its kubelet has not registered")
	case kube.BootID != t.report.BootID || kube.Renewed.Before(started):
		return errors.New("its kubelet has not reached the API server since it started")
	case !kube.Ready:
		return errors.New("its Node is not Ready")
	}
	return nil
}

// kubeletStart goes by the node's clock, as the time in its lease does.
// Source: --timestamp in systemctl(1), and timestamp_style_table in systemd's src/basic/time-util.c.
func kubeletStart(ctx context.Context, n node) (time.Time, error) {
	out, err := n.Run(ctx, remote.Script(
		"TZ=UTC systemctl show --timestamp=us+utc --property=ExecMainStartTimestamp --value kubelet.service"))
	if err != nil {
		return time.Time{}, err
	}
	started, err := time.Parse("Mon 2006-01-02 15:04:05.999999 MST", strings.TrimSpace(string(out)))
	if err != nil {
		return time.Time{}, errors.New("its kubelet has not started")
	}
	return started, nil
}
