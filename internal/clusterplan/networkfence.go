package clusterplan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/csiaddons"
	"github.com/drlatch/drlatch/api/wire"
)

// FenceWork is a NetworkFence on a cluster's peer.
type FenceWork = ViewedWork[csiaddons.NetworkFence]

// FenceKind describes the works of NetworkFences.
var FenceKind = WorkKind{
	GroupVersionKind: csiaddons.GroupVersion.WithKind("NetworkFence"),
	NameSuffix:       wire.WorkTypeFence,
	WorkLabels:       map[string]string{wire.LabelFence: wire.LabelFenceValue},
}

func fenceWorkKey(cluster, class, peer string) types.NamespacedName {
	parts := slices.DeleteFunc([]string{cluster, class, peer}, func(part string) bool { return part == "" })

	return types.NamespacedName{Namespace: peer, Name: wire.WorkName(FenceKind.NameSuffix, parts...).Plain}
}

// newFence describes the storage by the class, or, without one, by the DRCluster's annotations.
func newFence(cluster *ramen.DRCluster, class string, state csiaddons.FenceState) (*csiaddons.NetworkFence, error) {
	fence := &csiaddons.NetworkFence{
		TypeMeta:   metav1.TypeMeta{APIVersion: csiaddons.GroupVersion.String(), Kind: FenceKind.Kind},
		ObjectMeta: deliveredMeta("network-fence-" + class + "-" + cluster.Name),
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

// stamp tells this request from earlier ones. Without it, a view that lags behind an unfence would confirm the next fence.
func stamp(fence *csiaddons.NetworkFence, cluster *ramen.DRCluster) {
	metav1.SetMetaDataAnnotation(&fence.ObjectMeta, wire.AnnotationFenceOrder, fmt.Sprintf("%s/%d", cluster.UID, cluster.Generation))
}

// updatedFence returns the fence to send, or nil if the work has it already. Networks are only ever added: the storage would
// keep blocking one that had left the list before the unfence.
func (c *Cluster) updatedFence(fence FenceWork, state csiaddons.FenceState) *csiaddons.NetworkFence {
	next := *fence.Desired
	next.Annotations, next.Spec.State = maps.Clone(next.Annotations), state

	if _, err := parseCIDRs(c.DRCluster.Spec.CIDRs); err == nil && state == csiaddons.Fenced {
		for _, cidr := range c.DRCluster.Spec.CIDRs {
			if !slices.Contains(next.Spec.CIDRs, cidr) {
				next.Spec.CIDRs = append(slices.Clip(next.Spec.CIDRs), cidr)
			}
		}
	}

	if !fence.live() || sameRequest(&next, fence.Desired) {
		return nil
	}

	stamp(&next, c.DRCluster)

	return &next
}

// storageDescriptionChanged reports whether the DRCluster's annotations no longer match the fence.
func (c *Cluster) storageDescriptionChanged(fence FenceWork) bool {
	sent := fence.Desired.Spec
	fresh, err := newFence(c.DRCluster, sent.Class, sent.State)

	return err == nil &&
		(fresh.Spec.Driver != sent.Driver || fresh.Spec.Secret != sent.Secret || !maps.Equal(fresh.Spec.Parameters, sent.Parameters))
}

// sameRequest reports whether a fence is the one that was sent. Those that Ramen's hub sent have no stamp.
func sameRequest(fence, sent *csiaddons.NetworkFence) bool {
	stamp := sent.Annotations[wire.AnnotationFenceOrder]

	return fence.Spec.State == sent.Spec.State && slices.Equal(fence.Spec.CIDRs, sent.Spec.CIDRs) &&
		(stamp == "" || fence.Annotations[wire.AnnotationFenceOrder] == stamp)
}

// fenceResult returns the status of the fence that was sent, or the zero status if no view shows that very fence.
func fenceResult(fence FenceWork) csiaddons.FenceStatus {
	if fence.Observed == nil || fence.Observed.DeletionTimestamp != nil || !sameRequest(fence.Observed, fence.Desired) {
		return csiaddons.FenceStatus{}
	}

	return fence.Observed.Status
}

// fenceConfirmed does not count the success of the opposite operation, which stays in the status until this one ends.
func fenceConfirmed(fence FenceWork) bool {
	opposite := csiaddons.MessageUnfenced
	if fence.Desired.Spec.State == csiaddons.Unfenced {
		opposite = csiaddons.MessageFenced
	}

	result := fenceResult(fence)

	return result.Result == csiaddons.ResultSucceeded && result.Message != opposite
}

// fenceError returns the peer's or its storage's own words for why the fence failed, if it did.
func fenceError(fence FenceWork) error {
	switch result := fenceResult(fence); {
	case result.Result == csiaddons.ResultFailed:
		return errors.New(cmp.Or(result.Message, "the storage reports a failure"))
	case fence.ApplyError != "":
		return errors.New(fence.ApplyError)
	default:
		return nil
	}
}
