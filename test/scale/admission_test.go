package scale

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/writes"
	"github.com/drlatch/drlatch/webhooks"
)

const admittedClasses, admittedPVCs = 50, 500

// largeVRG returns the VRG, and a patch for each way that a write to it can go.
func largeVRG() (writes.Object, map[string]string) {
	classes := writes.Classes(admittedClasses)
	flipped := slices.Concat(classes[1:], []string{writes.Entry(classes[0], "replicationID: r")})

	return writes.VRG(writes.Async(classes...), writes.PVCs(admittedPVCs, admittedClasses)), map[string]string{
		"role":      writes.Demote,
		"new-class": writes.Async(append(classes, writes.FastNative)...),
		"refused":   writes.Async(flipped...),
	}
}

func reportLatency(b *testing.B, requests int, request func()) {
	b.Helper()

	took := make([]float64, requests)

	for i := -requests / 10; i < requests; i++ {
		start := time.Now()

		request()

		// The first are to warm up.
		if i >= 0 {
			took[i] = time.Since(start).Seconds() * 1000
		}
	}

	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[requests/2], "p50-ms")
	b.ReportMetric(took[requests*99/100], "p99-ms")
}

// BenchmarkAdmissionHandler times the validating handler from the request's bytes to the response's, with no network.
func BenchmarkAdmissionHandler(b *testing.B) {
	log.SetLogger(logr.Discard())

	vrg, patches := largeVRG()
	inventory := writes.Inventory(writes.SoundHub()...)
	guard := &webhooks.Guard{Inventory: func(string) *rules.Inventory { return inventory }}
	handler := webhooks.Serve(guard.Validate)
	small := writes.VRG(writes.Async(writes.Classes(2)...), writes.PVCs(5, 2))
	unlisted := vrg.With(writes.Async())

	for _, test := range []struct {
		name          string
		before, after writes.Object
	}{
		{"small", small, small.With(writes.Async(append(writes.Classes(2), writes.FastNative)...))},
		{"new-class", vrg, vrg.With(patches["new-class"])},
		{"refused", vrg, vrg.With(patches["refused"])},
		{"refused-first-list", unlisted, vrg.With(patches["refused"])},
	} {
		review := writes.Review(test.before.AsStored(), test.after.AsStored(), writes.User)

		b.Run(test.name, func(b *testing.B) {
			requests, cpuBefore := 0, cpuTime(b, os.Getpid())

			reportLatency(b, 1000, func() {
				requests++

				response, err := writes.Post(b.Context(), handler, review)
				if err != nil || response.Allowed == strings.HasPrefix(test.name, "refused") {
					b.Fatalf("got %+v, %v", response, err)
				}
			})
			b.ReportMetric((cpuTime(b, os.Getpid())-cpuBefore).Seconds()*1000/float64(requests), "cpu-ms")
			b.ReportMetric(float64(len(review))/1024, "request-KiB")
		})
	}
}

// BenchmarkAdmissionThroughAPIServer times dry-run patches with no webhook, with one that admits at once, and with ours.
func BenchmarkAdmissionThroughAPIServer(b *testing.B) {
	ctx := b.Context()
	box, err := sandbox.Start(ctx, sandbox.Options{HubKinds: []string{rules.KindVRG}})
	sandbox.Must(b, err)
	b.Cleanup(func() { sandbox.Must(b, box.Stop()) })

	vrg, patches := largeVRG()
	stored := vrg.Unstructured()
	sandbox.Must(b, box.Hub.EnsureNamespace(ctx, stored.GetNamespace()))
	sandbox.Must(b, box.Hub.Create(ctx, stored))
	stored.Object["status"] = vrg.Unstructured().Object["status"]
	sandbox.Must(b, box.Hub.Status().Update(ctx, stored))

	config := rest.CopyConfig(box.Hub.Config)
	config.WarningHandler = rest.NoWarnings{}
	c, err := client.New(config, client.Options{Scheme: sandbox.Scheme})
	sandbox.Must(b, err)

	// Asking for the metadata alone keeps the client's decoding out of the figure.
	patch := func(text string) error {
		object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: stored.GetNamespace(), Name: stored.GetName()}}
		object.SetGroupVersionKind(stored.GroupVersionKind())

		return c.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(text)), client.DryRunAll)
	}
	measure := func(hook, write string, refused bool) {
		text := writes.Parse(patches[write]).String()

		b.Run(fmt.Sprintf("webhook=%s/%s", hook, write), func(b *testing.B) {
			reportLatency(b, 200, func() {
				if err := patch(text); (err != nil) != refused {
					b.Fatalf("refused: %v", err)
				}
			})
		})
	}

	measure("none", "new-class", false)

	empty, called := registerEmptyWebhook(b, box.Hub)
	sandbox.Eventually(b, func() error { return errors.Join(patch("{}"), called()) })
	measure("empty", "new-class", false)
	sandbox.Must(b, box.Hub.Delete(ctx, empty))

	_, err = box.Hub.Install(ctx, "guard")
	sandbox.Must(b, err)
	measure("drlatch", "role", false)
	measure("drlatch", "new-class", false)
	measure("drlatch", "refused", true)
}

// registerEmptyWebhook returns the configuration of controller-runtime's own handler with nothing behind it, and a
// check that it has been called.
func registerEmptyWebhook(b *testing.B, hub *sandbox.Cluster) (client.Object, func() error) {
	b.Helper()

	var called atomic.Bool

	admit := func(context.Context, admission.Request) admission.Response {
		called.Store(true)

		return admission.Allowed("")
	}

	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(admit)})
	b.Cleanup(server.Close)

	configuration := &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "empty"},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name:                    "empty.drlatch.io",
			AdmissionReviewVersions: []string{"v1"},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			ClientConfig: registrationv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"volumereplicationgroups"}},
			}},
		}},
	}
	sandbox.Must(b, hub.Create(b.Context(), configuration))

	return configuration, func() error {
		if !called.Load() {
			return errors.New("the empty webhook has not been called")
		}

		return nil
	}
}
