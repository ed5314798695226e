package peerclass

import "slices"

// Standing is how a VRG's entry for a class compares with what its policy offers now.
type Standing string

// The standings.
const (
	// Current is the same scheme on the same storage.
	Current Standing = "Current"
	// Latched is another scheme than the one on offer, which still works.
	Latched Standing = "Latched"
	// Stale points at storage or replication that the policy no longer finds.
	Stale Standing = "Stale"
	// Withdrawn is a class that the policy no longer offers.
	Withdrawn Standing = "Withdrawn"
	// Unlisted is a class in use that has no entry.
	Unlisted Standing = "Unlisted"
)

// Standing compares the list's entry for a class with the one on offer.
func (l List) Standing(offered List, class string) Standing {
	entry, listed := l.Find(class)
	offer, onOffer := offered.Find(class)

	// The dr-cluster operator never reads clusterIDs, so other ones cannot hang a failover.
	read := func(field string) bool { return field != clusterIDsField }

	switch {
	case !listed:
		return Unlisted
	case !onOffer:
		return Withdrawn
	case slices.ContainsFunc(l.OtherIdentifiers(offered, class), read):
		return Stale
	case l.Scheme(entry) != offered.Scheme(offer):
		return Latched
	default:
		return Current
	}
}

// OtherIdentifiers names the identifiers in the list's entry for a class that differ from those on offer.
func (l List) OtherIdentifiers(offered List, class string) []string {
	entry, listed := l.Find(class)
	offer, onOffer := offered.Find(class)

	if !listed || !onOffer {
		return nil
	}

	// An identifier that only the offer has belongs to a scheme that the entry does not use.
	if entry.ReplicationID == "" {
		offer.ReplicationID = ""
	}

	if entry.GroupReplicationID == "" {
		offer.GroupReplicationID = ""
	}

	return differingIdentifiers(entry, offer)
}
