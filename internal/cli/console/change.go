package console

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
)

// Change holds the flags of every command that changes something: it prints a plan, asks, acts and waits.
type Change struct {
	Yes, DryRun bool
	Timeout     time.Duration
}

// AddFlags gives the command --yes, --dry-run and --timeout.
func (c *Change) AddFlags(command *cobra.Command, timeout time.Duration) {
	flags := command.Flags()
	flags.BoolVarP(&c.Yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&c.DryRun, "dry-run", false, "print the plan and change nothing")
	flags.DurationVar(&c.Timeout, "timeout", timeout, "how long to wait; 0 is for ever")

	command.PreRunE = func(*cobra.Command, []string) error {
		if c.Timeout < 0 {
			return errors.New("--timeout cannot be negative")
		}

		return nil
	}
}

// Confirm asks whether to carry out the plan, unless --yes has answered.
func (c *Change) Confirm(ctx context.Context, s *Session) error {
	if c.Yes {
		return nil
	}

	return s.Confirm(ctx, "Go on?")
}

// Await is Poll within --timeout.
func (c *Change) Await(ctx context.Context, done func(context.Context) (bool, error)) error {
	if c.Timeout > 0 {
		var cancel context.CancelFunc

		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}

	return Poll(ctx, func() (bool, error) { return done(ctx) })
}
