package drcluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/csiaddons"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

func fenceWorkKey(cluster, class, peer string) client.ObjectKey {
	parts := slices.DeleteFunc([]string{cluster, class, peer}, func(part string) bool { return part == "" })
	return client.ObjectKey{Namespace: peer, Name: wire.WorkName(fenceOrders.suffix, parts...).Plain}
}

// newFence describes the storage by the class, or, without one, by the DRCluster's annotations.
func newFence(cluster *ramen.DRCluster, class string, state csiaddons.FenceState) (*csiaddons.NetworkFence, error) {
	fence := &csiaddons.NetworkFence{
		TypeMeta:   metav1.TypeMeta{APIVersion: csiaddons.GroupVersion.String(), Kind: fenceOrders.Kind},
		ObjectMeta: shippedMeta("network-fence-" + class + "-" + cluster.Name),
		Spec:       csiaddons.FenceSpec{State: state, CIDRs: cluster.Spec.CIDRs, Class: class},
	}
	stamp(fence, cluster)
	if class != "" {
		return fence, nil
	}

	var missing []string
	annotation := func(key string) string {
		if cluster.Annotations[key] == "" {
			missing = append(missing, key)
		}
		return cluster.Annotations[key]
	}
	fence.Name = "network-fence-" + cluster.Name
	fence.Spec.Driver = annotation(wire.AnnotationStorageDriver)
	fence.Spec.Secret.Name = annotation(wire.AnnotationStorageSecretName)
	fence.Spec.Secret.Namespace = annotation(wire.AnnotationStorageSecretNamespace)
	fence.Spec.Parameters = map[string]string{"clusterID": annotation(wire.AnnotationStorageClusterID)}
	if len(missing) > 0 {
		return nil, fmt.Errorf("the peer has no NetworkFenceClass for its storage, and the DRCluster lacks the annotations %v", missing)
	}
	return fence, nil
}

// stamp tells this order from earlier ones. Without it, a view that lags behind an unfence would confirm the next fence.
func stamp(fence *csiaddons.NetworkFence, cluster *ramen.DRCluster) {
	metav1.SetMetaDataAnnotation(&fence.ObjectMeta, wire.AnnotationFenceOrder, fmt.Sprintf("%s/%d", cluster.UID, cluster.Generation))
}

func checkCIDRs(cidrs []string) error {
	if len(cidrs) == 0 {
		return errors.New("spec.cidrs is empty")
	}
	_, err := parseCIDRs(cidrs)
	return err
}

// reordered returns the fence to send if the order must change. It only ever adds networks: one that left the list
// would stay blocked by the storage after the unfence.
func (seen fenceObservation) reordered(o fenceOrder, state csiaddons.FenceState) *csiaddons.NetworkFence {
	next := *o.sent
	next.Annotations, next.Spec.State = maps.Clone(o.sent.Annotations), state
	if state == csiaddons.Fenced && checkCIDRs(seen.cluster.Spec.CIDRs) == nil {
		for _, cidr := range seen.cluster.Spec.CIDRs {
			if !slices.Contains(next.Spec.CIDRs, cidr) {
				next.Spec.CIDRs = append(slices.Clip(next.Spec.CIDRs), cidr)
			}
		}
	}
	if kube.Deleting(o.work) || sameOrder(&next, o.sent) {
		return nil
	}
	stamp(&next, seen.cluster)
	return &next
}

// corrected reports whether the DRCluster's annotations now describe the storage differently. A NetworkFence cannot
// take that change, so one that failed is replaced.
func (seen fenceObservation) corrected(o fenceOrder) bool {
	fresh, err := newFence(seen.cluster, o.sent.Spec.Class, o.sent.Spec.State)
	return err == nil && (fresh.Spec.Driver != o.sent.Spec.Driver || fresh.Spec.Secret != o.sent.Spec.Secret ||
		!maps.Equal(fresh.Spec.Parameters, o.sent.Spec.Parameters))
}

// sameOrder reports whether a fence is the one that was sent. Those that Ramen's hub sent have no stamp.
func sameOrder(fence, sent *csiaddons.NetworkFence) bool {
	stamp := sent.Annotations[wire.AnnotationFenceOrder]
	return fence.Spec.State == sent.Spec.State && slices.Equal(fence.Spec.CIDRs, sent.Spec.CIDRs) &&
		(stamp == "" || fence.Annotations[wire.AnnotationFenceOrder] == stamp)
}

func answered(o fenceOrder) bool {
	return o.answer != nil && !kube.Deleting(o.answer) && sameOrder(o.answer, o.sent)
}

// confirmed does not take the success of the opposite operation, which stays in the status until this one ends.
func confirmed(o fenceOrder) bool {
	opposite := csiaddons.MessageUnfenced
	if o.sent.Spec.State == csiaddons.Unfenced {
		opposite = csiaddons.MessageFenced
	}
	return answered(o) && o.answer.Status.Result == csiaddons.ResultSucceeded && o.answer.Status.Message != opposite
}

// refusal returns the peer's or its storage's own words for why the order failed, if it did.
func refusal(o fenceOrder) string {
	if answered(o) && o.answer.Status.Result == csiaddons.ResultFailed {
		return cmp.Or(o.answer.Status.Message, "the storage reports a failure")
	}
	return ocm.Refusal(o.work)
}
