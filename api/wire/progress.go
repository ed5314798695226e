package wire

import (
	"slices"
	"strings"
)

// Annotations in which the DRPC reconciler keeps what it could not work out again after a restart.
const (
	// AnnotationRemovedFrom lists, with commas, the clusters whose VRG a deleting DRPC is removing. It is written
	// before the work is deleted, so that a view that lags never gets the VRG adopted again.
	AnnotationRemovedFrom = "drlatch.io/vrg-removed-from"

	// AnnotationSurvivor is the cluster that an empty failoverCluster means. Without it, each finished failover would
	// start another.
	AnnotationSurvivor = "drlatch.io/survivor"

	// AnnotationPausedOrder is the order that a restored DRPC was paused with. Any other order is the user's own.
	AnnotationPausedOrder = "drlatch.io/paused-order"

	// AnnotationRoleSequence, on a VRG, grows with each change of role. It tells the later of two primaries, and a
	// fresh view from an old one that happens to show the same spec.
	AnnotationRoleSequence = "drlatch.io/role-sequence"
)

// Removed reports whether a DRPC's annotations list the cluster in AnnotationRemovedFrom.
func Removed(annotations map[string]string, cluster string) bool {
	return slices.Contains(strings.Split(annotations[AnnotationRemovedFrom], ","), cluster)
}

// SetByHub reports whether a VRG's annotation comes from a hub, rather than from its own cluster.
func SetByHub(annotation string) bool {
	return strings.HasPrefix(annotation, drpcPrefix) || strings.HasPrefix(annotation, "drlatch.io/")
}
