package secrets

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/plan"
)

func drpcWithUID(uid types.UID) *ramen.DRPlacementControl {
	return &ramen.DRPlacementControl{ObjectMeta: metav1.ObjectMeta{Namespace: "gitops", Name: "shop", UID: uid}}
}

// hubKey is empty if there is none.
func (h *testHub) hubKey() string {
	secret, err := kube.GetOrNil[corev1.Secret](h.t.Context(), h, "gitops", "shop-vs-secret-hub")
	must(h.t, err)

	if secret == nil {
		return ""
	}

	return string(secret.Data["psk.txt"])
}

func (h *testHub) carriesHubKey(transport Transport, drpc *ramen.DRPlacementControl) bool {
	h.confirm()

	if target := volSyncTarget(drpc, "shop"); transport == ByPolicy {
		return h.orders(mustHave, "east", target) && h.orders(mustHave, "west", target) && metav1.IsControlledBy(&h.policies()[0], drpc)
	}

	carrying := 0

	for _, work := range h.works() {
		if strings.Contains(string(work.Spec.Workload.Manifests[0].Raw), base64.StdEncoding.EncodeToString([]byte(h.hubKey()))) {
			carrying++
		}
	}

	return carrying == len(pair)
}

func forEachTransport(t *testing.T, test func(*testing.T, Transport)) {
	for _, transport := range []Transport{ByPolicy, ByWork} {
		t.Run(string(transport), func(t *testing.T) { test(t, transport) })
	}
}

func keyIsGone(t *testing.T, c *Distributor, drpc *ramen.DRPlacementControl) bool {
	t.Helper()

	state, err := c.VolSyncKeyState(t.Context(), drpc, "shop", pair)
	must(t, err)

	return state == plan.NoKey
}

func TestAKeyCostsNoCallOnceSettledOrIfThereIsNone(t *testing.T) {
	forEachTransport(t, func(t *testing.T, transport Transport) {
		h, drpc := newHub(t), drpcWithUID("first")
		c := h.distributor(transport)

		err := c.RemoveVolSyncKey(t.Context(), drpc, "shop", pair)
		if gone := keyIsGone(t, c, drpc); !gone || err != nil || h.calls > 0 {
			t.Errorf("removing no key gave %t, %v, in %d calls", gone, err, h.calls)
		}

		must(t, h.distributor(transport).EnsureVolSyncKey(t.Context(), drpc, "shop", pair))

		if !regexp.MustCompile(`^volsyncramen:[0-9a-f]{128}$`).MatchString(h.hubKey()) {
			t.Errorf("the key is %q", h.hubKey())
		}

		h.calls = 0
		must(t, h.distributor(transport).EnsureVolSyncKey(t.Context(), drpc, "shop", pair))

		if h.calls > 0 || !h.carriesHubKey(transport, drpc) {
			t.Errorf("a settled key cost %d calls, or is not carried", h.calls)
		}
	})
}

func TestWhichKeysAreKept(t *testing.T) {
	drpc := drpcWithUID("now")

	restored := map[string]string{wire.LabelRestored: "hub"}
	for name, test := range map[string]struct {
		owners []metav1.OwnerReference
		labels map[string]string
		kept   bool
	}{
		"upstream's, for this DRPC":     {owners: ownedBy(drpc), kept: true},
		"restored from a backup":        {labels: restored, kept: true},
		"an earlier DRPC's":             {owners: ownedBy(drpcWithUID("earlier"))},
		"an earlier DRPC's, restored":   {owners: ownedBy(drpcWithUID("earlier")), labels: restored},
		"orphaned by an earlier DRPC's": {},
	} {
		t.Run(name, func(t *testing.T) {
			secret := &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Namespace: "gitops", Name: "shop-vs-secret-hub", OwnerReferences: test.owners, Labels: test.labels},
				Data:       map[string][]byte{"psk.txt": []byte("found")},
			}
			h := newHub(t, secret)
			owned, err := h.distributor(ByPolicy).ensureHubKey(t.Context(), drpc)
			must(t, err)

			if kept := h.hubKey() == "found"; kept != test.kept || !metav1.IsControlledBy(owned, drpc) {
				t.Errorf("kept is %t, want %t; the owners are %v", kept, test.kept, owned.OwnerReferences)
			}
		})
	}
}

