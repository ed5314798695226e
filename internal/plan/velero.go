package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
)

// RestoreKind is Velero's request to restore Kubernetes objects. The dr-cluster operator deletes its Restores only once it
// has seen them complete, so a VRG that is demoted sooner leaves them behind. The next promotion then takes them for its
// own: it reports success, restores nothing, and soon captures the empty namespace over the good backup.
var RestoreKind = schema.GroupVersionKind{Group: "velero.io", Version: "v1", Kind: "Restore"}

// RestoreView is the view of the first Restore of a VRG's workflow.
type RestoreView struct {
	types.NamespacedName

	Presence view.Presence
	// Pending is true while the view is new and has had no time to be answered.
	Pending bool
}

// viewRestores opens a view only once the operator knows of the demotion, since it may create a Restore until then.
func (p *planner) viewRestores() {
	for _, cluster := range p.clusters {
		if p.mayHaveLeftRestore(cluster) && (cluster.knowsRole() || cluster.Restore != nil) {
			p.view(cluster, p.restoreRef())
		}
	}
}

// mayHaveLeftRestore is true of every secondary that protects objects. After a test that Ramen's own hub has reverted,
// nothing in the VRG shows that it was ever promoted.
func (p *planner) mayHaveLeftRestore(cluster *ClusterState) bool {
	return p.protectsObjects(cluster.DesiredVRG) && !cluster.isPrimary() && p.DRPC.DeletionTimestamp == nil
}

func (p *planner) protectsObjects(vrg *ramen.VolumeReplicationGroup) bool {
	return vrg != nil && vrg.Spec.KubeObjectProtection != nil && !p.Config.KubeObjectProtection.Disabled
}

func (p *planner) restoreRef() Ref {
	return Ref{RestoreKind, types.NamespacedName{
		Namespace: cmp.Or(p.Config.KubeObjectProtection.VeleroNamespaceName, wire.DefaultVeleroNamespace),
		Name:      fmt.Sprintf("%s--%s--%d", p.Namespace, p.DRPC.Name, p.firstRestoreGroup()),
	}}
}

// firstRestoreGroup is the place of the first group in the recipe's restore workflow. The hooks before it make no Restore.
func (p *planner) firstRestoreGroup() int {
	var workflows []struct {
		Name     string              `json:"name"`
		Sequence []map[string]string `json:"sequence"`
	}

	if recipe := p.recipe(); recipe == nil || json.Unmarshal(recipe.Spec["workflows"].Raw, &workflows) != nil {
		return 0
	}

	for _, workflow := range workflows {
		if workflow.Name == "restore" {
			return max(0, slices.IndexFunc(workflow.Sequence, func(step map[string]string) bool { return step["group"] != "" }))
		}
	}

	return 0
}

// restoringObjects reports whether a primary's volumes are ready, and Velero has not brought its objects back yet.
func (s *ClusterState) restoringObjects() bool {
	if !s.ready() {
		return false
	}

	restored := currentCondition(s.ObservedVRG, wire.ConditionKubeObjectsReady)

	return restored != nil && restored.Status == metav1.ConditionFalse
}

func (s *ClusterState) hasLeftoverRestore() bool {
	return !s.isPrimary() && s.Restore != nil && s.Restore.Presence == view.Present
}

// restoreObstacle says why a secondary cannot be trusted to restore the application's objects, or returns "". A view that
// fails or stays silent holds up nothing, unless it has shown a Restore before.
func (p *planner) restoreObstacle(cluster *ClusterState) string {
	switch {
	case cluster.hasLeftoverRestore():
		return p.howToDeleteRestores(cluster)
	case p.mayHaveLeftRestore(cluster) && (cluster.Restore == nil || cluster.Restore.Pending):
		return cluster.waitingFor("confirmation that no earlier Velero Restore is left")
	default:
		return ""
	}
}

func (p *planner) howToDeleteRestores(cluster *ClusterState) string {
	return fmt.Sprintf("An interrupted action left a Velero Restore on %[1]s, so Ramen would restore none of the application's objects "+
		"there. On %[1]s, run: kubectl delete restores.velero.io -n %s -l %s=%s,%s=%s",
		cluster.Name, cluster.Restore.Namespace, wire.LabelOwnerNamespace, p.Namespace, wire.LabelOwnerName, p.DRPC.Name)
}
