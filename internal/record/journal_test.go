package record_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/record"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// hub writes a DRPC as the hub would, and shows each state to a journal.
type hub struct {
	drpc    *ramen.DRPlacementControl
	journal *record.Journal
	now     time.Time
	changes []record.Change
}

func newHub() *hub {
	h := &hub{journal: &record.Journal{}, now: noon, drpc: &ramen.DRPlacementControl{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "shop", UID: "abcdef", Generation: 1, Annotations: map[string]string{wire.AnnotationLastCluster: "east"},
	}}}

	return h.report(0, ramen.Deployed, ramen.ProgressionCompleted)
}

func (h *hub) observe() *hub {
	h.changes = append(h.changes, h.journal.Observe(h.drpc.DeepCopy(), false, h.now)...)

	return h
}

func (h *hub) annotate(key string, value any) {
	text, _ := json.Marshal(value)
	h.drpc.Annotations[key] = string(text)
}

func (h *hub) order(action ramen.DRAction, to string, dryRun bool) *hub {
	h.drpc.Generation++
	h.drpc.Spec = ramen.DRPlacementControlSpec{Action: action, FailoverCluster: to, PreferredCluster: to, DryRun: dryRun}
	h.annotate(wire.AnnotationOrderedBy, plan.Stamp{User: "ada", Time: metav1.NewTime(h.now), Generation: h.drpc.Generation})

	return h.observe()
}

func (h *hub) condition(conditionType string, holds bool, reason string) {
	condition := conditions.False(conditionType, reason, "words")
	if holds {
		condition.Status = metav1.ConditionTrue
	}

	conditions.Set(&h.drpc.Status.Conditions, h.drpc.Generation, h.now, condition)
}

func (h *hub) report(seconds int, phase ramen.DRState, progression ramen.ProgressionStatus) *hub {
	h.now = h.now.Add(time.Duration(seconds) * time.Second)
	h.drpc.Status.Phase, h.drpc.Status.Progression, h.drpc.Status.ObservedGeneration = phase, progression, h.drpc.Generation

	h.condition(ramen.ConditionAvailable, phase != ramen.FailingOver && phase != ramen.Relocating ||
		progression == ramen.ProgressionTestingFailover, string(phase))
	h.condition(ramen.ConditionPeerReady, progression == ramen.ProgressionCompleted, "")

	return h.observe()
}

// place writes the annotations that go before the placement decision. The last sync was a minute before noon.
func (h *hub) place() *hub {
	move := plan.OrderedMove(h.drpc, metav1.NewTime(h.now))
	move.Interval, move.LastSync = "5m", new(metav1.NewTime(noon.Add(-time.Minute)))
	h.annotate(wire.AnnotationLastMove, move)

	if !h.drpc.Spec.DryRun {
		h.drpc.Annotations[wire.AnnotationLastCluster] = move.To
	}

	return h.observe()
}

func (h *hub) failOver() *hub {
	return h.order(ramen.ActionFailover, "west", false).report(1, ramen.FailingOver, ramen.ProgressionWaitForReadiness).
		report(4, ramen.FailingOver, wire.ProgressionWaitOnStartOrder).place()
}

func (h *hub) restart() *hub {
	h.journal, h.changes = &record.Journal{}, nil

	return h.observe()
}

func summary(spec v1alpha1.DRRecordSpec) string {
	parts := []string{fmt.Sprintf("%s by %s %s>%s %s", spec.Action, spec.OrderedBy, spec.From, spec.To, spec.Outcome)}

	for _, measured := range []*metav1.Duration{spec.RecoveryTime, spec.RecoveryPoint} {
		if measured != nil {
			parts = append(parts, measured.Duration.String())
		}
	}

	for _, wait := range spec.Waits {
		parts = append(parts, fmt.Sprintf("%s=%s", wait.Reason, wait.Length.Duration))
	}

	return strings.Join(parts, " ")
}

