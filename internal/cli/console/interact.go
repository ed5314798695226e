package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ErrDeclined is returned when the user does not agree to go on.
var ErrDeclined = errors.New("nothing was changed: answer y to go on, or pass --yes")

// Confirm asks a question, and returns ErrDeclined for anything but a yes. No input at all is not a yes.
func (s *Session) Confirm(ctx context.Context, question string) error {
	s.write(Escape(question) + " [y/N] ")

	answers := make(chan string, 1)

	go func() {
		answer, _ := bufio.NewReader(s.command.InOrStdin()).ReadString('\n')
		answers <- answer
	}()

	var answer string

	select {
	case answer = <-answers:
	case <-ctx.Done():
	}

	if !s.Terminal() || !strings.HasSuffix(answer, "\n") {
		s.Blank()
	}

	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		return ErrDeclined
	}

	return nil
}

const (
	shortestPause = 200 * time.Millisecond
	// pauseFactor keeps polling to a fraction of the hub's time, which a whole site's failover needs for itself.
	pauseFactor = 5
)

// Poll calls done until it says so, or the context ends. Errors are retried, so that a brief outage of the hub does
// not end the wait. A lack of credentials or permission ends it at once.
func Poll(ctx context.Context, done func() (bool, error)) error {
	var lastErr error

	for {
		start := time.Now()

		finished, err := done()
		if finished || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return err
		}

		if ctx.Err() == nil {
			lastErr = err
		}

		select {
		case <-ctx.Done():
			return stopped(ctx, lastErr)
		case <-time.After(max(shortestPause, pauseFactor*time.Since(start))):
		}
	}
}

func stopped(ctx context.Context, lastErr error) error {
	why := "interrupted"
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		why = "timed out"
	}

	if lastErr != nil {
		return fmt.Errorf("%s (%s)", why, lastErr.Error())
	}

	return errors.New(why)
}

// Steps prints each new state of something that is being waited for, with the time since the wait began.
type Steps struct {
	printer *Printer
	start   time.Time
	last    string
}

// Steps starts the clock.
func (p *Printer) Steps() *Steps {
	return &Steps{printer: p, start: time.Now()}
}

// Show prints the state unless it is the last one printed.
func (s *Steps) Show(state string) {
	if state != s.last {
		s.last = state
		s.printer.Indented(s.elapsed(), Plain.Text(state))
	}
}

// Replace overwrites the line that the last call printed. It prints only on a terminal.
func (s *Steps) Replace(state string) {
	s.printer.Live(s.elapsed() + state)
}

func (s *Steps) elapsed() string {
	return fmt.Sprintf("%6s  ", time.Since(s.start).Round(time.Second))
}
