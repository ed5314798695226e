package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/test/writes"
)

const (
	collector   = "system:serviceaccount:kube-system:generic-garbage-collector"
	hostedAgent = "system:serviceaccount:open-cluster-management-east:klusterlet-east-work-sa"
)

func terminating(kind, name string) writes.Object {
	return writes.Parse("{apiVersion: v1, kind: " + kind + ", metadata: {name: " + name + "}}").With(deleting)
}

func TestDeletions(t *testing.T) {
	const work, vrg = "work-deleted", "vrg-deleted"

	managed, delivery := writes.VRG(writes.Delivered), writes.Work(writes.VRG()).With(writes.OwnedBy("shop"))
	keeping := writes.DRPC("shop", writes.Annotate(wire.AnnotationDoNotDeletePVC, wire.True))

	run(t, writes.SoundHub(), []row{
		{name: "a VRG's work", before: delivery, refused: work, says: `delete VolumeReplicationGroup "shop/shop" on cluster "east"`},
		{name: "one whose DRPC is not restored yet", before: delivery.With(writes.OwnedBy("blog")), refused: work},
		{name: "another work", before: writes.Work(writes.Secret())},
		{name: "a work, by the hub", before: delivery, user: writes.Hub},
		{name: "a work, by the garbage collector", before: delivery, user: collector},
		{name: "a work, again", before: delivery.With(deleting)},
		{name: "a work, with its namespace", before: delivery, context: of(terminating("Namespace", "east"))},
		{name: "a work, with its cluster", before: delivery, context: of(terminating("ManagedCluster", "east"))},
		{name: "a work, with another cluster", before: delivery, context: of(terminating("ManagedCluster", "west")), refused: work},
		{name: "a work, after its cluster", before: delivery,
			user: "system:serviceaccount:open-cluster-management-hub:registration-controller-sa"},
		{name: "a work, after its DRPC", before: delivery, context: of(writes.DRPC("shop", deleting)), warned: work},
		{name: "a retired cluster's work", before: delivery, context: of(writes.DRCluster("east", deleting)), warned: work},

		{name: "a delivered VRG", before: managed, refused: vrg},
		{name: "one that a hub has marked", before: writes.VRG(writes.Annotate(wire.AnnotationDRPCUID, "1")), refused: vrg},
		{name: "one of the user's own", before: writes.VRG(), warned: vrg},
		{name: "a VRG, by the agent", before: managed, user: writes.Agent},
		{name: "a VRG, by a hosted agent", before: managed, user: hostedAgent},
		{name: "a VRG, by the garbage collector", before: managed, user: "system:kube-controller-manager"},
		{name: "a VRG, with its namespace", before: managed, context: of(terminating("Namespace", "shop"))},

		{name: "a DRPC", before: writes.DRPC("shop"), warned: "drpc-deleted", says: "older Ramen deletes the PVCs"},
		{name: "one that keeps its PVCs", before: keeping, warned: "drpc-deleted", says: "its PVCs stay]"},
		{name: "a DRPC, after its Placement", before: keeping, user: collector},
		{name: "a Placement in use", before: writes.Placement("shop"), warned: "placement-deleted", says: `DRPlacementControl "shop/shop"`},
		{name: "another Placement", before: writes.Placement("blog")},
		{name: "a Placement, after its DRPC", before: writes.Placement("shop"), context: of(writes.DRPC("shop", deleting))},

		{name: "an S3 secret in use", before: writes.Secret(), warned: "secret-deleted", says: `profile "east", "west"`},
		{name: "another secret", before: writes.Secret().Named(wire.DefaultRamenNamespace, "other")},
		{name: "its namesake elsewhere", before: writes.Secret().Named("shop", "s3")},
	})
}

func TestResumingOCMsScheduling(t *testing.T) {
	const resumed = "scheduling-resumed"

	placement := writes.Placement("shop")
	scheduled := placement.With("metadata: {annotations: null}")
	rule := writes.Parse("{apiVersion: apps.open-cluster-management.io/v1, kind: PlacementRule, spec: {schedulerName: ramen}}").Named("a", "a")

	run(t, append(writes.SoundHub(), writes.DRPC("a", "spec: {placementRef: {kind: null}}")), []row{
		{name: "removing the annotation", before: placement, after: scheduled, refused: resumed},
		{name: "a value that OCM ignores", before: placement, after: placement.With(writes.Annotate(wire.AnnotationSchedulingDisabled, "yes")),
			refused: resumed},
		{name: "a PlacementRule's scheduler", before: rule, after: rule.With("spec: {schedulerName: null}"), refused: resumed},
		{name: "an old fault", before: scheduled, after: scheduled.With("metadata: {labels: {a: b}}")},
		{name: "another edit", before: placement, after: placement.With("spec: {numberOfClusters: 1}")},
		{name: "while DR is being disabled", before: placement, after: scheduled, context: of(writes.DRPC("shop", deleting))},
	})
}

