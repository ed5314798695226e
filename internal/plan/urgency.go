package plan

import (
	"cmp"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// Urgency says how much depends on a view's next answer. A cluster reads only about five views a second.
type Urgency string

// The urgencies, from the least to the greatest.
const (
	Idle Urgency = ""
	// Routine is a wait during which the workload runs: protecting, cleaning up, disabling or a profile change.
	Routine    Urgency = "routine"
	Relocation Urgency = "relocation"
	Failover   Urgency = "failover"
)

const (
	// DefaultViewInterval is how often the view agent reads a view that names no interval.
	DefaultViewInterval = 30 * time.Second
	longestViewInterval = 8 * time.Minute
	// idleReadsPerSecond leaves two of a cluster's five for the views that are waited for.
	idleReadsPerSecond = 3
	// leastSpeedUp is how many times faster a hurried view must be, to be worth a write there and a write back.
	leastSpeedUp = 3

	// RoutineHurry ends the hurry of a wait that may last for days, such as one for the user or for a first sync.
	RoutineHurry = 2 * time.Minute
	// repaceInterval lets a view move up once those ahead of it are done, which sends its own DRPC no event.
	repaceInterval = 10 * time.Second
)

// ViewLoad is the other views of one cluster.
type ViewLoad struct {
	Total   int
	Hurried map[Urgency]int
}

// Pace is how often a view is read, and why.
type Pace struct {
	Urgency  Urgency
	Interval time.Duration
}

// Pace gives a view its share of the cluster's reads, and keeps its current pace while that is near enough. The first view
// in a hurry is read every second, and each further one of at least its urgency two seconds less often.
//
// An idle view is read at least once in each syncInterval, or its age would look like a late sync.
func (l ViewLoad) Pace(urgency Urgency, current Pace, syncInterval time.Duration) Pace {
	longest := min(cmp.Or(syncInterval, longestViewInterval), longestViewInterval)

	idle := DefaultViewInterval
	for idle < longest && l.Total >= idleReadsPerSecond*int(idle.Seconds()) {
		idle = min(2*idle, longest)
	}

	hurried := time.Duration(1+2*l.ahead(urgency)) * time.Second

	switch {
	case urgency != Idle && current.Urgency == urgency && current.Interval < 2*hurried:
		return current
	case urgency != Idle && leastSpeedUp*hurried <= idle:
		return Pace{urgency, hurried}
	case current.Urgency == Idle && current.Interval >= idle && current.Interval <= min(2*idle, max(longest, idle)):
		return current
	default:
		return Pace{Idle, idle}
	}
}

func (l ViewLoad) ahead(urgency Urgency) int {
	count := 0

	for _, other := range []Urgency{Failover, Relocation, Routine} {
		count += l.Hurried[other]

		if other == urgency {
			break
		}
	}

	// The caller subtracts the view's own entry, which may not have been counted yet, so the sum can be negative.
	return max(0, count)
}

// View names the view of one object on one cluster.
type View struct {
	Cluster string
	Ref
}

// Pace says how often one of the plan's views is to be read, given the other views of its cluster.
func (p *Plan) Pace(v View, current Pace, others ViewLoad, policy *ramen.DRPolicy) Pace {
	// A PVC's view is open only while something waits for it, so it is never slowed.
	if v.Kind == PVCKind || policy == nil {
		return current
	}

	syncInterval, _ := peerclass.Interval(policy.Spec.SchedulingInterval)

	return others.Pace(p.Urgency[v], current, syncInterval)
}

// rankViews says how urgently each VRG's view is waited for, and with it the view of a Restore or a destination that is in its way.
func (p *planner) rankViews() {
	left := RoutineHurry - p.Now.Sub(p.lastChange())

	for _, cluster := range p.clusters {
		urgency := p.urgency(cluster)

		switch {
		case urgency == Idle && p.awaitsProfiles(cluster):
			urgency = Routine
		case urgency == Routine && left <= 0:
			urgency = Idle
		case urgency == Routine:
			p.recheckAfter(left)
		case urgency != Idle:
			p.recheckAfter(repaceInterval)
		}

		p.plan.Urgency[View{cluster.Name, p.VRGRef()}] = urgency

		if cluster.hasLeftoverRestore() {
			p.plan.Urgency[View{cluster.Name, p.restoreRef()}] = urgency
		}

		if cluster.hasPausedDestinations() {
			p.plan.Urgency[View{cluster.Name, cluster.Destination.Ref}] = urgency
		}
	}
}

func (p *planner) urgency(cluster *ClusterState) Urgency {
	phase, progression, peer := p.status.Phase, p.status.Progression, p.peer(cluster)

	switch {
	case !cluster.Available || peer == nil:
		return Idle
	case slices.Contains([]ramen.ProgressionStatus{
		ramen.ProgressionWaitForFencing, ramen.ProgressionWaitForStorageMaintenanceActivation,
		ramen.ProgressionWaitOnGlobalAction, ramen.ProgressionTestingFailover,
		wire.ProgressionWaitOnStartOrder, wire.ProgressionWaitOnStopOrder,
	}, progression):
		// Reads of a thousand VRGs would queue up before the view of the one fence or maintenance mode.
		return Idle
	case phase == ramen.FailingOver && cluster == p.target():
		return Failover
	case phase == ramen.FailingOver && peer.isPrimary():
		return Idle
	case phase == ramen.Relocating || progression == ramen.ProgressionPreparingFinalSync:
		return Relocation
	case phase != ramen.Deleting && !peer.Available && (cluster.ready() || cluster.secondary()):
		return Idle
	case progression == ramen.ProgressionCompleted && meta.IsStatusConditionTrue(p.status.Conditions, ramen.ConditionProtected):
		return Idle
	default:
		return Routine
	}
}

// awaitsProfiles reports whether a profile change waits for the primary to take up a store that is being filled.
func (p *planner) awaitsProfiles(cluster *ClusterState) bool {
	return p.DRPC.Annotations[wire.AnnotationS3Filling] != "" && cluster.isPrimary() && cluster.updatable() &&
		(cluster.reconciledVRG() == nil || !slices.Equal(cluster.ObservedVRG.Spec.S3Profiles, cluster.DesiredVRG.Spec.S3Profiles))
}

// lastChange returns when the DRPC last began something, or one of its conditions turned.
func (p *planner) lastChange() time.Time {
	times := []time.Time{p.DRPC.CreationTimestamp.Time}

	if deleted := p.DRPC.DeletionTimestamp; deleted != nil {
		times = append(times, deleted.Time)
	}

	if started := p.status.ActionStartTime; started != nil {
		times = append(times, started.Time)
	}

	for _, condition := range p.status.Conditions {
		times = append(times, condition.LastTransitionTime.Time)
	}

	return slices.MaxFunc(times, time.Time.Compare)
}
