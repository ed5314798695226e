package rules

import (
	"encoding/json"
	"fmt"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

var manifestStale = define("manifest-stale", Refused,
	"Applying a manifest that is behind the cluster would stop the workload and move it, though nobody ordered that.")

// staleManifest catches a manifest from Git that undoes an action which was ordered on the cluster. To the API server
// that write is the same as an explicit edit, so the two are told apart by the object's managedFields.
func (val validator) staleManifest(before, after *ramen.DRPlacementControl) []Finding {
	from, to := plan.Destination(before), plan.Destination(after)
	if after.Spec.Action == "" || from == "" || to == "" || from == to {
		return nil
	}

	changed := changedField(before, after)
	if !val.appliesStaleManifest(before, after, changed) {
		return nil
	}

	stale := manifestStale.at(changed, "this moves the workload from %s to %s, but the applied manifest gives no new order to %s",
		Quote(from), Quote(to), after.Spec.Action)

	if after.Spec.Action == ramen.ActionFailover {
		return downgradeToWarning([]Finding{stale}, "nothing may hold up a failover")
	}

	return []Finding{stale.withRemedy(keepInGit(before, from, to))}
}

func (val validator) appliesStaleManifest(before, after *ramen.DRPlacementControl, changed string) bool {
	// A manifest gives no order if it lacks the action, or says what it said when it was last applied.
	stale := func(manifest []byte) bool {
		now, last := requestIn(manifest), requestIn([]byte(before.Annotations[corev1.LastAppliedConfigAnnotation]))

		return now.Action != after.Spec.Action || now == last
	}

	if val.Manifest != nil {
		return stale(val.Manifest)
	}

	// Whoever changes a field becomes its only manager.
	writer := managerWhere(val.New, func(m fieldManager) bool { return m.owns(changed) })

	switch {
	case writer.Operation == metav1.ManagedFieldsOperationApply:
		earlier := managerWhere(val.Old, func(m fieldManager) bool { return m.Name == writer.Name && m.Operation == writer.Operation })

		// Server-side apply keeps no copy of the last manifest. It held this order if another writer has since taken
		// one of the order's fields from its manager.
		lostTarget := changed != actionField && earlier.owns(actionField) && !earlier.owns(changed)
		lostAction := after.Spec.Action == ramen.ActionRelocate && !earlier.owns(actionField) &&
			before.Annotations[wire.AnnotationRelocateAppliedBy] == writer.Name

		return !writer.owns(actionField) || lostTarget || changed == actionField && lostAction
	case writer.appliesClientSide():
		return stale([]byte(after.Annotations[corev1.LastAppliedConfigAnnotation]))
	default:
		return false
	}
}

// overruledApplier names the manager whose server-side apply of the action Relocate this write overrules, if any. The
// write takes the field from that manager, and with it the only sign of what the manifest in Git holds.
func (d *defaulter) overruledApplier() string {
	if requestIn(d.Old).Action != ramen.ActionRelocate || requestIn(d.New).Action != ramen.ActionFailover {
		return ""
	}

	appliedAction := func(m fieldManager) bool {
		return m.Operation == metav1.ManagedFieldsOperationApply && m.owns(actionField)
	}

	if applier := managerWhere(d.Old, appliedAction).Name; applier != managerWhere(d.New, appliedAction).Name {
		return applier
	}

	return ""
}

// actionRequest is the part of a DRPC's spec that moves a workload.
type actionRequest struct {
	Action           ramen.DRAction `json:"action"`
	PreferredCluster string         `json:"preferredCluster"`
	FailoverCluster  string         `json:"failoverCluster"`
}

func requestIn(manifest []byte) actionRequest {
	return decodeLenient[struct {
		Spec actionRequest `json:"spec"`
	}](manifest).Spec
}

// fieldManager is an entry of metadata.managedFields.
type fieldManager struct {
	Name      string                            `json:"manager"`
	Operation metav1.ManagedFieldsOperationType `json:"operation"`
	Fields    struct {
		Metadata struct {
			Annotations map[string]json.RawMessage `json:"f:annotations"`
		} `json:"f:metadata"`
		Spec map[string]json.RawMessage `json:"f:spec"`
	} `json:"fieldsV1"`
}

// managerWhere returns the first of an object's managers that passes a test, or the zero value.
func managerWhere(object []byte, test func(fieldManager) bool) fieldManager {
	managers := decodeLenient[struct {
		Metadata struct {
			ManagedFields []fieldManager `json:"managedFields"`
		} `json:"metadata"`
	}](object).Metadata.ManagedFields

	for _, manager := range managers {
		if test(manager) {
			return manager
		}
	}

	return fieldManager{}
}

func (m fieldManager) owns(specField string) bool {
	return m.Fields.Spec["f:"+strings.TrimPrefix(specField, "spec.")] != nil
}

// appliesClientSide is true of kubectl apply, and of a tool such as Argo CD that keeps kubectl's annotation.
func (m fieldManager) appliesClientSide() bool {
	return m.Name == "kubectl-client-side-apply" || m.Fields.Metadata.Annotations["f:"+corev1.LastAppliedConfigAnnotation] != nil
}

// keepInGit gives the fields that make a manifest agree with the cluster.
func keepInGit(live *ramen.DRPlacementControl, from, to string) string {
	fields := "      " + strings.TrimPrefix(targetField(live.Spec.Action), "spec.") + ": " + Quote(from) + "\n"
	if live.Spec.Action != "" {
		fields = "      action: " + Quote(string(live.Spec.Action)) + "\n" + fields
	}

	return remedy{drpc: keyOfDRPC(live)}.fill(fmt.Sprintf("To keep the workload where it is, put this in its manifest in Git:\n    spec:\n%s"+
		"To move it, commit that first and then order the relocation in a second commit, or run:\n"+
		"    drlatch relocate {app} -n {ns} --to %s", fields, shellWord(to, "CLUSTER")))
}
