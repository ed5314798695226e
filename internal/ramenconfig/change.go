package ramenconfig

import "slices"

// Change is where one application stands in a change of S3 profiles.
type Change struct {
	// Current are the primary VRG's profiles.
	Current []string
	// Wanted are the profiles of its policy's clusters, and Retired those of its clusters that are being deleted.
	// Dropping a retired profile is part of disabling a site, not of a change, so it is left as it is.
	Wanted, Retired []string
	// Filling are the profiles whose stores are not yet known to hold all of its objects.
	Filling []string
}

// Step is what to do next, in the order of its fields. Each field may be empty.
type Step struct {
	// AwaitUploads waits until the running VRG uploads to all of its profiles.
	AwaitUploads bool
	// Targets get the objects of Sources.
	Targets, Sources []string
	// Filling and Profiles are then recorded, in that order.
	Filling, Profiles []string
}

// Final returns the profiles that the VRG ends with.
func (c Change) Final() []string {
	return Union(c.Wanted, within(c.Current, c.Retired))
}

// Done reports whether there is no step left.
func (c Change) Done() bool {
	return len(c.Filling) == 0 && slices.Equal(Union(c.Current), c.Final())
}

// Next returns the next step. It follows from what is stored alone, so a change resumes after a crash.
//
// A restore takes the first store that answers, even an empty one, so a store is filled before the VRG names it.
// What was uploaded meanwhile reached only the old stores, so it is filled again once uploads go to both.
func (c Change) Next() Step {
	current := Union(c.Current)
	sources := stores(without(current, c.Filling))

	if added := stores(without(Union(c.Wanted), current)); len(added) > 0 {
		return Step{Targets: added, Sources: sources, Filling: Union(c.Filling, added), Profiles: c.oldestFirst(Union(current, added))}
	}

	if behind := within(c.Filling, c.Wanted); len(behind) > 0 {
		return Step{AwaitUploads: true, Targets: behind, Sources: sources, Filling: without(c.Filling, behind), Profiles: c.oldestFirst(current)}
	}
	// A store that was given up half filled stays marked for as long as the VRG names it.
	return Step{Filling: within(c.Filling, without(current, c.Final())), Profiles: c.oldestFirst(c.Final())}
}

// oldestFirst keeps the VRG's order, and puts added profiles last. A restore tries the stores in order, and from one that
// has no Velero backup of its own yet it restores nothing and reports success.
func (c Change) oldestFirst(profiles []string) []string {
	order := slices.Concat(c.Current, profiles)

	return slices.SortedFunc(slices.Values(profiles), func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) })
}
