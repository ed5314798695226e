package reprotect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/readiness"
)

// prepareMany returns the jobs that an earlier run began, and then those of the applications that need one. The error
// may be about only some.
func (o *options) prepareMany(ctx context.Context, s *console.Session, _ []string) ([]*job, error) {
	selection, err := o.selector.Select(s, nil)
	if err != nil {
		return nil, err
	}

	apps, err := readiness.ReadApplications(ctx, s.Client, selection)
	if err != nil {
		return nil, err
	}

	// An application that was interrupted may have no DRPC to be found by.
	keys, err := savedHere(selection)
	if err != nil {
		return nil, err
	}

	for _, app := range apps {
		if app.NeedsReprotect && !slices.Contains(keys, app.Key()) {
			keys = append(keys, app.Key())
		}
	}

	var (
		begun, fresh []*job
		skipped      []error
	)

	for _, key := range keys {
		j := o.newJob(s, key)

		switch err := j.prepare(ctx, edit{}); {
		case err != nil:
			skipped = append(skipped, err)

			s.Line(console.Bad.Sprintf("Skip %s.", key))
		case j.begun():
			begun = append(begun, j)
		default:
			fresh = append(fresh, j)
		}
	}

	switch {
	case len(keys) == 0 && len(apps) == 0:
		return nil, errors.New(o.selector.NoneSelected(s))
	case len(keys) == 0:
		s.Linef("None of %s needs to be reprotected.", console.Count(len(apps), "application"))
	case len(fresh) > 0:
		s.Blank()
		s.Linef("They keep running, and keep their PVCs. Each DRPC is saved in this folder first.")
		s.Line(console.Caution.Sprintf("%s will be unprotected, %d at a time: each one's copy is dropped, and synced again in full.",
			console.Count(len(fresh), "application"), o.maxUnprotected))
	}

	return append(begun, fresh...), errors.Join(skipped...)
}

// carryOut keeps at most --max-unprotected jobs going, and begins no more after a failure.
func (o *options) carryOut(ctx context.Context, waiting []*job) error {
	var (
		going   []*job
		failure error
	)

	for {
		for len(waiting) > 0 && (waiting[0].begun() || failure == nil && len(going) < o.maxUnprotected) {
			if err := waiting[0].start(ctx, o.many()); err != nil {
				failure = errors.Join(failure, err)
			} else {
				going = append(going, waiting[0])
			}

			waiting = waiting[1:]
		}

		if len(going) == 0 {
			break
		}

		var err error

		going, err = o.awaitAny(ctx, going)
		failure = errors.Join(failure, err)
	}

	if len(waiting) > 0 {
		return fmt.Errorf("%w\nLeft as they were: %s", failure, console.Count(len(waiting), "more application"))
	}

	return failure
}

// awaitAny waits for a job to end, and returns the others. If the wait itself ends, they all do.
func (o *options) awaitAny(ctx context.Context, going []*job) ([]*job, error) {
	var failure error

	err := o.change.Await(ctx, func(ctx context.Context) (bool, error) {
		var passing error

		for i, j := range going {
			ended, err := j.advance(ctx)
			if ended {
				going, failure = slices.Delete(going, i, i+1), j.end(err)

				return true, nil
			}

			passing = cmp.Or(passing, err)
		}

		return false, passing
	})
	if err == nil {
		return going, failure
	}

	for _, j := range going {
		failure = errors.Join(failure, j.interrupted(err))
	}

	return nil, failure
}
