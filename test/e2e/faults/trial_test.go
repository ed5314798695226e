package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

// trial is one run of a scenario: a natively replicated and a VolSync application that move together.
type trial struct {
	*testing.T
	random     *rand.Rand
	name       string
	apps       []sandbox.App
	home, away *sandbox.Cluster
	witness    *witness
	patience   time.Duration
}

// step is one stage of the applications' life. Begin asks for it, and done says what is still missing.
type step struct {
	name  string
	begin func()
	done  func() error
	// writes is the fewest that drlatch needs for it.
	writes int
}

var trialCount int

func newTrial(t *testing.T, random *rand.Rand) *trial {
	t.Helper()

	trialCount++
	name := fmt.Sprintf("trial%03d", trialCount)
	tr := &trial{
		T: t, random: random, name: name, home: east, away: west, patience: 30 * time.Second,
		witness: &witness{apps: map[string]*history{}},
		apps:    []sandbox.App{{Name: name + "-native"}, {Name: name + "-volsync", Class: sandbox.VolSyncClass}},
	}

	var watching sync.WaitGroup
	watching.Go(func() { tr.witness.run(t.Context()) })
	t.Cleanup(func() {
		network.set(sabotage{})
		watching.Wait()

		for _, violation := range tr.witness.violations {
			t.Error(violation)
		}
	})

	return tr
}

func (t *trial) await(check func() error) {
	t.Helper()

	ctx, cancel := context.WithTimeout(t.Context(), t.patience)
	defer cancel()

	sandbox.Must(t, sandbox.Wait(ctx, check))
}

func (t *trial) play(steps ...step) {
	t.Helper()

	for _, s := range steps {
		s.begin()
		t.finish(s)
	}
}

func (t *trial) finish(s step) {
	t.Helper()

	start := time.Now()

	t.await(func() error {
		if err := s.done(); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}

		return nil
	})
	t.Logf("%s took %s", s.name, time.Since(start).Round(time.Millisecond))
}

// each returns what check finds wrong with the first application that fails it.
func (t *trial) each(check func(sandbox.App) error) error {
	for _, app := range t.apps {
		if err := check(app); err != nil {
			return fmt.Errorf("%s: %w", app.Name, err)
		}
	}

	return nil
}

// ask repeats a user's write until it lands, as the API server or a webhook may be away.
func (t *trial) ask(write func(sandbox.App) error) {
	t.Helper()
	t.await(func() error { return t.each(write) })
}

func (t *trial) life() []step {
	return []step{t.deploy(), t.move(ramen.ActionFailover), t.move(ramen.ActionRelocate), t.changeProfile(), t.disable()}
}

func (t *trial) deploy() step {
	return step{name: "deploy", writes: 20, done: t.settledAs(ramen.Deployed), begin: func() {
		t.ask(func(app sandbox.App) error {
			t.witness.expect(app.Name, func(*history) {})

			return errors.Join(sb.CreateApp(t.Context(), app), sb.Hub.EnsureCreated(t.Context(), app.DRPC()))
		})
	}}
}

// move takes the applications to the other cluster.
func (t *trial) move(action ramen.DRAction) step {
	target, phase := "failoverCluster", ramen.FailedOver
	if action == ramen.ActionRelocate {
		target, phase = "preferredCluster", ramen.Relocated
	}

	return step{name: string(action), writes: 12, done: t.settledAs(phase), begin: func() {
		t.home, t.away = t.away, t.home
		for _, app := range t.apps {
			t.witness.expect(app.Name, func(h *history) { h.actions, h.failingOver = h.actions+1, action == ramen.ActionFailover })
		}

		t.ask(func(app sandbox.App) error {
			return t.patchSpec(app.DRPC(), fmt.Sprintf(`{"action":%q,%q:%q}`, action, target, t.home.Name))
		})
	}}
}

// changeProfile moves the first cluster from its own store to the spare one, or back.
func (t *trial) changeProfile() step {
	var from, to *sandbox.Store

	return step{name: "profile change", writes: 8, done: func() error { return t.switched(from, to) }, begin: func() {
		drcluster := &ramen.DRCluster{}

		t.await(func() error { return sb.Hub.Get(t.Context(), client.ObjectKey{Name: east.Name}, drcluster) })

		from, to = east.S3, spare
		if drcluster.Spec.S3ProfileName == spare.Profile {
			from, to = to, from
		}

		t.await(func() error { return t.patchSpec(drcluster, fmt.Sprintf(`{"s3ProfileName":%q}`, to.Profile)) })
	}}
}

func (t *trial) disable() step {
	return step{name: "disable", writes: 14, done: t.leftNothing, begin: func() {
		t.ask(func(app sandbox.App) error { return client.IgnoreNotFound(sb.Hub.Delete(t.Context(), app.DRPC())) })
	}}
}

func (t *trial) patchSpec(obj client.Object, spec string) error {
	return sb.Hub.Patch(t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`)))
}

// awaitQuiet waits until drlatch has reconciled each DRPC that is left, and has then gone a second without a write.
func (t *trial) awaitQuiet() {
	t.Helper()

	for _, app := range t.apps {
		// A DRPC that is being deleted may go at any point, and then there is nothing to wait for.
		err := operator.AwaitReconcile(t.Context(), sandbox.DRPCController, app.DRPC())
		sandbox.Must(t, client.IgnoreNotFound(err))
	}

	t.await(func() error {
		writes, err := sb.Hub.Writes(time.Now().Add(-time.Second))
		if len(writes) > 0 {
			return fmt.Errorf("drlatch keeps writing: %v", writes)
		}

		return err
	})
}
