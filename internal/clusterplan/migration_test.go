package clusterplan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/test/seeded"
)

func reconciledWith(profiles ...string) *ramen.VolumeReplicationGroup {
	return &ramen.VolumeReplicationGroup{
		ObjectMeta: metav1.ObjectMeta{Generation: 2},
		Spec:       ramen.VolumeReplicationGroupSpec{S3Profiles: profiles},
		Status:     ramen.VolumeReplicationGroupStatus{ObservedGeneration: 2},
	}
}

func capturedAt(generation int64) func(*Migration) {
	return func(m *Migration) {
		m.Clusters[0].ObservedVRG.Status.KubeObjectProtection.CaptureToRecoverFrom = &ramen.KubeObjectsCaptureIdentifier{
			StartGeneration: generation,
		}
	}
}

// migrating is an application that is primary on east, whose DRCluster has changed from the profile old to new.
func migrating() *Migration {
	cluster := func(name, profile string, role ramen.ReplicationState) MigrationCluster {
		work := stored(types.NamespacedName{Namespace: name})
		work.Applied = true

		return MigrationCluster{
			DRCluster: &ramen.DRCluster{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: ramen.DRClusterSpec{S3ProfileName: profile}},
			DesiredVRG: &ramen.VolumeReplicationGroup{
				Spec: ramen.VolumeReplicationGroupSpec{ReplicationState: role, S3Profiles: []string{"old", "peer"}},
			},
			Work: work, Available: true, Usable: []string{"new", "old", "peer"}, ObservedVRG: reconciledWith("old", "peer"),
		}
	}

	return &Migration{
		DRPC:     &ramen.DRPlacementControl{},
		Clusters: []MigrationCluster{cluster("east", "new", ramen.Primary), cluster("west", "peer", ramen.Secondary)},
	}
}

