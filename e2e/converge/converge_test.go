// Package converge_test holds apply's change of a node's files against what the real Ignition writes.
package converge_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/parbake/parbake/e2e/internal/suite"
	"github.com/parbake/parbake/internal/workflow/running/drift"
)

// One node goes through each walk, so what one change leaves behind also meets the next.
func TestAChangedNodeEqualsAFreshOne(t *testing.T) {
	walks, steps := 4, 2
	if suite.Full {
		walks, steps = 40, 4
	}
	for seed := range walks {
		os := []string{"flatcar", "fcos"}[seed%2]
		kind := slices.Sorted(maps.Keys(kinds))[seed%len(kinds)]
		t.Run(fmt.Sprintf("%d-%s-%s", seed, os, kind), func(t *testing.T) {
			t.Parallel()
			var site site
			w := newWalk(t, uint64(seed), os, kind)
			now := site.build(t, w.next(t))
			t.Log("first boot:", w.chosen)
			n := firstBoot(t, now)
			n.expectSame(t, now, "after its first boot")

			for step := range steps {
				next := site.build(t, w.next(t))
				t.Log("next:", w.chosen)
				if step%2 == 1 {
					t.Log("by hand:", w.editByHand(t, n, now, next))
				}
				before := n.tree(t)
				n.try(t, next, drift.MendOptions{})
				n.revert(t)
				n.tree(t).expect(t, before, "as it was before the change that it has reverted")
				if step%2 == 0 {
					n.expectSame(t, now, "after a revert")
				}

				n.apply(t, next)
				fresh := firstBoot(t, next)
				fresh.expectSame(t, next, "after its first boot")
				n.tree(t).expect(t, fresh.tree(t), "as a freshly booted one")
				n.expectSame(t, next, "after the change")
				fresh.stop()
				now = next
			}
		})
	}
}