func TestTheAppNamespaceOfADeployedDRPC(t *testing.T) {
	const changed = "app-namespace-changed"

	in := func(namespace string) writes.Object {
		return writes.DRPC("shop", writes.Annotate(wire.AnnotationLastCluster, "east"), writes.Annotate(wire.AnnotationAppNamespace, namespace))
	}
	works := of(writes.Work(writes.VRG().Named("store", "shop")).With(writes.OwnedBy("shop")))

	run(t, writes.SoundHub(), []row{
		{name: "changed", before: in("shop"), after: in("store"), refused: changed},
		{name: "set against the VRGs", before: in(""), after: in("other"), context: works, refused: changed, says: `are in "store"`},
		{name: "set for the first time", before: in(""), after: in("store")},
		{name: "put back", before: in("other"), after: in("store"), context: works},
		{name: "by the hub", before: in("other"), after: in("store"), user: writes.Hub},
		{name: "removed where it says the usual", before: in("shop"), after: in("")},
		{name: "removed otherwise", before: in("store"), after: in(""), warned: changed},
		{name: "before deployment", before: writes.DRPC("shop", writes.Annotate(wire.AnnotationAppNamespace, "a")),
			after: writes.DRPC("shop", writes.Annotate(wire.AnnotationAppNamespace, "b")), warned: changed},
	})
}

func TestWhatAVRGProtectsAndWhereItStoresIt(t *testing.T) {
	const selector, emptied = "selector-changed", "profiles-emptied"

	own := writes.VRG("spec: {s3Profiles: [east, west], pvcSelector: {matchLabels: {app: shop}}}")
	managed := own.With(writes.Delivered)

	for change, rule := range map[string]string{
		"spec: {pvcSelector: {matchLabels: {app: blog}}}": selector,
		"spec: {pvcSelector: {matchLabels: null}}":        selector,
		"spec: {s3Profiles: []}":                          emptied,
		"spec: {s3Profiles: [NoS3]}":                      emptied,
		"spec: {s3Profiles: [west]}":                      "",
		"spec: {pvcSelector: {matchExpressions: []}}":     "",
	} {
		marked := func(vrg writes.Object) writes.Object { return writes.Work(vrg).With(writes.OwnedBy("shop")) }

		run(t, writes.SoundHub(), []row{
			{name: change + ", under a hub", before: managed, after: managed.With(change), refused: rule},
			{name: change + ", in a hub's work", before: marked(own), after: marked(own.With(change)), refused: rule},
			{name: change + ", with no hub", before: own, after: own.With(change), warned: rule},
			{name: change + ", by the agent", before: managed, after: managed.With(change), user: hostedAgent},
		})
	}
}

func TestTwoDRPCsThatSelectTheSamePVCs(t *testing.T) {
	selecting := func(name, selector string) writes.Object {
		return writes.DRPC(name, "spec: {pvcSelector: "+selector+"}", writes.Annotate(wire.AnnotationAppNamespace, "data"))
	}
	expression := func(operator, values string) string {
		return "{matchExpressions: [{key: app, operator: " + operator + ", values: [" + values + "]}]}"
	}

	for selector, shared := range map[string]bool{
		"{}":                                 true,
		"{matchLabels: {app: db}}":           true,
		"{matchLabels: {app: db, tier: a}}":  true,
		expression("In", "web, db"):          true,
		expression("NotIn", "web"):           true,
		expression("Exists", ""):             true,
		"{matchLabels: {app: web}}":          false,
		"{matchLabels: {app: web, tier: a}}": false,
		"{matchLabels: {tier: a}}":           false,
		expression("NotIn", "db"):            false,
		expression("DoesNotExist", ""):       false,
		expression("Near", "db"):             false,
	} {
		want := map[bool]string{true: "pvcs-shared"}[shared]
		first, second := selecting("first", "{matchLabels: {app: db}}"), selecting("second", selector)

		run(t, append(writes.SoundHub(), writes.Placement("first"), writes.Placement("second"), first, second), []row{
			{name: selector, after: second, warned: want},
			{name: selector + ", the other way round", after: first, warned: want},
			{name: selector + ", in another namespace", after: second.With(writes.Annotate(wire.AnnotationAppNamespace, "other"))},
		})
	}
}