func TestALaterDRPCGetsANewKeyOnBothClustersDespiteACrash(t *testing.T) {
	forEachTransport(t, func(t *testing.T, transport Transport) {
		crashAfterEachWrite(t, func(h *testHub, crash func(func() error)) {
			c, later := h.distributor(transport), drpcWithUID("later")
			must(t, c.EnsureVolSyncKey(t.Context(), drpcWithUID("first"), "shop", pair))

			first := h.hubKey()

			ensure := func() error { return c.EnsureVolSyncKey(t.Context(), later, "shop", pair) }
			crash(ensure)
			must(t, ensure())

			if h.hubKey() == first || !h.carriesHubKey(transport, later) {
				t.Errorf("the key is reused (%t), or does not reach both clusters", h.hubKey() == first)
			}
		})
	})
}

func TestRemovingAKeyLeavesNothingDespiteACrash(t *testing.T) {
	forEachTransport(t, func(t *testing.T, transport Transport) {
		crashAfterEachWrite(t, func(h *testHub, crash func(func() error)) {
			c, drpc := h.distributor(transport), drpcWithUID("first")
			must(t, c.EnsureVolSyncKey(t.Context(), drpc, "shop", pair))
			h.confirm()

			remove := func() error { return c.RemoveVolSyncKey(t.Context(), drpc, "shop", pair) }
			crash(remove)

			if !keyIsGone(t, c, drpc) {
				must(t, remove())
			}

			gone := keyIsGone(t, c, drpc)

			for _, cluster := range pair {
				sweep(t, c, cluster)
				h.confirm()

				if transport == ByPolicy && !h.orders(mustNotHave, cluster, volSyncTarget(drpc, "shop")) {
					t.Errorf("%s is never told to remove the key", cluster)
				}

				sweep(t, c, cluster)
			}

			if !gone || h.hubKey() != "" || len(h.works())+len(h.policies()) > 0 {
				t.Errorf("gone is %t, with hub key %q, %d works and %d policies", gone, h.hubKey(), len(h.works()), len(h.policies()))
			}
		})
	})
}

func TestRemovingAKeyMakesHeadwayWhenEveryThirdWriteFails(t *testing.T) {
	forEachTransport(t, func(t *testing.T, transport Transport) {
		h, drpc := newHub(t), drpcWithUID("first")
		c := h.distributor(transport)
		must(t, c.EnsureVolSyncKey(t.Context(), drpc, "shop", pair))

		for range 5 {
			h.writesLeft = 2
			_ = c.RemoveVolSyncKey(t.Context(), drpc, "shop", pair)

			if keyIsGone(t, c, drpc) {
				return
			}
		}

		t.Error("each attempt spends its writes on what the last one did")
	})
}

func TestAKeyTravelsUnderUpstreamsNames(t *testing.T) {
	h, drpc := newHub(t), drpcWithUID("first")
	c := h.distributor(ByPolicy)
	must(t, c.EnsureVolSyncKey(t.Context(), drpc, "prod", pair))
	r, err := c.findDelivery(t.Context(), drpc.Namespace, volSyncTarget(drpc, "prod"))
	must(t, err)

	got := []string{r.policy.Name, r.rule.Name, r.binding.Name, r.content.config}
	if want := []string{"shop-vs-secret", "shop-vs-secret", "shop-vs-secret", "rmn-prod-shop-vs-secret"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Upstream shortens a long name in a way of its own, so its Policy must be found by what it delivers.
func TestAPolicyIsFoundWhateverItsName(t *testing.T) {
	h, drpc := newHub(t), drpcWithUID("first")
	c := h.distributor(ByPolicy)
	shortened := types.NamespacedName{Namespace: "gitops", Name: "vs-secret-0a1b"}
	deliver(t, c, Payload{Target: volSyncTarget(drpc, "shop"), policy: shortened, owner: drpc}, pair...)

	h.calls = 0

	must(t, c.EnsureVolSyncKey(t.Context(), drpc, "shop", pair))

	if h.calls > 0 {
		t.Errorf("taking over the Policy cost %d calls", h.calls)
	}
}
