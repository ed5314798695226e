package rules_test

import (
	"fmt"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/test/writes"
)

const deleting = "metadata: {deletionTimestamp: '2026-03-01T11:00:00Z'}"

func TestDRClusters(t *testing.T) {
	east := writes.DRCluster("east")
	wrong := east.With("spec: {cidrs: [x], s3ProfileName: gone}")
	ofODF := east.With("metadata: {ownerReferences: [{apiVersion: multicluster.odf.openshift.io/v1alpha1, kind: MirrorPeer, name: pair}]}")

	run(t, writes.SoundHub(), []row{
		{name: "sound", after: east.With("spec: {cidrs: [10.0.0.1/24, 'fd00::/8']}")},
		{name: "an address", after: east.With("spec: {cidrs: [10.0.0.1]}"), refused: "cidr-malformed", says: "10.0.0.1/32"},
		{name: "a prefix too long", before: east, after: east.With("spec: {cidrs: [10.0.0.0/33]}"), refused: "cidr-malformed"},
		{name: "a leading zero, which Ramen takes", after: east.With("spec: {cidrs: [10.0.0.0/08]}")},
		{name: "two in one", after: east.With("spec: {cidrs: ['10.0.0.0/8, 10.1.0.0/16']}"), refused: "cidr-malformed"},
		{name: "old faults, moved", before: wrong, after: wrong.With("spec: {cidrs: [10.0.0.0/8, x]}")},
		{name: "a new fault beside them", before: wrong, after: wrong.With("spec: {cidrs: [x, z]}"), refused: "cidr-malformed", says: "cidrs[1]"},
		{name: "created before its profile", after: writes.DRCluster("north"), warned: "cluster-profile-missing"},
		{name: "updated to no such profile", before: east, after: east.With("spec: {s3ProfileName: gone}"),
			refused: "cluster-profile-missing", says: `has "east", "west"`},
		{name: "a profile that ODF owns", before: ofODF, after: ofODF.With("spec: {s3ProfileName: west}"),
			warned: "cluster-profile-owned", says: `MirrorPeer "pair"`},
		{name: "another field of ODF's DRCluster", before: ofODF, after: ofODF.With("spec: {cidrs: [10.0.0.0/8]}")},
		{name: "updated to NoS3", before: east, after: east.With("spec: {s3ProfileName: NoS3}")},
		{name: "updated under an unreadable config", before: east, after: east.With("spec: {s3ProfileName: west}"),
			context: of(writes.Config("a: [")), warned: "cluster-profile-missing"},
		{name: "fencing", before: east, after: wrong.With("spec: {clusterFence: Fenced}"), warned: "cidr-malformed,cluster-profile-missing"},
		{name: "retiring", before: east, warned: "cluster-referenced", says: `DRPolicy "regional"`},
		{name: "deleting one in no policy", before: writes.DRCluster("north")},
	})
}

func TestDRPolicies(t *testing.T) {
	interval := func(text string) writes.Object {
		return writes.DRPolicy("metadata: {name: second}", "spec: {schedulingInterval: '"+text+"'}")
	}
	created := func(day int) string {
		return fmt.Sprintf("metadata: {creationTimestamp: '2026-01-0%dT00:00:00Z'}", day)
	}
	twice := writes.DRPolicy("spec: {drClusters: [east, east]}")
	metro := writes.DRPolicy("spec: {schedulingInterval: 0m}")
	hourly := writes.HourlyClassView("west")

	run(t, writes.SoundHub(), []row{
		{name: "a second regional policy", after: interval("1h"), context: of(hourly)},
		{name: "Metro, alone", after: metro},
		{name: "one cluster twice", after: twice, refused: "cluster-twice"},
		{name: "an old fault", before: twice, after: twice.With("metadata: {finalizers: []}")},
		{name: "before its clusters", after: writes.DRPolicy("spec: {drClusters: [east, north]}"), warned: "cluster-missing", says: `"north"`},
		{name: "another spelling", after: interval("60m"), context: of(hourly), warned: "interval-spelling", says: `write "1h"`},
		{name: "both spellings offered", after: interval("60m"),
			context: of(hourly, hourly.With("metadata: {name: b}", "status: {result: {spec: {parameters: {schedulingInterval: 60m}}}}"))},
		{name: "another cluster's class", after: interval("60m"), context: of(writes.HourlyClassView("north"))},
		{name: "a class in a file", after: interval("24h"), warned: "interval-spelling",
			context: of(writes.Parse("{apiVersion: v1, kind: VolumeReplicationClass, spec: {parameters: {schedulingInterval: 1d}}}"))},
		{name: "Metro after regional", after: interval("0m"), warned: "metro-overlap"},
		{name: "regional after Metro", after: interval("5m"), context: of(metro), warned: "metro-overlap"},
		{name: "the older of the two", after: interval("").With(created(1)), context: of(metro.With(created(2)))},
		{name: "a tie, won by name", after: interval("").With(created(1), "metadata: {name: first}"), context: of(metro.With(created(1)))},
		{name: "a tie, lost by name", after: interval("").With(created(1)), context: of(metro.With(created(1))), warned: "metro-overlap"},
		{name: "beside one being deleted", after: interval("5m"), context: of(metro.With(created(1), deleting)), warned: "metro-overlap"},
		{name: "deleting it in use", before: writes.DRPolicy(), context: of(writes.DRPC("blog")),
			refused: "policy-in-use", says: `DRPlacementControl "blog/blog", DRPlacementControl "shop/shop"`},
		{name: "deleting it behind its DRPCs", before: writes.DRPolicy(), context: of(writes.DRPC("shop", deleting))},
	})
}

