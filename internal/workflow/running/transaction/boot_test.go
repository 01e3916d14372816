package transaction

import (
	"testing"
	"time"
)

const (
	reboot = "systemctl reboot --check-inhibitors=no"
	mounts = "systemctl start local-fs.target"
)

// rebootIntoTrial returns a node that has booted a change of /etc/a at the time 0.
func rebootIntoTrial(t *testing.T, actions ...Action) (*node, tree) {
	n, old, change := newSimpleNode(t)
	change.Reboot = true
	change.Actions = actions
	n.setClock(time.Hour)
	n.start(change)
	n.expectPhase(Switching)
	if len(actions) == 0 {
		n.expectCalls("reset-x new", reboot)
	}
	n.take("/test/calls")

	n.setClock(0)
	n.must(n.boot())
	n.expectCalls()
	n.expectPhase(Trial)
	return n, old
}

func TestARebootIsConfirmed(t *testing.T) {
	n, old := rebootIntoTrial(t)
	n.must(Confirm(t.Context(), n, "new"))
	n.must(n.boot())
	n.expectCalls()
	n.expectTree(old.with(tree{"/etc/a": "-rw-r--r-- new"}))
}

func TestARebootIsTakenBackByAnother(t *testing.T) {
	n, old := rebootIntoTrial(t)
	n.setClock(time.Minute)
	n.must(n.work())
	n.expectCalls("reset-x old", reboot)
	n.expectPhase(Reverting, "no confirmation")

	n.must(n.boot())
	n.expectCalls(mounts)
	n.expectPhase(Reverted, "no confirmation")
	n.expectTree(old)
}

func TestARebootThatIsRefusedReverts(t *testing.T) {
	n, old, change := newSimpleNode(t)
	change.Reboot = true
	n.write("/test/systemctl-fails", "")
	n.start(change)
	n.expectCalls("reset-x new", reboot, "reset-x old", "run-x old")
	n.expectPhase(Reverted, "could not reboot")
	n.expectTree(old)
}

func TestABootDuringATrialReverts(t *testing.T) {
	n, old := rebootIntoTrial(t, action("1"))
	n.must(n.boot())
	n.expectCalls(mounts, "undo-1 new", "reset-x old", reboot)
	n.must(n.boot())
	n.expectCalls(mounts)
	n.expectPhase(Reverted, "lost power")
	n.expectTree(old)
}

func TestAnUndoWaitsForItsServicesButTheFilesDoNot(t *testing.T) {
	update := action("update")
	update.NeedsServices = true
	n, _ := rebootIntoTrial(t, update)
	n.must(n.boot())
	n.expectCalls(
		mounts, "reset-x old", "systemctl daemon-reload",
		"systemctl start basic.target", "undo-update old", "reset-x old", reboot)
}

func TestARollbackIntoAnotherDeploymentPutsItsFilesBackToo(t *testing.T) {
	n, old := rebootIntoTrial(t)
	n.must(n.bash("cp -a /etc /var/other-etc"))
	n.must(Revert(t.Context(), n, "it is a test"))
	n.must(n.work())
	n.expectCalls("systemctl --no-block start WORKER", "reset-x old", reboot)

	n.must(n.bash("rm -r /etc; mv /var/other-etc /etc"))
	n.must(n.boot())
	n.expectCalls(mounts, "reset-x old", reboot)
	n.must(n.boot())
	n.expectCalls(mounts)
	n.expectPhase(Reverted)
	n.expectTree(old)
}

func TestAFileThatCannotBePutBackCausesNoRebootLoop(t *testing.T) {
	n, _ := rebootIntoTrial(t)
	n.write("/test/machine.bash", machine+`mv() { [[ $* != *.old* ]] && command mv "$@"; }`)
	if reboots := n.bootUntilItStays(); reboots != 2 {
		t.Errorf("it rebooted %d times", reboots)
	}
	n.expectPhase(Reverted, "On the way back, the node could not put back "+n.root+"/etc/a")
}
