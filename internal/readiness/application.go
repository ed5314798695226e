package readiness

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
)

// Application is the state of one DRPC's workload.
type Application struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Policy    string `json:"policy"`
	Metro     bool   `json:"metro"`
	// Home is where the workload runs, and Peer where it would go. Either is empty if there is none.
	Home        string                  `json:"home,omitempty"`
	Peer        string                  `json:"peer,omitempty"`
	Phase       ramen.DRState           `json:"phase,omitempty"`
	Progression ramen.ProgressionStatus `json:"progression,omitempty"`
	WaitingFor  string                  `json:"waitingFor,omitempty"`

	Interval string       `json:"interval,omitempty"`
	LastSync *metav1.Time `json:"lastSync,omitempty"`
	Lagging  bool         `json:"lagging,omitempty"`

	CanFailOver bool       `json:"canFailOver"`
	Obstacles   []Obstacle `json:"obstacles,omitempty"`

	Sites   []ClusterStatus `json:"clusters,omitempty"`
	Classes []Class         `json:"classes,omitempty"`
	PVCs    []PVC           `json:"pvcs,omitempty"`
	Stores  []Store         `json:"stores,omitempty"`

	// SyncAge is how old LastSync was when the hub was read.
	SyncAge time.Duration             `json:"-"`
	DRPC    *ramen.DRPlacementControl `json:"-"`
	// DRPolicy is nil if the DRPC names one that does not exist.
	DRPolicy *ramen.DRPolicy `json:"-"`

	// Assessment is the plan's own view of the application.
	Assessment plan.Assessment `json:"-"`

	// pvcsKnown tells an application that has no PVCs from one whose PVCs cannot be seen.
	pvcsKnown bool
}

// Store is an S3 profile that an application's objects are kept in.
type Store struct {
	Profile string `json:"profile"`
	// Reachable is Unknown beside Ramen's own hub, which does not say.
	Reachable metav1.ConditionStatus `json:"reachable"`
	Problem   string                 `json:"problem,omitempty"`
}

// Applications returns every application, by namespace and name.
func (h *Hub) Applications() []*Application {
	observer := h.observer()

	apps := make([]*Application, len(h.DRPCs))
	for i := range h.DRPCs {
		apps[i] = h.application(observer, &h.DRPCs[i])
	}

	slices.SortFunc(apps, func(a, b *Application) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})

	return apps
}

// Application returns one application, or an error that says it is not there.
func (h *Hub) Application(key client.ObjectKey) (*Application, error) {
	for i := range h.DRPCs {
		if client.ObjectKeyFromObject(&h.DRPCs[i]) == key {
			return h.application(h.observer(), &h.DRPCs[i]), nil
		}
	}

	return nil, fmt.Errorf("there is no DRPlacementControl %q in namespace %q", key.Name, key.Namespace)
}

func (h *Hub) application(observer hub.Observer, drpc *ramen.DRPlacementControl) *Application {
	// A snapshot does no I/O. It fails only where other DRPCs have taken this one's names, which stops the hub too.
	observed, err := observer.Observe(context.Background(), drpc, h.Time)
	if err != nil {
		observed = &hub.Application{Observation: plan.Observation{DRPC: drpc, BlockedReason: err.Error()}}
	}

	app := &Application{
		Namespace:   drpc.Namespace,
		Name:        drpc.Name,
		Policy:      drpc.Spec.DRPolicyRef.Name,
		Phase:       drpc.Status.Phase,
		Progression: drpc.Status.Progression,
		WaitingFor:  WaitingFor(drpc),
		DRPC:        drpc,
		DRPolicy:    observed.Policy,
		Assessment:  plan.Assess(observed.Observation),
	}

	if app.DRPolicy != nil {
		app.Metro, app.Interval = peerclass.Metro(app.DRPolicy), app.DRPolicy.Spec.SchedulingInterval
		for i := range observed.Clusters {
			app.Sites = append(app.Sites, clusterStatus(observed, &observed.Clusters[i]))
		}
	}

	app.Home = app.Assessment.Primary
	app.Peer = app.Other(app.Home)

	if vrg := app.vrg(); vrg != nil {
		// The VRG keeps the mode that it began with, whatever the policy has become.
		app.Metro = peerclass.OfVRG(&vrg.Spec).Sync
		app.Stores = h.stores(vrg.Spec.S3Profiles)
	}

	app.findPVCs()
	app.findClasses()
	app.findLastSync(h.Time)
	app.Obstacles = app.ObstaclesTo(app.Peer)
	app.CanFailOver = len(app.Obstacles) == 0

	return app
}

// UnderWay reports whether the hub is carrying out the action. A restored DRPC's may be one from long ago.
func (a *Application) UnderWay(action ramen.DRAction) bool {
	return plan.UnderWay(a.DRPC, action) && !a.Assessment.Unconfirmed
}

// Key names the application's DRPC.
func (a *Application) Key() client.ObjectKey {
	return client.ObjectKey{Namespace: a.Namespace, Name: a.Name}
}

// Site returns the application on a cluster, or nil if its policy does not list that cluster.
func (a *Application) Site(cluster string) *ClusterStatus {
	for i := range a.Sites {
		if a.Sites[i].Cluster == cluster {
			return &a.Sites[i]
		}
	}

	return nil
}

// Other returns the cluster that the application's policy pairs with this one, if any.
func (a *Application) Other(cluster string) string {
	for i := range a.Sites {
		if a.Sites[i].Cluster != cluster && a.Site(cluster) != nil {
			return a.Sites[i].Cluster
		}
	}

	return ""
}

// vrg returns the home's VRG, or failing that the peer's, or nil.
func (a *Application) vrg() *ramen.VolumeReplicationGroup {
	for _, cluster := range []string{a.Home, a.Peer} {
		if site := a.Site(cluster); site != nil && site.vrg() != nil {
			return site.vrg()
		}
	}

	return nil
}

func (a *Application) findLastSync(now time.Time) {
	if a.Metro {
		return
	}

	a.LastSync = a.DRPC.Status.LastGroupSyncTime

	if home := a.Site(a.Home); home != nil && home.lastReport() != nil {
		if seen := home.lastReport().Status.LastGroupSyncTime; a.LastSync == nil || a.LastSync.Before(seen) {
			a.LastSync = seen
		}
	}

	if a.LastSync != nil {
		a.SyncAge = max(now.Sub(a.LastSync.Time), 0)
		a.Lagging = peerclass.Lagging(a.SyncAge, a.Interval)
	}
}

// Empty reports whether the application is known to have no PVCs, and so nothing to sync.
func (a *Application) Empty() bool {
	return a.pvcsKnown && len(a.PVCs) == 0
}

func (h *Hub) stores(profiles []string) []Store {
	var stores []Store

	for _, profile := range profiles {
		if profile != wire.NoS3 {
			stores = append(stores, h.store(profile))
		}
	}

	return stores
}

func (h *Hub) store(profile string) Store {
	store := Store{Profile: profile, Reachable: metav1.ConditionUnknown}

	for i := range h.DRClusters {
		cluster := &h.DRClusters[i]
		if cluster.Spec.S3ProfileName != profile {
			continue
		}

		probe := meta.FindStatusCondition(cluster.Status.Conditions, wire.ConditionS3Reachable)
		if probe != nil && probe.ObservedGeneration == cluster.Generation {
			store.Reachable = probe.Status
			if probe.Status == metav1.ConditionFalse {
				store.Problem = probe.Message
			}
		}
	}

	return store
}
