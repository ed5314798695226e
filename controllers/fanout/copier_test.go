package fanout

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAMissingPVCIsWaitedForOnlySoLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &copier{lackingSince: map[string]time.Time{}}

		for i, step := range []struct {
			after          time.Duration
			lacking, waits bool
		}{
			{0, true, true},
			{deletionLag - time.Second, true, true},
			{time.Second, true, false},
			{0, false, false},
			{0, true, true},
		} {
			time.Sleep(step.after)

			if waits := c.awaitsDeletion("shop/shop/", step.lacking); waits != step.waits {
				t.Errorf("step %d: waits is %t", i, waits)
			}
		}
	})
}