func TestDRPCs(t *testing.T) {
	shop := writes.DRPC("shop")
	stray := shop.With("spec: {failoverCluster: north}")
	deployed := shop.With("status: {phase: Deployed}")
	rule := writes.Parse("{apiVersion: apps.open-cluster-management.io/v1, kind: PlacementRule}").Named("blog", "blog")

	run(t, writes.SoundHub(), []row{
		{name: "sound", after: shop},
		{name: "a preferred cluster outside", after: shop.With("spec: {preferredCluster: East}"),
			refused: "target-outside-policy", says: `choose from "east", "west"`},
		{name: "a failover cluster outside", before: shop, after: stray, refused: "target-outside-policy"},
		{name: "an old fault", before: stray, after: stray.With("spec: {action: Relocate}")},
		{name: "failing over to an old fault", before: stray, after: stray.With("spec: {action: Failover}"), refused: "target-outside-policy"},
		{name: "failing over to the preferred cluster", before: shop, after: shop.With("spec: {action: Failover, failoverCluster: east}")},
		{name: "failing over to the survivor", before: shop, after: shop.With("spec: {action: Failover}")},
		{name: "relocating nowhere", before: shop, after: shop.With("spec: {action: Relocate, preferredCluster: ''}"),
			refused: "relocate-without-target"},
		{name: "restored first", after: writes.DRPC("blog", "spec: {drPolicyRef: {name: later}}"), warned: "placement-missing,policy-missing"},
		{name: "scheduling on", after: shop, context: of(writes.Placement("shop", "metadata: {annotations: null}")), warned: "scheduling-on"},
		{name: "scheduling on, by a spelling", after: shop, warned: "scheduling-on",
			context: of(writes.Placement("shop", writes.Annotate(wire.AnnotationSchedulingDisabled, "True")))},
		{name: "a PlacementRule", after: writes.DRPC("blog", "spec: {placementRef: {kind: null}}"), context: of(rule), warned: "scheduling-on"},
		{name: "both kinds, of which the hub takes the rule", after: writes.DRPC("blog", "spec: {placementRef: {kind: null}}"),
			context: of(rule, writes.Placement("blog")), warned: "scheduling-on"},
		{name: "Ramen's PlacementRule", after: writes.DRPC("blog", "spec: {placementRef: {kind: PlacementRule}}"),
			context: of(rule.With("spec: {schedulerName: ramen}"))},
		{name: "a second for one Placement", after: shop.Named("shop", "again"), refused: "placement-taken", warned: "pvcs-shared",
			says: `"shop/shop"`},
		{name: "a second, with no kind", after: shop.Named("shop", "again").With("spec: {placementRef: {kind: null}}"),
			refused: "placement-taken", warned: "pvcs-shared"},
		{name: "a successor", after: shop.Named("shop", "again"), context: of(shop.With(deleting)), warned: "placement-taken"},
		{name: "forcing VolSync", before: deployed, after: deployed.With(writes.Force), refused: "use-volsync-changed"},
		{name: "unforcing it, restored", before: shop.With(writes.Force, writes.Annotate(wire.AnnotationLastCluster, "east")), after: shop,
			refused: "use-volsync-changed"},
		{name: "forcing it before deployment", before: shop, after: shop.With(writes.Force), warned: "use-volsync-changed"},
		{name: "forcing it over a native class", before: deployed, after: deployed.With(writes.Force), refused: "use-volsync-changed",
			context: of(writes.Work(writes.VRG()).With(writes.OwnedBy("shop")))},
		{name: "forcing it where every class uses VolSync", before: deployed, after: deployed.With(writes.Force),
			context: of(writes.Work(writes.VRG(writes.Async(writes.FilesVolSync))).With(writes.OwnedBy("shop")))},
		{name: "taking back a change that never reached the VRGs", before: deployed.With(writes.Force), after: deployed,
			context: of(writes.Work(writes.VRG()).With(writes.OwnedBy("shop")))},
		{name: "forcing it under Metro", before: deployed, after: deployed.With(writes.Force),
			context: of(writes.DRPolicy("spec: {schedulingInterval: 0m}"))},
		{name: "spelling out false", before: deployed, after: deployed.With(writes.Annotate(wire.AnnotationUseVolSync, "false"))},
		{name: "a duration that Ramen cannot read", after: shop.With("spec: {kubeObjectProtection: {captureInterval: 1d}}"),
			refused: "malformed", says: "1d"},
		{name: "upstream's bookkeeping", before: stray, user: writes.Hub, after: stray.With("metadata: {finalizers: ["+wire.FinalizerDRPC+"]}",
			writes.Annotate(wire.AnnotationAppNamespace, "shop"), writes.Annotate(wire.AnnotationLastAction, "Failover"))},
		{name: "deleting", before: stray, warned: "drpc-deleted"},
	})
}

