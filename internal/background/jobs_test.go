package background

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// These tests run on synctest's clock, so they take no time, and they fail if a goroutine is left blocked at their end.

var east = client.ObjectKey{Name: "east"}

// countingQueue counts the reconciles that a controller is asked for.
type countingQueue struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]

	added atomic.Int32
}

func (q *countingQueue) Add(reconcile.Request) { q.added.Add(1) }

func start[In, Out any](t *testing.T, jobs *Jobs[In, Out]) *countingQueue {
	t.Helper()

	queue := &countingQueue{}
	if err := jobs.Start(t.Context(), queue); err != nil {
		t.Fatal(err)
	}

	return queue
}

func TestAJobBacksOffWithJitterAndWakesItsKeyOnlyForNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempts, failures := make(chan time.Time), 5
		jobs := &Jobs[string, int]{
			Repeat: time.Minute, LongestRetry: 4 * time.Second,
			Attempt: func(context.Context, string) (int, error) {
				attempts <- time.Now()

				failures--
				if failures >= 0 {
					return 0, fmt.Errorf("listing: %w", errors.New("down"))
				}

				return 7, nil
			},
		}
		queue := start(t, jobs)

		if jobs.Ensure(t.Context(), east, "input").Known {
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

		if got := jobs.Ensure(t.Context(), east, "input"); got != (Result[int]{Known: true, Value: 7}) || !jittered {
			t.Errorf("the result is %+v, and jittered is %t", got, jittered)
		}

		if got := queue.added.Load(); got != 2 {
			t.Errorf("%d reconciles, want one for the failure and one for the repair", got)
		}
	})
}

func TestANewInputOrForgetDropsTheResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		jobs := &Jobs[string, string]{Attempt: func(ctx context.Context, input string) (string, error) {
			if input == "hangs" {
				<-ctx.Done()
			}

			return input, nil
		}}
		start(t, jobs)

		for _, step := range []struct{ input, want string }{{"first", "first"}, {"hangs", ""}, {"second", "second"}} {
			if got := jobs.Ensure(t.Context(), east, step.input); got.Known {
				t.Errorf("the job for %q starts with the result %+v", step.input, got)
			}

			synctest.Wait()

			if got := jobs.Result(east).Value; got != step.want {
				t.Errorf("the job for %q gives %q", step.input, got)
			}
		}

		jobs.Forget(east)

		if got := jobs.Result(east); got.Known {
			t.Errorf("a forgotten job has the result %+v", got)
		}
	})
}

func TestAttemptsAreLimitedAndEndWithTheController(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int32

		jobs := &Jobs[string, struct{}]{Limit: 3, Attempt: func(ctx context.Context, _ string) (struct{}, error) {
			started.Add(1)
			<-ctx.Done()

			return struct{}{}, ctx.Err()
		}}
		start(t, jobs)

		for i := range 10 {
			jobs.Ensure(t.Context(), client.ObjectKey{Name: fmt.Sprint(i)}, "secret-key")
		}

		synctest.Wait()

		if got := started.Load(); got != 3 {
			t.Errorf("%d attempts run at once, want 3", got)
		}

		if logged := fmt.Sprint(jobs); !strings.HasPrefix(logged, "*background.Jobs") {
			t.Errorf("the controller would log %q", logged)
		}
	})
}
