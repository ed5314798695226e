package fanout

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

var east, west = client.ObjectKey{Name: "east"}, client.ObjectKey{Name: "west"}

// The clock in this test is synctest's, so it takes no time.
func TestAJobBacksOffWithJitterAndWakesItsKeyOnlyForNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempts, wakes := make(chan time.Time), atomic.Int32{}
		failures := 5
		j := &jobs[string]{
			repeat: time.Minute, longestRetry: 4 * time.Second,
			wake: func(client.ObjectKey) { wakes.Add(1) },
			attempt: func(context.Context, string) error {
				attempts <- time.Now()
				if failures--; failures >= 0 {
					return errors.New("down")
				}
				return nil
			},
		}
		defer j.forget(east)
		if known, _ := j.result(t.Context(), east, "input"); known {
			t.Error("there is a result before any attempt")
		}

		last, jittered := <-attempts, false
		for _, seconds := range []float64{1, 2, 4, 4, 4, 60, 60} {
			now := <-attempts
			pause := now.Sub(last).Seconds()
			if pause < seconds || pause > seconds*(1+jitter) {
				t.Errorf("paused %gs, want about %gs", pause, seconds)
			}
			last, jittered = now, jittered || pause != seconds
		}
		synctest.Wait()
		if known, err := j.result(t.Context(), east, "input"); !known || err != nil || wakes.Load() != 2 || !jittered {
			t.Errorf("known %t, error %v, jittered %t, and %d wakes, want one for the failure and one for the repair",
				known, err, jittered, wakes.Load())
		}
	})
}

// synctest fails this test if any goroutine is left blocked at its end.
func TestAJobEndsWhenReplacedAndWithTheManager(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan string, 2)
		j := &jobs[string]{attempt: func(ctx context.Context, input string) error {
			<-ctx.Done()
			ended <- input
			return ctx.Err()
		}}
		for _, input := range []string{"first", "first", "second"} {
			_, err := j.result(t.Context(), east, input)
			must(t, err)
		}
		if got := <-ended; got != "first" {
			t.Errorf("%s ended, want the job that was replaced", got)
		}

		stopped, stop := context.WithCancel(t.Context())
		stop()
		must(t, j.Start(stopped))
		<-ended
	})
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
	woken := make(chan client.ObjectKey, 1)
	prober := newProber(time.Hour, 20*time.Millisecond, func(cluster client.ObjectKey) { woken <- cluster })
	defer prober.forget(west)

	_, err := prober.result(t.Context(), west, hung)
	must(t, err)
	_, err = prober.result(t.Context(), <-woken, hung)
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
			c := &copier{lanes: map[string]*storeLimiter{}, open: func(_ context.Context, profile string) (*objectstore.Store, error) {
				if opened[profile]++; profile == "hung" {
					return nil, &objectstore.Error{Reason: objectstore.Timeout, Message: "no answer"}
				}
				return objectstore.New(stores[profile].profile, stores[profile].keys)
			}}

			for range 2 {
				err := c.attempt(t.Context(), task{prefix: "shop/web/", step: ramenconfig.Step{Targets: []string{"new"}, Sources: test.sources}})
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
