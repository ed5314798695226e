package peerclass

// SwitchedClasses returns the StorageClasses that would move between native replication and VolSync if a VRG's
// use-volsync annotation changed. The arguments are what ForcesVolSync says before and after the change.
func (l List) SwitchedClasses(forcedNow, forcedNext bool) []string {
	// Of several entries for one class, the cluster follows the last.
	last := make(map[string]int, len(l.Entries))
	for index, entry := range l.Entries {
		last[entry.StorageClassName] = index
	}

	var classes []string

	for index, entry := range l.Entries {
		class, scheme := entry.StorageClassName, l.Scheme(entry)
		if class != "" && last[class] == index && scheme.Mechanism(forcedNow) != scheme.Mechanism(forcedNext) {
			classes = append(classes, class)
		}
	}

	return classes
}

// SwitchesMechanism reports whether such a change could move any volume. An async VRG with no entries leaves the
// choice of mechanism to its cluster, so there every change could.
func (l List) SwitchesMechanism(forcedNow, forcedNext bool) bool {
	if len(l.Entries) == 0 {
		return forcedNow != forcedNext && !l.Sync
	}

	return len(l.SwitchedClasses(forcedNow, forcedNext)) > 0
}
