package clusterplan

import (
	"fmt"
	"slices"
	"testing"

	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
)

func TestTheSubscription(t *testing.T) {
	const (
		vendor = "packageName: odr-cluster-operator, channelName: stable-4.20, catalogSourceName: vendor, " +
			"catalogSourceNamespaceName: market, clusterServiceVersionName: odr-cluster-operator.v4.20.0"
		asInstalled = "{odr-cluster-operator stable-4.20 vendor market} odr-cluster-operator.v4.20.0"
	)

	installed := merged(t, nil, vendor)
	onHub := func(name string) []Subscription {
		var hub Subscription

		hub.Name, hub.Status.CurrentCSV = name, name+".v4.21.3"
		hub.Spec.SubscriptionSource = SubscriptionSource{name, "stable-4.21", "mirror", "disconnected"}

		return []Subscription{hub}
	}

	for name, tt := range map[string]struct {
		stored   *workv1.ManifestWork
		settings string
		olm      view.Presence
		hub      []Subscription
		want     string
	}{
		"the defaults": {
			nil, "", view.Present, nil, "{ramen-dr-cluster-operator alpha ramen-catalog ramen-system} ramen-dr-cluster-operator.v0.0.1",
		},
		"the config has lost its keys": {installed, "", view.Present, nil, asInstalled},
		"the config has one key": {
			installed, "channelName: beta", view.Unknown, nil, "{odr-cluster-operator beta vendor market} odr-cluster-operator.v4.20.0",
		},
		"the hub's own Subscription": {
			installed, vendor, view.Present, onHub("odr-hub-operator"),
			"{odr-cluster-operator stable-4.21 mirror disconnected} odr-cluster-operator.v4.21.3",
		},
		"another operator's":             {installed, "", view.Present, onHub("odf-operator"), asInstalled},
		"OLM is not known yet":           {nil, vendor, view.Unknown, nil, "none"},
		"there is no OLM":                {nil, vendor, view.Absent, nil, "none"},
		"there is none, and it was sent": {installed, vendor, view.Absent, nil, "none"},
	} {
		seen := &Delivery{
			RamenNamespace: wire.DefaultRamenNamespace, Config: hubConfig(t, "drClusterOperator: {"+tt.settings+"}"),
			Work: Work{ManifestWork: tt.stored}, OLM: tt.olm, HubSubscriptions: tt.hub,
		}
		work, got := &workv1.ManifestWork{Spec: seen.clusterWork("")}, "none"

		subscription, subscribed := subscriptionIn(Work{ManifestWork: work})
		if subscribed {
			got = fmt.Sprint(subscription.Spec.SubscriptionSource, " ", subscription.Spec.StartingCSV)
		}

		hasGroup := slices.ContainsFunc(work.Spec.Workload.Manifests, func(m workv1.Manifest) bool {
			return identityOf(m).kind == operatorGroupKind
		})
		if got != tt.want || hasGroup != subscribed {
			t.Errorf("%s: got %q, want %q; with an OperatorGroup: %t", name, got, tt.want, hasGroup)
		}
	}
}

func TestOLMIsViewedUntilASubscriptionIsSentAndNotRefused(t *testing.T) {
	subscribed, unsubscribed := merged(t, nil, ""), merged(t, nil, "")

	unsubscribed.Spec.Workload.Manifests = withoutOLM(unsubscribed.Spec.Workload.Manifests)
	for name, tt := range map[string]struct {
		work Work
		want bool
	}{
		"no work":                             {Work{}, false},
		"the operator is not ours to install": {Work{ManifestWork: merged(t, nil, "deploymentAutomationEnabled: false")}, false},
		"not subscribed yet":                  {Work{ManifestWork: unsubscribed}, true},
		"subscribed":                          {Work{ManifestWork: subscribed}, false},
		"refused":                             {Work{ManifestWork: subscribed, ApplyError: "no matches for kind"}, true},
	} {
		if got := (&Cluster{ClusterWork: tt.work}).NeedsOLMView(); got != tt.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
