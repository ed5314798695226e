package fanout

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/drlatch/drlatch/internal/background"
	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

const (
	copiesPerStore = 4
	// copyTimeout ends an attempt that stalls in the middle of an object. The next attempt copies what is still missing.
	copyTimeout  = 10 * time.Minute
	longestRetry = time.Minute
	// hangMemory is how long a store that hangs is skipped, so that a thousand applications do not each wait for it.
	hangMemory = 30 * time.Second
	// deletionLag outlasts the slowest view.
	deletionLag = 10 * time.Minute
)

// copyTask is one step's copying for one application. The UID keeps a new DRPC from taking the result of its namesake.
type copyTask struct {
	uid    types.UID
	prefix string
	step   ramenconfig.Step
	// outdated is the target, if any, that must also lose what the sources no longer have.
	outdated string
	// needed are the keys of the application's PVCs. Sources that have lost one may have been wiped, and prove no deletion.
	needed []string
}

// copier fills new stores with applications' objects.
type copier struct {
	open func(ctx context.Context, profile string) (*objectstore.Store, error)

	mu       sync.Mutex
	limiters map[string]*storeLimiter
	// lackingSince holds, by target and prefix, when the sources were first found to lack a PVC.
	lackingSince map[string]time.Time
}

// storeLimiter is what the copies to and from one store share.
type storeLimiter struct {
	slots     chan struct{}
	hang      error
	hangUntil time.Time
}

// copyJobs return the sources that did not answer.
type copyJobs = background.Jobs[copyTask, []string]

// newCopyJobs repeats each application's task until it is no longer wanted. A step that waits for a capture thus learns of an
// old store that has died meanwhile.
func newCopyJobs(opener objectstore.Opener) *copyJobs {
	return &copyJobs{Repeat: longestRetry, LongestRetry: longestRetry, Attempt: newCopier(opener.Open).attempt}
}

func newCopier(open func(ctx context.Context, profile string) (*objectstore.Store, error)) *copier {
	return &copier{open: open, limiters: map[string]*storeLimiter{}, lackingSince: map[string]time.Time{}}
}

func (c *copier) attempt(ctx context.Context, task copyTask) (silent []string, err error) {
	for _, target := range task.step.Targets {
		sources, fillErr := c.fill(ctx, task, target)
		silent, err = ramenconfig.Union(silent, sources), errors.Join(err, fillErr)
	}

	return silent, err
}

// fill copies from the sources that answer. The dr-cluster operator uploads to every store, so one that has the
// application's objects is enough, and a profile can be changed because its store has died.
func (c *copier) fill(ctx context.Context, task copyTask, target string) (silent []string, err error) {
	prefix, sources := task.prefix, task.step.Sources

	slots := c.storeLimiter(target).slots
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	ctx, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()

	held, err := c.list(ctx, target, prefix)
	if err != nil {
		return nil, fmt.Errorf("the new store cannot be used: %w", err)
	}
	defer held.Close()

	var (
		found      []objectstore.Listing
		unanswered error
	)

	for _, source := range sources {
		listing, err := c.list(ctx, source, prefix)
		if err != nil {
			silent, unanswered = append(silent, source), errors.Join(unanswered, err)

			continue
		}
		defer listing.Close()

		if listing.Len() > 0 {
			found = append(found, listing)
		}
	}

	if len(found) == 0 && unanswered != nil {
		return silent, fmt.Errorf("no store that answers has its objects: %w", unanswered)
	}

	if target == task.outdated && unanswered != nil {
		return silent, fmt.Errorf("a store that may have its objects does not answer: %w", unanswered)
	}

	needed := held.Holding(task.needed)
	if c.awaitsDeletion(target+"/"+prefix, objectstore.Lacks(found, needed...)) {
		return silent, errors.New("its stores lack one of its PVCs: waiting to hear whether that has been deleted")
	}

	if target == task.outdated {
		if err := objectstore.Prune(ctx, held, found, needed...); err != nil {
			return silent, fmt.Errorf("removing what was deleted while the store was away: %w", err)
		}
	}

	copied, err := objectstore.Fill(ctx, held, found, needed...)
	if copied > 0 {
		log.FromContext(ctx).Info("Copied an application's objects", "prefix", prefix, "profile", target, "objects", copied)
	}

	return silent, err
}

// awaitsDeletion tells a PVC that has just been deleted from a store that was wiped, which nothing may be pruned against.
// The hub hears of a deletion only with the next read of a view.
func (c *copier) awaitsDeletion(folder string, lacking bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()

	if !lacking {
		delete(c.lackingSince, folder)

		return false
	}

	if c.lackingSince[folder].IsZero() {
		c.lackingSince[folder] = time.Now()
	}

	return time.Since(c.lackingSince[folder]) < deletionLag
}

func (c *copier) list(ctx context.Context, profile, prefix string) (objectstore.Listing, error) {
	l := c.storeLimiter(profile)
	c.mu.Lock()
	hang, until := l.hang, l.hangUntil
	c.mu.Unlock()

	if time.Now().Before(until) {
		return objectstore.Listing{}, hang
	}

	var listing objectstore.Listing

	store, err := c.open(ctx, profile)
	if err == nil {
		listing, err = store.List(ctx, prefix)
	}

	if failure, ok := errors.AsType[*objectstore.Error](err); ok && failure.Reason == objectstore.Timeout {
		c.mu.Lock()
		l.hang, l.hangUntil = err, time.Now().Add(hangMemory)
		c.mu.Unlock()
	}

	return listing, err
}

func (c *copier) storeLimiter(profile string) *storeLimiter {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.limiters[profile] == nil {
		c.limiters[profile] = &storeLimiter{slots: make(chan struct{}, copiesPerStore)}
	}

	return c.limiters[profile]
}
