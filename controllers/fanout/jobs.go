package fanout

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// firstRetry follows a job's first failure, and then doubles.
	firstRetry = time.Second
	jitter     = 0.2
)

// jobs keeps calls to S3 off the reconcile workers. Each key has at most one job, in a goroutine of its own, and is
// woken when that job's result changes.
type jobs[T any] struct {
	wake    func(client.ObjectKey)
	attempt func(context.Context, T) error
	// repeat is the pause after a success, or zero if a success ends the job.
	repeat       time.Duration
	longestRetry time.Duration

	mu      sync.Mutex
	running map[client.ObjectKey]*job[T]
}

type job[T any] struct {
	input T
	stop  context.CancelFunc
	known bool
	err   error
}

// result returns the outcome of the latest attempt at input, if there has been one. A new input replaces the key's job.
func (j *jobs[T]) result(ctx context.Context, key client.ObjectKey, input T) (known bool, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()

	if last := j.running[key]; last != nil {
		if reflect.DeepEqual(last.input, input) {
			return last.known, last.err
		}
		last.stop()
	}
	if j.running == nil {
		j.running = map[client.ObjectKey]*job[T]{}
	}
	// The job outlives the reconcile that starts it, and keeps its logger.
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	j.running[key] = &job[T]{input: input, stop: stop}
	go j.run(ctx, key, j.running[key])
	return false, nil
}

func (j *jobs[T]) forget(key client.ObjectKey) {
	j.mu.Lock()
	defer j.mu.Unlock()

	if last := j.running[key]; last != nil {
		last.stop()
		delete(j.running, key)
	}
}

// Start ends every job when the manager stops, or this replica stops leading.
func (j *jobs[T]) Start(ctx context.Context) error {
	<-ctx.Done()
	j.mu.Lock()
	defer j.mu.Unlock()

	for _, job := range j.running {
		job.stop()
	}
	return nil
}

func (j *jobs[T]) run(ctx context.Context, key client.ObjectKey, job *job[T]) {
	for retry := firstRetry; ; {
		err := j.attempt(ctx, job.input)
		if ctx.Err() != nil {
			return
		}

		j.mu.Lock()
		changed := !job.known || fmt.Sprint(err) != fmt.Sprint(job.err)
		job.known, job.err = true, err
		j.mu.Unlock()
		if changed {
			j.wake(key)
		}

		pause := min(retry, j.longestRetry)
		if retry = 2 * pause; err == nil {
			pause, retry = j.repeat, firstRetry
		}
		if pause == 0 {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(pause, jitter)):
		}
	}
}
