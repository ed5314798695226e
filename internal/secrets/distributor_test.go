package secrets

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

func parcelOf(name string) Payload {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ramenNamespace, Name: name}}

	return S3Payload(secret, ramenconfig.Keys{ID: []byte("id"), Secret: []byte("key")}, "dr-system")
}

func deliver(t *testing.T, c *Distributor, payload Payload, clusters ...string) bool {
	t.Helper()
	delivered, err := c.Deliver(t.Context(), payload, clusters...)
	must(t, err)

	return delivered
}

func sweep(t *testing.T, c *Distributor, cluster string) (pending bool) {
	t.Helper()
	pending, err := c.ReconcileRemovals(t.Context(), cluster, false)
	must(t, err)

	return pending
}

func TestEachSecretGetsAPolicyOfItsOwnWithAValidName(t *testing.T) {
	theirs := &governance.Policy{ObjectMeta: metav1.ObjectMeta{Namespace: ramenNamespace, Name: "theirs"}}
	h := newHub(t, theirs)

	parcels := []Payload{
		parcelOf("vault"), parcelOf("ault").Velero("velero"), parcelOf("theirs"),
		parcelOf(strings.Repeat("long", 30) + "1"), parcelOf(strings.Repeat("long", 30) + "2"),
	}
	for range 2 {
		for _, payload := range parcels {
			deliver(t, h.distributor(ByPolicy), payload, "east")
		}
	}

	h.confirm()

	for _, payload := range parcels {
		if !h.orders(mustHave, "east", payload.Target) {
			t.Errorf("%s is not delivered", payload.Target)
		}
	}

	policies := h.policies()
	if len(policies) != len(parcels)+1 {
		t.Errorf("there are %d policies, want one for each of %d secrets and the one that was there", len(policies), len(parcels))
	}

	for _, policy := range policies {
		if faults := validation.IsValidLabelValue(policy.Namespace + "." + policy.Name); len(faults) > 0 {
			t.Errorf("OCM cannot replicate Policy %s: %s", policy.Name, faults)
		}

		if policy.Name == theirs.Name && len(policy.Spec.Templates) > 0 {
			t.Errorf("someone else's Policy was changed: %+v", policy)
		}
	}
}

func TestAWithdrawalSurvivesACrashAfterAnyWrite(t *testing.T) {
	for _, holders := range [][]string{{"east"}, pair} {
		crashAfterEachWrite(t, func(h *testHub, crash func(func() error)) {
			c, payload := h.distributor(ByPolicy), parcelOf("s3")
			deliver(t, c, payload, holders...)
			h.confirm()

			removed := false
			reconcile := func() error {
				held, err := c.Held(t.Context(), "east")
				if err == nil && len(held) > 0 {
					err = c.Withdraw(t.Context(), "east", held[0].Target)
				}

				if err == nil {
					_, err = c.ReconcileRemovals(t.Context(), "east", false)
				}

				h.confirm()

				removing := h.orders(mustNotHave, "east", payload.Target)
				if removing && h.orders(mustHave, "east", payload.Target) {
					t.Error("two policies fight over the secret")
				}

				removed = removed || removing

				return err
			}
			settle := func() (err error) {
				for i := 0; i < 4 && err == nil; i++ {
					err = reconcile()
				}

				return err
			}
			crash(settle)
			must(t, settle())

			if !removed || len(h.policies()) != len(holders)-1 || h.orders(mustHave, "west", payload.Target) != (len(holders) > 1) {
				t.Errorf("held by %v: removed is %t, and these policies are left: %+v", holders, removed, h.policies())
			}
		})
	}
}

func TestARemovalWaitsForItsClusterUnlessCalledOffOrAbandoned(t *testing.T) {
	h := newHub(t)
	c, payload := h.distributor(ByPolicy), parcelOf("s3")
	withdraw := func() {
		deliver(t, c, payload, "east")
		must(t, c.Withdraw(t.Context(), "east", payload.Target))

		for range 2 {
			if !sweep(t, c, "east") {
				t.Fatal("a removal ended before the cluster had complied")
			}
		}
	}

	withdraw()
	deliver(t, c, payload, "east")

	if sweep(t, c, "east") {
		t.Error("a secret that is needed again is still being removed")
	}

	withdraw()

	if pending, err := c.ReconcileRemovals(t.Context(), "east", true); pending || err != nil || len(h.policies()) > 0 {
		t.Errorf("an abandoned cluster left %t, %v and %+v", pending, err, h.policies())
	}
}

