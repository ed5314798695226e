package plan_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
)

var seeds = flag.Uint64("seeds", 400, "how many games the plan's property test plays")

// TestPlanUnderAnyFaults plays random orders and faults against the model. The invariants of invariants_test.go are
// checked at each write, and once the faults stop the plan must finish the last order and fall silent.
func TestPlanUnderAnyFaults(t *testing.T) {
	for seed := range *seeds {
		g := &game{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed}
		f := drawFleet(g)
		moves := f.moves(g)

		for range 20 + g.IntN(180) {
			pick(g, moves...)(pick(g, f.sites...))
		}

		f.heal()
		f.checkEnd()
	}
}

// game is one seeded run. It keeps its log to itself unless it fails.
type game struct {
	*testing.T
	*rand.Rand

	seed uint64
	log  []string
}

func (g *game) Logf(format string, args ...any) { g.log = append(g.log, fmt.Sprintf(format, args...)) }

func (g *game) Fatalf(format string, args ...any) {
	g.Helper()
	g.T.Fatalf("%s\nseed %d: %s", strings.Join(g.log, "\n"), g.seed, fmt.Sprintf(format, args...))
}

func pick[T any](g *game, from ...T) T { return from[g.IntN(len(from))] }

func drawFleet(g *game) *fleet {
	f := newFleet(g)
	f.placement.Retains = g.IntN(4) > 0

	refresh := pick(g, true, false)
	f.adjust = func(o *plan.Observation) { o.RefreshIdentifiers = refresh }

	switch g.IntN(5) {
	case 0:
		metro(f)
	case 1:
		volSync(f)
	case 2:
		volSync(f)
		f.drpc.Annotations[wire.AnnotationSubmariner] = "false"
	}

	if g.IntN(4) == 0 {
		f.site(west).die()
	}

	if g.IntN(4) > 0 {
		f.settle()
	}

	return f
}

func (f *fleet) moves(g *game) []func(*site) {
	var moves []func(*site)

	add := func(weight int, move func(*site)) {
		for range weight {
			moves = append(moves, move)
		}
	}
	rarely := func(odds int, move func(*site)) {
		add(1, func(s *site) {
			if g.IntN(odds) == 0 {
				move(s)
			}
		})
	}

	add(8, func(*site) { f.round() })
	add(3, func(*site) { f.reconcile(everyWrite) })
	add(3, func(*site) { f.reconcile(1 + g.IntN(3)) })
	add(3, func(s *site) { f.apply(s); f.operate(s); f.apply(s); f.reconcile(everyWrite) })
	add(2, f.apply)
	add(2, f.operate)
	add(2, (*site).look)
	add(2, func(s *site) { f.apply(s); f.operate(s); s.look(); f.reconcile(everyWrite) })

	add(1, func(s *site) { g.Logf("%s: view fails", s.name); s.presence, s.asking = view.Unknown, false })
	add(1, func(s *site) { g.Logf("%s: down", s.name); s.up = false })
	add(1, func(s *site) { s.available = s.up })
	add(2, func(s *site) { g.Logf("%s: up", s.name); s.revive() })
	add(1, func(s *site) { s.fenced = !s.fenced })

	add(1, func(s *site) { f.order(ramen.ActionFailover, s.name, false) })
	add(1, func(s *site) { f.order(ramen.ActionRelocate, s.name, false) })
	rarely(2, func(s *site) { f.order(ramen.ActionFailover, s.name, true) })
	rarely(3, func(*site) { f.order(ramen.ActionFailover, "", false) })
	rarely(3, func(s *site) { f.order("", s.name, false) })
	rarely(6, func(*site) {
		f.drpc.Annotations[wire.AnnotationDoNotDeletePVC] = wire.True
		f.delete()
	})

	add(1, func(*site) { f.changeStorage(g) })
	rarely(2, f.loseWork)
	rarely(2, func(s *site) {
		// An older hub's work, which would take the namespace with it.
		if s.namespace != nil && !s.namespace.Deleting {
			s.namespace.Orphans = false
		}
	})
	rarely(6, func(s *site) { f.loseHub(g, s) })

	return moves
}

func (f *fleet) changeStorage(g *game) {
	class := pick(g, "block", "files", "new", "newer")
	g.Logf("storage: %s changes", class)

	if peerclass.Metro(f.policy) {
		return
	}

	f.offer(class, pick(g, "", "mirror", "other"))

	if pick(g, true, false) {
		f.claims["on-"+class] = class
	} else {
		delete(f.claims, "on-"+class)
	}
}

// inSight reports whether the work, the VRG and the view agree. What only a lost work held, no hub can know.
func (s *site) inSight() bool {
	return s.work != nil && !s.workDeleting && s.live != nil && s.presence == view.Present &&
		same(s.work.Spec, s.live.Spec) && same(s.live.Spec, s.seen.Spec) && same(s.live.Annotations, s.seen.Annotations) &&
		s.work.Annotations[wire.AnnotationRoleSequence] == s.live.Annotations[wire.AnnotationRoleSequence]
}

func (f *fleet) loseWork(s *site) {
	if s.inSight() && f.drpc.DeletionTimestamp == nil {
		f.t.Logf("%s: work lost", s.name)
		s.work = nil
	}
}

func (f *fleet) loseHub(g *game, s *site) {
	classes := func(s *site) peerclass.List { return peerclass.OfVRG(&s.live.Spec) }

	if f.drpc.DeletionTimestamp != nil || !s.inSight() || !f.other(s).inSight() || !same(classes(s), classes(f.other(s))) ||
		f.history.failingOver {
		return
	}

	backup := f.drpc.DeepCopy()
	if pick(g, true, false) {
		backup.Spec = ramen.DRPlacementControlSpec{PreferredCluster: s.name}
	}

	delete(backup.Annotations, wire.AnnotationPausedOrder)
	f.restore(backup)
}

// heal ends the faults, and gives the DRPC what it then says it needs from its user.
func (f *fleet) heal() {
	f.t.Logf("faults stop")

	for _, s := range f.sites {
		s.revive()
		s.fenced = false
	}

	f.settle()

	status, spec := &f.drpc.Status, &f.drpc.Spec
	needsUser := status.Phase == ramen.WaitForUser || status.Phase == ramen.Deleting || spec.DryRun ||
		spec.Action == "" && !primary(f.site(east).live) && !primary(f.site(west).live) ||
		spec.Action == ramen.ActionFailover && status.Progression != ramen.ProgressionCompleted &&
			(peerclass.Metro(f.policy) || spec.FailoverCluster == "")

	for _, target := range []string{west, east} {
		if needsUser && !f.released {
			f.order(ramen.ActionRelocate, target, false)
			f.settle()
		}
	}
}

func (f *fleet) checkEnd() {
	if f.drpc.DeletionTimestamp != nil {
		if !f.released {
			f.t.Fatalf("the deletion never finished: %s", f.drpc.Status.Conditions[0].Message)
		}

		return
	}

	spec, home := f.drpc.Spec, f.placement.Current

	switch {
	case spec.Action == ramen.ActionRelocate:
		home = spec.PreferredCluster

		f.expect(ramen.Relocated, ramen.ProgressionCompleted)
	case spec.Action == ramen.ActionFailover && spec.FailoverCluster != "":
		home = spec.FailoverCluster

		f.expect(ramen.FailedOver, ramen.ProgressionCompleted)
	default:
		f.expect(f.drpc.Status.Phase, ramen.ProgressionCompleted)
	}

	f.expectHome(home)

	if steps := plan.Next(f.observe()).Steps; len(steps) > 0 {
		f.t.Fatalf("a settled plan still writes: %+v", steps)
	}
}