func TestMigration(t *testing.T) {
	const first, noPrimary = "east: copy to [new], fill [new], use [old peer new]", "waiting for its failover or relocation"

	type change = func(m *Migration, east, west *MigrationCluster)

	added := func(m *Migration, east, _ *MigrationCluster) {
		m.Filling, east.DesiredVRG.Spec.S3Profiles, east.ObservedVRG = []string{"new"}, east.Usable, reconciledWith(east.Usable...)
	}

	promoted := func(reasons ...string) change {
		return func(_ *Migration, east, _ *MigrationCluster) {
			east.DesiredVRG.Spec.Action, east.DesiredVRG.Spec.KubeObjectProtection = ramen.VRGActionFailover, &ramen.KubeObjectProtectionSpec{}
			east.ObservedVRG.Spec.ReplicationState = ramen.Primary

			for _, reason := range reasons {
				east.ObservedVRG.Status.Conditions = []metav1.Condition{{Type: "KubeObjectsReady", Reason: reason}}
			}
		}
	}

	for name, tt := range map[string]struct {
		arrange change
		want    string
	}{
		"the first step":      {func(_ *Migration, _, _ *MigrationCluster) {}, first},
		"nothing has changed": {func(_ *Migration, east, _ *MigrationCluster) { east.DRCluster.Spec.S3ProfileName = "old" }, "done"},
		"not deployed":        {func(_ *Migration, east, west *MigrationCluster) { east.DesiredVRG, west.DesiredVRG = nil, nil }, "done"},
		"a retired cluster": {func(_ *Migration, east, _ *MigrationCluster) {
			east.DRCluster.Spec.S3ProfileName, east.DRCluster.DeletionTimestamp = "old", &metav1.Time{}
		}, "done"},
		"the peer lacks it": {func(_ *Migration, _, west *MigrationCluster) { west.Usable = nil }, "waiting for cluster west to confirm"},
		"the peer is away":  {func(_ *Migration, _, west *MigrationCluster) { west.Usable, west.Available = nil, false }, first},
		"the primary is away": {
			func(_ *Migration, east, _ *MigrationCluster) { east.Usable, east.Available = nil, false }, "waiting for cluster east",
		},
		"two primaries": {
			func(_ *Migration, _, west *MigrationCluster) { west.DesiredVRG.Spec.ReplicationState = ramen.Primary }, noPrimary,
		},
		"a retired cluster's primary does not count": {func(_ *Migration, _, west *MigrationCluster) {
			west.DesiredVRG.Spec.ReplicationState, west.DRCluster.DeletionTimestamp = ramen.Primary, &metav1.Time{}
		}, first},
		"no primary": {
			func(_ *Migration, east, _ *MigrationCluster) { east.DesiredVRG.Spec.ReplicationState = ramen.Secondary }, noPrimary,
		},
		"a final sync":       {func(_ *Migration, east, _ *MigrationCluster) { east.DesiredVRG.Spec.RunFinalSync = true }, noPrimary},
		"a terminating work": {func(_ *Migration, east, _ *MigrationCluster) { east.Work.DeletionTimestamp = &metav1.Time{} }, noPrimary},
		"uploads go to both": {added, "east: copy to [new], fill [], use [new old peer]"},
		"a promotion that has not restored the kube objects yet": {promoted("Unused"), "waiting for cluster east to report"},
		"a restore that is under way":                            {promoted("Error"), "waiting for cluster east to report"},
		"a restore that has completed":                           {promoted("KubeObjectsRestored"), first},
		"an operator that reports no restore":                    {promoted(), first},
		"no store to restore from": {func(m *Migration, east, west *MigrationCluster) {
			promoted("Error")(m, east, west)
			east.DesiredVRG.Spec.S3Profiles, west.DRCluster.Spec.S3ProfileName = []string{"NoS3"}, "NoS3"
		}, "east: copy to [new], fill [new], use [NoS3 new]"},
		"not uploading yet": {
			func(m *Migration, east, west *MigrationCluster) { added(m, east, west); east.ObservedVRG.Generation++ }, "waiting for its VRG on",
		},
		"the view is too old": {
			func(m *Migration, east, west *MigrationCluster) { added(m, east, west); east.Work.Applied = false }, "waiting for its VRG on",
		},
		"the last step": {
			func(m *Migration, east, west *MigrationCluster) { added(m, east, west); m.Filling = nil },
			"east: copy to [], fill [], use [new peer], last",
		},
		"the secondary is old": {func(_ *Migration, east, _ *MigrationCluster) {
			east.DesiredVRG.Spec.S3Profiles = []string{"new", "peer"}
		}, "waiting for its secondary"},
	} {
		t.Run(name, func(t *testing.T) {
			m := migrating()
			tt.arrange(m, &m.Clusters[0], &m.Clusters[1])

			if got := describeMigration(m); got != tt.want && (!strings.HasPrefix(got, "waiting") || !strings.HasPrefix(got, tt.want)) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestTheOldProfileStaysUntilVeleroCanRestoreFromTheNewOne(t *testing.T) {
	for name, tt := range map[string]struct {
		arrange func(*Migration)
		silent  []string
		want    bool
	}{
		"only copied backups":      {func(*Migration) {}, nil, true},
		"a new capture":            {capturedAt(2), nil, false},
		"an earlier capture":       {capturedAt(1), nil, true},
		"no kube objects":          {func(m *Migration) { m.Clusters[0].DesiredVRG.Spec.KubeObjectProtection = nil }, nil, false},
		"captures are turned off":  {func(m *Migration) { m.CapturesDisabled = true }, nil, false},
		"the old store has died":   {func(*Migration) {}, []string{"old"}, false},
		"the peer's store is down": {func(*Migration) {}, []string{"peer"}, true},
		"the last primary's capture, whose generation happens to be the same": {
			func(m *Migration) {
				capturedAt(2)(m)
				m.Clusters[0].ObservedVRG.Status.Conditions = []metav1.Condition{{Type: "KubeObjectsReady", LastTransitionTime: metav1.Now()}}
			}, nil, true,
		},
		"the new profile is not in the VRG yet": {
			func(m *Migration) { m.Clusters[0].DesiredVRG.Spec.S3Profiles = []string{"old", "peer"} }, nil, false,
		},
	} {
		m := migrating()
		east := &m.Clusters[0]
		m.Filling, east.DesiredVRG.Spec.S3Profiles, east.ObservedVRG = []string{"new"}, east.Usable, reconciledWith(east.Usable...)
		east.DesiredVRG.Spec.KubeObjectProtection = &ramen.KubeObjectProtectionSpec{}

		tt.arrange(m)

		if got := m.Next().AwaitsCapture(tt.silent); got != tt.want {
			t.Errorf("%s: waits is %t", name, got)
		}
	}
}

func describeMigration(m *Migration) string {
	if m.Done() {
		return "done"
	}

	next := m.Next()
	if next.Waiting != "" {
		return next.Waiting
	}

	text := fmt.Sprintf("%s: copy to %v, fill %v, use %v", next.Primary, next.Targets, next.Filling, next.Profiles)
	if next.Last {
		text += ", last"
	}

	return text
}

// migrationWorld is an application whose operator uploads each object once, to the stores of the VRG that it runs.
type migrationWorld struct {
	*Migration

	running []string
	objects int
	stores  map[string]map[int]bool
}

func (w *migrationWorld) upload() {
	w.objects++
	for _, profile := range w.running {
		w.stores[profile][w.objects] = true
	}
}

func (w *migrationWorld) apply() {
	w.running, w.Clusters[0].Work.Applied = w.Clusters[0].DesiredVRG.Spec.S3Profiles, true
}

func (w *migrationWorld) view() { w.Clusters[0].ObservedVRG = reconciledWith(w.running...) }

// reconcile makes the first writes of the next step, as a crash would leave them. The operator uploads just after the copy.
func (w *migrationWorld) reconcile(writes int) {
	primary, secondary := &w.Clusters[0], &w.Clusters[1]
	secondary.DesiredVRG.Spec.S3Profiles = primary.DesiredVRG.Spec.S3Profiles

	next := w.Next()
	if next.Waiting != "" {
		return
	}

	for _, target := range next.Targets {
		for _, source := range next.Sources {
			for object := range w.stores[source] {
				w.stores[target][object] = true
			}
		}
	}

	w.upload()

	if writes > 0 {
		w.Filling = next.Filling
	}

	if writes > 1 && !slices.Equal(primary.DesiredVRG.Spec.S3Profiles, next.Profiles) {
		primary.DesiredVRG.Spec.S3Profiles, primary.Work.Applied = next.Profiles, false
	}
}

func TestAMigrationLosesNoObjectHoweverTheClusterLags(t *testing.T) {
	profiles := []string{"new", "old", "peer"}

	seeded.Check(t, func(t *rapid.T) {
		w := &migrationWorld{Migration: migrating(), stores: map[string]map[int]bool{"new": {}, "old": {}, "peer": {}}}
		w.apply()
		t.Repeat(map[string]func(*rapid.T){
			"edit a DRCluster": func(t *rapid.T) {
				w.Clusters[rapid.IntRange(0, 1).Draw(t, "cluster")].DRCluster.Spec.S3ProfileName = rapid.SampledFrom(profiles).Draw(t, "profile")
			},
			"apply the work":  func(*rapid.T) { w.apply() },
			"answer the view": func(*rapid.T) { w.view() },
			"upload":          func(*rapid.T) { w.upload() },
			"reconcile":       func(t *rapid.T) { w.reconcile(rapid.IntRange(0, 2).Draw(t, "writes")) },
		})

		for range 6 {
			w.apply()
			w.view()
			w.reconcile(2)
		}

		if !w.Done() {
			t.Fatalf("the migration has not ended: %s", describeMigration(w.Migration))
		}

		for _, cluster := range w.Clusters {
			if profile := cluster.DRCluster.Spec.S3ProfileName; len(w.stores[profile]) != w.objects {
				t.Fatalf("store %s has %d of %d objects", profile, len(w.stores[profile]), w.objects)
			}
		}
	})
}
