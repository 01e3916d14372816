//go:build full

package kubernetes_test

import "testing"

// TestWalkthroughToTheEnd also follows the last step of docs/getting-started.md, which re-images a worker.
func TestWalkthroughToTheEnd(t *testing.T) {
	s, reader := newWalkthrough(t)
	step(t, "the application answers", func() {
		reader.followUntil(t, "parbake kubeconfig")
		s.install(t, "cp1", "w1", "w2")
		reader.followUntil(t, "parbake diff")
	})
	step(t, "the change is rolled out", func() {
		reader.followUntil(t, "kubectl delete node w1")
		s.machines["w1"].PowerOff(t)
		reader.followUntil(t, "kubectl get node w1")
		s.install(t, "w1")
		reader.follow(t, len(reader.todo))
	})
}
