package plan

import (
	"fmt"
	"slices"
	"strconv"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/semantic"
)

// current returns the viewed VRG, unless the view is Unknown or shows a result from before the work's last change.
func (s *Site) current() *ramen.VolumeReplicationGroup {
	if !s.updatable() || sequence(s.Viewed) < sequence(s.Order) ||
		!semantic.Equal(&s.Viewed.Spec, &s.Order.Spec) {
		return nil
	}

	return s.Viewed
}

// answered is current, once the dr-cluster operator has acted on that spec.
func (s *Site) answered() *ramen.VolumeReplicationGroup {
	if vrg := s.current(); vrg != nil && vrg.Status.ObservedGeneration == vrg.Generation {
		return vrg
	}

	return nil
}

// updatable reports whether the VRG is delivered and is not on its way out.
func (s *Site) updatable() bool {
	return s.Order != nil && !s.WorkDeleting && s.Presence == view.Present && s.Viewed.DeletionTimestamp == nil
}

// primary reports whether the site is ordered to be primary, whatever it has done about that.
func (s *Site) primary() bool {
	return s.Order != nil && s.Order.Spec.ReplicationState == ramen.Primary
}

func (s *Site) testing() bool {
	return s.primary() && s.Order.Spec.DryRun
}

func (s *Site) finalSyncing() bool {
	return s.primary() && (s.Order.Spec.PrepareForFinalSync || s.Order.Spec.RunFinalSync)
}

// ready reports whether the workload can start on the site.
func (s *Site) ready() bool {
	return s.primary() && s.reports(wire.ConditionDataReady, wire.ConditionClusterDataReady) &&
		s.Viewed.Status.State == ramen.PrimaryState
}

func (s *Site) secondary() bool {
	vrg := s.answered()

	return vrg != nil && !s.primary() && vrg.Status.State == ramen.SecondaryState
}

// steppedDown is secondary, less the wait for an update that changed no role.
func (s *Site) steppedDown() bool {
	return s.updatable() && !s.primary() && sequence(s.Viewed) >= sequence(s.Order) &&
		roleOf(s.Viewed) == roleOf(s.Order) && s.Viewed.Status.State == ramen.SecondaryState
}

// vacant reports whether the site surely has no VRG. With a work, an Absent view is only behind.
func (s *Site) vacant() bool {
	return s.Order == nil && s.Presence == view.Absent
}

func (s *Site) demoted() bool {
	return s.secondary() || s.vacant()
}

func (s *Site) reports(conditions ...string) bool {
	vrg := s.current()

	return vrg != nil && !slices.ContainsFunc(conditions, func(condition string) bool {
		return !wire.Met(vrg.Status.Conditions, condition, vrg.Generation)
	})
}

func (s *Site) retired() bool {
	return s.DRCluster != nil && s.DRCluster.DeletionTimestamp != nil
}

// gone reports whether the site will never answer: the administrator said so, or it never took part.
func (s *Site) gone() bool {
	return !s.Available && (s.retired() || s.DRCluster == nil && s.Order == nil)
}

// cutOff reports whether a fence may be keeping the site from its Metro storage.
func (s *Site) cutOff() bool {
	return !s.Unfenced && s.Order != nil && s.Order.Spec.Async == nil
}

// waitingFor words a wait on the site, naming the obstacle if it lies before the VRG's own work.
func (s *Site) waitingFor(what string) string {
	wait := fmt.Sprintf("Waiting for %s on %s", what, s.Name)

	switch {
	case !s.Available:
		return wait + ": the cluster is not available"
	case s.ViewTrouble != "":
		return wait + ": its view failed: " + s.ViewTrouble
	case s.Presence == view.Unknown:
		return wait + ": its view has no answer"
	case s.Refusal != "":
		return wait + ": the cluster refused a work, see the condition " + wire.ConditionWorksApplied
	default:
		return wait
	}
}

func sequence(vrg *ramen.VolumeReplicationGroup) int64 {
	if vrg == nil {
		return 0
	}

	// One that does not parse counts as none, as on a VRG that upstream's hub wrote.
	number, _ := strconv.ParseInt(vrg.Annotations[wire.AnnotationRoleSequence], 10, 64)

	return number
}

func (p *planner) site(name string) *Site {
	return p.find(func(s *Site) bool { return s.Name == name })
}

func (p *planner) peer(site *Site) *Site {
	return p.find(func(s *Site) bool { return s != site })
}

func (p *planner) find(match func(*Site) bool) *Site {
	if i := slices.IndexFunc(p.sites, match); i >= 0 {
		return p.sites[i]
	}

	return nil
}

func (p *planner) deployed() bool {
	return p.find(func(s *Site) bool { return s.Order != nil }) != nil
}