// managedBy is the patch that sets managedFields. Each manager is "NAME OPERATION FIELD...", with fields of the spec.
func managedBy(managers ...string) string {
	for i, manager := range managers {
		words := strings.Fields(manager)
		managers[i] = fmt.Sprintf(`{manager: %s, operation: %s, fieldsV1: {"f:spec": {"f:%s": {}}}}`,
			words[0], words[1], strings.Join(words[2:], `": {}, "f:`))
	}

	return "metadata: {managedFields: [" + strings.Join(managers, ", ") + "]}"
}

func TestAManifestThatIsBehindTheCluster(t *testing.T) {
	const stale, kubectl = "manifest-stale", "kubectl-client-side-apply Update "

	applied := func(spec string) string {
		return writes.Annotate("kubectl.kubernetes.io/last-applied-configuration", writes.Parse("spec: "+spec).String())
	}
	plain, ordering := applied("{preferredCluster: east}"), applied("{action: Relocate, preferredCluster: east}")
	failing := applied("{action: Failover, failoverCluster: east}")
	west := writes.DRPC("shop", "spec: {action: Relocate, preferredCluster: west}")
	east := writes.DRPC("shop", "spec: {action: Relocate, preferredCluster: east}")
	failedOver := writes.DRPC("shop", "spec: {action: Failover, failoverCluster: west}")

	run(t, writes.SoundHub(), []row{
		{name: "with no action", before: west.With(plain), after: east.With(plain, managedBy(kubectl+"preferredCluster")), refused: stale},
		{name: "with an old order", before: west.With(ordering), after: east.With(ordering, managedBy(kubectl+"preferredCluster")),
			refused: stale},
		{name: "with a new order", before: west.With(plain), after: east.With(ordering, managedBy(kubectl+"preferredCluster"))},
		{name: "an explicit edit", before: west.With(plain), after: east.With(plain, managedBy("kubectl-patch Update preferredCluster"))},
		{name: "over a failover", before: failedOver.With(ordering), after: east.With(ordering, managedBy(kubectl+"action")), refused: stale},
		{name: "that leaves a failover alone", before: failedOver.With(plain, "spec: {preferredCluster: west}"),
			after: failedOver.With(plain, managedBy(kubectl+"preferredCluster"))},
		{name: "with an old failover", before: west.With(failing), warned: stale,
			after: west.With(failing, "spec: {action: Failover, failoverCluster: east}", managedBy(kubectl+"action"))},

		{name: "server-side, with no action", before: west, after: east.With(managedBy("flux Apply preferredCluster")), refused: stale},
		{name: "server-side, with an old order", before: west.With(managedBy("flux Apply action", "drlatch Update preferredCluster")),
			after: east.With(managedBy("flux Apply action preferredCluster")), refused: stale},
		{name: "server-side, with a first order", before: west.With(managedBy("drlatch Update action preferredCluster")),
			after: east.With(managedBy("flux Apply action preferredCluster"))},
		{name: "server-side, with a second order", before: west.With(managedBy("flux Apply action preferredCluster")),
			after: east.With(managedBy("flux Apply action preferredCluster"))},
	})

	write := writes.Write(west, east, "")
	write.Manifest = writes.DRPC("shop")
	row{refused: stale}.check(t, rules.Validate(write, nil))

	write.Manifest = east
	row{}.check(t, rules.Validate(write, nil))
}

func TestAnAppliedRelocationIsRememberedThroughAFailover(t *testing.T) {
	relocated := writes.DRPC("shop", "spec: {action: Relocate}", managedBy("flux Apply action preferredCluster"))
	failingOver := func(managers ...string) writes.Object {
		failedOver, _ := defaulted(t, writes.Write(relocated,
			relocated.With("spec: {action: Failover, failoverCluster: west}", managedBy(managers...)), ""), nil)

		return failedOver
	}
	byHand, byGit := failingOver("flux Apply preferredCluster", "drlatch Update action"), failingOver("flux Apply action preferredCluster")
	caughtUp := byHand.With(managedBy("flux Apply action preferredCluster", "drlatch Update action"))

	run(t, writes.SoundHub(), []row{
		{name: "applied again", before: byHand, after: relocated, refused: "manifest-stale"},
		{name: "after a failover through Git", before: byGit, after: relocated},
		{name: "after Git has caught up", before: caughtUp, after: relocated},
	})
}

