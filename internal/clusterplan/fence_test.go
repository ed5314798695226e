package clusterplan

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/csiaddons"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
)

func eastCluster(asked ramen.ClusterFenceState) *ramen.DRCluster {
	return &ramen.DRCluster{
		ObjectMeta: metav1.ObjectMeta{Name: "east", Generation: 5, Annotations: map[string]string{
			wire.AnnotationStorageDriver: "csi", wire.AnnotationStorageClusterID: "ceph",
			wire.AnnotationStorageSecretName: "keys", wire.AnnotationStorageSecretNamespace: "storage",
		}},
		Spec: ramen.DRClusterSpec{ClusterFence: asked, CIDRs: []string{"192.0.2.0/24"}},
	}
}

func succeeded(state csiaddons.FenceState) csiaddons.FenceStatus {
	operation := map[csiaddons.FenceState]string{"Fenced": "fencing", "Unfenced": "unfencing"}[state]

	return csiaddons.FenceStatus{Result: "Succeeded", Message: operation + " operation successful"}
}

var now = time.Unix(1_000_000, 0)

func stored(key types.NamespacedName) Work {
	return Work{ManifestWork: &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}}
}

// notJoined is a cluster that is sent no DRClusterConfig, so that its plan has the writes under test alone.
func notJoined(cluster *ramen.DRCluster) *Cluster {
	err := errors.New("the cluster has not joined")

	return &Cluster{Now: now, DRCluster: cluster, IDError: err, ConfigError: err, Peer: Peer{Name: "west"}}
}

// carriedOut gives the observation a fence that the storage has confirmed, and returns it for spoiling.
func carriedOut(seen *Cluster, class string, state csiaddons.FenceState) *FenceWork {
	sent, _ := newFence(eastCluster(""), class, state)
	answer, _ := newFence(eastCluster(""), class, state)
	answer.Status = succeeded(state)
	seen.Fences = append(seen.Fences, FenceWork{Work: stored(fenceWorkKey("east", class, "west")), Desired: sent, Observed: answer})

	return &seen.Fences[len(seen.Fences)-1]
}

func store(cluster *ramen.DRCluster, status fenceStatus) {
	cluster.Status.Phase = status.phase
	conditions.Set(&cluster.Status.Conditions, cluster.Generation, now, conditions.New("Fenced", status.fenced, status.reason, ""))
}

func summary(plan ClusterPlan) string {
	fenced, clean := meta.FindStatusCondition(plan.Status.Conditions, "Fenced"), meta.FindStatusCondition(plan.Status.Conditions, "Clean")

	parts := []string{fmt.Sprintf("%s fenced=%s clean=%s %s", plan.Status.Phase, fenced.Status, clean.Status, fenced.Reason)}
	for _, work := range plan.Send {
		fence := work.Object.(*csiaddons.NetworkFence)
		parts = append(parts, fmt.Sprintf("send %s %s %s %v", work.Key, fence.Name, fence.Spec.State, fence.Spec.CIDRs))
	}

	for _, work := range plan.Delete {
		parts = append(parts, "remove "+work.Name)
	}

	return strings.Join(parts, "; ")
}

type fenceCase struct {
	name    string
	asked   ramen.ClusterFenceState
	arrange func(*Cluster)
	want    string
	says    string
}

func runFenceCases(t *testing.T, cases []fenceCase) {
	t.Helper()

	for _, tt := range cases {
		t.Run(tt.name, func(t *testing.T) {
			seen := notJoined(eastCluster(tt.asked))
			if tt.arrange != nil {
				tt.arrange(seen)
			}

			plan := seen.Next()
			if diff := cmp.Diff(tt.want, summary(plan)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}

			if message := meta.FindStatusCondition(plan.Status.Conditions, "Fenced").Message; !strings.Contains(message, tt.says) {
				t.Errorf("message %q does not say %q", message, tt.says)
			}
		})
	}
}

func withFence(spoil func(*Cluster, *FenceWork)) func(*Cluster) {
	return func(seen *Cluster) { spoil(seen, carriedOut(seen, "", csiaddons.Fenced)) }
}

func fenceHolding(seen *Cluster) { carriedOut(seen, "", csiaddons.Fenced) }

const (
	fencing   = "Fencing fenced=False clean=False Fencing"
	fenced    = "Fenced fenced=True clean=False Fenced"
	unfencing = "Unfencing fenced=Unknown clean=False Unfencing"
	sendPlain = "; send west/east-west-nf-mw network-fence-east "
)

