// Package fanout gives each managed cluster what Ramen needs there, and no more: the work agent's roles, the dr-cluster
// operator, the S3 profiles in use and their secrets. It checks that each cluster's store works, and moves applications to a
// new store when a cluster's profile changes. Package clusterplan makes the decisions.
//
// The work queue's key is a cluster's name. Calls to S3 run in the background and report back through the queue.
package fanout

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/bounded"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/secrets"
)

const (
	// retryDelay is when to reconcile again if no event will say so, as after losing the race for a shared PlacementRule.
	retryDelay   = 200 * time.Millisecond
	volSyncAddOn = "volsync"
)

type reconciler struct {
	client client.Client
	events events.EventRecorder
	// servesAddOns is whether the hub has the kind ManagedClusterAddOn.
	servesAddOns bool
	// subscriptions is nil if the hub has no OLM.
	subscriptions cache.Cache

	distributor  *secrets.Distributor
	opener       objectstore.Opener
	profileIndex *profileIndex
	probes       *probeJobs
	progress     *progress
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	seen, err := r.gather(ctx, request.Name)
	if err != nil {
		return reconcile.Result{}, err
	}

	if seen.Withdraws() {
		return kube.Retry(r.retire(ctx, seen))
	}

	_, removalErr := r.distributor.ReconcileRemovals(ctx, seen.Name, false)
	seen.WriteError = errors.Join(removalErr, r.sendSecrets(ctx, seen))
	seen.Probe, seen.Migrations = r.probe(ctx, seen), r.progress.migrationsOn(seen.Name)

	next, err := seen.Next()
	if err == nil {
		err = r.deliver(ctx, seen, next)
	}

	if err != nil {
		// Planning again puts the failure in the status.
		seen.WriteError = errors.Join(seen.WriteError, err)
		next, _ = seen.Next()
	}

	if kube.OnlyStale(seen.WriteError) {
		return reconcile.Result{RequeueAfter: retryDelay}, nil
	}

	r.progress.setUsable(seen.Name, next.Usable)

	err = errors.Join(seen.WriteError, r.writeStatus(ctx, seen, next), r.ensureAddOn(ctx, seen, next), r.labelForBackup(ctx, seen))
	if err != nil {
		return kube.Retry(err)
	}

	return reconcile.Result{RequeueAfter: next.RecheckAfter}, nil
}

// sendSecrets records the cluster's answer to each secret. A secret that fails does not hold up the others.
func (r *reconciler) sendSecrets(ctx context.Context, seen *clusterplan.Delivery) error {
	var errs []error

	send := func(payload secrets.Payload) {
		// Profiles may share a secret.
		if _, sent := seen.Sent[payload.Target]; !sent {
			confirmed, err := r.distributor.Deliver(ctx, payload, seen.Name)
			seen.Sent[payload.Target], errs = confirmed, append(errs, err)
		}
	}

	for _, wanted := range seen.Secrets() {
		secret, keys, err := r.opener.Secret(ctx, wanted.Profile)

		switch fault := faultOf(err); {
		case fault != nil:
			seen.SecretFaults[wanted.Profile.S3ProfileName] = *fault
		case err != nil:
			errs = append(errs, err)
		default:
			payload := secrets.S3Payload(secret, keys, wanted.Operator.Namespace)
			send(payload)

			if wanted.Velero.Namespace != "" {
				send(payload.Velero(wanted.Velero.Namespace))
			}
		}
	}

	return errors.Join(errs...)
}

func (r *reconciler) deliver(ctx context.Context, seen *clusterplan.Delivery, next clusterplan.DeliveryPlan) error {
	if err := r.writeWork(ctx, seen, next.Work); err != nil {
		return err
	}

	return r.withdraw(ctx, seen.Name, next.Withdraw)
}

func (r *reconciler) writeWork(ctx context.Context, seen *clusterplan.Delivery, spec workv1.ManifestWorkSpec) error {
	want, err := ocm.NewWork(seen.Name, wire.ClusterWork, ocm.DRClusterAnnotations(seen.Name))
	if err == nil {
		want.Spec = spec
		_, err = ocm.WriteWork(ctx, r.client, seen.Work.ManifestWork, want)
	}

	return err
}

func (r *reconciler) withdraw(ctx context.Context, cluster string, targets []client.ObjectKey) error {
	for _, target := range targets {
		if err := r.distributor.Withdraw(ctx, cluster, target); err != nil {
			return fmt.Errorf("withdrawing secret %s from cluster %s: %w", target, cluster, err)
		}
	}

	return nil
}

func (r *reconciler) writeStatus(ctx context.Context, seen *clusterplan.Delivery, next clusterplan.DeliveryPlan) error {
	cluster := seen.DRCluster
	if err := kube.PatchStatus(ctx, r.client, cluster, func() { cluster.Status.Conditions = next.Conditions }); err != nil {
		return client.IgnoreNotFound(err)
	}

	for _, fault := range next.Warnings {
		r.events.Eventf(cluster, nil, corev1.EventTypeWarning, fault.Reason, fault.Type, "%s", bounded.Text(bounded.EventNote, fault.Message))
	}

	return nil
}

// ensureAddOn asks OCM to install VolSync. An add-on that exists is the administrator's to tune, and is never changed.
func (r *reconciler) ensureAddOn(ctx context.Context, seen *clusterplan.Delivery, next clusterplan.DeliveryPlan) error {
	if !r.servesAddOns || !next.VolSyncAddOn {
		return nil
	}

	if addOn, err := kube.GetOrNil[addonv1alpha1.ManagedClusterAddOn](ctx, r.client, seen.Name, volSyncAddOn); addOn != nil || err != nil {
		return err
	}

	err := r.client.Create(ctx, &addonv1alpha1.ManagedClusterAddOn{ObjectMeta: metav1.ObjectMeta{
		Namespace: seen.Name, Name: volSyncAddOn, Labels: map[string]string{wire.LabelCreatedByRamen: wire.True},
	}})
	if err != nil {
		return fmt.Errorf("adding VolSync to cluster %s: %w", seen.Name, err)
	}

	return nil
}

// labelForBackup puts the hub's config in the hub's backups.
func (r *reconciler) labelForBackup(ctx context.Context, seen *clusterplan.Delivery) error {
	configMap, err := kube.GetOrNil[corev1.ConfigMap](ctx, r.client, seen.RamenNamespace, wire.HubConfigMap)
	if configMap == nil || metav1.HasLabel(configMap.ObjectMeta, wire.LabelBackup) {
		return err
	}

	return kube.Patch(ctx, r.client, configMap, func() {
		metav1.SetMetaDataLabel(&configMap.ObjectMeta, wire.LabelBackup, wire.LabelBackupValue)
	})
}
