package readiness

import (
	"context"
	"errors"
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
	"github.com/drlatch/drlatch/internal/tiers"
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
	// Drill means that a test failover has been ordered, and not ended.
	Drill bool `json:"drill,omitempty"`

	Interval string       `json:"interval,omitempty"`
	LastSync *metav1.Time `json:"lastSync,omitempty"`
	Lagging  bool         `json:"lagging,omitempty"`

	CanFailOver bool       `json:"canFailOver"`
	Obstacles   []Obstacle `json:"obstacles,omitempty"`
	// Risks stop no failover, but could delay it or cost data.
	Risks          []Obstacle             `json:"risks,omitempty"`
	Protected      metav1.ConditionStatus `json:"protected"`
	NeedsReprotect bool                   `json:"needsReprotect,omitempty"`
	// LeftOut says what the user may not read, and so what the answer does not cover.
	LeftOut string `json:"leftOut,omitempty"`

	Clusters []ClusterStatus `json:"clusters,omitempty"`
	Classes  []Class         `json:"classes,omitempty"`
	PVCs     []PVC           `json:"pvcs,omitempty"`
	Stores   []Store         `json:"stores,omitempty"`

	// SyncAge is how old LastSync was when the hub was read.
	SyncAge time.Duration             `json:"-"`
	DRPC    *ramen.DRPlacementControl `json:"-"`
	// DRPolicy is nil if the DRPC names one that does not exist.
	DRPolicy *ramen.DRPolicy `json:"-"`

	// Assessment is the plan's own view of the application.
	Assessment plan.Assessment `json:"-"`

	// pvcsKnown tells an application that has no PVCs from one whose PVCs cannot be seen.
	pvcsKnown  bool
	protection metav1.Condition
	operator   Operator
	observed   *hub.Application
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
	return h.Select(Selection{})
}

// Select returns the selected applications, by namespace and name.
func (h *Hub) Select(selection Selection) []*Application {
	observer := h.observer()

	return selection.applications(h.DRPCs, func(drpc *ramen.DRPlacementControl) *Application { return h.application(observer, drpc) })
}

func newApplication(drpc *ramen.DRPlacementControl) *Application {
	return &Application{
		Namespace:   drpc.Namespace,
		Name:        drpc.Name,
		Policy:      drpc.Spec.DRPolicyRef.Name,
		Phase:       drpc.Status.Phase,
		Progression: drpc.Status.Progression,
		WaitingFor:  WaitingFor(drpc),
		Drill:       plan.Testing(drpc) || plan.DrillOf(drpc) != nil,
		DRPC:        drpc,
	}
}

func (h *Hub) application(observer hub.Observer, drpc *ramen.DRPlacementControl) *Application {
	// A snapshot does no I/O. It fails only where other DRPCs have taken this one's names, which stops the hub too.
	observed, err := observer.Observe(context.Background(), drpc, h.Time)
	if err != nil {
		observed = &hub.Application{Observation: plan.Observation{DRPC: drpc, BlockedReason: err.Error()}}
	}

	app := newApplication(drpc)
	app.observed = observed
	app.DRPolicy, app.Assessment, app.operator = observed.Policy, plan.Assess(observed.Observation), h.operator()

	if app.DRPolicy != nil {
		app.Metro, app.Interval = peerclass.Metro(app.DRPolicy), app.DRPolicy.Spec.SchedulingInterval
		for i := range observed.Clusters {
			app.Clusters = append(app.Clusters, clusterStatus(observed, &observed.Clusters[i]))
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
	app.findProtection()
	app.findCauseOfWait()
	app.Obstacles, app.Risks = app.ObstaclesTo(app.Peer), app.RisksTo(app.Peer)
	app.CanFailOver = len(app.Obstacles) == 0
	app.NeedsReprotect = slices.ContainsFunc(app.Classes, func(class Class) bool { return class.needsReprotect(app.Cluster(app.Peer)) })

	return app
}

// findProtection believes the DRPC too where it reports a fault: Ramen's own hub looks at things that the plan does not.
func (a *Application) findProtection() {
	a.protection = a.Assessment.Protection

	stored := meta.FindStatusCondition(a.DRPC.Status.Conditions, ramen.ConditionProtected)
	if a.protection.Status != metav1.ConditionFalse && stored != nil && stored.Status == metav1.ConditionFalse {
		a.protection = *stored
	}

	a.Protected = a.protection.Status
}

// Next returns what a hub with this configuration would write next. The application must come from a Hub that holds the
// DRPCs of every namespace.
func (a *Application) Next(ctx context.Context, config *ramen.RamenConfig) (plan.Plan, error) {
	if err := errors.Join(a.observed.Validate(ctx, config), a.observed.ReadNeighbours(ctx, tiers.DefaultTimeout)); err != nil {
		return plan.Plan{}, err
	}

	return plan.Next(a.observed.Observation), nil
}

// Fault says why a pipeline must not pass the application, or returns "".
func (a *Application) Fault() string {
	switch {
	case !a.CanFailOver:
		return "cannot fail over: " + a.Obstacles[0].Message
	case a.Protected == metav1.ConditionFalse:
		return "is not protected: " + clause(a.protection.Message)
	default:
		return ""
	}
}

// UnderWay reports whether the hub is carrying out the action. A restored DRPC's may be one from long ago.
func (a *Application) UnderWay(action ramen.DRAction) bool {
	return plan.UnderWay(a.DRPC, action) && !a.Assessment.Unconfirmed
}

// Key names the application's DRPC.
func (a *Application) Key() client.ObjectKey {
	return client.ObjectKey{Namespace: a.Namespace, Name: a.Name}
}

// Cluster returns the application on a cluster, or nil if its policy does not list that cluster.
func (a *Application) Cluster(cluster string) *ClusterStatus {
	for i := range a.Clusters {
		if a.Clusters[i].Cluster == cluster {
			return &a.Clusters[i]
		}
	}

	return nil
}

// Other returns the cluster that the application's policy pairs with this one, if any.
func (a *Application) Other(cluster string) string {
	for i := range a.Clusters {
		if a.Clusters[i].Cluster != cluster && a.Cluster(cluster) != nil {
			return a.Clusters[i].Cluster
		}
	}

	return ""
}

// vrg returns the home's VRG, or failing that the peer's, or nil.
func (a *Application) vrg() *ramen.VolumeReplicationGroup {
	for _, cluster := range []string{a.Home, a.Peer} {
		if status := a.Cluster(cluster); status != nil && status.vrg() != nil {
			return status.vrg()
		}
	}

	return nil
}

func (a *Application) findLastSync(now time.Time) {
	if a.Metro {
		return
	}

	a.LastSync = a.DRPC.Status.LastGroupSyncTime

	if home := a.Cluster(a.Home); home != nil && home.observed.LastSeenVRG() != nil {
		if seen := home.observed.LastSeenVRG().Status.LastGroupSyncTime; a.LastSync == nil || a.LastSync.Before(seen) {
			a.LastSync = seen
		}
	}

	if received := plan.SyncBeforeTest(a.DRPC); a.Drill && received.Before(a.LastSync) {
		a.LastSync = received
	}

	if a.LastSync != nil {
		a.SyncAge = max(now.Sub(a.LastSync.Time), 0)
		a.Lagging = peerclass.Lagging(a.SyncAge, a.Interval)
	}
}

// Empty reports whether the application is known to protect no PVC, and so to have nothing to sync.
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
