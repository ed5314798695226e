package plan_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

const east, west = "east", "west"

type (
	vrg = ramen.VolumeReplicationGroup

	// tester is what a test and a game have in common.
	tester interface {
		Helper()
		Logf(format string, args ...any)
		Fatalf(format string, args ...any)
	}
)

// fleet is a model of a hub and two clusters. Nothing in it moves until the test says so.
type fleet struct {
	t   tester
	now time.Time

	drpc      *ramen.DRPlacementControl
	policy    *ramen.DRPolicy
	placement plan.Placement
	sites     []*site
	// claims maps the application's PVCs to their classes.
	claims map[string]string
	// stored and storedPVs are what the primary has uploaded to S3.
	stored    *vrg
	storedPVs map[string]bool

	s3Down, replicationPaused, updatesFail bool
	blocked                                string
	// adjust changes each observation, for what the model has no part for.
	adjust func(*plan.Observation)

	readsS3VRG, hasKey, released bool
	last                         plan.Plan
	history                      history
}

func newFleet(t tester) *fleet {
	f := &fleet{
		t:         t,
		now:       time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
		placement: plan.Placement{Retains: true},
		storedPVs: map[string]bool{},
		claims:    map[string]string{"data": "block"},
		history:   newHistory(),
		adjust:    func(*plan.Observation) {},
		drpc: &ramen.DRPlacementControl{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "shop", UID: "first", Generation: 1, Annotations: map[string]string{}},
			Spec:       ramen.DRPlacementControlSpec{PreferredCluster: east},
		},
		policy: &ramen.DRPolicy{
			ObjectMeta: metav1.ObjectMeta{Name: "policy"},
			Spec:       ramen.DRPolicySpec{SchedulingInterval: "5m", DRClusters: []string{east, west}},
			Status:     ramen.DRPolicyStatus{Conditions: met(0, ramen.DRPolicyValidated, wire.ConditionPeerClassesDiscovered)},
		},
	}
	f.offer("block", "mirror")
	f.offer("files", "")

	for _, name := range f.policy.Spec.DRClusters {
		f.sites = append(f.sites, newSite(name))
	}

	return f
}

// protectedFleet is a fleet whose application has settled on east.
func protectedFleet(t tester, prepare ...func(*fleet)) *fleet {
	t.Helper()

	f := newFleet(t)
	for _, change := range prepare {
		change(f)
	}

	f.settle()
	f.expect(ramen.Deployed, ramen.ProgressionCompleted)

	return f
}

func metro(f *fleet) {
	f.policy.Spec.SchedulingInterval = "0m"
	f.policy.Status.Async.PeerClasses = nil
	f.policy.Status.Sync.PeerClasses = []ramen.PeerClass{{StorageClassName: "block"}, {StorageClassName: "files"}}
}

func volSync(f *fleet) { f.claims["data"] = "files" }

func mixed(f *fleet) { f.claims["logs"] = "files" }

func withoutSubmariner(f *fleet) { f.drpc.Annotations[wire.AnnotationSubmariner] = "false" }

func (f *fleet) withoutSubmariner() bool {
	return f.drpc.Annotations[wire.AnnotationSubmariner] == "false"
}

// classOf remembers the class of a PVC that the application has dropped, and a cluster still holds.
func (f *fleet) classOf(claim string) string {
	if class, ok := f.claims[claim]; ok {
		f.history.classes[claim] = class
	}

	return f.history.classes[claim]
}

// offer makes the policy offer a class: natively if it has a replication ID, else by VolSync.
func (f *fleet) offer(class, replicationID string) {
	classes := slices.DeleteFunc(slices.Clone(f.policy.Status.Async.PeerClasses), func(entry ramen.PeerClass) bool {
		return entry.StorageClassName == class
	})
	classes = append(classes, ramen.PeerClass{StorageClassName: class, ReplicationID: replicationID})
	f.policy.Status.Async.PeerClasses = classes
}

func (f *fleet) site(name string) *site {
	return f.sites[slices.IndexFunc(f.sites, func(s *site) bool { return s.name == name })]
}

func (f *fleet) order(action ramen.DRAction, cluster string, dryRun bool) {
	f.t.Logf("user: %s to %q, dry run %t", action, cluster, dryRun)
	f.drpc.Generation++
	f.drpc.Spec.Action, f.drpc.Spec.DryRun = action, dryRun

	if action == ramen.ActionFailover {
		f.drpc.Spec.FailoverCluster = cluster
	} else {
		f.drpc.Spec.PreferredCluster = cluster
	}
}

func (f *fleet) delete() {
	f.t.Logf("user: delete")

	if f.drpc.DeletionTimestamp == nil {
		f.drpc.Generation++
		f.drpc.DeletionTimestamp = &metav1.Time{Time: f.now}
	}
}

// restore replaces the hub with one that has only a backup of the DRPC.
func (f *fleet) restore(backup *ramen.DRPlacementControl) {
	f.t.Logf("hub: restored with %+v", backup.Spec)

	uid := f.drpc.UID + "+"
	f.drpc = backup.DeepCopy()
	f.drpc.UID, f.drpc.Generation, f.drpc.Status = uid, 1, ramen.DRPlacementControlStatus{}
	f.placement.Decision, f.placement.Undecided, f.readsS3VRG = plan.Decision{}, true, false

	for _, s := range f.sites {
		s.work, s.workDeleting, s.namespace, s.viewedPVCs, s.seenPVCs = nil, false, nil, nil, nil
		s.restoreView, s.viewedDestination = nil, nil
		s.reopenView()
	}
}

