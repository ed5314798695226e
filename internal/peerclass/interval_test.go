package peerclass_test

import (
	"testing"
	"time"

	"github.com/drlatch/drlatch/internal/peerclass"
)

func TestIntervalReadsMinutesHoursAndDays(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0m": 0, "5m": 5 * time.Minute, "60m": time.Hour, "1h": time.Hour, "02d": 48 * time.Hour,
	} {
		if got, ok := peerclass.Interval(text); !ok || got != want {
			t.Errorf("%q: got %v, %t; want %v", text, got, ok, want)
		}
	}

	for _, text := range []string{"", "m", "5", "5s", "-5m", "+5m", "1.5h", "1h30m", "999999d", "99999999999999999999m"} {
		if got, ok := peerclass.Interval(text); ok {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestLaggingBeginsAfterThreeIntervals(t *testing.T) {
	if peerclass.Lagging(15*time.Minute, "5m") || !peerclass.Lagging(15*time.Minute+time.Second, "5m") {
		t.Error("a 5m interval should lag after 15m")
	}

	if peerclass.Lagging(time.Hour, "0m") || peerclass.Lagging(time.Hour, "") {
		t.Error("a policy with no interval cannot lag")
	}
}
