package conformance_test

import (
	"context"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/drlatch/drlatch/test/sandbox"
)

// patience bounds one wait. It is long because dozens of applications share the machine, and because Ramen retries
// at intervals that grow to a minute.
const patience = 4 * time.Minute

func wait(ctx context.Context, check func() error) error {
	if os.Getenv("DRLATCH_SANDBOX_WAIT") == "" {
		var cancel context.CancelFunc

		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}

	return sandbox.Wait(ctx, check)
}

// scenarios is the subtests of one test, by name.
type scenarios map[string]func(*scenario)

// inTurns lets only so many scenarios run at once, which keeps each one's waits short on a small machine. They must
// not call together.
func (all scenarios) inTurns(limit int) scenarios {
	turns := make(chan struct{}, limit)

	for name, run := range all {
		all[name] = func(s *scenario) {
			turns <- struct{}{}
			defer func() { <-turns }()

			run(s)
		}
	}

	return all
}

// forEachKind adds a scenario for each kind of application.
func (all scenarios) forEachKind(name string, run func(*scenario, kind)) {
	for _, k := range kinds {
		all[name+"/"+k.name] = func(s *scenario) { run(s, k) }
	}
}

// run runs the scenarios side by side. t.Parallel would run only as many at once as there are cores.
func (all scenarios) run(t *testing.T) {
	t.Helper()

	shared := &stage{waitingFor: len(all), next: &event{done: make(chan struct{})}}

	var running sync.WaitGroup
	for name, run := range all {
		running.Go(func() {
			defer shared.leave()

			t.Run(name, func(t *testing.T) { run(&scenario{T: t, stage: shared}) })
		})
	}

	running.Wait()
}

type scenario struct {
	*testing.T
	stage *stage
}

// together is for what affects every application, such as an outage. It waits until each scenario that is still
// running has called it, and then runs do once. The scenarios of one test must make the same calls in the same order.
func (s *scenario) together(do func(context.Context) error) {
	s.Helper()
	e := s.stage.arrive(do)
	<-e.done
	must(s, e.err)
}

// stage is a barrier that a scenario leaves when it ends, fails, or is not selected by -run.
type stage struct {
	mu                  sync.Mutex
	waitingFor, arrived int
	next                *event
}

type event struct {
	do   func(context.Context) error
	err  error
	done chan struct{}
}

func (s *stage) arrive(do func(context.Context) error) *event {
	s.mu.Lock()
	defer s.mu.Unlock()

	e := s.next
	e.do = do
	s.arrived++
	s.advance()

	return e
}

func (s *stage) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.waitingFor--
	s.advance()
}

func (s *stage) advance() {
	if s.arrived == 0 || s.arrived < s.waitingFor {
		return
	}

	s.next.err = s.next.do(context.Background())
	close(s.next.done)
	s.next, s.arrived = &event{done: make(chan struct{})}, 0
}

// restoreSitesAfter brings both sites back when a test ends, even if it fails in the middle of an outage.
func restoreSitesAfter(t *testing.T) {
	t.Helper()
	t.Cleanup(func() {
		for _, cluster := range sb.Clusters {
			must(t, cluster.Restore(context.Background()))
		}
	})
}
