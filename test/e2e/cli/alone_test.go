package cli_test

// These tests upset the whole hub, so they are not parallel, and they end before the parallel ones begin.

import (
	"fmt"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/test/sandbox"
)

func TestDoctor(t *testing.T) {
	ctx := t.Context()
	eventually(t, "doctor", 0,
		"ok CRDs", "ok Certificate: drlatch-serving is ready, and expires in", "ok Injected CA",
		"ok Webhook: a faulty dry-run write was refused", "holds ramen-system/hub.ramendr.openshift.io")
	drlatch(t, "doctor -n default").expect(1, "FAILED Deployment", "kubectl apply -k config/guard")

	var webhooks admissionv1.MutatingWebhookConfiguration
	sandbox.Must(t, box.Hub.Get(ctx, client.ObjectKey{Name: "drlatch"}, &webhooks))
	sound := webhooks.DeepCopy()
	sandbox.Must(t, kube.Patch(ctx, box.Hub, &webhooks, func() {
		webhooks.Annotations, webhooks.Webhooks[0].ClientConfig.CABundle = nil, box.Hub.Config.CAData
	}))
	sandbox.Must(t, operator.Stop(ctx))
	drlatch(t, "doctor").expect(1,
		"FAILED Injected CA", "unknown authority", "cainjector", "FAILED Webhook", "FAILED Lease: nobody holds", "3 of 9 checks failed")

	lease := &coordinationv1.Lease{}
	sandbox.Must(t, box.Hub.Get(ctx, client.ObjectKey{Namespace: sandbox.RamenNamespace, Name: wire.HubLease}, lease))
	sandbox.Must(t, kube.Patch(ctx, box.Hub, lease, func() {
		lease.Spec.HolderIdentity, lease.Spec.LeaseDurationSeconds = new("ramen-hub-operator-5d9f_1"), new(int32(600))
		lease.Spec.RenewTime = new(metav1.NewMicroTime(time.Now()))
	}))
	_, err := operator.AddReplica(ctx, "--enforcement=warn")
	sandbox.Must(t, err)
	eventually(t, "doctor", 1, "warning Webhook", "--enforcement=warn", "FAILED Lease: Ramen's own hub operator", "drlatch doctor --takeover")

	sandbox.Must(t, kube.Patch(ctx, box.Hub, &webhooks, func() {
		webhooks.Annotations, webhooks.Webhooks = sound.Annotations, sound.Webhooks
	}))
	sandbox.Must(t, restart(ctx))
	eventually(t, "doctor -o json", 0, `"outcome": "ok"`)
}

func TestStoppingRamensHubAsDoctorSays(t *testing.T) {
	const deployment = "deployment ramen-hub-operator -n " + sandbox.RamenNamespace

	shell(t, "kubectl create "+deployment+" --image=ramen").expect(0)
	defer shell(t, "kubectl delete "+deployment)

	shell(t, "kubectl label "+deployment+" kustomize.toolkit.fluxcd.io/name=ramen").expect(0)
	drlatch(t, "doctor --takeover").expect(0, "Flux would scale it up again", "Commit replicas: 0")
	shell(t, "kubectl label "+deployment+" kustomize.toolkit.fluxcd.io/name-").expect(0)

	_, advice, _ := strings.Cut(drlatch(t, "doctor --takeover").expect(0).stdout, "without uninstalling it:")
	shell(t, advice).expect(0)
	drlatch(t, "doctor --takeover").expect(0, "it is scaled to 0")
}

func TestEmptyingALostSite(t *testing.T) {
	ctx, east := t.Context(), box.Cluster("east")

	apps := []sandbox.App{{Name: "quick"}, {Name: "slow"}}
	for _, app := range apps {
		sandbox.Must(t, box.CreateApp(ctx, app))
		sandbox.Must(t, box.Hub.Create(ctx, app.DRPC()))
	}

	for _, app := range apps {
		sandbox.Must(t, box.AwaitPhase(ctx, app, ramen.Deployed))
	}

	sandbox.Must(t, east.CutOff(ctx))
	defer func() { sandbox.Must(t, east.Restore(ctx)) }()

	eventually(t, "status -A --check -o wide", 0, "yes (east is not available)")
	drlatch(t, "status quick -n quick").expect(0, "Unknown (the cluster is not available)", "If east is lost: drlatch failover quick -n quick")
	drlatch(t, "status clusters --check").expect(1, "east is not available")
	drlatch(t, "relocate quick -n quick --yes").expect(1, "there can be no final sync")

	thaw := box.Cluster("west").Site.FreezeWorks("slow-slow-vrg")
	defer thaw()

	drlatch(t, "failover --all-from east --yes --timeout 1s").expect(1,
		"Fail over 2 applications from east", "STRAGGLER", "slow slow ordered └ waiting for the work agent: west has not applied")
	thaw()
	drlatch(t, "failover --all-from east --timeout 2m").expect(0, "No protected application is left on east")

	for _, app := range apps {
		drlatch(t, "status --check -o wide -n "+app.Name).expect(1,
			fmt.Sprintf("%s west east regional FailedOver", app.Name), "no (east is not available)")
	}
}

func TestWithoutAHubOperator(t *testing.T) {
	protect(t, sandbox.App{Name: "orphan"})
	sandbox.Must(t, operator.Stop(t.Context()))

	drlatch(t, "status orphan -n orphan --check").expect(1, "cannot fail over: no hub operator is running", "drlatch doctor")
	drlatch(t, "failover orphan -n orphan --yes --timeout 1s").expect(1,
		"It may not succeed: no hub operator is running", "nothing will happen until a hub operator runs")

	sandbox.Must(t, restart(t.Context()))
	drlatch(t, "failover orphan -n orphan --to west --timeout 2m").expect(0, "orphan/orphan runs on west")
}
