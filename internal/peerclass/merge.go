package peerclass

import (
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
)

// Offered returns what a policy offers today in the list's own mode.
func (l List) Offered(policy *ramen.DRPolicy) List {
	if l.Sync {
		return List{Sync: true, Entries: policy.Status.Sync.PeerClasses}
	}

	return List{Entries: policy.Status.Async.PeerClasses}
}

// Classes returns the names of the list's StorageClasses.
func (l List) Classes() []string {
	classes := make([]string, len(l.Entries))
	for i, entry := range l.Entries {
		classes[i] = entry.StorageClassName
	}

	return classes
}

// Extend appends the source's entry for each of the classes that the list lacks. It never changes an entry.
func (l List) Extend(source List, classes []string) List {
	if source.Sync != l.Sync {
		return l
	}

	for _, class := range classes {
		if _, has := l.Find(class); has {
			continue
		}

		if entry, offered := source.Find(class); offered {
			l.Entries = append(slices.Clip(l.Entries), entry)
		}
	}

	return l
}

// Union is Extend with every class that the source has.
func (l List) Union(source List) List {
	return l.Extend(source, source.Classes())
}

// FollowIdentifiers gives the classes the source's identifiers, where the source has them in the same scheme.
func (l List) FollowIdentifiers(source List, classes []string) List {
	l.Entries = slices.Clone(l.Entries)

	for i, entry := range l.Entries {
		offered, ok := source.Find(entry.StorageClassName)
		if ok && slices.Contains(classes, entry.StorageClassName) &&
			source.Scheme(offered) == l.Scheme(entry) && !SameIdentifiers(entry, offered) {
			l.Entries[i] = offered
		}
	}

	return l
}

// StoreIn makes the list that of a spec which has a block for its mode.
func (l List) StoreIn(spec *ramen.VolumeReplicationGroupSpec) {
	switch {
	case l.Sync && spec.Sync != nil:
		spec.Sync.PeerClasses = l.Entries
	case !l.Sync && spec.Async != nil:
		spec.Async.PeerClasses = l.Entries
	}
}
