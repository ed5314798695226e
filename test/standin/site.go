package standin

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/standin/volumes"
)

// Site is the stand-ins of one managed cluster, and the faults that a test can give them.
type Site struct {
	name           string
	ramenNamespace string
	fleet          *crew
	hub, managed   *cluster
	operatorClient client.Client
	viewInterval   time.Duration
	paced          bool
	programs       Programs // nil unless the work agent and the operator are real

	// data is nil unless volumes hold data, which they then exchange with peer.
	data      *volumes.Storage
	peer      *Site
	pods      ledger[runningPod]
	syncTimes ledger[time.Time]

	failingViews, frozenViews, frozenWorks fault
	failingFences, frozenStorage           fault
	olderOperator                          atomic.Bool

	withheld ledger[func(*ramen.VolumeReplicationGroup) bool]

	delivered ledger[[]delivery]
	deployed  ledger[[]ref]
	enforced  ledger[[]prunable]

	mu     sync.Mutex
	agents *crew // nil while the site is dead
}

func newSite(ctx context.Context, fleet *crew, name string, hub *cluster, opts Options) (*Site, error) {
	managed, err := connect(fleet, opts.Clusters[name])
	if err != nil {
		return nil, err
	}

	operatorClient, err := newOperatorClient(managed, opts.RamenNamespace)
	if err != nil {
		return nil, err
	}

	s := &Site{
		name: name, ramenNamespace: opts.RamenNamespace, fleet: fleet, hub: hub, managed: managed, operatorClient: operatorClient,
		viewInterval: opts.ViewInterval, paced: opts.Paced, programs: opts.Programs[name], data: opts.Volumes,
	}
	if err := s.register(ctx); err != nil || s.data != nil {
		return s, err
	}

	return s, startControllerManager(fleet, managed)
}

// startAgents starts whatever dies with the site.
func (s *Site) startAgents(c *crew) error {
	starters := []func(*crew, *Site) error{startViewAgent, startPolicyAgent, startStorage, startDeployer, startDeployments}
	if s.programs == nil {
		starters = append(starters, startWorkAgent, startOperator)
	} else {
		s.programs.Resume()
		c.onStop(s.programs.Pause)
	}

	if s.data != nil {
		s.data.SetDown(s.name, false)
		c.onStop(func() { s.data.SetDown(s.name, true) })

		starters = append(starters, startCSIDriver, startCSIAddons, startVolSync, startVelero, startKubelet)
	}

	for _, start := range starters {
		if err := start(c, s); err != nil {
			return err
		}
	}

	return nil
}

// Freeze stops everything that runs on the site. Its works and views keep their last status, and the hub still
// takes it for available, as it does for the first minutes of an outage.
func (s *Site) Freeze() {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.agents != nil {
		s.agents.stop()
		s.agents = nil
	}
}

// Disconnect is Freeze, after which the hub notices that the site's lease has run out.
func (s *Site) Disconnect(ctx context.Context) error {
	s.Freeze()

	return s.reportAvailability(ctx, metav1.ConditionUnknown, "ManagedClusterLeaseUpdateStopped")
}

// Reconnect brings back a frozen or disconnected site. As with a real one, it may count as available for a moment
// before its views are fresh.
func (s *Site) Reconnect(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.agents == nil {
		c := newCrew(s.fleet.ctx, s.fleet.log.WithValues("cluster", s.name))
		if err := s.startAgents(c); err != nil {
			c.stop()

			return err
		}

		s.agents = c
	}

	return s.reportAvailability(ctx, metav1.ConditionTrue, "ManagedClusterAvailable")
}

// FailViews makes the views whose names contain part report a timeout and keep their old result, until undone.
func (s *Site) FailViews(part string) (undo func()) { return s.failingViews.inject(part) }

// FreezeViews leaves the status of the views whose names contain part as it is, until undone.
func (s *Site) FreezeViews(part string) (undo func()) { return s.frozenViews.inject(part) }

// WithholdReports keeps the views and the status feedback of a VRG from showing it whenever it matches, until undone. That
// holds the hub at one step of an action, while the cluster carries that step out.
func (s *Site) WithholdReports(vrg client.ObjectKey, matches func(*ramen.VolumeReplicationGroup) bool) (undo func()) {
	s.withheld.set(vrg, matches)

	return func() { s.withheld.set(vrg, nil) }
}

func (s *Site) withholds(object *unstructured.Unstructured) bool {
	matches := s.withheld.get(client.ObjectKeyFromObject(object))

	var vrg ramen.VolumeReplicationGroup

	return matches != nil && object.GetKind() == "VolumeReplicationGroup" && decode(object, &vrg) == nil && matches(&vrg)
}

// FreezeWorks makes the work agent overlook the works whose names contain part, until undone.
// It has no hold on a real agent.
func (s *Site) FreezeWorks(part string) (undo func()) { return s.frozenWorks.inject(part) }

// FreezeStorage leaves the NetworkFences, the MaintenanceModes and Velero's Restores whose names contain part unanswered, until undone.
func (s *Site) FreezeStorage(part string) (undo func()) { return s.frozenStorage.inject(part) }

// FailFences makes the NetworkFences whose names contain part report Failed, until undone.
func (s *Site) FailFences(part string) (undo func()) { return s.failingFences.inject(part) }

// SetOlderOperator makes the dr-cluster operator behave as earlier releases do: deleting a primary VRG deletes its
// PVCs, unless the VRG is annotated do-not-delete-pvc.
func (s *Site) SetOlderOperator(older bool) { s.olderOperator.Store(older) }

// fault is a set of name fragments that an agent treats specially.
type fault struct {
	mu      sync.Mutex
	parts   []string
	checked map[queuedKey]bool // what to look at again when the set changes
}

// queuedKey is a key of one queue. Several queues may hold the same key.
type queuedKey struct {
	key   client.ObjectKey
	queue queue
}

func (f *fault) inject(part string) (undo func()) {
	f.change(part, func() { f.parts = append(f.parts, part) })

	return sync.OnceFunc(func() {
		f.change(part, func() {
			i := slices.Index(f.parts, part)
			f.parts = slices.Delete(f.parts, i, i+1)
		})
	})
}

func (f *fault) change(part string, edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()

	edit()

	for checked := range f.checked {
		if strings.Contains(checked.key.Name, part) {
			checked.queue.Add(checked.key)
			delete(f.checked, checked)
		}
	}
}

// hits reports whether the fault applies to a key, and queues the key again when that may have changed.
func (f *fault) hits(key client.ObjectKey, q queue) bool {
	f.mu.Lock()
	defer f.mu.Unlock()

	if f.checked == nil {
		f.checked = map[queuedKey]bool{}
	}

	f.checked[queuedKey{key, q}] = true

	return slices.ContainsFunc(f.parts, func(part string) bool { return strings.Contains(key.Name, part) })
}
