package plan

import (
	"cmp"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/tiers"
)

// Workload is the fields of a Deployment, a StatefulSet or a VirtualMachine that tell whether it is ready.
type Workload struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Replicas int32 `json:"replicas"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64 `json:"observedGeneration"`
		ReadyReplicas      int32 `json:"readyReplicas"`
		// Ready is a VirtualMachine's.
		Ready bool `json:"ready"`
	} `json:"status"`
}

// ready is false for a workload that is scaled to nothing, as a recipe's hook may have left it.
func (w *Workload) ready() bool {
	return w != nil && w.DeletionTimestamp == nil &&
		(w.Status.Ready || w.Status.ObservedGeneration >= w.Generation && w.Status.ReadyReplicas >= max(1, w.Spec.Replicas))
}

// Starting reports whether the workload is placed, and the hub still waits for it to be ready.
func Starting(drpc *ramen.DRPlacementControl) bool {
	return conditions.Find(drpc.Status.Conditions, wire.ConditionWorkloadReady).Reason == wire.ReasonWaiting
}

// arrivedOn returns the cluster on which the last action or test has started the workload, or nil.
func (p *planner) arrivedOn() *ClusterState {
	switch {
	case p.status.Progression == ramen.ProgressionTestingFailover:
		return p.find((*ClusterState).isDryRunPrimary)
	case p.status.Phase == ramen.FailedOver || p.status.Phase == ramen.Relocated:
		return p.primaryCluster()
	default:
		return nil
	}
}

// describeWorkload says whether the application has come up after an action. Its views are opened only once it is placed,
// so they cannot show an earlier run, and are closed once it is up: the hub does not monitor applications.
func (p *planner) describeWorkload() {
	workloads, _ := tiers.ReadyWhen(p.DRPC)

	cluster := p.arrivedOn()
	if cluster == nil || len(workloads) == 0 {
		meta.RemoveStatusCondition(&p.status.Conditions, wire.ConditionWorkloadReady)

		return
	}

	if p.cameUp() {
		return
	}

	var (
		refs    []Ref
		unready []string
	)

	for _, workload := range workloads {
		ref := Ref(workload)
		ref.Namespace = cmp.Or(ref.Namespace, p.workloadNamespace())
		refs = append(refs, ref)
		p.view(cluster, ref)

		if !cluster.Workloads[ref].ready() {
			unready = append(unready, ref.Kind.Kind+" "+ref.String())
		}
	}

	switch {
	case len(unready) == 0:
		p.condition(wire.ConditionWorkloadReady, true, wire.ReasonReady, "The application came up on "+cluster.Name)
		p.plan.Requeue = true // To close the views.
	case p.startOrCheckWait(wire.ConditionWorkloadReady, strings.Join(unready, ", ")+" to be ready on "+cluster.Name):
		urgency := Failover
		if p.status.Phase == ramen.Relocated {
			urgency = Relocation
		}

		for _, ref := range refs {
			p.plan.Urgency[View{cluster.Name, ref}] = urgency
		}

		p.recheckAfter(repaceInterval)
	}
}

// cameUp reports whether the stored status shows that the workload has come up. An action removes that condition as it
// begins. The end of a test does not, and the condition is then about the test copy.
func (p *planner) cameUp() bool {
	testEnds := p.was.Progression == ramen.ProgressionTestingFailover && p.status.Progression != ramen.ProgressionTestingFailover

	return !testEnds && conditions.Find(p.was.Conditions, wire.ConditionWorkloadReady).Reason == wire.ReasonReady
}

func (p *planner) workloadNamespace() string {
	if p.discovered() {
		return (*p.DRPC.Spec.ProtectedNamespaces)[0]
	}

	return p.Namespace
}