func TestFencing(t *testing.T) {
	const cannot, failed = "Fencing fenced=False clean=True FenceError", "Fencing fenced=False clean=False FenceError"

	refused := csiaddons.FenceStatus{Result: "Failed", Message: "no such secret"}

	runFenceCases(t, []fenceCase{
		{name: "by annotations", asked: "Fenced", want: fencing + sendPlain + "Fenced [192.0.2.0/24]"},
		{"by classes", "Fenced", func(s *Cluster) {
			s.Peer.Classes, s.DRCluster.Annotations = []string{"a", "b"}, nil
			carriedOut(s, "a", csiaddons.Fenced)
		}, fencing + "; send west/east-b-west-nf-mw network-fence-b-east Fenced [192.0.2.0/24]", ""},
		{"confirmed", "Fenced", fenceHolding, fenced, ""},
		{"confirmed, as Ramen's hub sent it", "Fenced", withFence(func(_ *Cluster, o *FenceWork) {
			o.Desired.Annotations, o.Observed.Annotations = nil, nil
		}), fenced, ""},
		{"no answer", "Fenced", withFence(func(_ *Cluster, o *FenceWork) { o.Observed = nil }), fencing, "network-fence-east on west"},
		{"the answer is lost", "Fenced", withFence(func(s *Cluster, o *FenceWork) {
			s.DRCluster.Status.Phase, o.Observed = ramen.Fenced, nil
		}), "Fenced fenced=Unknown clean=False FenceUnconfirmed", ""},
		{"an answer to an earlier fence", "Fenced", withFence(func(_ *Cluster, o *FenceWork) {
			o.Observed.Annotations[wire.AnnotationFenceOrder] = "/3"
		}), fencing, ""},
		{"an answer for other networks", "Fenced", withFence(func(_ *Cluster, o *FenceWork) {
			o.Observed.Spec.CIDRs = []string{"198.51.100.0/24"}
		}), fencing, ""},
		{"the success of the last unfence", "Fenced", withFence(func(_ *Cluster, o *FenceWork) {
			o.Observed.Status = succeeded(csiaddons.Unfenced)
		}), fencing, ""},
		{"a terminating fence", "Fenced", withFence(func(_ *Cluster, o *FenceWork) {
			o.Observed.DeletionTimestamp = &metav1.Time{}
		}), fencing, ""},
		{"networks are added and never dropped", "Fenced", withFence(func(s *Cluster, _ *FenceWork) {
			s.DRCluster.Spec.CIDRs = []string{"198.51.100.0/24"}
		}), fencing + sendPlain + "Fenced [192.0.2.0/24 198.51.100.0/24]", ""},
		{"unknown classes", "Fenced", func(s *Cluster) { s.Peer.ClassesError = errors.New("timeout") }, fencing, "timeout"},
		{"the storage refuses", "Fenced", withFence(func(_ *Cluster, o *FenceWork) { o.Observed.Status = refused }),
			failed, "no such secret"},
		{"a corrected annotation replaces a failed fence", "Fenced", withFence(func(s *Cluster, o *FenceWork) {
			o.Observed.Status, s.DRCluster.Annotations[wire.AnnotationStorageSecretName] = refused, "other"
		}), failed + "; remove east-west-nf-mw", ""},
		{"but not one that holds", "Fenced", withFence(func(s *Cluster, _ *FenceWork) {
			s.DRCluster.Annotations[wire.AnnotationStorageSecretName] = "other"
		}), fenced, ""},
		{"the work cannot be written", "Fenced", func(s *Cluster) {
			s.WriteErrors = map[types.NamespacedName]error{fenceWorkKey("east", "", "west"): errors.New("forbidden")}
		}, cannot + sendPlain + "Fenced [192.0.2.0/24]", "forbidden"},
		{"no peer", "Fenced", func(s *Cluster) { s.Peer = Peer{} }, cannot, "no Metro DRPolicy"},
		{"no networks", "Fenced", func(s *Cluster) { s.DRCluster.Spec.CIDRs = nil }, cannot, "spec.cidrs is empty"},
		{"a malformed network", "Fenced", func(s *Cluster) { s.DRCluster.Spec.CIDRs = []string{"192.0.2.1"} }, cannot, `"192.0.2.1"`},
		{"no driver", "Fenced", func(s *Cluster) { delete(s.DRCluster.Annotations, wire.AnnotationStorageDriver) },
			cannot, "storage-driver"},
		{name: "by hand", asked: "ManuallyFenced", want: fenced},
		{"by hand, during an unfence", "ManuallyFenced", func(s *Cluster) { carriedOut(s, "", csiaddons.Unfenced) },
			fenced + "; remove east-west-nf-mw", ""},
	})
}