func (f *fleet) observe() plan.Observation {
	observation := plan.Observation{
		Now: f.now, DRPC: f.drpc.DeepCopy(), Namespace: "shop", Policy: f.policy.DeepCopy(),
		Config: ramenconfig.Defaults(), Placement: f.placement, BlockedReason: f.blocked,
	}

	if f.hasKey {
		observation.VolSyncKey = plan.KeyDelivered
	}

	switch {
	case !f.readsS3VRG:
	case f.s3Down:
		observation.S3VRG = plan.S3VRG{Read: true}
	case f.stored == nil:
		observation.S3VRG = plan.S3VRG{Read: true, Presence: view.Absent}
	default:
		observation.S3VRG = plan.S3VRG{Read: true, Presence: view.Present, VRG: f.stored.DeepCopy()}
	}

	for _, s := range f.sites {
		observation.Clusters = append(observation.Clusters, s.observe())
	}

	f.adjust(&observation)

	return observation
}

// reconcile plans, makes at most so many of the writes, and returns how many it made.
func (f *fleet) reconcile(writes int) int {
	f.t.Helper()

	if f.released {
		return 0
	}

	f.now = f.now.Add(time.Second)
	observation := f.observe()
	f.last = plan.Next(observation)

	if !reflect.DeepEqual(observation, f.observe()) {
		f.t.Fatalf("planning changed its observation")
	}

	f.readsS3VRG = f.last.NeedsS3VRG

	for _, s := range f.sites {
		s.syncRestoreView(f.last.Views[s.name])
		s.viewedPVCs, s.viewedDestination = nil, nil

		for _, ref := range f.last.Views[s.name] {
			if ref.Kind == plan.PVCKind {
				s.viewedPVCs = append(s.viewedPVCs, ref.NamespacedName)
			}

			if ref.Kind == plan.DestinationKind {
				s.viewedDestination = &ref.NamespacedName
			}
		}

		maps.DeleteFunc(s.seenPVCs, func(key types.NamespacedName, _ *corev1.PersistentVolumeClaim) bool {
			return !slices.Contains(s.viewedPVCs, key)
		})
	}

	steps := slices.DeleteFunc(slices.Clone(f.last.Steps), func(step plan.Step) bool {
		return step.BestEffort && step.VRG != nil && f.updatesFail
	})
	f.checkNothingIsUndone(steps)

	steps = steps[:min(writes, len(steps))]

	for _, step := range steps {
		f.t.Logf("hub: %s", f.describe(step))
		f.checkStep(observation, step)
		f.write(step)
		f.checkState()
	}

	return len(steps)
}

func (f *fleet) write(step plan.Step) {
	switch step.Op {
	case plan.PatchMetadata:
		f.drpc.Labels, f.drpc.Annotations = maps.Clone(f.last.Labels), maps.Clone(f.last.Annotations)
	case plan.PatchStatus:
		f.drpc.Status = *f.last.Status.DeepCopy()
	case plan.SetPlacementDecision:
		f.placement.Decision, f.placement.Undecided = step.Decision, false
	case plan.DeliverKey, plan.RemoveKey:
		f.hasKey = step.Op == plan.DeliverKey
	case plan.RemoveFinalizers:
		f.released = true
	default:
		f.site(step.Cluster).write(step)
	}
}

func (f *fleet) describe(step plan.Step) string {
	switch {
	case step.Op == plan.PatchStatus:
		return fmt.Sprintf("%s/%s: %s", f.last.Status.Phase, f.last.Status.Progression, f.last.Status.Conditions[0].Message)
	case step.VRG != nil:
		spec := step.VRG.Spec

		return fmt.Sprintf("%s on %s: %s %s, dry %t, final %t/%t, %d rdSpec, %v", step.Op, step.Cluster, spec.ReplicationState, spec.Action,
			spec.DryRun, spec.PrepareForFinalSync, spec.RunFinalSync, len(spec.VolSync.RDSpec), peerclass.OfVRG(&spec).Classes())
	default:
		return fmt.Sprintf("%s %s %+v", step.Op, step.Cluster, step.Decision)
	}
}

// round lets everything move once, and returns how many writes the hub made.
func (f *fleet) round() int {
	f.t.Helper()

	for _, s := range f.sites {
		f.act(s)
		f.look(s)
	}

	return f.reconcile(everyWrite)
}

// act lets every program on a cluster move once. The workload comes last, so that there is always a write to lose.
func (f *fleet) act(s *site) {
	f.apply(s)
	f.deploy(s)
	f.replicate(s)
	f.operate(s)
	f.work(s)
}

const everyWrite = 100

// settle runs until the hub has had nothing to write for a while.
func (f *fleet) settle() {
	f.t.Helper()

	const quietRounds, mostRounds = 6, 90

	quiet := 0

	for range mostRounds {
		quiet++
		if f.round() > 0 {
			quiet = 0
		}

		if quiet == quietRounds {
			return
		}
	}

	f.t.Fatalf("the plan is still writing after %d rounds", mostRounds)
}

// until runs round by round, and stops at a progression.
func (f *fleet) until(progression ramen.ProgressionStatus) {
	f.t.Helper()

	for range 40 {
		f.round()

		if f.drpc.Status.Progression == progression {
			return
		}
	}

	f.t.Fatalf("never reached %q", progression)
}

func met(generation int64, conditionTypes ...string) []metav1.Condition {
	conditions := make([]metav1.Condition, len(conditionTypes))
	for i, conditionType := range conditionTypes {
		conditions[i] = metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, ObservedGeneration: generation}
	}

	return conditions
}
