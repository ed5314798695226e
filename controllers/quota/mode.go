package quota

import (
	"fmt"
	"time"
)

// Mode says what to do about a usage that differs from its volumes. It is a flag value.
type Mode string

const (
	// Enforce corrects the usage.
	Enforce Mode = "enforce"
	// Report leaves the usage alone, and shows the drift by event and metric.
	Report Mode = "report"
)

// delay is how long an account waits in the queue after an event.
func (m Mode) delay() time.Duration {
	if m == Report {
		// The syncer gets its turn first: a change that it is about to record is not drift.
		return time.Second
	}
	// Long enough for a burst of changes to share one write.
	return 25 * time.Millisecond
}

// Set parses a flag's value.
func (m *Mode) Set(value string) error {
	if mode := Mode(value); mode != Enforce && mode != Report {
		return fmt.Errorf("must be %s or %s", Enforce, Report)
	}

	*m = Mode(value)

	return nil
}

func (m *Mode) String() string { return string(*m) }

// Type names the value in help text.
func (*Mode) Type() string { return "mode" }
