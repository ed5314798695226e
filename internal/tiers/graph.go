package tiers

import (
	"slices"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
)

// DefaultTimeout is how long an application waits for its turn, unless the hub is told otherwise.
const DefaultTimeout = 10 * time.Minute

// Graph returns the DRPCs that one starts after.
type Graph func(Key) []Key

// Cycle returns, sorted, the DRPCs that start both before and after this one, itself included. It is empty if none does.
func (after Graph) Cycle(key Key) []Key {
	before := map[Key][]Key{}

	for _, later := range append(after.reachable(key), key) {
		for _, earlier := range after(later) {
			before[earlier] = append(before[earlier], later)
		}
	}

	cycle := Graph(func(earlier Key) []Key { return before[earlier] }).reachable(key)
	slices.SortFunc(cycle, func(a, b Key) int { return strings.Compare(a.String(), b.String()) })

	return cycle
}

// reachable includes the key itself only if a path leads back to it.
func (after Graph) reachable(key Key) []Key {
	found, seen := []Key{key}, map[Key]bool{}

	for i := 0; i < len(found); i++ {
		for _, next := range after(found[i]) {
			if !seen[next] {
				seen[next], found = true, append(found, next)
			}
		}
	}

	return found[1:]
}

// Order is the order among some DRPCs that move together. As on the hub, it leaves out the other DRPCs and all cycles.
type Order map[Key][]Key

// Among returns the order among these DRPCs.
func Among(drpcs []*ramen.DRPlacementControl) Order {
	named := Order{}
	for _, drpc := range drpcs {
		named[KeyOf(drpc)], _ = After(drpc)
	}

	order := Order{}

	for key, earlier := range named {
		cycle := Graph(func(key Key) []Key { return named[key] }).Cycle(key)
		order[key] = slices.DeleteFunc(slices.Clone(earlier), func(other Key) bool {
			_, moves := named[other]

			return !moves || slices.Contains(cycle, other)
		})
	}

	return order
}

// Waves numbers the DRPCs from 1. Each starts after all that it names, which are in earlier waves.
func (o Order) Waves() map[Key]int {
	waves := map[Key]int{}

	var waveOf func(Key) int

	waveOf = func(key Key) int {
		if waves[key] == 0 {
			wave := 1
			for _, earlier := range o[key] {
				wave = max(wave, waveOf(earlier)+1)
			}

			waves[key] = wave
		}

		return waves[key]
	}

	for key := range o {
		waveOf(key)
	}

	return waves
}

// Groups gives each DRPC a key that it shares with just those that the order connects it to, in either direction.
func (o Order) Groups() map[Key]Key {
	neighbours := map[Key][]Key{}

	for later, named := range o {
		for _, earlier := range named {
			neighbours[later], neighbours[earlier] = append(neighbours[later], earlier), append(neighbours[earlier], later)
		}
	}

	groups := map[Key]Key{}

	for key := range o {
		if _, grouped := groups[key]; !grouped {
			for _, member := range append(Graph(func(key Key) []Key { return neighbours[key] }).reachable(key), key) {
				groups[member] = key
			}
		}
	}

	return groups
}
