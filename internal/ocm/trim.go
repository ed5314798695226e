package ocm

import (
	"bytes"
	"slices"
	"strings"

	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
)

// TrimWork drops what nothing reads from a work that is to be cached. A hub holds thousands that are not Ramen's.
func TrimWork(work *workv1.ManifestWork) {
	if !isRamenWork(work) {
		work.Annotations, work.Spec, work.Status = nil, workv1.ManifestWorkSpec{}, workv1.ManifestWorkStatus{}
	}

	// Only ApplyError and Feedback read the agent's report on each manifest.
	if _, ofApplication := DRPCOf(work); ofApplication && Applied(work) && !AsksFeedback(work) {
		work.Status.ResourceStatus.Manifests = nil
	}
}

// isRamenWork looks at names too, since older releases of Ramen mark no work. Anyone's work may hold a VRG.
func isRamenWork(work *workv1.ManifestWork) bool {
	return MadeByRamen(work) || wire.IsWorkName(work.Name) ||
		slices.ContainsFunc(work.Spec.Workload.Manifests, func(manifest workv1.Manifest) bool {
			return bytes.Contains(manifest.Raw, []byte(wire.KindVRG))
		})
}

// TrimView drops the result of a view that is neither Ramen's nor of a VRG.
func TrimView(v *view.ManagedClusterView) {
	if !strings.HasSuffix(v.Name, "-mcv") && v.Spec.Scope.Kind != wire.KindVRG {
		v.Status = view.Status{}
	}
}
