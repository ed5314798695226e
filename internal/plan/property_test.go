package plan_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
)

var seeds = flag.Uint64("seeds", 400, "how many games each of the plan's property tests plays")

// The games make much garbage on a tiny heap, so at its usual pace the collector would hardly ever stop.
func TestMain(m *testing.M) {
	debug.SetGCPercent(1000)
	m.Run()
}

// TestPlanUnderAnyFaults plays random orders and faults against the model. The invariants are checked at each write
// and each sync, and once the faults stop the plan must finish the last order and fall silent.
func TestPlanUnderAnyFaults(t *testing.T) {
	playGames(t, func(g *game, f *fleet) {
		if g.IntN(10) == 0 {
			f.loseForGood(pick(g, f.sites...))

			return
		}

		f.heal()
		f.checkEnd()
	})
}

// playGames makes a game of each seed: a random fleet, random moves, and then the ending.
func playGames(t *testing.T, ending func(*game, *fleet)) {
	for seed := range *seeds {
		t.Run("seed="+strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()

			g := &game{T: t, Rand: rand.New(rand.NewPCG(seed, 0))}
			f := drawFleet(g)
			moves := f.moves(g)

			if seed%3 == 0 {
				f.amongStuckTiers()
			}

			for range 20 + g.IntN(230) {
				pick(g, moves...)(pick(g, f.sites...))
			}

			ending(g, f)
		})
	}
}

// game is one seeded run. It keeps its log to itself unless it fails.
type game struct {
	*testing.T
	*rand.Rand

	log []string
}

func (g *game) Logf(format string, args ...any) { g.log = append(g.log, fmt.Sprintf(format, args...)) }

func (g *game) Fatalf(format string, args ...any) {
	g.Helper()
	g.T.Fatalf("%s\nFAILED: %s", strings.Join(g.log, "\n"), fmt.Sprintf(format, args...))
}

func pick[T any](g *game, from ...T) T { return from[g.IntN(len(from))] }

func drawFleet(g *game) *fleet {
	f := newFleet(g)
	f.placement.Retains = g.IntN(4) > 0

	refresh := pick(g, true, false)
	f.adjust = func(o *plan.Observation) { o.RefreshIdentifiers = refresh }

	switch g.IntN(6) {
	case 0:
		metro(f)
	case 1:
		volSync(f)
	case 2:
		volSync(f)
		withoutSubmariner(f)
	case 3:
		mixed(f)
	}

	g.Logf("fleet: %v, Metro %t, retains %t, %v", f.claims, peerclass.Metro(f.policy), f.placement.Retains, f.drpc.Annotations)

	if g.IntN(4) == 0 {
		f.site(west).die()
	}

	if g.IntN(4) > 0 {
		f.settle()
	}

	return f
}

// moveSet is a bag of moves, in which a likelier move lies more often.
type moveSet []func(*site)

func (m *moveSet) add(weight int, move func(*site)) {
	*m = append(*m, slices.Repeat(moveSet{move}, weight)...)
}

func (m *moveSet) rarely(g *game, odds int, move func(*site)) {
	m.add(1, func(s *site) {
		if g.IntN(odds) == 0 {
			move(s)
		}
	})
}

func (f *fleet) moves(g *game) moveSet {
	var m moveSet

	m.add(12, func(*site) { f.round() })
	m.add(3, func(*site) { f.reconcile(everyWrite) })
	m.add(3, func(*site) { f.reconcile(1 + g.IntN(3)) })
	m.add(3, func(s *site) { f.act(s); f.apply(s); f.reconcile(everyWrite) })
	m.add(4, func(s *site) { f.act(s); f.feedBack(s); f.reconcile(everyWrite) })
	m.add(1, func(s *site) { s.fedBack = nil })
	m.add(2, func(s *site) { f.act(s); f.look(s); f.reconcile(everyWrite) })

	for _, program := range []func(*site){f.apply, f.deploy, f.replicate, f.operate, f.work, f.look, f.feedBack} {
		m.add(2, program)
	}

	m.add(1, func(s *site) { f.order(ramen.ActionFailover, s.name, false) })
	m.add(2, func(s *site) { f.order(ramen.ActionRelocate, s.name, false) })
	m.rarely(g, 2, func(s *site) { f.order(ramen.ActionFailover, s.name, true) })
	m.rarely(g, 3, func(*site) { f.order(ramen.ActionFailover, "", false) })
	m.rarely(g, 3, func(s *site) { f.order("", s.name, false) })
	m.rarely(g, 12, func(*site) {
		f.drpc.Annotations[wire.AnnotationDoNotDeletePVC] = wire.True
		f.delete()
	})
	m.add(1, func(*site) { f.changeStorage(g) })

	f.addFaults(g, &m)

	return m
}

