package quota_test

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin/syncer"
)

func TestReportModeWritesNoUsage(test *testing.T) {
	t := newTenant(test, start(test, "v1alpha3", "--quota-mode=report"))
	sandbox.Must(t, operator.Stop(t.Context()))
	usage := t.usage("gold")
	t.invalidate(t.volume("a", "gold", "10Mi"))
	t.record(usage, `{"used":"12Mi"}`)
	sandbox.Must(t, operator.Restart(t.Context(), "--quota-mode=report"))

	t.expectMetric("drift_bytes", 2*mi)
	t.expectMetric("annotation_drift", 1)
	t.expectOneEvent(wire.ReasonUsageDrift, "it records 12Mi, but its volumes' snapshots total 10Mi; it lacks")

	t.record(usage, `{"used":"10Mi"}`)
	t.expectMetric("drift_bytes", 0)

	if writes := t.writes(time.Time{}); len(writes) > 0 {
		t.Errorf("report mode wrote: %v", writes)
	}
}

func TestNothingIsSummedBeforeTheVolumesAreListed(test *testing.T) {
	t := newTenant(test, start(test, "v1alpha3"))
	usage := t.usage("gold")
	volume := t.volume("a", "gold", "10Mi")
	t.expect(usage, known("10Mi"))
	sandbox.Must(t, operator.Stop(t.Context()))
	t.resize(volume, "11Mi")

	asked, answer := make(chan struct{}), make(chan struct{})

	onAsked, release := sync.OnceFunc(func() { close(asked) }), sync.OnceFunc(func() { close(answer) })
	defer release()

	operator.Proxy = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/cnsvolumeinfoes") {
				onAsked()
				<-answer
			}

			next.ServeHTTP(w, r)
		})
	}
	defer func() { operator.Proxy = nil }()

	ready := make(chan error, 1)
	go func() { ready <- operator.Restart(t.Context()) }()

	select {
	case <-asked:
	case err := <-ready:
		t.Fatal(errors.Join(errors.New("drlatch did not wait for the volumes"), err))
	}
	// No reconcile may run yet, so there is none to wait for. A replica that did not wait gets time to show it.
	sandbox.Consistently(t, 500*time.Millisecond, func() error { return t.shows(usage, known("10Mi")) })
	release()
	sandbox.Must(t, <-ready)
	t.expect(usage, known("11Mi"))
}

func TestAReservationMadeMeanwhileSurvives(test *testing.T) {
	var reserve atomic.Pointer[func()]

	operator.Proxy = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/raced-snapshot-usage/status") {
				if first := reserve.Swap(nil); first != nil {
					(*first)()
				}
			}

			next.ServeHTTP(w, r)
		})
	}
	defer func() { operator.Proxy = nil }()

	t := newTenant(test, start(test, "v1alpha3"))
	standIn, err := syncer.Start(t.Context(), t.client, t.namespace)
	sandbox.Must(t, err)

	// drlatch's first patch sets the absent reserved to 0, and reaches the API server just after the syncer's.
	reserve.Store(new(func() {
		if err := standIn.Reserve(t.Context(), "raced", 5*mi); err != nil {
			t.Error(err)
		}
	}))
	t.volume("a", "raced", "10Mi")
	t.expect(t.usage("raced"), state{used: "10Mi", reserved: "5Mi"})
}

func TestAUsageWithoutAStatusSubresourceIsNamed(t *testing.T) {
	serveUsages(t, "v1alpha1")

	err := operator.Restart(t.Context())
	if err == nil || !strings.Contains(err.Error(), "no version of the CRD storagepolicyusages.cns.vmware.com with a status subresource") {
		t.Errorf("got %v", err)
	}
}
