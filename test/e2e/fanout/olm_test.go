package fanout_test

import (
	"errors"
	"fmt"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
)

func subscription(name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "operators.coreos.com/v1alpha1", "kind": "Subscription",
		"metadata": map[string]any{"namespace": sandbox.RamenNamespace, "name": name},
	}}
}

func subscribes(cluster *sandbox.Cluster, packageAndChannel string) error {
	stored := subscription("ramen-dr-cluster-subscription")
	if err := exist(cluster, stored); err != nil {
		return err
	}

	spec, _ := stored.Object["spec"].(map[string]any)
	if got := fmt.Sprint(spec["name"], " ", spec["channel"]); got != packageAndChannel {
		return fmt.Errorf("%s subscribes to %s, want %s", cluster.Name, got, packageAndChannel)
	}

	return nil
}

func TestTheSubscriptionFollowsTheHubsAndThenStays(t *testing.T) {
	begin(t, transport)

	onHub := subscription("hub")
	onHub.Object["spec"] = map[string]any{
		"name": "odr-hub-operator", "channel": "stable-4.21", "source": "vendor", "sourceNamespace": "market",
	}
	create(t, onHub)
	await(t, func() error { return subscribes(east, "odr-cluster-operator stable-4.21") })

	t.Log("Neither the hub nor the config names a package any more.")
	remove(t, onHub)
	setConfigText(t, configText(usualConfig())+"edited: since\n")
	await(t, func() error { return configSays(east, "edited: since") })
	sandbox.Must(t, subscribes(east, "odr-cluster-operator stable-4.21"))
}

func TestAClusterWithoutOLMIsValidAndIsSubscribedOnceItHasOLM(t *testing.T) {
	begin(t, transport)

	drCluster := sandbox.DRCluster("north", north.S3.Profile)
	remove(t, drCluster)

	for _, kind := range []string{"Subscription", "OperatorGroup"} {
		crd := sb.CRD(kind)
		sandbox.Must(t, north.Delete(ctx, crd))
		await(t, func() error { return gone(north, crd) })
	}

	sandbox.Must(t, sb.Hub.EnsureCreated(ctx, drCluster))
	create(t, northPolicy())
	await(t, func() error {
		return errors.Join(holds(north, east.S3, north.S3), condition(north, ramen.DRClusterValidated, wire.ReasonSucceeded))
	})

	sandbox.Must(t, north.InstallCRDs(ctx, "Subscription", "OperatorGroup"))
	await(t, func() error { return intact(north) })
}
