// Package background runs calls to S3 away from the reconcile workers, which a dead store would hold up one by one.
package background

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/drlatch/drlatch/internal/kube"
)

const (
	// firstRetry is the pause after a job's first failure. Each further failure doubles it.
	firstRetry = time.Second
	jitter     = 0.2
)

// Jobs runs at most one job for each of a controller's keys. Add it to the controller with WatchesRawSource: a key is
// reconciled whenever the result of its job changes.
type Jobs[In, Out any] struct {
	// Attempt does the work once. It is tried again after an error.
	Attempt func(context.Context, In) (Out, error)
	// Repeat is the pause after a success, or zero if a success ends the job.
	Repeat time.Duration
	// LongestRetry is the longest pause after an error, or zero if an error ends the job.
	LongestRetry time.Duration
	// Limit is the most attempts that run at once, or zero for no limit.
	Limit int
	// Priority is the priority of the reconciles that results bring.
	Priority int

	mu      sync.Mutex
	queue   kube.Queue
	slots   chan struct{}
	running map[client.ObjectKey]*job[In, Out]
}

// Result is the outcome of a job's latest attempt.
type Result[Out any] struct {
	// Known is false until the first attempt has ended.
	Known bool
	Value Out
	Err   error
}

type job[In, Out any] struct {
	input  In
	stop   context.CancelFunc
	result Result[Out]
}

// Start implements source.Source. Every job ends with the context.
func (j *Jobs[In, Out]) Start(ctx context.Context, queue kube.Queue) error {
	j.mu.Lock()
	defer j.mu.Unlock()

	j.queue, j.running = queue, map[client.ObjectKey]*job[In, Out]{}
	if j.Limit > 0 {
		j.slots = make(chan struct{}, j.Limit)
	}

	context.AfterFunc(ctx, func() {
		j.mu.Lock()
		defer j.mu.Unlock()

		for _, job := range j.running {
			job.stop()
		}
	})

	return nil
}

// String names the source in the controller's log, which would otherwise print its fields, and with them the S3 keys in a
// job's input.
func (j *Jobs[In, Out]) String() string { return fmt.Sprintf("%T", j) }

// Ensure starts a job for the key unless it has one with this input, and returns the job's result so far. A job with
// another input is stopped, and its result is dropped.
func (j *Jobs[In, Out]) Ensure(ctx context.Context, key client.ObjectKey, input In) Result[Out] {
	j.mu.Lock()
	defer j.mu.Unlock()

	if last := j.running[key]; last != nil {
		if reflect.DeepEqual(last.input, input) {
			return last.result
		}

		last.stop()
	}

	// The job outlives the reconcile that starts it, and keeps that reconcile's logger.
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	j.running[key] = &job[In, Out]{input: input, stop: stop}

	go j.run(ctx, key, j.running[key])

	return Result[Out]{}
}

// Result returns the result so far of the key's job, if it has one.
func (j *Jobs[In, Out]) Result(key client.ObjectKey) Result[Out] {
	j.mu.Lock()
	defer j.mu.Unlock()

	if last := j.running[key]; last != nil {
		return last.result
	}

	return Result[Out]{}
}

// Forget stops the key's job and drops its result, so that no later decision goes by an old answer.
func (j *Jobs[In, Out]) Forget(key client.ObjectKey) {
	j.mu.Lock()
	defer j.mu.Unlock()

	if last := j.running[key]; last != nil {
		last.stop()
		delete(j.running, key)
	}
}

func (j *Jobs[In, Out]) run(ctx context.Context, key client.ObjectKey, job *job[In, Out]) {
	for retry := firstRetry; ; {
		result := j.attempt(ctx, job.input)
		if ctx.Err() != nil {
			return
		}

		j.record(key, job, result)

		pause := min(retry, j.LongestRetry)
		retry = 2 * pause

		if result.Err == nil {
			pause, retry = j.Repeat, firstRetry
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

func (j *Jobs[In, Out]) attempt(ctx context.Context, input In) Result[Out] {
	if j.slots != nil {
		select {
		case j.slots <- struct{}{}:
			defer func() { <-j.slots }()
		case <-ctx.Done():
			return Result[Out]{}
		}
	}

	value, err := j.Attempt(ctx, input)

	return Result[Out]{Known: true, Value: value, Err: err}
}

// record keeps the result, and has the key reconciled if the result is news.
func (j *Jobs[In, Out]) record(key client.ObjectKey, job *job[In, Out], result Result[Out]) {
	j.mu.Lock()
	unchanged := reflect.DeepEqual(job.result, result)
	job.result = result
	j.mu.Unlock()

	if !unchanged {
		kube.Enqueue(j.queue, reconcile.Request{NamespacedName: key}, j.Priority)
	}
}
