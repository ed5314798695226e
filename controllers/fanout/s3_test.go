package fanout

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

// newStore serves a bucket that holds the keys, or with nil a store that hangs.
func newStore(t *testing.T, keys []string) (probeTarget, *s3mem.Backend) {
	t.Helper()

	backend := s3mem.New()
	must(t, backend.CreateBucket("bucket"))

	for _, key := range keys {
		_, err := backend.PutObject("bucket", key, map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)},
			strings.NewReader("x"), 1, nil)
		must(t, err)
	}

	handler := gofakes3.New(backend).Server()
	if keys == nil {
		handler = http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	}

	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)

	return probeTarget{
		profile: ramen.S3StoreProfile{S3Bucket: "bucket", S3CompatibleEndpoint: server.URL},
		keys:    ramenconfig.Keys{ID: []byte("id"), Secret: []byte("secret")},
	}, backend
}

func TestTheProberGivesUpOnAStoreThatHangs(t *testing.T) {
	hung, _ := newStore(t, nil)

	_, err := newProbeJobs(time.Hour, 20*time.Millisecond).Attempt(t.Context(), hung)
	if failure, ok := errors.AsType[*objectstore.Error](err); !ok || failure.Reason != objectstore.Timeout {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestTheCopierNeedsOneStoreThatHasTheObjects(t *testing.T) {
	for name, test := range map[string]struct {
		sources       []string
		copied, fails bool
	}{
		"the old store":           {sources: []string{"full"}, copied: true},
		"the peer of a dead one":  {sources: []string{"hung", "empty", "full"}, copied: true},
		"nothing uploaded so far": {sources: []string{"empty"}},
		"only a dead one":         {sources: []string{"empty", "hung"}, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			stores, opened := map[string]probeTarget{}, map[string]int{}
			stores["full"], _ = newStore(t, []string{"shop/web/pv"})
			stores["empty"], _ = newStore(t, []string{"shop/other/pv"})

			var target *s3mem.Backend

			stores["new"], target = newStore(t, []string{})
			c := newCopier(func(_ context.Context, profile string) (*objectstore.Store, error) {
				opened[profile]++
				if profile == "hung" {
					return nil, &objectstore.Error{Reason: objectstore.Timeout, Message: "no answer"}
				}

				return objectstore.New(stores[profile].profile, stores[profile].keys)
			})

			for range 2 {
				step := ramenconfig.Step{Targets: []string{"new"}, Sources: test.sources}

				silent, err := c.attempt(t.Context(), copyTask{prefix: "shop/web/", step: step})
				if slices.Equal(silent, []string{"hung"}) != slices.Contains(test.sources, "hung") {
					t.Errorf("the silent stores are %q", silent)
				}

				if _, missing := target.HeadObject("bucket", "shop/web/pv"); (missing == nil) != test.copied || (err != nil) != test.fails {
					t.Errorf("copied is %t, with error %v", missing == nil, err)
				}
			}

			if slices.Contains(test.sources, "hung") && opened["hung"] != 1 {
				t.Errorf("a store that hangs was waited for %d times, want once", opened["hung"])
			}
		})
	}
}

// To a store that was wiped, the dr-cluster operator uploads its VRG again, but never its PVs and PVCs.
func TestCopiesOutliveAWipedSourceButNotADeletedPVC(t *testing.T) {
	const pv, pvc, vrg = "shop/web/pv", "shop/web/pvc", "shop/web/vrg"

	old, source := newStore(t, []string{pv, pvc, vrg})
	fresh, target := newStore(t, []string{})
	stores := map[string]probeTarget{"old": old, "new": fresh}
	c := newCopier(func(_ context.Context, profile string) (*objectstore.Store, error) {
		return objectstore.New(stores[profile].profile, stores[profile].keys)
	})
	attempt := func(when string, waits, kept bool, needed ...string) {
		t.Helper()

		step := ramenconfig.Step{Targets: []string{"new"}, Sources: []string{"old"}}
		_, err := c.attempt(t.Context(), copyTask{prefix: "shop/web/", step: step, needed: needed})

		if _, missing := target.HeadObject("bucket", pv); (missing == nil) != kept || (err != nil) != waits {
			t.Fatalf("%s: kept is %t, with error %v", when, missing == nil, err)
		}
	}

	attempt("with a PVC that no store has yet", false, true, pvc, "shop/web/added")

	_, err := source.DeleteMulti("bucket", pv, pvc)
	must(t, err)
	attempt("just after the wipe", true, true, pvc)

	for key := range c.lackingSince {
		c.lackingSince[key] = time.Now().Add(-deletionLag)
	}

	attempt("long after the wipe", false, true, pvc)
	attempt("once the PVC is known to be deleted", false, false)
}
