package peerclass

import (
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// Drift compares a VRG's entry for a class with what the policy offers today. Where they differ, it returns a reason
// of the condition PeerClassesCurrent, and the difference in words.
func (l List) Drift(policy *ramen.DRPolicy, class string) (reason, finding string) {
	const hangs = "and stale ones can hang a failover"

	offers := l.Offered(policy)
	if _, ok := offers.Find(class); !ok {
		offers = OfPolicy(policy)
	}

	entry, _ := l.Find(class)
	offer, offered := offers.Find(class)

	switch standing := l.Standing(offers, class); {
	case standing == Current:
		return "", ""
	case standing == Withdrawn:
		return wire.ReasonClassNotOffered, fmt.Sprintf("StorageClass %q is no longer offered by the policy", class)
	case !offered:
		return wire.ReasonClassNotOffered, fmt.Sprintf("StorageClass %q has no peerClass in the VRG or in the policy", class)
	case standing == Unlisted:
		return wire.ReasonSchemeLatched, fmt.Sprintf("StorageClass %q is offered as %s, which does not fit how the VRG runs",
			class, offers.Scheme(offer))
	case l.Scheme(entry) == offers.Scheme(offer):
		return wire.ReasonStaleIdentifiers, fmt.Sprintf("StorageClass %q has other identifiers in the policy now, %s", class, hangs)
	}

	finding = fmt.Sprintf("StorageClass %q stays on %s, while the policy now offers %s", class, l.Scheme(entry), offers.Scheme(offer))
	if l.Standing(offers, class) == Stale {
		finding += " under other identifiers, " + hangs
	}

	return wire.ReasonSchemeLatched, finding
}
