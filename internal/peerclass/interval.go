package peerclass

import (
	"strconv"
	"time"
)

// lagIntervals is how many scheduling intervals may pass without a sync before Ramen counts a workload as lagging.
const lagIntervals = 3

// Interval reads a schedulingInterval such as "5m", "1h" or "2d". It returns false for any other text, and for an
// interval of more than a century.
func Interval(text string) (time.Duration, bool) {
	const day, century = 24 * time.Hour, 100 * 365 * 24 * time.Hour

	if text == "" {
		return 0, false
	}

	unit := map[byte]time.Duration{'m': time.Minute, 'h': time.Hour, 'd': day}[text[len(text)-1]]

	count, err := strconv.ParseUint(text[:len(text)-1], 10, 32)
	if err != nil || unit == 0 || time.Duration(count) > century/unit {
		return 0, false
	}

	return time.Duration(count) * unit, true
}

// Lagging reports whether a sync of this age is overdue. Nothing is, under an interval that is zero or unreadable.
func Lagging(age time.Duration, interval string) bool {
	length, _ := Interval(interval)

	return length > 0 && age/lagIntervals > length
}

// UntilLagging returns how long a sync of this age has left before it is overdue, or zero if it never will be.
func UntilLagging(age time.Duration, interval string) time.Duration {
	const day = 24 * time.Hour

	// A caller that waits this long asks again, and the cap keeps the longest intervals from overflowing.
	length, _ := Interval(interval)
	if length == 0 || length-age/lagIntervals > day {
		return min(length, day)
	}

	return lagIntervals*(length-age/lagIntervals) + time.Second
}
