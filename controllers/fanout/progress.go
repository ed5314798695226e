package fanout

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/kube"
)

// progressDelay gathers the steps of many applications into one write of a DRCluster's status.
const progressDelay = 500 * time.Millisecond

// queueSource lets one controller add to another's queue. Until that controller starts, requests are dropped: it then
// reconciles everything anyway.
type queueSource struct {
	queue atomic.Pointer[kube.Queue]
}

func (s *queueSource) Start(_ context.Context, q kube.Queue) error {
	s.queue.Store(&q)

	return nil
}

func (s *queueSource) addAfter(key client.ObjectKey, after time.Duration) {
	if q := s.queue.Load(); q != nil {
		(*q).AddAfter(reconcile.Request{NamespacedName: key}, after)
	}
}

// progress is what the clusters' reconciler and the migrations' reconciler tell each other. Both derive it again after a
// restart.
type progress struct {
	clusters, drpcs queueSource

	mu sync.Mutex
	// usable are the profiles that each cluster has confirmed, with their secrets.
	usable     map[string][]string
	migrations map[client.ObjectKey]migration
}

type migration struct {
	status   clusterplan.MigrationStatus
	clusters []string
}

func newProgress() *progress {
	return &progress{usable: map[string][]string{}, migrations: map[client.ObjectKey]migration{}}
}

func (p *progress) setUsable(cluster string, profiles []string) {
	p.mu.Lock()
	changed := !slices.Equal(p.usable[cluster], profiles)

	p.usable[cluster] = profiles
	if len(profiles) == 0 {
		delete(p.usable, cluster)
	}
	p.mu.Unlock()

	if changed {
		p.wakeMigrationsOn(cluster)
	}
}

func (p *progress) usableOn(cluster string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()

	return p.usable[cluster]
}

func (p *progress) wakeMigrationsOn(cluster string) {
	for _, status := range p.migrationsOn(cluster) {
		p.drpcs.addAfter(status.DRPC, 0)
	}
}

// setMigration records an application's migration, or with no clusters its end.
func (p *progress) setMigration(status clusterplan.MigrationStatus, clusters []string) {
	p.mu.Lock()
	before := p.migrations[status.DRPC]

	p.migrations[status.DRPC] = migration{status, clusters}
	if len(clusters) == 0 {
		delete(p.migrations, status.DRPC)
	}
	p.mu.Unlock()

	if before.status != status {
		for _, cluster := range slices.Concat(before.clusters, clusters) {
			p.clusters.addAfter(client.ObjectKey{Name: cluster}, progressDelay)
		}
	}
}

func (p *progress) isMigrating(drpc client.ObjectKey) bool {
	p.mu.Lock()
	defer p.mu.Unlock()

	_, found := p.migrations[drpc]

	return found
}

func (p *progress) migrationsOn(cluster string) []clusterplan.MigrationStatus {
	p.mu.Lock()
	defer p.mu.Unlock()

	var statuses []clusterplan.MigrationStatus

	for _, m := range p.migrations {
		if slices.Contains(m.clusters, cluster) {
			statuses = append(statuses, m.status)
		}
	}

	return statuses
}