func TestTheOldCarrierStaysUntilTheNewOneIsConfirmed(t *testing.T) {
	for from, to := range map[Transport]Transport{ByPolicy: ByWork, ByWork: ByPolicy} {
		h, payload := newHub(t), parcelOf("s3")
		deliver(t, h.distributor(from), payload, "east")
		h.confirm()

		for range 2 {
			if deliver(t, h.distributor(to), payload, "east") || len(h.works()) != 1 || len(h.policies()) != 1 {
				t.Fatalf("moving to %s, unconfirmed: %d works and %d policies, want both carriers", to, len(h.works()), len(h.policies()))
			}
		}

		h.confirm()

		if !deliver(t, h.distributor(to), payload, "east") || (len(h.works()) == 1) != (to == ByWork) || len(h.works())+len(h.policies()) != 1 {
			t.Errorf("moved to %s: %d works and %d policies, want the new carrier alone", to, len(h.works()), len(h.policies()))
		}
	}
}

func TestAMoveSurvivesACrashAfterAnyWrite(t *testing.T) {
	for from, to := range map[Transport]Transport{ByPolicy: ByWork, ByWork: ByPolicy} {
		crashAfterEachWrite(t, func(h *testHub, crash func(func() error)) {
			drpc := drpcWithUID("first")
			settle := func(transport Transport) (err error) {
				for i := 0; i < 3 && err == nil; i++ {
					err = h.distributor(transport).EnsureVolSyncKey(t.Context(), drpc, "shop", pair)
					h.confirm()
				}

				return err
			}
			must(t, settle(from))

			key := h.hubKey()

			crash(func() error { return settle(to) })
			must(t, settle(to))

			if h.hubKey() != key || !h.carriesHubKey(to, drpc) || len(h.works()) > 0 && len(h.policies()) > 0 {
				t.Errorf("moved to %s: %d works and %d policies; the key changed: %t", to, len(h.works()), len(h.policies()), h.hubKey() != key)
			}
		})
	}
}

func TestTheTransportFollowsWhatTheHubServes(t *testing.T) {
	policy, binding := governance.PolicyVersion.WithKind("Policy"), governance.PolicyVersion.WithKind("PlacementBinding")

	all := []schema.GroupVersionKind{policy, binding, governance.AppsVersion.WithKind("PlacementRule")}
	for _, test := range []struct {
		served      []schema.GroupVersionKind
		asked, want Transport
		missing     string
	}{
		{served: all, asked: Auto, want: ByPolicy},
		{served: all, asked: ByWork, want: ByWork},
		{asked: Auto, want: ByWork},
		{served: all[:2], asked: Auto, want: ByWork},
		{served: all[:2], asked: ByPolicy, missing: "does not serve PlacementRule"},
	} {
		mapper := meta.NewDefaultRESTMapper(nil)
		for _, kind := range test.served {
			mapper.Add(kind, meta.RESTScopeNamespace)
		}
		// The manager is never started, so it never calls this server.
		server := httptest.NewServer(http.NotFoundHandler())
		t.Cleanup(server.Close)
		mgr, err := manager.New(&rest.Config{Host: server.URL}, manager.Options{
			Scheme:         runtime.NewScheme(),
			MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mapper, nil },
		})
		must(t, err)

		c, err := NewDistributor(t.Context(), mgr, ramenNamespace, test.asked)
		if test.missing != "" {
			if err == nil || !strings.Contains(err.Error(), test.missing) {
				t.Errorf("got %v, want an error that says %q", err, test.missing)
			}

			continue
		}

		must(t, err)

		if c.Transport() != test.want {
			t.Errorf("%s with %d kinds served gives %s, want %s", test.asked, len(test.served), c.Transport(), test.want)
		}
	}
}

func TestTransportFlag(t *testing.T) {
	transport := Auto
	if err := transport.Set("Policy"); err == nil || transport != Auto {
		t.Errorf("a misspelt transport gave %v and %s", err, transport)
	}

	if err := transport.Set("manifestwork"); err != nil || transport != ByWork {
		t.Errorf("manifestwork gave %v and %s", err, transport)
	}
}
