package ocm

import (
	workv1 "open-cluster-management.io/api/work/v1"
)

// Orphan makes a work leave its objects behind when it goes. That holds only once this generation is Applied.
func Orphan(work *workv1.ManifestWork) {
	work.Spec.DeleteOption = &workv1.DeleteOption{PropagationPolicy: workv1.DeletePropagationPolicyTypeOrphan}
}

// Orphans reports whether a work asks to leave all its objects behind.
func Orphans(work *workv1.ManifestWork) bool {
	return work.Spec.DeleteOption != nil && work.Spec.DeleteOption.PropagationPolicy == workv1.DeletePropagationPolicyTypeOrphan
}
