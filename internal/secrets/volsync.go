package secrets

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
)

const (
	// A key is an identity and 512 random bits, as stunnel reads them.
	volSyncIdentity = "volsyncramen:"
	volSyncKeyBytes = 64
)

// VolSyncKeyState says, from the cache alone, how far a DRPC's pre-shared key has got.
func (c *Distributor) VolSyncKeyState(
	ctx context.Context, drpc *ramen.DRPlacementControl, vrgNamespace string, clusters []string,
) (plan.KeyState, error) {
	carried, err := c.findCarriers(ctx, drpc, volSyncTarget(drpc, vrgNamespace), clusters)

	switch transport := c.transportFrom(drpc.Namespace); {
	case err != nil:
		return plan.KeyIncomplete, err
	case carried.bound == nil && len(carried.works) == 0:
		return plan.NoKey, nil
	case carried.bound == nil && !slices.ContainsFunc(carried.works, func(work *workv1.ManifestWork) bool { return !kube.Deleting(work) }):
		return plan.KeyGoing, nil
	case transport == ByPolicy && carried.settledByPolicy(drpc, clusters), transport == ByWork && carried.settledByWork(drpc, clusters):
		return plan.KeyDelivered, nil
	default:
		return plan.KeyIncomplete, nil
	}
}

// EnsureVolSyncKey gives the clusters a DRPC's pre-shared key, and makes one if the DRPC has none.
func (c *Distributor) EnsureVolSyncKey(ctx context.Context, drpc *ramen.DRPlacementControl, vrgNamespace string, clusters []string) error {
	state, err := c.VolSyncKeyState(ctx, drpc, vrgNamespace, clusters)
	if err != nil || state == plan.KeyDelivered || len(clusters) == 0 {
		return err
	}

	target := volSyncTarget(drpc, vrgNamespace)

	secret, err := c.ensureHubKey(ctx, drpc)
	if err != nil {
		return fmt.Errorf("keeping the VolSync key of %s/%s: %w", drpc.Namespace, drpc.Name, err)
	}

	_, err = c.Deliver(ctx, Payload{
		Target:    target,
		data:      map[string][]byte{wire.KeyVolSync: secret.Data[wire.KeyVolSync]},
		templates: map[string]string{wire.KeyVolSync: hubTemplate(secret, wire.KeyVolSync)},
		revision:  secret.ResourceVersion,
		policy:    client.ObjectKey{Namespace: drpc.Namespace, Name: target.Name},
		owner:     drpc,
	}, clusters...)

	return err
}

// RemoveVolSyncKey deletes a DRPC's key from the hub and the clusters. VolSyncKeyState says when it has gone.
// Removals by Policy outlive the DRPC: ReconcileRemovals finishes them.
func (c *Distributor) RemoveVolSyncKey(ctx context.Context, drpc *ramen.DRPlacementControl, vrgNamespace string, clusters []string) error {
	target := volSyncTarget(drpc, vrgNamespace)

	carried, err := c.findCarriers(ctx, drpc, target, clusters)
	if err != nil {
		return err
	}

	if carried.bound == nil && !slices.ContainsFunc(carried.works, func(work *workv1.ManifestWork) bool { return !kube.Deleting(work) }) {
		return nil
	}

	// The carriers go last: they are the only sign in the cache that there is a key.
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: drpc.Namespace, Name: wire.VolSyncHubSecretName(drpc.Name)}}
	if err := client.IgnoreNotFound(c.direct.Delete(ctx, secret)); err != nil {
		return fmt.Errorf("deleting the VolSync key of %s/%s: %w", drpc.Namespace, drpc.Name, err)
	}

	for _, work := range carried.works {
		if err := kube.Delete(ctx, c.client, work); err != nil {
			return err
		}
	}

	if carried.bound == nil {
		return nil
	}

	for _, cluster := range carried.bound.clusters() {
		if slices.Contains(carried.removing, cluster) {
			continue
		}

		if err := c.recordRemoval(ctx, cluster, target); err != nil {
			return err
		}
	}

	return c.deletePolicy(ctx, carried.bound)
}

func volSyncTarget(drpc metav1.Object, vrgNamespace string) client.ObjectKey {
	return client.ObjectKey{Namespace: vrgNamespace, Name: wire.VolSyncSecretName(drpc.GetName())}
}

// carriers are what delivers one DRPC's key.
type carriers struct {
	bound *boundPolicy
	works []*workv1.ManifestWork
	// removing are the clusters that have a removal of this key, or of an earlier DRPC's.
	removing []string
}