func TestUnfencing(t *testing.T) {
	const clean, beingCleaned = "Unfenced fenced=False clean=True Clean", "Unfenced fenced=False clean=False Cleaning"
	runFenceCases(t, []fenceCase{
		{name: "nothing asked", want: "Available fenced=False clean=True Clean"},
		{name: "never fenced", asked: "Unfenced", want: clean},
		{"the fenced networks are the ones to lift", "Unfenced", withFence(func(s *Cluster, _ *FenceWork) {
			s.DRCluster.Spec.CIDRs = nil
			store(s.DRCluster, cleaning(ramen.Unfenced))
		}), unfencing + sendPlain + "Unfenced [192.0.2.0/24]", ""},
		{"the success of the last fence", "Unfenced", func(s *Cluster) {
			carriedOut(s, "", csiaddons.Unfenced).Observed.Status = succeeded(csiaddons.Fenced)
		}, unfencing, ""},
		{"confirmed, and not yet stored", "Unfenced", func(s *Cluster) { carriedOut(s, "", csiaddons.Unfenced) }, beingCleaned, ""},
		{"stored", "Unfenced", func(s *Cluster) {
			carriedOut(s, "", csiaddons.Unfenced).Observed = nil
			store(s.DRCluster, cleaning(ramen.Unfenced))
		}, beingCleaned + "; remove east-west-nf-mw", ""},
		{"the works were lost", "Unfenced", func(s *Cluster) { store(s.DRCluster, fenceStatus{fenced: yes}) },
			unfencing + sendPlain + "Unfenced [192.0.2.0/24]", ""},
		{"the storage refuses", "Unfenced", func(s *Cluster) { carriedOut(s, "", csiaddons.Unfenced).Observed.Status.Result = "Failed" },
			"Unfencing fenced=Unknown clean=False UnfenceError", "ManuallyUnfenced"},
		{"by hand", "ManuallyUnfenced", fenceHolding, beingCleaned + "; remove east-west-nf-mw", ""},
		{"a dropped field lifts nothing", "", fenceHolding, "Available fenced=Unknown clean=False FenceLeftInPlace", ""},
	})
}

// fenceWorld is one fence on its way from the hub to the storage and back, where each hop can lag.
type fenceWorld struct {
	cluster            *ramen.DRCluster
	work, live, viewed *csiaddons.NetworkFence
	blocked            bool
}

func (w *fenceWorld) reconcile(crash bool) {
	seen := notJoined(w.cluster)
	if w.work != nil {
		seen.Fences = []FenceWork{{Work: stored(types.NamespacedName{}), Desired: w.work, Observed: w.viewed}}
	}

	plan := seen.Next()
	for _, write := range plan.Send {
		w.work = write.Object.(*csiaddons.NetworkFence)
	}

	if len(plan.Delete) > 0 {
		w.work, w.live = nil, nil
	}

	if !crash {
		w.cluster.Status = plan.Status
	}
}

func (w *fenceWorld) apply() {
	if w.work == nil {
		return
	}

	next := *w.work
	if w.live != nil {
		next.Status = w.live.Status
	}

	w.live = &next
}

func (w *fenceWorld) carryOut() {
	if w.live != nil {
		next := *w.live
		w.blocked, next.Status = next.Spec.State == csiaddons.Fenced, succeeded(next.Spec.State)
		w.live = &next
	}
}

func (w *fenceWorld) view() { w.viewed = w.live }

func TestAFenceHoldsOnlyWhileTheStorageBlocks(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := &fenceWorld{cluster: eastCluster("Unfenced")}
		flip := func() {
			states := []ramen.ClusterFenceState{"Fenced", "Unfenced"}
			w.cluster.Spec.ClusterFence = states[1-slices.Index(states, w.cluster.Spec.ClusterFence)]
			w.cluster.Generation++
		}

		steps := []func(){flip, w.apply, w.carryOut, w.view, func() { w.reconcile(false) }, func() { w.reconcile(random.IntN(2) == 0) }}
		for range 200 {
			steps[random.IntN(len(steps))]()

			if conditions.FenceOf(w.cluster) == conditions.Fenced && !w.blocked {
				t.Fatalf("seed %d: the fence is reported to hold, and the storage does not block", seed)
			}
		}

		for range 4 {
			w.reconcile(false)
			w.apply()
			w.carryOut()
			w.view()
		}

		want := w.cluster.Spec.ClusterFence == "Fenced"

		known := map[bool]conditions.Fence{true: conditions.Fenced, false: conditions.Unfenced}[want]
		if w.blocked != want || conditions.FenceOf(w.cluster) != known || (w.work != nil) != want {
			t.Fatalf("seed %d: asked for %s, and settled at blocked=%t, %+v", seed, w.cluster.Spec.ClusterFence, w.blocked, w.cluster.Status)
		}
	}
}

func TestPeerName(t *testing.T) {
	seen := notJoined(eastCluster("Fenced"))

	seen.Policies = []ramen.DRPolicy{
		policyOf("newer", "0m", 20, "east", "north"), policyOf("regional", "1h", 1, "east", "far"), policyOf("older", "", 10, "south", "east"),
	}
	if got := seen.PeerName(); got != "south" {
		t.Errorf("the peer is %q, want that of the oldest Metro policy", got)
	}

	fenceHolding(seen)

	if got := seen.PeerName(); got != "west" {
		t.Errorf("the peer is %q, want the one that runs the fence", got)
	}
}