func (f *fleet) addFaults(g *game, m *moveSet) {
	// Each of these is over soon, or few games would get anywhere.
	briefly := func(what string, fault func(*site) *bool) {
		m.add(1, func(s *site) {
			if failing := g.IntN(5) == 0; failing != *fault(s) {
				g.Logf("%s: %s: %t", s.name, what, failing)
				*fault(s) = failing
			}
		})
	}

	briefly("refuses works", func(s *site) *bool { return &s.refusing })
	briefly("the deployer is down", func(s *site) *bool { return &s.deployerDown })
	briefly("S3 is down", func(*site) *bool { return &f.s3Down })
	briefly("routine updates fail", func(*site) *bool { return &f.updatesFail })

	m.add(1, func(*site) { f.blocked = pick(g, "the Placement is scheduled by OCM", "", "", "", "", "") })
	m.add(1, func(s *site) { g.Logf("%s: view fails", s.name); s.presence, s.asking = view.Unknown, false })
	m.add(1, func(s *site) { g.Logf("%s: down", s.name); s.up = false })
	m.add(1, func(s *site) { s.available = s.up; f.probeStores() })
	m.add(3, func(s *site) { g.Logf("%s: up", s.name); s.revive() })
	m.add(1, func(s *site) { s.fenced = !s.fenced })
	m.add(1, func(s *site) { f.reportPartially(g, s) })

	m.rarely(g, 2, f.loseWork)
	m.rarely(g, 10, f.deleteWork)
	m.rarely(g, 30, func(*site) { f.deleteWork(f.site(east)); f.deleteWork(f.site(west)) })
	m.rarely(g, 2, func(s *site) {
		// An older hub's work, which would take the namespace with it.
		if s.namespace != nil && !s.namespace.Deleting {
			s.namespace.Orphans = false
		}
	})
	m.rarely(g, 4, func(s *site) { f.loseHub(g, s) })
}

// changeStorage changes what the policy offers, and adds or drops a PVC.
func (f *fleet) changeStorage(g *game) {
	if peerclass.Metro(f.policy) {
		return
	}

	class := pick(g, "block", "files", "new", "newer")
	f.offer(class, pick(g, "", "mirror", "other"))

	relocating := f.drpc.Spec.Action == ramen.ActionRelocate ||
		meta.FindStatusCondition(f.drpc.Status.Conditions, wire.ConditionReversible) != nil

	if claim := pick(g, sorted(f.claims)...); claim != "data" && !relocating && pick(g, true, false) {
		g.Logf("application: drops %s", claim)
		f.classOf(claim)
		delete(f.claims, claim)
	} else if len(f.claims) < 4 {
		claim = fmt.Sprintf("%s-%d", class, len(g.log))
		g.Logf("application: adds %s", claim)
		f.claims[claim] = class
	}
}

// reportPartially lets the hub see one report that leaves out a PVC, or all of them.
func (f *fleet) reportPartially(g *game, s *site) {
	if !s.up || !primary(s.live) || s.presence != view.Present || len(s.seen.Status.ProtectedPVCs) == 0 {
		return
	}

	g.Logf("%s: reports too few PVCs", s.name)

	whole := s.seen
	s.seen = whole.DeepCopy()
	s.seen.Status.ProtectedPVCs = whole.Status.ProtectedPVCs[:g.IntN(len(whole.Status.ProtectedPVCs))]

	f.reconcile(everyWrite)

	if s.seen != nil {
		s.seen = whole
	}
}

// inSight reports whether the work, the VRG and the view agree. What only a lost work held, no hub can know.
func (s *site) inSight() bool {
	return s.work != nil && !s.workDeleting && s.live != nil && s.presence == view.Present &&
		same(s.work.Spec, s.live.Spec) && same(s.live.Spec, s.seen.Spec) && same(s.live.Annotations, s.seen.Annotations) &&
		s.work.Annotations[wire.AnnotationRoleSequence] == s.live.Annotations[wire.AnnotationRoleSequence]
}

// loseWork takes a work away with its finalizer, which leaves the VRG running.
func (f *fleet) loseWork(s *site) {
	if s.inSight() && f.drpc.DeletionTimestamp == nil {
		f.t.Logf("%s: work lost", s.name)
		s.work = nil
	}
}

// deleteWork deletes a work as kubectl does, which deletes the VRG too.
func (f *fleet) deleteWork(s *site) {
	// A restored DRPC has latched nothing until it is found to agree with its VRGs.
	restored := strings.HasSuffix(string(f.drpc.UID), "+") && f.drpc.Status.PreferredDecision.ClusterName == ""

	if s.inSight() && f.drpc.DeletionTimestamp == nil && !restored {
		f.t.Logf("%s: work deleted", s.name)
		s.workDeleting, f.history.damaged = true, true
		clear(f.history.copied[s.name])
	}
}

