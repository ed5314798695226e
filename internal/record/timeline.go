package record

import (
	"cmp"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/bounded"
	"github.com/drlatch/drlatch/internal/plan"
)

const (
	// maxWaits keeps the record of an action that flaps for days small. Its last wait takes up the rest.
	maxWaits   = 32
	maxMessage = 256
)

// timeline is the waits of one action, each with its start. The first began with the order.
type timeline []mark

type mark struct {
	reason, message string
	start           time.Time
}

func newTimeline(reason string) timeline {
	return timeline{{reason: reason}}
}

// note starts a new wait if the DRPC is waiting for something else than before.
func (t *timeline) note(drpc *ramen.DRPlacementControl, now time.Time) {
	reason, conditionType := cmp.Or(string(drpc.Status.Progression), v1alpha1.WaitForHub), ramen.ConditionAvailable
	if plan.Placed(drpc) {
		reason, conditionType = v1alpha1.WaitForWorkload, wire.ConditionWorkloadReady
	}

	condition := meta.FindStatusCondition(drpc.Status.Conditions, conditionType)
	if condition == nil || condition.Reason == wire.ReasonReady {
		return
	}

	next, last := mark{reason, bounded.Text(maxMessage, condition.Message), now}, &(*t)[len(*t)-1]

	switch {
	case last.reason == reason:
		last.message = next.message
	case len(*t) < maxWaits:
		*t = append(*t, next)
	}
}

// waits fills the time between two moments exactly, and leaves out the waits of less than a second.
func (t timeline) waits(from, until time.Time) []v1alpha1.Wait {
	var waits []v1alpha1.Wait

	for i, m := range t {
		end := until
		if i+1 < len(t) && t[i+1].start.Before(until) {
			end = t[i+1].start
		}

		if end.After(from) {
			wait := v1alpha1.Wait{Reason: m.reason, Message: m.message}
			wait.Length.Duration, from = end.Sub(from), end
			waits = append(waits, wait)
		}
	}

	return waits
}

// extend lengthens the last wait until all of them add up to a total.
func extend(waits []v1alpha1.Wait, total time.Duration) []v1alpha1.Wait {
	for _, wait := range waits {
		total -= wait.Length.Duration
	}

	if len(waits) > 0 && total > 0 {
		waits[len(waits)-1].Length.Duration += total
	}

	return waits
}