func (c *Distributor) findCarriers(ctx context.Context, drpc client.Object, target client.ObjectKey, clusters []string) (carriers, error) {
	r, err := c.findDelivery(ctx, drpc.GetNamespace(), target)
	if err != nil {
		return carriers{}, err
	}

	found := carriers{bound: r}

	for _, cluster := range clusters {
		work, err := c.findWork(ctx, cluster, target)
		if err != nil {
			return carriers{}, err
		}

		if work != nil {
			// A DRPC of the same name in another namespace of the hub may claim the same VRG. Its key is not ours.
			if owner, _ := ocm.DRPCOf(work); owner == client.ObjectKeyFromObject(drpc) {
				found.works = append(found.works, work)
			}
		}

		removal, err := c.findRemoval(ctx, cluster, target)
		if err != nil {
			return carriers{}, err
		}

		if removal != nil {
			found.removing = append(found.removing, cluster)
		}
	}

	return found, nil
}

func (f carriers) settledByPolicy(drpc metav1.Object, clusters []string) bool {
	r := f.bound
	if len(f.removing)+len(f.works) > 0 || r == nil || r.binding == nil || r.policy.Spec.Disabled || !metav1.IsControlledBy(r.policy, drpc) {
		return false
	}
	// A cluster that does not comply is the only sign that the hub's secret has been lost.
	return !slices.ContainsFunc(clusters, func(cluster string) bool {
		compliance, _ := r.verdict(cluster)

		return compliance == governance.NonCompliant || !slices.Contains(r.clusters(), cluster)
	})
}

func (f carriers) settledByWork(drpc metav1.Object, clusters []string) bool {
	onPolicy := slices.ContainsFunc(clusters, func(cluster string) bool { return slices.Contains(f.bound.clusters(), cluster) })
	if len(f.removing) > 0 || onPolicy || f.bound.halfDeleted() || len(f.works) != len(clusters) {
		return false
	}

	return !slices.ContainsFunc(f.works, func(work *workv1.ManifestWork) bool {
		return ocm.Orphans(work) || work.Annotations[wire.AnnotationDRPCUID] != string(drpc.GetUID()) ||
			!ocm.SameManifests(work.Spec.Workload.Manifests, f.works[0].Spec.Workload.Manifests)
	})
}

// ensureHubKey keeps a key that this DRPC owns, whichever hub made it, and one that was restored from a backup,
// which drops owners. Any other was left by an earlier DRPC of the same name, and is replaced.
func (c *Distributor) ensureHubKey(ctx context.Context, drpc metav1.Object) (*corev1.Secret, error) {
	name := wire.VolSyncHubSecretName(drpc.GetName())

	secret, err := kube.GetOrNil[corev1.Secret](ctx, c.direct, drpc.GetNamespace(), name)
	if err != nil {
		return nil, err
	}

	if secret == nil {
		secret = &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{
				Namespace:       drpc.GetNamespace(),
				Name:            name,
				Labels:          map[string]string{wire.LabelCreatedByRamen: wire.True, wire.LabelBackup: wire.LabelBackupValue},
				OwnerReferences: ownedBy(drpc),
			},
			Data: newVolSyncKey(),
		}

		return secret, c.direct.Create(ctx, secret)
	}

	owned := metav1.IsControlledBy(secret, drpc)
	restored := len(secret.OwnerReferences) == 0 && secret.Labels[wire.LabelRestored] != ""

	return secret, kube.Patch(ctx, c.direct, secret, func() {
		if !owned && !restored || len(secret.Data[wire.KeyVolSync]) == 0 {
			secret.Data = newVolSyncKey()
		}

		if !owned {
			secret.OwnerReferences = ownedBy(drpc)
			metav1.SetMetaDataLabel(&secret.ObjectMeta, wire.LabelBackup, wire.LabelBackupValue)
			delete(secret.Labels, wire.LabelRestored)
		}
	})
}

func newVolSyncKey() map[string][]byte {
	key := make([]byte, volSyncKeyBytes)
	_, _ = rand.Read(key) // It never fails: it ends the program instead.

	return map[string][]byte{wire.KeyVolSync: hex.AppendEncode([]byte(volSyncIdentity), key)}
}

func ownedBy(drpc metav1.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: ramen.GroupVersion.String(), Kind: "DRPlacementControl",
		Name: drpc.GetName(), UID: drpc.GetUID(), Controller: new(true),
	}}
}
