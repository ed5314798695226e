package rules

import (
	"encoding/json"
	"maps"
	"reflect"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

// annotateDRPC sets the annotations that are the guard's own.
func (d *defaulter) annotateDRPC() {
	given := metadataOf(d.New).Annotations

	annotations := map[string]string{}
	maps.Copy(annotations, given)

	if applier := d.overruledApplier(); applier != "" {
		annotations[wire.AnnotationRelocateAppliedBy] = applier
	}

	if d.UserInfo.Name != "" {
		delete(annotations, wire.AnnotationOrderedBy)

		if stamp := d.stamp(); stamp != "" {
			annotations[wire.AnnotationOrderedBy] = stamp
		}
	}

	if !maps.Equal(annotations, given) {
		d.add("/metadata/annotations", annotations)
	}
}

// stamp returns what ordered-by must be after the write, whatever the write itself says. A new DRPC has none.
func (d *defaulter) stamp() string {
	if d.Old == nil {
		return ""
	}

	before, after := decodeLenient[ramen.DRPlacementControl](d.Old), decodeLenient[ramen.DRPlacementControl](d.New)
	stamp := plan.StampOf(before)

	if givesOrder(before, after) {
		stamp = &plan.Stamp{User: d.UserInfo.Name, Time: metav1.NewTime(d.Now), Generation: before.Generation}
	}

	if stamp == nil {
		return before.Annotations[wire.AnnotationOrderedBy]
	}

	// The API server raises the generation only after admission, and for fields that our types lack too.
	type anySpec struct {
		Spec any `json:"spec"`
	}

	if !reflect.DeepEqual(decodeLenient[anySpec](d.Old), decodeLenient[anySpec](d.New)) {
		stamp.Generation++
	}

	text, _ := json.Marshal(stamp)

	return string(text)
}

// givesOrder counts a user's consent to an action that the hub was holding, too.
func givesOrder(before, after *ramen.DRPlacementControl) bool {
	was, now := &before.Spec, &after.Spec
	confirmed := after.Annotations[wire.AnnotationPausedOrder] == wire.Confirmed &&
		before.Annotations[wire.AnnotationPausedOrder] != wire.Confirmed
	madeReal := plan.DrillOf(before) != nil && plan.DrillOf(after) == nil

	return was.Action != now.Action || was.DryRun != now.DryRun ||
		now.Action != "" && (plan.Destination(before) != plan.Destination(after) || confirmed || madeReal)
}