func TestFailoverIsWarnedAndNeverRefused(t *testing.T) {
	state := func(age time.Duration, protected string) writes.Object {
		return writes.DRPC("shop", fmt.Sprintf("status: {phase: Deployed, lastGroupSyncTime: %q, conditions: [{type: Protected, status: %q}]}",
			writes.Now.Add(-age).Format(time.RFC3339), protected))
	}

	const failover, risk = "spec: {action: Failover, failoverCluster: west}", "failover-loses-data"

	for _, r := range []row{
		{name: "healthy", before: state(6*time.Minute, "True")},
		{name: "lagging", before: state(47*time.Minute, "True"), warned: risk, says: "the last 47m0s of writes, since 2026-03-01T11:13:00Z"},
		{name: "unprotected", before: state(time.Minute, "False"), warned: risk, says: "the last 1m0s"},
		{name: "never synced", before: writes.DRPC("shop", "status: {phase: Deployed}"), warned: risk, says: "all data may be lost"},
		{name: "Metro", before: state(time.Hour, "Unknown"), context: of(writes.DRPolicy("spec: {schedulingInterval: 0m}")),
			warned: risk, says: "no data should be lost"},
		{name: "under way", before: state(time.Hour, "False").With(failover)},
	} {
		r.after = r.before.With(failover)
		r.run(t, writes.SoundHub())
	}
}

func TestOverlappingWorkloads(t *testing.T) {
	discovered := writes.Discovered
	machines := func(name, parameters string) writes.Object {
		return discovered(name, "vms").
			With("spec: {kubeObjectProtection: {recipeRef: {name: vm-recipe}, recipeParameters: {" + parameters + "}}}")
	}

	const taken = "workload-taken"

	run(t, append(writes.SoundHub(), writes.Placement("new"), writes.Placement("new").Named(writes.OpsNamespace, "new"),
		discovered("data", "a, b"),
		machines("web", "PROTECTED_VMS: [web], PVC_RESOURCE_SELECTOR: [web]")), []row{
		{name: "other namespaces", after: discovered("new", "c")},
		{name: "a discovered namespace", after: discovered("new", "c, b"), refused: taken, says: `protectedNamespaces[1]: namespace "b"`},
		{name: "one whose DRPC is being deleted", after: discovered("new", "b"), context: of(discovered("data", "b", deleting)),
			warned: taken, says: "waits until that one is gone"},
		{name: "a managed namespace", after: discovered("new", "shop"), refused: taken},
		{name: "managed, into a discovered one", after: writes.DRPC("new", writes.Annotate(wire.AnnotationAppNamespace, "a")), refused: taken},
		{name: "two managed in one", after: writes.DRPC("new", writes.Annotate(wire.AnnotationAppNamespace, "shop")), warned: "pvcs-shared"},
		{name: "added later", before: discovered("new", "c"), after: discovered("new", "c, a"), refused: taken},
		{name: "an old overlap", before: discovered("new", "a"), after: discovered("new", "c, a")},
		{name: "on other clusters", after: discovered("new", "a").With("spec: {drPolicyRef: {name: far}, preferredCluster: north}"),
			context: of(writes.DRPolicy("metadata: {name: far}", "spec: {drClusters: [north, south]}"))},
		{name: "on one shared cluster", after: discovered("new", "a").With("spec: {drPolicyRef: {name: near}}"), refused: taken,
			context: of(writes.DRPolicy("metadata: {name: near}", "spec: {drClusters: [north, east]}"))},
		{name: "other machines", after: machines("new", "PROTECTED_VMS: [db], PVC_RESOURCE_SELECTOR: [db]")},
		{name: "the same machine", after: machines("new", "PROTECTED_VMS: [db, web]"), refused: taken, says: `"web" in namespace "vms"`},
		{name: "the same volumes", after: machines("new", "PROTECTED_VMS: [db], PVC_RESOURCE_SELECTOR: [web]"), refused: taken},
		{name: "the machines' whole namespace", after: discovered("new", "vms"), refused: taken},
	})
}

