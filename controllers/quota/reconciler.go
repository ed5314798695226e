// Package quota keeps the snapshot StoragePolicyUsages of a vSphere Supervisor true to its CNSVolumeInfos.
//
// The unit of work is an account, not an object: each reconcile sums the account's volumes afresh, so a missed event, a
// restart or another writer's mistake all end at the same total.
package quota

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/usage"
)

type reconciler struct {
	// cache is read directly: the client's lists would wait for every other account's writes.
	cache       client.Reader
	client      client.Client
	events      events.EventRecorder
	mode        Mode
	lastResults *lastResults
}

// Reconcile brings the usages of one account into line with its volumes.
func (r *reconciler) Reconcile(ctx context.Context, account usage.Account) (reconcile.Result, error) {
	inAccount := client.MatchingFields{accountIndex: account.String()}

	var volumes cns.VolumeInfoList
	if err := r.cache.List(ctx, &volumes, inAccount, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, fmt.Errorf("listing volumes: %w", err)
	}

	var usages cns.StoragePolicyUsageList
	if err := r.cache.List(ctx, &usages, inAccount); err != nil {
		return reconcile.Result{}, fmt.Errorf("listing usages: %w", err)
	}

	before := r.lastResults.get(account)
	now := entry{total: usage.Sum(volumes.Items), drift: map[string]usage.Drift{}}

	var errs []error

	for i := range usages.Items {
		u := &usages.Items[i]

		drift := now.total.DriftOf(u)
		if r.mode == Report {
			if drift != before.drift[u.Name] {
				r.reportDrift(u, now.total, drift)
			}
		} else if err := r.correct(ctx, u, now.total); err == nil {
			drift = usage.Drift{}
		} else if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			// A conflict or a vanished usage only means that the cache is behind: its next event queues the account again.
			errs = append(errs, fmt.Errorf("correcting StoragePolicyUsage %s: %w", u.Name, err))
		}

		now.drift[u.Name] = drift
	}

	if now.missing() && !before.missing() {
		r.reportMissing(ctx, account, volumes.Items)
	}

	r.lastResults.put(account, now)

	return reconcile.Result{}, errors.Join(errs...)
}

// correct writes the total and then the annotation, each only if it differs. They are two writes because the
// status subresource drops changes to metadata. Both are locked, so a reservation that the syncer has just made is
// never overwritten.
func (r *reconciler) correct(ctx context.Context, u *cns.StoragePolicyUsage, total usage.Total) error {
	err := kube.PatchStatus(ctx, r.client, u, func() { u.Status.QuotaUsage = total.Record(u.Status.QuotaUsage) })
	if err != nil || !total.DriftOf(u).Flag {
		return err
	}

	if !total.Flagged() {
		return kube.Patch(ctx, r.client, u, func() { delete(u.Annotations, cns.AnnotationMissingSnapshotCapacity) })
	}

	err = kube.Patch(ctx, r.client, u, func() {
		metav1.SetMetaDataAnnotation(&u.ObjectMeta, cns.AnnotationMissingSnapshotCapacity, wire.True)
	})
	if err == nil {
		r.events.Eventf(u, nil, corev1.EventTypeWarning, wire.ReasonSnapshotSizeUnknown, "Annotate",
			"The total may be wrong: %s", describeUnknown(total))
	}

	return err
}

func (r *reconciler) reportDrift(u *cns.StoragePolicyUsage, total usage.Total, drift usage.Drift) {
	var faults []string
	if drift.Bytes != 0 {
		faults = append(faults, fmt.Sprintf("it records %s, but its volumes' snapshots total %s",
			cns.QuantityOf(total.Bytes+drift.Bytes), cns.QuantityOf(total.Bytes)))
	}

	if drift.Flag && total.Flagged() {
		faults = append(faults, "it lacks "+cns.AnnotationMissingSnapshotCapacity+", though "+describeUnknown(total))
	} else if drift.Flag {
		faults = append(faults, "it carries "+cns.AnnotationMissingSnapshotCapacity+", though every size is known")
	}

	if len(faults) > 0 {
		r.events.Eventf(u, nil, corev1.EventTypeWarning, wire.ReasonUsageDrift, "Report",
			"Left as it is in report mode: %s", strings.Join(faults, "; "))
	}
}

func (r *reconciler) reportMissing(ctx context.Context, account usage.Account, volumes []cns.VolumeInfo) {
	log.FromContext(ctx).Info("No StoragePolicyUsage records this account's snapshots", "expected", account.UsageName())

	for i := range volumes {
		if usage.SizeOf(&volumes[i]) != (usage.Size{}) {
			r.events.Eventf(volumes[i].DeepCopy(), nil, corev1.EventTypeWarning, wire.ReasonUsageMissing, "Report",
				"No StoragePolicyUsage records the snapshots of %.600s. The driver's syncer creates one while the "+
					"namespace has a StoragePolicyQuota for that policy.", account)

			return
		}
	}
}

func describeUnknown(total usage.Total) string {
	text := "the snapshot size of volume " + total.Unknown[0]
	if others := len(total.Unknown) - 1; others > 0 {
		text += fmt.Sprintf(" and of %d more", others)
	}

	return text + " is unknown"
}
