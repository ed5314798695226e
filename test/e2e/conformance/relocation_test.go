package conformance_test

import (
	"errors"
	"fmt"
	"sync/atomic"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/test/sandbox"
)

// step is a point in a relocation, known by what the hub has asked of a VRG.
type step struct {
	name     string
	onTarget bool
	asked    func(ramen.VolumeReplicationGroupSpec) bool
	// stalled keeps the last writes from reaching the target, so that the source has the only copy.
	stalled bool
}

var (
	preparing = step{name: "preparing", asked: func(spec ramen.VolumeReplicationGroupSpec) bool { return spec.PrepareForFinalSync }}
	syncing   = step{name: "final sync", stalled: true, asked: func(spec ramen.VolumeReplicationGroupSpec) bool { return spec.RunFinalSync }}
	demoting  = step{name: "demoting", asked: func(spec ramen.VolumeReplicationGroupSpec) bool {
		return spec.ReplicationState == ramen.Secondary
	}}
	promoting = step{name: "promoting", onTarget: true, asked: func(spec ramen.VolumeReplicationGroupSpec) bool {
		return spec.ReplicationState == ramen.Primary
	}}

	steps = []step{preparing, syncing, demoting, promoting}
)

func (a *app) relocateUntil(at step, to *sandbox.Cluster) (resume func()) {
	a.Helper()

	return a.holdAt(at, to, func() { a.relocate(to) })
}

// holdAt orders a move and holds the hub at a step, which the cluster has begun to carry out.
func (a *app) holdAt(at step, to *sandbox.Cluster, order func()) (resume func()) {
	a.Helper()

	cluster := peerOf(to)
	if at.onTarget {
		cluster = to
	}

	var begun atomic.Bool

	report := cluster.Site.WithholdReports(a.key, func(vrg *ramen.VolumeReplicationGroup) bool {
		if at.asked(vrg.Spec) && vrg.Status.ObservedGeneration == vrg.Generation {
			begun.Store(true)
		}

		return at.asked(vrg.Spec)
	})
	a.Cleanup(report)
	resume = report

	if at.stalled {
		replicate := a.stall()
		resume = func() {
			report()
			a.letTheHubAct()
			replicate()
		}
	}

	order()
	a.await("the step "+at.name, func() error {
		if !begun.Load() {
			return errors.New("the cluster has not begun it")
		}

		if running := sb.Volumes.Running(a.namespace, cluster.Name); at.stalled && len(running) > 0 {
			return fmt.Errorf("the workload still writes to %q", running)
		}

		return nil
	})

	return resume
}

// The ways in which a user can call off a relocation from east.
var callOffs = []struct {
	name string
	do   func(*app)
}{
	{"preferredCluster set back", func(a *app) { a.relocate(east) }},
	{"action cleared", func(a *app) { a.edit(`{"spec":{"action":null,"preferredCluster":"east"}}`) }},
	{"failover to the source", func(a *app) { a.failOver(east) }},
}

// Each step meets each kind and each way. Every combination is left to the soak.
func (all scenarios) addCallOffs() {
	for i, at := range steps {
		for j, k := range kinds {
			for n, way := range callOffs {
				if !soak && n != (i+j+1)%len(callOffs) {
					continue
				}

				all["call-off/"+at.name+"/"+k.name+"/"+way.name] = func(s *scenario) {
					a := s.protect(k, east)
					resume := a.relocateUntil(at, west)
					way.do(a)
					resume()
					a.settleOn(east)
				}
			}
		}
	}
}
