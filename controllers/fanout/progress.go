package fanout

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// progressDelay gathers the steps of many applications into one write of a DRCluster's status.
const progressDelay = 500 * time.Millisecond

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// queueSource is a source through which other goroutines reach a controller's queue. Until the controller starts it
// drops requests, since the controller then reconciles everything anyway.
type queueSource struct {
	queue atomic.Pointer[queue]
}

func (w *queueSource) Start(_ context.Context, q queue) error {
	w.queue.Store(&q)
	return nil
}

func (w *queueSource) wake(key client.ObjectKey) { w.wakeAfter(key, 0) }

func (w *queueSource) wakeAfter(key client.ObjectKey, after time.Duration) {
	if q := w.queue.Load(); q != nil {
		(*q).AddAfter(reconcile.Request{NamespacedName: key}, after)
	}
}

// progress is what the cluster reconciler and the mover tell each other. Both derive it again after a restart.
type progress struct {
	clusters, drpcs queueSource

	mu sync.Mutex
	// delivered are the profiles that each cluster has confirmed, with their secrets.
	delivered map[string][]string
	moves     map[client.ObjectKey]migration
}

// migration is an application whose profiles are changing.
type migration struct {
	drpc     client.ObjectKey
	clusters []string
	doing    string
	failing  bool
}

func newProgress() *progress {
	return &progress{delivered: map[string][]string{}, moves: map[client.ObjectKey]migration{}}
}

func (p *progress) setDelivered(cluster string, profiles []string) {
	p.mu.Lock()
	changed := !slices.Equal(p.delivered[cluster], profiles)
	p.delivered[cluster] = profiles
	if len(profiles) == 0 {
		delete(p.delivered, cluster)
	}
	p.mu.Unlock()

	if changed {
		p.wakeMovesOn(cluster)
	}
}

func (p *progress) wakeMovesOn(cluster string) {
	for _, m := range p.movesOn(cluster) {
		p.drpcs.wake(m.drpc)
	}
}

func (p *progress) isDelivered(cluster string, profiles []string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return containsAll(p.delivered[cluster], profiles)
}

func containsAll(list, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(list, name) })
}

// setMove records a move, or with no clusters its end.
func (p *progress) setMove(m migration) {
	p.mu.Lock()
	before := p.moves[m.drpc]
	p.moves[m.drpc] = m
	if len(m.clusters) == 0 {
		delete(p.moves, m.drpc)
	}
	p.mu.Unlock()

	if before.doing != m.doing {
		for _, cluster := range slices.Concat(before.clusters, m.clusters) {
			p.clusters.wakeAfter(client.ObjectKey{Name: cluster}, progressDelay)
		}
	}
}

func (p *progress) isMoving(drpc client.ObjectKey) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, moving := p.moves[drpc]
	return moving
}

// movesOn returns a cluster's moves, the failing ones first.
func (p *progress) movesOn(cluster string) []migration {
	p.mu.Lock()
	defer p.mu.Unlock()

	var failing, others []migration
	for _, m := range p.moves {
		switch {
		case !slices.Contains(m.clusters, cluster):
		case m.failing:
			failing = append(failing, m)
		default:
			others = append(others, m)
		}
	}
	byName := func(a, b migration) int {
		return cmp.Or(cmp.Compare(a.drpc.Namespace, b.drpc.Namespace), cmp.Compare(a.drpc.Name, b.drpc.Name))
	}
	slices.SortFunc(failing, byName)
	slices.SortFunc(others, byName)
	return append(failing, others...)
}
