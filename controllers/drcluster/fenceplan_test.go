package drcluster

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// carriedOut gives the observation an order that the storage has confirmed, and returns it for spoiling.
func carriedOut(seen *fenceObservation, class string, state csiaddons.FenceState) *fenceOrder {
	sent, _ := newFence(eastCluster(""), class, state)
	answer, _ := newFence(eastCluster(""), class, state)
	answer.Status = succeeded(state)
	key := fenceWorkKey("east", class, "west")
	work := &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	seen.orders = append(seen.orders, fenceOrder{work: work, sent: sent, answer: answer})
	return &seen.orders[len(seen.orders)-1]
}

func store(cluster *ramen.DRCluster, outcome fenceOutcome) {
	cluster.Status.Phase = outcome.phase
	says(outcome.fenced, outcome.reason, "").Set(&cluster.Status.Conditions, ramen.DRClusterConditionTypeFenced, cluster.Generation)
}

func summary(plan fencePlan) string {
	o := plan.outcome
	parts := []string{fmt.Sprintf("%s fenced=%s clean=%s %s", o.phase, o.fenced, o.clean, o.reason)}
	for _, write := range plan.send {
		parts = append(parts, fmt.Sprintf("send %s %s %s %v", write.work, write.fence.Name, write.fence.Spec.State, write.fence.Spec.CIDRs))
	}
	for _, work := range plan.remove {
		parts = append(parts, "remove "+work.Name)
	}
	return strings.Join(parts, "; ")
}

type fenceCase struct {
	name    string
	asked   ramen.ClusterFenceState
	arrange func(*fenceObservation)
	want    string
	says    string
}

func runFenceCases(t *testing.T, cases []fenceCase) {
	t.Helper()
	for _, tt := range cases {
		t.Run(tt.name, func(t *testing.T) {
			seen := fenceObservation{cluster: eastCluster(tt.asked), peer: peer{name: "west"}}
			if tt.arrange != nil {
				tt.arrange(&seen)
			}
			plan := planFence(seen)
			if diff := cmp.Diff(tt.want, summary(plan)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if !strings.Contains(plan.outcome.message, tt.says) {
				t.Errorf("message %q does not say %q", plan.outcome.message, tt.says)
			}
		})
	}
}

func withFence(spoil func(*fenceObservation, *fenceOrder)) func(*fenceObservation) {
	return func(seen *fenceObservation) { spoil(seen, carriedOut(seen, "", csiaddons.Fenced)) }
}

func fenceHolding(seen *fenceObservation) { carriedOut(seen, "", csiaddons.Fenced) }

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
		{"by classes", "Fenced", func(s *fenceObservation) {
			s.peer.classes, s.cluster.Annotations = []string{"a", "b"}, nil
			carriedOut(s, "a", csiaddons.Fenced)
		}, fencing + "; send west/east-b-west-nf-mw network-fence-b-east Fenced [192.0.2.0/24]", ""},
		{"confirmed", "Fenced", fenceHolding, fenced, ""},
		{"confirmed, as Ramen's hub ordered it", "Fenced", withFence(func(_ *fenceObservation, o *fenceOrder) {
			o.sent.Annotations, o.answer.Annotations = nil, nil
		}), fenced, ""},
		{"no answer", "Fenced", withFence(func(_ *fenceObservation, o *fenceOrder) { o.answer = nil }), fencing, "network-fence-east on west"},
		{"the answer is lost", "Fenced", withFence(func(s *fenceObservation, o *fenceOrder) {
			s.cluster.Status.Phase, o.answer = ramen.Fenced, nil
		}), "Fenced fenced=Unknown clean=False FenceUnconfirmed", ""},
		{"an answer to an earlier fence", "Fenced", withFence(func(_ *fenceObservation, o *fenceOrder) {
			o.answer.Annotations[wire.AnnotationFenceOrder] = "/3"
		}), fencing, ""},
		{"an answer for other networks", "Fenced", withFence(func(_ *fenceObservation, o *fenceOrder) {
			o.answer.Spec.CIDRs = []string{"198.51.100.0/24"}
		}), fencing, ""},
		{"the success of the last unfence", "Fenced", withFence(func(_ *fenceObservation, o *fenceOrder) {
			o.answer.Status = succeeded(csiaddons.Unfenced)
		}), fencing, ""},
		{"a terminating fence", "Fenced", withFence(func(_ *fenceObservation, o *fenceOrder) {
			o.answer.DeletionTimestamp = &metav1.Time{}
		}), fencing, ""},
		{"networks are added and never dropped", "Fenced", withFence(func(s *fenceObservation, _ *fenceOrder) {
			s.cluster.Spec.CIDRs = []string{"198.51.100.0/24"}
		}), fencing + sendPlain + "Fenced [192.0.2.0/24 198.51.100.0/24]", ""},
		{"unknown classes", "Fenced", func(s *fenceObservation) { s.peer.unknown = errors.New("timeout") }, fencing, "timeout"},
		{"the storage refuses", "Fenced", withFence(func(_ *fenceObservation, o *fenceOrder) { o.answer.Status = refused }),
			failed, "no such secret"},
		{"a corrected annotation replaces a failed fence", "Fenced", withFence(func(s *fenceObservation, o *fenceOrder) {
			o.answer.Status, s.cluster.Annotations[wire.AnnotationStorageSecretName] = refused, "other"
		}), failed + "; remove east-west-nf-mw", ""},
		{"but not one that holds", "Fenced", withFence(func(s *fenceObservation, _ *fenceOrder) {
			s.cluster.Annotations[wire.AnnotationStorageSecretName] = "other"
		}), fenced, ""},
		{"no peer", "Fenced", func(s *fenceObservation) { s.peer = peer{unknown: errors.New("no policy")} }, cannot, "no policy"},
		{"no networks", "Fenced", func(s *fenceObservation) { s.cluster.Spec.CIDRs = nil }, cannot, "spec.cidrs is empty"},
		{"a malformed network", "Fenced", func(s *fenceObservation) { s.cluster.Spec.CIDRs = []string{"192.0.2.1"} }, cannot, `"192.0.2.1"`},
		{"no driver", "Fenced", func(s *fenceObservation) { delete(s.cluster.Annotations, wire.AnnotationStorageDriver) },
			cannot, "storage-driver"},
		{name: "by hand", asked: "ManuallyFenced", want: fenced},
		{"by hand, during an unfence", "ManuallyFenced", func(s *fenceObservation) { carriedOut(s, "", csiaddons.Unfenced) },
			fenced + "; remove east-west-nf-mw", ""},
	})
}

