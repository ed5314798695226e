package webhooks

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/bounded"
	"github.com/drlatch/drlatch/internal/rules"
)

const (
	// repeatInterval is how often the same refusal is recorded again. A refused controller retries without end.
	repeatInterval = time.Minute

	// recordRate and recordBurst limit each outcome apart, so that a flood of refusals hides no admitted write.
	recordRate  = 5
	recordBurst = 200
)

// record leaves a log line and an event for a write that was refused, or that was admitted only by an override or by
// --enforcement=warn. The answer waits for neither.
func (g *Guard) record(ctx context.Context, request admission.Request, subject *corev1.ObjectReference, all []rules.Finding) {
	for _, outcome := range []rules.Outcome{rules.Refused, rules.Unenforced, rules.Overridden} {
		findings := withOutcome(all, outcome)
		if len(findings) == 0 {
			continue
		}

		reason, note := describe(request.UserInfo.Username, findings)

		skipped, allowed := g.limiter.allow(outcome, keyOf(subject).String()+note)
		if allowed {
			go log.FromContext(ctx).Info("Write "+string(outcome), "object", keyOf(subject).String(), "operation", request.Operation,
				"username", request.UserInfo.Username, "rules", ruleIDs(findings), "findings", summary(findings), "note", note, "skipped", skipped)

			g.emit(subject, reason, string(request.Operation), note)
		}

		// Nothing in a refused write was overridden or admitted.
		if outcome == rules.Refused {
			return
		}
	}
}

// emit hands an event to the recorder, which sends it in the background.
func (g *Guard) emit(subject *corev1.ObjectReference, reason, operation, note string) {
	send := func() { g.Recorder.Eventf(subject, nil, corev1.EventTypeWarning, reason, operation, "%s", note) }

	switch {
	case g.Recorder == nil:
	case reason == wire.ReasonOverridden:
		// Callers may rely on the recorder having an override's event by the time that the write is admitted.
		send()
	default:
		go send()
	}
}

// describe returns the reason and the note of an event, for findings that have one outcome.
func describe(username string, findings []rules.Finding) (reason, note string) {
	user, ids := rules.Quote(username), ruleIDs(findings)

	switch findings[0].Outcome {
	case rules.Overridden:
		reason, note = wire.ReasonOverridden, fmt.Sprintf("%s overrode %s: %s", user, ids, overrideReasons(findings))
	case rules.Unenforced:
		reason, note = wire.ReasonUnenforced, fmt.Sprintf("%s made a write that %s would refuse: %s", user, ids, summary(findings))
	default:
		reason, note = wire.ReasonWriteRefused, fmt.Sprintf("%s was refused by %s: %s", user, ids, summary(findings))
	}

	return reason, bounded.Text(bounded.EventNote, note)
}

func summary(findings []rules.Finding) string {
	var faults []string
	for _, finding := range findings[:min(len(findings), maxWarnings)] {
		faults = append(faults, finding.String())
	}

	return bounded.Text(bounded.EventNote, strings.Join(faults, "; "))
}

// recordLimiter decides which writes are recorded. The zero value is ready for use.
type recordLimiter struct {
	lock    sync.Mutex
	refusal *cache.Expiring
	buckets map[rules.Outcome]*rate.Limiter
	skipped map[rules.Outcome]int
}

// allow reports whether to record a write, and how many with its outcome were left out since the last one.
func (l *recordLimiter) allow(outcome rules.Outcome, write string) (skipped int, allowed bool) {
	l.lock.Lock()
	defer l.lock.Unlock()

	if l.refusal == nil {
		l.refusal, l.buckets, l.skipped = cache.NewExpiring(), map[rules.Outcome]*rate.Limiter{}, map[rules.Outcome]int{}
	}

	if l.buckets[outcome] == nil {
		l.buckets[outcome] = rate.NewLimiter(recordRate, recordBurst)
	}

	if _, repeated := l.refusal.Get(write); repeated || !l.buckets[outcome].Allow() {
		l.skipped[outcome]++

		return 0, false
	}

	// An admitted write has changed the object, so another one like it is news.
	if outcome == rules.Refused {
		l.refusal.Set(write, nil, repeatInterval)
	}

	skipped, l.skipped[outcome] = l.skipped[outcome], 0

	return skipped, true
}
