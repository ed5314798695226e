package quota

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/internal/usage"
)

const (
	accountIndex = "account"
	workers      = 8
)

// Setup adds the reconciler and its metrics to a manager whose scheme holds the CNS kinds at the given versions.
func Setup(ctx context.Context, mgr manager.Manager, versions cns.Versions, mode Mode) error {
	volumes, err := watch(ctx, mgr, &cns.VolumeInfo{}, usage.ChargedTo, mode.delay())
	if err != nil {
		return err
	}

	usages, err := watch(ctx, mgr, &cns.StoragePolicyUsage{}, usage.RecordedBy, mode.delay())
	if err != nil {
		return err
	}

	r := &reconciler{
		cache:       mgr.GetCache(),
		client:      mgr.GetClient(),
		events:      mgr.GetEventRecorder("drlatch-quota"),
		mode:        mode,
		lastResults: newLastResults(),
	}
	exported := &collector{lastResults: r.lastResults}

	if versions.Quota != "" {
		if _, err := mgr.GetCache().GetInformer(ctx, &cns.StoragePolicyQuota{}); err != nil {
			return fmt.Errorf("watching quotas: %w", err)
		}

		exported.quotas = mgr.GetCache()
	}

	if err := mgr.Add(exported); err != nil {
		return fmt.Errorf("adding quota metrics: %w", err)
	}

	logger := mgr.GetLogger().WithValues("controller", "quota")
	// The controller starts no worker until both sources have synced, so no total comes from part of the volumes.
	return builder.TypedControllerManagedBy[usage.Account](mgr).
		Named("quota").
		WatchesRawSource(volumes).
		WatchesRawSource(usages).
		WithOptions(controller.TypedOptions[usage.Account]{MaxConcurrentReconciles: workers}).
		WithLogConstructor(func(account *usage.Account) logr.Logger {
			if account == nil {
				return logger
			}

			return logger.WithValues("namespace", account.Namespace, "name", account.UsageName(), "account", *account)
		}).
		Complete(r)
}

type queue = workqueue.TypedRateLimitingInterface[usage.Account]

// watch indexes a kind by account, and queues the accounts that each of its events touches: two, when a volume moves.
func watch[T client.Object](
	ctx context.Context, mgr manager.Manager, kind T, accountOf func(T) (usage.Account, bool), delay time.Duration,
) (source.TypedSource[usage.Account], error) {
	err := mgr.GetFieldIndexer().IndexField(ctx, kind, accountIndex, indexBy(accountOf))
	if err != nil {
		return nil, fmt.Errorf("indexing %T: %w", kind, err)
	}

	enqueue := func(q queue, objects ...T) {
		for _, object := range objects {
			if account, ok := accountOf(object); ok {
				q.AddAfter(account, delay)
			}
		}
	}

	return source.TypedKind(mgr.GetCache(), kind, handler.TypedFuncs[T, usage.Account]{
		CreateFunc: func(_ context.Context, e event.TypedCreateEvent[T], q queue) { enqueue(q, e.Object) },
		UpdateFunc: func(_ context.Context, e event.TypedUpdateEvent[T], q queue) { enqueue(q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(_ context.Context, e event.TypedDeleteEvent[T], q queue) { enqueue(q, e.Object) },
	}), nil
}

func indexBy[T client.Object](accountOf func(T) (usage.Account, bool)) client.IndexerFunc {
	return func(object client.Object) []string {
		if typed, ok := object.(T); ok {
			if account, ok := accountOf(typed); ok {
				return []string{account.String()}
			}
		}

		return nil
	}
}
