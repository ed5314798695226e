package drpc

import (
	"context"
	"maps"
	"sync"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
)

// viewLoads counts each cluster's views as events arrive, which spares each reconcile a list of thousands.
type viewLoads struct {
	synced func() bool

	mutex    sync.Mutex
	clusters map[string]plan.ViewLoad
}

func newViewLoads(ctx context.Context, informers cache.Informers) (*viewLoads, error) {
	informer, err := informers.GetInformer(ctx, &view.ManagedClusterView{})
	if err != nil {
		return nil, err
	}

	loads := &viewLoads{clusters: map[string]plan.ViewLoad{}}

	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(added any) { loads.replace(nil, added) },
		UpdateFunc: loads.replace,
		DeleteFunc: func(deleted any) {
			if tombstone, missed := deleted.(toolscache.DeletedFinalStateUnknown); missed {
				deleted = tombstone.Obj
			}

			loads.replace(deleted, nil)
		},
	})
	if err != nil {
		return nil, err
	}

	loads.synced = registration.HasSynced

	return loads, nil
}

func (l *viewLoads) replace(before, after any) {
	l.mutex.Lock()
	defer l.mutex.Unlock()

	for change, object := range map[int]any{-1: before, +1: after} {
		if v, isView := object.(*view.ManagedClusterView); isView {
			l.clusters[v.Namespace] = counted(l.clusters[v.Namespace], v, change)
		}
	}
}

// besides returns a cluster's load without one of its views, which may be nil.
func (l *viewLoads) besides(cluster string, own *view.ManagedClusterView) plan.ViewLoad {
	l.mutex.Lock()
	defer l.mutex.Unlock()

	if own == nil {
		return l.clusters[cluster]
	}

	return counted(l.clusters[cluster], own, -1)
}

// counted returns a copy, so that a load that was handed out never changes.
func counted(load plan.ViewLoad, v *view.ManagedClusterView, change int) plan.ViewLoad {
	next := plan.ViewLoad{Total: load.Total + change, Hurried: map[plan.Urgency]int{}}
	maps.Copy(next.Hurried, load.Hurried)
	next.Hurried[ocm.PaceOf(v).Urgency] += change

	return next
}
