package faults

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
)

// interrupt begins a step, and returns once strike has been called at a random one of drlatch's writes.
func (t *trial) interrupt(s step, strike func()) {
	t.Helper()
	struck, fuse := make(chan struct{}), 1+t.random.IntN(s.writes)
	t.Logf("%s: striking at write %d", s.name, fuse)
	network.set(sabotage{fuse: fuse, trip: func() {
		strike()
		close(struck)
	}})
	s.begin()
	t.await(func() error {
		select {
		case <-struck:
			return nil
		default:
			return errors.Join(errors.New(s.name+" has not come to that write"), s.done())
		}
	})
}

func TestTheStandbyCarriesOnWhereTheLeaderDied(t *testing.T) {
	trials(t, func(t *trial) {
		for i, s := range t.life() {
			// A handover takes seconds, so the short set has one in every other step.
			if !soak && i%2 == 0 {
				t.play(s)

				continue
			}

			leader, err := operator.Leader(t.Context())
			sandbox.Must(t, errors.Join(err, keepReplicas(t.Context(), 2)))
			t.interrupt(s, leader.Kill)
			// The long set sometimes sits out the lease, as a real standby has to.
			if !soak || t.random.IntN(len(t.life())) > 0 {
				sandbox.Must(t, operator.ExpireLease(t.Context()))
			}

			t.finish(s)
		}

		t.awaitQuiet()
	})
}

func TestTheAPIServerRestarts(t *testing.T) {
	trials(t, func(t *trial) {
		t.patience += time.Minute // The longest pause of an informer that has lost its API server.

		steps := []step{t.deploy(), t.move(ramen.ActionFailover), t.disable()}
		if soak {
			steps = t.life()
		}

		victim := t.random.IntN(len(steps))
		t.play(steps[:victim]...)
		s := steps[victim]
		// The test's own writes wait for the API server, so it has to come back by itself.
		restarted := make(chan error, 1)

		t.interrupt(s, func() {
			network.away.Store(true)
			defer network.away.Store(false)

			restarted <- sb.Hub.RestartAPIServer(t.Context())
		})
		sandbox.Must(t, <-restarted)
		// A leader that could not renew its lease has exited.
		done := s.done
		s.done = func() error { return errors.Join(keepReplicas(t.Context(), 1), done()) }
		t.finish(s)
		t.play(steps[victim+1:]...)
		t.awaitQuiet()
	})
}

func TestWritesFailAndCachesLag(t *testing.T) {
	// A write that lands unanswered is at its worst when the cache is slow to show it.
	cases := map[string]sabotage{"both": {failing: 0.25, lag: 100 * time.Millisecond}}
	if soak {
		cases["errors"], cases["lag"] = sabotage{failing: 0.4}, sabotage{lag: 500 * time.Millisecond}
	}

	for name, faults := range cases {
		t.Run(name, func(t *testing.T) {
			trials(t, func(t *trial) {
				for _, s := range t.life() {
					faults.random = rand.New(rand.NewPCG(t.random.Uint64(), 0))
					network.set(faults)
					t.play(s)

					if network.set(sabotage{}) == 0 {
						t.Errorf("%s met no fault", s.name)
					}

					if soak {
						t.awaitQuiet()
					}
				}

				t.awaitQuiet()
			})
		})
	}
}

// Views that went first would be opened again, and the DRPC would blame a healthy site for not having answered yet.
func TestTheViewsOutlastAFinalizerThatCannotBeRemoved(t *testing.T) {
	trials(t, func(t *trial) {
		t.apps = t.apps[:1]
		t.play(t.deploy())
		drpc, disable, began := t.apps[0].DRPC(), t.disable(), time.Now()
		network.set(sabotage{refused: fmt.Sprintf("/apis/%s/namespaces/%s/placements/%s",
			clusterv1beta1.GroupVersion, drpc.Namespace, drpc.Spec.PlacementRef.Name)})
		disable.begin()
		t.await(func() error {
			if err := sb.Hub.Get(t.Context(), client.ObjectKeyFromObject(drpc), drpc); err != nil {
				return err
			}

			applied := meta.FindStatusCondition(drpc.Status.Conditions, wire.ConditionWorksApplied)
			if applied == nil || !strings.Contains(applied.Message, "release the DRPC") {
				return fmt.Errorf("the release has not failed yet: %v", applied)
			}

			return nil
		})
		t.awaitQuiet()

		writes, err := sb.Hub.Writes(began)
		sandbox.Must(t, err)

		// Each view may be hurried once for the disabling, and slowed once. None may be deleted or opened again.
		patches := map[string]int{}

		for _, write := range writes {
			if view := write.Object; view.Resource == "managedclusterviews" && strings.HasPrefix(view.Name, t.name) {
				patches[view.Namespace+"/"+view.Name]++

				if write.Verb != "patch" || patches[view.Namespace+"/"+view.Name] > 2 {
					t.Errorf("before the finalizers had gone: %s", write)
				}
			}
		}

		network.set(sabotage{})
		t.finish(disable)
	})
}
