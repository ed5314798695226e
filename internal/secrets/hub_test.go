package secrets

import (
	"context"
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	clienttesting "k8s.io/client-go/testing"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
)

const ramenNamespace = wire.DefaultRamenNamespace

var (
	pair       = []string{"east", "west"}
	errCrashed = errors.New("crashed")
)

// testHub is a hub in memory. These tests count calls and crash between writes; test/e2e/fanout has the real thing.
type testHub struct {
	client.WithWatch

	t *testing.T
	// calls counts what would reach the API server: writes, and reads that bypass the cache.
	calls int
	// writesLeft is how many writes succeed before a crash. Negative means all.
	writesLeft int
}

func indexer[T client.Object](values func(T) []string) client.IndexerFunc {
	return func(object client.Object) []string { return values(object.(T)) }
}

func newHub(t *testing.T, objects ...client.Object) *testHub {
	scheme := runtime.NewScheme()
	must(t, errors.Join(corev1.AddToScheme(scheme), workv1.Install(scheme), governance.AddToScheme(scheme)))

	return &testHub{t: t, writesLeft: -1, WithWatch: fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).
		WithObjectTracker(clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())).
		WithIndex(&governance.Policy{}, byDelivery, indexer(targetIf(mustHave))).
		WithIndex(&governance.Policy{}, byRemoval, indexer(targetIf(mustNotHave))).
		WithIndex(&governance.Policy{}, byCluster, indexer(clusterOfRemoval)).
		WithIndex(&governance.PlacementRule{}, byCluster, indexer(clustersOf)).
		WithIndex(&workv1.ManifestWork{}, hub.ByDRCluster, func(work client.Object) []string {
			return []string{work.GetAnnotations()[wire.AnnotationDRClusterName]}
		}).Build()}
}

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func (h *testHub) write(object client.Object, do func() error) error {
	if h.writesLeft == 0 {
		return errCrashed
	}

	h.calls++

	h.writesLeft--
	if rule, ok := object.(*governance.PlacementRule); ok && len(rule.Spec.Clusters) == 0 {
		h.t.Errorf("PlacementRule %s was written with no cluster, which selects them all", rule.Name)
	}

	return do()
}

func (h *testHub) distributor(transport Transport) *Distributor {
	writes := interceptor.NewClient(h.WithWatch, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
			return h.write(o, func() error { return c.Create(ctx, o, options...) })
		},
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, options ...client.PatchOption) error {
			return h.write(o, func() error { return c.Patch(ctx, o, patch, options...) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.DeleteOption) error {
			return h.write(o, func() error { return c.Delete(ctx, o, options...) })
		},
	})
	direct := interceptor.NewClient(writes, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, o client.Object, options ...client.GetOption) error {
			h.calls++

			return c.Get(ctx, key, o, options...)
		},
	})

	return &Distributor{client: writes, reader: h, cache: h, direct: direct, namespace: ramenNamespace, transport: transport, governed: true}
}

func (h *testHub) policies() []governance.Policy {
	var list governance.PolicyList
	must(h.t, h.List(h.t.Context(), &list))

	return list.Items
}

func (h *testHub) works() []workv1.ManifestWork {
	var list workv1.ManifestWorkList
	must(h.t, h.List(h.t.Context(), &list))

	return list.Items
}

// confirm has the clusters apply every work and comply with every Policy that is placed on them.
func (h *testHub) confirm() {
	ctx := h.t.Context()
	for _, work := range h.works() {
		work.Status.Conditions = []metav1.Condition{{Type: workv1.WorkApplied, Status: metav1.ConditionTrue, ObservedGeneration: work.Generation}}
		must(h.t, h.Update(ctx, &work))
	}

	for _, policy := range h.policies() {
		r, err := h.distributor(ByPolicy).withBindings(ctx, &policy)
		must(h.t, err)

		policy.Status.Clusters = nil
		for _, cluster := range r.clusters() {
			if r.binding != nil && !policy.Spec.Disabled {
				policy.Status.Clusters = append(policy.Status.Clusters, governance.ClusterCompliance{Cluster: cluster, Compliant: governance.Compliant})
			}
		}

		must(h.t, h.Update(ctx, &policy))
	}
}

// orders reports whether a cluster is under a Policy that delivers, or removes, the secret.
func (h *testHub) orders(compliance, cluster string, target client.ObjectKey) bool {
	return slices.ContainsFunc(h.policies(), func(policy governance.Policy) bool {
		r := boundPolicy{content: secretPolicyOf(&policy), policy: &policy}

		return r.content.compliance == compliance && r.content.target == target && r.confirmedBy(cluster)
	})
}

// checkNoStrays fails if a rule or a binding has outlived its Policy. This hub has no garbage collector to hide that.
func (h *testHub) checkNoStrays() {
	var (
		rules    governance.PlacementRuleList
		bindings governance.PlacementBindingList
	)
	must(h.t, errors.Join(h.List(h.t.Context(), &rules), h.List(h.t.Context(), &bindings)))

	if policies := len(h.policies()); len(rules.Items) != policies || len(bindings.Items) != policies {
		h.t.Errorf("%d policies have %d rules and %d bindings", policies, len(rules.Items), len(bindings.Items))
	}
}

// crashAfterEachWrite runs a test once for each write of an operation. crash runs the operation up to that write.
func crashAfterEachWrite(t *testing.T, test func(h *testHub, crash func(operation func() error))) {
	for writes, crashed := 0, true; crashed; writes++ {
		h := newHub(t)
		test(h, func(operation func() error) {
			h.writesLeft = writes

			err := operation()

			crashed = errors.Is(err, errCrashed)
			if !crashed {
				must(t, err)
			}

			h.writesLeft = -1
		})
		h.checkNoStrays()

		if writes == 0 && !crashed {
			t.Fatal("the operation wrote nothing")
		}
	}
}
