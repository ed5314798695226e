package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Owners returns a DRPC's owner references, with its placement as their controller unless they have one.
func Owners(stored []metav1.OwnerReference, placement metav1.OwnerReference) []metav1.OwnerReference {
	// A backup may name the Placement of the old hub, and the garbage collector deletes a DRPC whose owner is gone.
	owners := slices.DeleteFunc(slices.Clone(stored), func(owner metav1.OwnerReference) bool {
		return owner.Kind == placement.Kind && owner.Name == placement.Name && owner.UID != placement.UID
	})

	if metav1.GetControllerOfNoCopy(&metav1.ObjectMeta{OwnerReferences: owners}) != nil {
		return owners
	}

	placement.Controller = new(true)

	return append(owners, placement)
}

// FollowsPlacement reports whether the DRPC is to be deleted because its placement has been. The garbage collector would
// wait for the placement to go, which is waiting for the DRPC.
func (o *Observation) FollowsPlacement() bool {
	return o.Placement.Deleting && o.DRPC.DeletionTimestamp == nil
}
