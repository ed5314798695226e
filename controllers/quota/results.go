package quota

import (
	"maps"
	"sync"

	"github.com/drlatch/drlatch/internal/usage"
)

// entry is what the last reconcile of an account found. It is not changed once it is in lastResults.
type entry struct {
	total usage.Total
	// drift holds what is still wrong with each of the account's usages, by name.
	drift map[string]usage.Drift
}

// missing reports whether there is something to record and no usage to record it in.
func (e entry) missing() bool { return len(e.drift) == 0 && !e.total.Empty() }

// lastResults feeds the metrics and keeps an event from being repeated. No total is ever computed from it.
type lastResults struct {
	mu      sync.Mutex
	entries map[usage.Account]entry
}

func newLastResults() *lastResults { return &lastResults{entries: map[usage.Account]entry{}} }

func (l *lastResults) get(account usage.Account) entry {
	l.mu.Lock()
	defer l.mu.Unlock()

	return l.entries[account]
}

func (l *lastResults) put(account usage.Account, e entry) {
	l.mu.Lock()
	defer l.mu.Unlock()

	if len(e.drift) == 0 && e.total.Empty() {
		delete(l.entries, account)

		return
	}

	l.entries[account] = e
}

func (l *lastResults) all() map[usage.Account]entry {
	l.mu.Lock()
	defer l.mu.Unlock()

	return maps.Clone(l.entries)
}
