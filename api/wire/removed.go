package wire

import (
	"slices"
	"strings"
)

// AnnotationRemovedFrom lists, with commas, the clusters whose VRG a deleting DRPC is removing. It is written before
// the work is deleted, so that a view that lags never gets the VRG adopted again, even after a restart.
const AnnotationRemovedFrom = "drlatch.io/vrg-removed-from"

// Removed reports whether a DRPC's annotations list the cluster in AnnotationRemovedFrom.
func Removed(annotations map[string]string, cluster string) bool {
	return slices.Contains(strings.Split(annotations[AnnotationRemovedFrom], ","), cluster)
}
