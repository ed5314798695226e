package ocm

import (
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/peerclass"
)

// SchemeError is the latch's answer to a write that would change how a class is replicated.
type SchemeError struct{ Work, Class string }

func (e *SchemeError) Error() string {
	return fmt.Sprintf("refusing to change the scheme of StorageClass %q in ManifestWork %s", e.Class, e.Work)
}

// checkSchemes holds a VRG to the schemes that its DRPC's VRGs have had, whatever the plan has asked for. A VRG that is
// not the primary may also be brought into line with its peer, which is how one that Ramen's own hub let drift is mended.
func (s *Slot) checkSchemes(want *ramen.VolumeReplicationGroup) error {
	var own, peer peerclass.List

	if s.Stored != nil {
		own = peerclass.OfVRG(&s.Stored.VRG.Spec)
	}

	wanted := peerclass.OfVRG(&want.Spec)

	if s.Peer != nil && s.Peer.Stored != nil {
		peer = peerclass.OfVRG(&s.Peer.Stored.VRG.Spec)
	}

	follows := s.Peer != nil && s.Peer.Stored != nil &&
		(s.Stored == nil || s.Peer.Stored.VRG.Spec.ReplicationState == ramen.Primary)

	for _, class := range append(own.Classes(), wanted.Classes()...) {
		scheme, listed := schemeOf(wanted, class)
		theirs, listedByPeer := schemeOf(peer, class)

		if follows && listed == listedByPeer && scheme == theirs {
			continue
		}

		before, latched := schemeOf(own, class)
		if !latched {
			before, latched = schemeOf(s.Latched, class)
		}

		if latched && (!listed || scheme != before) {
			return &SchemeError{Work: s.String(), Class: class}
		}
	}

	return nil
}

func schemeOf(list peerclass.List, class string) (peerclass.Scheme, bool) {
	entry, listed := list.Find(class)
	if !listed {
		return peerclass.Scheme{}, false
	}

	return list.Scheme(entry), true
}
