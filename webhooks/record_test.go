package webhooks

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/events"

	"github.com/drlatch/drlatch/test/writes"
)

// recorded returns the events that a guard leaves for some writes. Time is synctest's.
func recorded(t *testing.T, guard *Guard, reviews ...writes.Object) []string {
	t.Helper()

	recorder := events.NewFakeRecorder(len(reviews))
	guard.Recorder = recorder

	for _, review := range reviews {
		validate(t, guard, review)
	}

	synctest.Wait()
	close(recorder.Events)

	var all []string
	for event := range recorder.Events {
		all = append(all, event)
	}

	return all
}

func flipOf(name string) writes.Object {
	return writes.Review(writes.VRG().Named("shop", name), writes.VRG(writes.Flip).Named("shop", name), writes.User)
}

func TestARefusalIsRecordedOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		guard := newGuard()

		got := recorded(t, guard, flipOf("a").With(dryRun), flipOf("b"), flipOf("b"), flipOf("c"))
		if len(got) != 2 || !strings.HasPrefix(got[0], `Warning WriteRefused "alice" was refused by scheme-changed: spec.async.peerClasses[1]`) {
			t.Errorf("want one event each for b and c, got %q", got)
		}

		time.Sleep(repeatInterval + time.Second)

		if got := recorded(t, guard, flipOf("b")); len(got) != 1 {
			t.Errorf("after a minute, got %q", got)
		}
	})
}

func TestAFloodOfRefusalsHidesNoAdmittedWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		guard := newGuard()

		var flood []writes.Object
		for i := range recordBurst + 20 {
			flood = append(flood, flipOf(fmt.Sprint(i)))
		}

		if got := recorded(t, guard, flood...); len(got) != recordBurst {
			t.Errorf("got %d events, want %d", len(got), recordBurst)
		}

		guard.WarnOnly = true

		got := recorded(t, guard, flipOf("a"), flipOf("a"))
		if len(got) != 2 || !strings.HasPrefix(got[0], `Warning Unenforced "alice" made a write that scheme-changed would refuse`) {
			t.Errorf("got %q", got)
		}
	})
}

func TestARefusalDoesNotWaitForItsEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Nothing reads this recorder until the answer is there. An answer that waited for it would deadlock.
		guard, stalled := newGuard(), events.NewFakeRecorder(0)
		guard.Recorder = stalled

		if validate(t, guard, flipOf("a")).Allowed {
			t.Error("the write was admitted")
		}

		<-stalled.Events
	})
}