func (f *fleet) loseHub(g *game, s *site) {
	classes := func(s *site) peerclass.List { return peerclass.OfVRG(&s.live.Spec) }

	if f.drpc.DeletionTimestamp != nil || !s.inSight() || !f.other(s).inSight() || !same(classes(s), classes(f.other(s))) ||
		f.history.failingOver || f.history.damaged {
		return
	}

	backup := f.drpc.DeepCopy()
	if pick(g, true, false) {
		// It comes from Git, with nothing that the hub had written on it.
		backup.Spec = ramen.DRPlacementControlSpec{PreferredCluster: s.name}
		backup.Annotations = map[string]string{wire.AnnotationSubmariner: f.drpc.Annotations[wire.AnnotationSubmariner]}
	}

	f.restore(backup)
	f.drpc.Generation += g.Int64N(2)
}

func (f *fleet) endFaults() {
	f.t.Logf("faults stop")
	f.s3Down, f.updatesFail, f.blocked = false, false, ""

	for _, s := range f.sites {
		s.revive()
		s.fenced, s.refusing, s.deployerDown = false, false, false
	}

	f.probeStores()
	f.settle()
}

// heal ends the faults, and gives the DRPC what it then says it needs from its user.
func (f *fleet) heal() {
	f.endFaults()
	f.followAdvice()

	status, spec := &f.drpc.Status, &f.drpc.Spec
	needsUser := status.Phase == ramen.WaitForUser || status.Phase == ramen.Deleting || spec.DryRun ||
		spec.Action == "" && !primary(f.site(east).live) && !primary(f.site(west).live) ||
		spec.Action == ramen.ActionFailover && status.Progression != ramen.ProgressionCompleted &&
			(peerclass.Metro(f.policy) || spec.FailoverCluster == "")

	for _, target := range []string{west, east} {
		if needsUser && !f.released {
			f.order(ramen.ActionRelocate, target, false)
			f.settle()
			f.followAdvice()
		}
	}
}

// followAdvice runs the commands of a DRPC that is held for want of a volume. The hub may hold one only if a fault
// destroyed a copy, the application dropped a PVC before the hub could see that, or the first sync came after the promotion.
func (f *fleet) followAdvice() {
	for range 4 {
		dropped := slices.ContainsFunc(sorted(f.history.classes), func(claim string) bool {
			return f.claims[claim] == "" && f.says("shop/"+claim)
		})
		late := slices.ContainsFunc(sorted(f.history.synced), func(claim string) bool {
			return !f.history.syncedInTime[claim] && f.says("shop/"+claim)
		})

		switch {
		case f.released:
			return
		case f.says(wire.AnnotationAcceptLoss) && (f.history.damaged || dropped || late):
			f.acceptLoss()
		case f.says(wire.AnnotationResumeOn):
			f.resumeAsPrinted()
		case f.says("to be bound on") && dropped:
			f.withDeployersPaused(func() { f.createDroppedPVCs(f.site(f.drpc.Annotations[wire.AnnotationResumeOn])) })
		case f.says("Failed to restore PVs/PVCs"):
			f.withDeployersPaused(f.deleteBlockingPVCs)
		case f.says("To call the relocation off"):
			wanted := f.drpc.Spec
			f.runPrintedPatch()
			f.settle()
			f.followAdvice()
			f.drpc.Spec = wanted
		case f.says("final sync is not known to have completed") && f.history.damaged:
			f.runPrintedPatch()
			f.settleFenced(f.drpc.Spec.FailoverCluster)
		case f.says("to be fenced") && f.drpc.Spec.Action == ramen.ActionRelocate:
			f.settleFenced(f.drpc.Spec.PreferredCluster)
		case !f.deleteUndeployedPVCs():
			return
		}

		f.settle()
	}
}

// settleFenced settles a failover with its source fenced, as a Metro policy needs.
func (f *fleet) settleFenced(target string) {
	source := f.other(f.site(target))
	source.fenced = true

	f.settle()

	source.fenced = false
}

// loseForGood retires a cluster, fails over, and disables DR. That must finish, unless the survivor lacks a volume.
func (f *fleet) loseForGood(lost *site) {
	f.heal()

	if f.drpc.DeletionTimestamp != nil {
		return
	}

	survivor := f.other(lost)
	lost.die()
	lost.retire()
	f.order(ramen.ActionFailover, survivor.name, false)
	f.settleFenced(survivor.name)
	f.followAdvice()
	f.delete()
	f.expectReleased()

	if f.placement.Decision != (plan.Decision{Current: survivor.name}) {
		f.t.Fatalf("the workload is left at %+v", f.placement.Decision)
	}
}

func (f *fleet) checkEnd() {
	if f.drpc.DeletionTimestamp != nil {
		if !f.released && !f.says("deleted before it took over") {
			f.t.Fatalf("the deletion never finished: %s", f.message())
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
	f.expectCondition(ramen.ConditionProtected, isTrue, ramen.ReasonProtected)

	if steps := plan.Next(f.observe()).Steps; len(steps) > 0 {
		f.t.Fatalf("a settled plan still writes: %+v", steps)
	}

	f.expectUrgency(plan.Idle, plan.Idle)
}