func TestJournal(t *testing.T) {
	const failover = "Failover by ada east>west %s 12s 1m0s Hub=1s WaitForReadiness=4s WaitOnStartOrder=7s"

	up := func(h *hub) *hub { return h.failOver().report(7, ramen.FailedOver, ramen.ProgressionCleaningUp) }

	for name, test := range map[string]struct {
		play func(*hub) *hub
		want []string
	}{
		"nothing happens": {play: func(h *hub) *hub { return h.report(5, ramen.Deployed, ramen.ProgressionCompleted) }},
		"the old site stays dead": {
			play: func(h *hub) *hub { return up(h).report(3600, ramen.FailedOver, ramen.ProgressionCleaningUp) },
			want: []string{fmt.Sprintf(failover, "CleanupPending")},
		},
		"it returns after an hour": {
			play: func(h *hub) *hub { return up(h).report(3600, ramen.FailedOver, ramen.ProgressionCompleted).observe() },
			want: []string{fmt.Sprintf(failover, "CleanupPending"), fmt.Sprintf(failover, "Completed")},
		},
		"another failover cuts in": {
			play: func(h *hub) *hub {
				return up(h).order(ramen.ActionFailover, "east", false).report(1, ramen.FailingOver, ramen.ProgressionWaitForFencing)
			},
			want: []string{fmt.Sprintf(failover, "CleanupPending"), fmt.Sprintf(failover, "Superseded")},
		},
		"the workload takes its time, and the clean-up is done first": {
			play: func(h *hub) *hub {
				h.failOver().condition(wire.ConditionWorkloadReady, false, wire.ReasonWaiting)
				h.report(7, ramen.FailedOver, ramen.ProgressionCompleted).now = h.now.Add(time.Minute)
				h.condition(wire.ConditionWorkloadReady, true, wire.ReasonReady)

				return h.observe()
			},
			want: []string{"Failover by ada east>west Completed 1m12s 1m0s Hub=1s WaitForReadiness=4s WaitOnStartOrder=7s WorkloadReady=1m0s"},
		},
		"a relocation is called off": {
			play: func(h *hub) *hub {
				h.order(ramen.ActionRelocate, "west", false).report(0, ramen.Initiating, ramen.ProgressionPreparingFinalSync)

				return h.report(9, ramen.Initiating, ramen.ProgressionPreparingFinalSync).order(ramen.ActionRelocate, "east", false).
					report(1, ramen.Relocated, ramen.ProgressionCompleted)
			},
			want: []string{"Relocate by ada east>west CalledOff PreparingFinalSync=9s"},
		},
		"a drill is ended": {
			play: func(h *hub) *hub {
				return h.order(ramen.ActionFailover, "west", true).report(0, ramen.FailingOver, ramen.ProgressionWaitForReadiness).place().
					report(3, ramen.FailingOver, ramen.ProgressionTestingFailover).observe().order("", "", false).
					report(1, ramen.Deployed, ramen.ProgressionCompleted)
			},
			want: []string{
				"Drill by ada east>west CleanupPending 3s 1m0s WaitForReadiness=3s", "Drill by ada east>west Completed 3s 1m0s WaitForReadiness=3s",
			},
		},
		"the guard did not see the order": {
			play: func(h *hub) *hub {
				h.order("", "east", false)
				h.drpc.Generation++
				h.drpc.Spec = ramen.DRPlacementControlSpec{Action: ramen.ActionFailover, FailoverCluster: "west"}

				return h.report(0, ramen.FailingOver, ramen.ProgressionWaitForReadiness).place().report(2, ramen.FailedOver, ramen.ProgressionCompleted)
			},
			want: []string{"Failover by unknown east>west Completed 2s 1m0s WaitForReadiness=2s"},
		},
		"the hub restarts once it is up": {
			play: func(h *hub) *hub { return up(h).restart() },
			want: []string{"Failover by ada east>west CleanupPending 12s 1m0s NotRecorded=12s"},
		},
		"the hub restarts long after a drill": {
			play: func(h *hub) *hub {
				return h.order(ramen.ActionFailover, "west", true).place().order("", "", false).
					report(3600, ramen.Deployed, ramen.ProgressionCompleted).restart()
			},
			want: []string{"Drill by ada east>west Completed 1m0s"},
		},
		"the DRPC comes out of a backup": {
			play: func(h *hub) *hub {
				up(h).drpc.UID = "restored"

				return h.restart()
			},
		},
	} {
		var got []string
		for _, change := range test.play(newHub()).changes {
			got = append(got, summary(change.Record.Spec))
		}

		if strings.Join(got, "\n") != strings.Join(test.want, "\n") {
			t.Errorf("%s: got\n%s\nwant\n%s", name, strings.Join(got, "\n"), strings.Join(test.want, "\n"))
		}
	}
}

func TestARestartKeepsTheStoredRecordAndAnnouncesNothingTwice(t *testing.T) {
	h := newHub().failOver().report(7, ramen.FailedOver, ramen.ProgressionCleaningUp)
	first := h.changes[0]

	changes := h.restart().report(60, ramen.FailedOver, ramen.ProgressionCompleted).changes
	for _, change := range changes {
		if change.CameUp || change.Record.Name != first.Record.Name {
			t.Errorf("%s is announced as up: %t", change.Record.Name, change.CameUp)
		}

		record.Finish(&first.Record.Spec, change.Record.Spec)
	}

	const want = "Failover by ada east>west Completed 12s 1m0s Hub=1s WaitForReadiness=4s WaitOnStartOrder=7s"
	if spec := first.Record.Spec; summary(spec) != want || !first.CameUp || !spec.CleanedUp.Time.Equal(h.now) {
		t.Errorf("got %s, cleaned up at %v", summary(spec), spec.CleanedUp)
	}
}

func TestExpired(t *testing.T) {
	var records []*v1alpha1.DRRecord

	for name, days := range map[string]int{"a1": 1, "a2": 2, "a3": 3, "b1": 9, "b2": 11} {
		records = append(records, &v1alpha1.DRRecord{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       v1alpha1.DRRecordSpec{DRPC: name[:1], Ordered: metav1.NewTime(noon.AddDate(0, 0, -days))},
		})
	}

	for retention, want := range map[record.Retention]string{{}: "", {MaxAge: 240 * time.Hour, PerDRPC: 2}: "a3b2", {PerDRPC: 1}: "a2a3b2"} {
		var got []string
		for _, expired := range retention.Expired(records, noon) {
			got = append(got, expired.Name)
		}

		if strings.Join(got, "") != want {
			t.Errorf("%+v: got %q, want %q", retention, got, want)
		}
	}
}