func TestDroppingDryRun(t *testing.T) {
	testing := writes.DRPC("shop", "spec: {action: Failover, failoverCluster: west, dryRun: true}",
		"status: {phase: FailingOver, actionStartTime: '2026-03-01T11:00:00Z', conditions: [{type: PeerReady, status: 'False'}]}")

	run(t, writes.SoundHub(), []row{
		{name: "alone", before: testing, after: testing.With("spec: {dryRun: null}"), warned: "dry-run-made-real",
			says: "makes the failover real: what production wrote since the last sync before the test began at 2026-03-01T11:00:00Z is lost"},
		{name: "with the action", before: testing, after: testing.With("spec: {dryRun: null, action: null, failoverCluster: null}")},
	})
}

func TestADryRunThatCannotStart(t *testing.T) {
	const unusable = "dry-run-unusable"

	shop := writes.DRPC("shop")
	flagged := shop.With("spec: {dryRun: true}")
	tested := flagged.With("spec: {action: Failover, failoverCluster: west}")

	run(t, writes.SoundHub(), []row{
		{name: "with no action", before: shop, after: flagged, warned: unusable, says: "for the action Failover alone"},
		{name: "and then the failover", before: flagged, after: tested},
		{name: "under Metro", before: shop, after: tested, context: of(writes.DRPolicy("spec: {schedulingInterval: 0m}")), warned: unusable},
	})
}

func TestCallingOffARelocation(t *testing.T) {
	const calledOff, outcome = "relocation-called-off", "the workload first moves to west, and then back"

	relocating := writes.DRPC("shop", "spec: {action: Relocate, preferredCluster: west}",
		"status: {conditions: [{type: Reversible, status: 'False', message: '"+outcome+"'}, {type: PeerReady, status: 'False'}]}")

	for change, warned := range map[string]string{
		"spec: {preferredCluster: east}":                  calledOff,
		"spec: {action: null}":                            calledOff,
		"spec: {action: Failover, failoverCluster: east}": calledOff,
		"spec: {action: Failover, failoverCluster: west}": "failover-loses-data",
		"spec: {failoverCluster: east}":                   "",
	} {
		says := map[string]string{calledOff: outcome}[warned]
		row{name: change, before: relocating, after: relocating.With(change), warned: warned, says: says}.run(t, writes.SoundHub())
	}
}

func TestARestoreOverAnOlderBackupPasses(t *testing.T) {
	restore := func(name string) string { return "metadata: {labels: {" + wire.LabelRestored + ": " + name + "}}" }

	// Velero created the DRPC, so it is the manager of kubectl's annotation too.
	const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

	drpc := writes.DRPC("shop", "spec: {action: Relocate, preferredCluster: west}", restore("monday"),
		writes.Annotate(lastApplied, `{"spec":{"preferredCluster":"east"}}`), writes.Annotate(wire.AnnotationAppNamespace, "shop"),
		writes.Annotate(wire.AnnotationLastCluster, "west"), `metadata: {managedFields: [{manager: velero, operation: Update,
  fieldsV1: {"f:spec": {"f:preferredCluster": {}}, "f:metadata": {"f:annotations": {"f:`+lastApplied+`": {}}}}}]}`)
	placement := writes.Placement("shop", restore("monday"))

	for rule, write := range map[string][2]writes.Object{
		"manifest-stale":        {drpc, drpc.With("spec: {preferredCluster: east}")},
		"app-namespace-changed": {drpc, drpc.With(writes.Annotate(wire.AnnotationAppNamespace, "store"))},
		"use-volsync-changed":   {drpc, drpc.With(writes.Force)},
		"scheduling-resumed":    {placement, placement.With("metadata: {annotations: null}")},
	} {
		run(t, writes.SoundHub(), []row{
			{name: rule + ", in a restore", before: write[0], after: write[1].With(restore("tuesday")), warned: rule},
			{name: rule + ", after one", before: write[0], after: write[1], refused: rule},
		})
	}
}