func TestUnfencing(t *testing.T) {
	const clean, beingCleaned = "Unfenced fenced=False clean=True Clean", "Unfenced fenced=False clean=False Cleaning"
	runFenceCases(t, []fenceCase{
		{name: "nothing asked", want: "Available fenced=False clean=True Clean"},
		{name: "never fenced", asked: "Unfenced", want: clean},
		{"the fenced networks are the ones to lift", "Unfenced", withFence(func(s *fenceObservation, _ *fenceOrder) {
			s.cluster.Spec.CIDRs = nil
			store(s.cluster, cleaning(ramen.Unfenced))
		}), unfencing + sendPlain + "Unfenced [192.0.2.0/24]", ""},
		{"the success of the last fence", "Unfenced", func(s *fenceObservation) {
			carriedOut(s, "", csiaddons.Unfenced).answer.Status = succeeded(csiaddons.Fenced)
		}, unfencing, ""},
		{"confirmed, and not yet stored", "Unfenced", func(s *fenceObservation) { carriedOut(s, "", csiaddons.Unfenced) }, beingCleaned, ""},
		{"stored", "Unfenced", func(s *fenceObservation) {
			carriedOut(s, "", csiaddons.Unfenced).answer = nil
			store(s.cluster, cleaning(ramen.Unfenced))
		}, beingCleaned + "; remove east-west-nf-mw", ""},
		{"the works were lost", "Unfenced", func(s *fenceObservation) { store(s.cluster, fenceOutcome{fenced: yes}) },
			unfencing + sendPlain + "Unfenced [192.0.2.0/24]", ""},
		{"the storage refuses", "Unfenced", func(s *fenceObservation) { carriedOut(s, "", csiaddons.Unfenced).answer.Status.Result = "Failed" },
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
	seen := fenceObservation{cluster: w.cluster, peer: peer{name: "west"}}
	if w.work != nil {
		seen.orders = []fenceOrder{{work: &workv1.ManifestWork{}, sent: w.work, answer: w.viewed}}
	}
	plan := planFence(seen)
	for _, write := range plan.send {
		w.work = write.fence
	}
	if len(plan.remove) > 0 {
		w.work, w.live = nil, nil
	}
	if !crash {
		store(w.cluster, plan.outcome)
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
			if (conditions.FenceOf(w.cluster) == conditions.Fenced) && !w.blocked {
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
		if w.blocked != want || (conditions.FenceOf(w.cluster) == conditions.Fenced) != want || (conditions.FenceOf(w.cluster) == conditions.Unfenced) == want || (w.work != nil) != want {
			t.Fatalf("seed %d: asked for %s, and settled at blocked=%t, %+v", seed, w.cluster.Spec.ClusterFence, w.blocked, w.cluster.Status)
		}
	}
}