func TestNamespacesOfADRPC(t *testing.T) {
	const misused, unusable = "ops-namespace-misused", "namespace-unusable"

	outside := writes.DRPC("shop", "spec: {protectedNamespaces: [data]}")
	off := writes.Config(writes.BothProfiles + "multiNamespace: {FeatureEnabled: false}")

	run(t, append(writes.SoundHub(), writes.Placement("new").Named(writes.OpsNamespace, "new")), []row{
		{name: "a discovered application", after: writes.Discovered("new", "data")},
		{name: "outside the ops namespace", after: outside, refused: misused, says: `must be in "ramen-ops"`},
		{name: "restored ahead of the config", after: outside.With(writes.Annotate(wire.AnnotationLastCluster, "east")), warned: misused},
		{name: "an old fault", before: outside, after: outside.With("spec: {action: Failover}")},
		{name: "under an unreadable config", after: outside, context: of(writes.Config("a: ["))},
		{name: "protecting the ops namespace", after: writes.Discovered("new", writes.OpsNamespace), refused: misused},
		{name: "managed, in the ops namespace", after: writes.Discovered("new", ""), refused: misused},
		{name: "with the feature off", after: writes.Discovered("new", "data"), context: of(off), refused: misused},
		{name: "a placement elsewhere", after: writes.DRPC("shop", "spec: {placementRef: {namespace: other}}"), refused: unusable},
		{name: "no namespace's name", after: writes.DRPC("shop", writes.Annotate(wire.AnnotationAppNamespace, "My_App")), refused: unusable},
	})
}

func TestWhichOfTwoDRPCsYields(t *testing.T) {
	protector := func(name string, day int, deployed bool, clusters ...string) rules.Protector {
		drpc := &ramen.DRPlacementControl{}
		drpc.Name, drpc.Spec.DRPolicyRef.Name, drpc.CreationTimestamp.Time = name, name, writes.Now.AddDate(0, 0, day)

		if deployed {
			drpc.Annotations = map[string]string{wire.AnnotationLastCluster: "east"}
		}

		return rules.ProtectorOf(drpc, &ramen.DRPolicy{Spec: ramen.DRPolicySpec{DRClusters: clusters}})
	}

	for name, test := range map[string]struct {
		a, b             rules.Protector
		aYields, bYields bool
	}{
		"the newer":         {protector("a", 2, false, "east"), protector("b", 1, false, "east"), true, false},
		"one of a tie":      {protector("a", 1, false, "east"), protector("b", 1, false, "east"), false, true},
		"to a deployed one": {protector("a", 1, false, "east"), protector("b", 2, true, "east"), true, false},
		"both deployed":     {protector("a", 1, true, "east"), protector("b", 2, true, "east"), true, true},
		"other clusters":    {protector("a", 1, true, "east"), protector("b", 2, true, "north"), false, false},
		"itself":            {protector("a", 1, true, "east"), protector("a", 1, true, "east"), false, false},
	} {
		if a, b := test.a.YieldsTo(test.b), test.b.YieldsTo(test.a); a != test.aYields || b != test.bYields {
			t.Errorf("%s: got %t and %t, want %t and %t", name, a, b, test.aYields, test.bYields)
		}
	}
}
