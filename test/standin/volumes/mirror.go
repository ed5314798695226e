package volumes

import "errors"

// mirror is a volume's part in native replication, which follows Ceph's snapshot mirroring.
type mirror struct {
	mirrored, primary bool
	// unsent is set from a demotion until the peer has the last writes.
	unsent bool
	// diverged is set on a secondary image with writes that the primary lacks. It takes no sync until resync is set.
	diverged, resync bool
}

func (m mirror) isSecondary() bool { return m.mirrored && !m.primary }

// Health is the state of a secondary image.
type Health int

// A Degraded image has not sent its last writes yet, or has diverged and was not told to resync.
const (
	InSync Health = iota
	Resyncing
	Degraded
)

func (s *Storage) peerImage(id ID) (ID, *volume) {
	peer := ID{s.peers[id.Cluster], id.Handle}

	return peer, s.volumes[peer]
}

// Promote makes a volume a primary image. Like csi-addons, it uses force if the peer has not stepped down.
func (s *Storage) Promote(id ID) error {
	defer s.lock()()

	v, err := s.find(id)
	if err != nil || v.primary {
		return err
	}

	v.mirror = mirror{mirrored: true, primary: true}

	if _, peer := s.peerImage(id); peer != nil && peer.unsent {
		peer.unsent, peer.diverged = false, true
	}

	return nil
}

// Mirror sends an image's writes to its peer.
func (s *Storage) Mirror(id ID) error {
	defer s.lock()()

	return s.send(id)
}

func (s *Storage) send(id ID) error {
	to, peer := s.peerImage(id)
	if peer != nil && (!peer.isSecondary() || peer.diverged && !peer.resync) {
		return errors.New("split brain")
	}

	if err := s.transfer(id, to); err != nil {
		return err
	}

	s.volumes[to].mirror = mirror{mirrored: true}

	return nil
}

// Demote makes a volume a secondary image. With resync, writes that the primary lacks are discarded.
func (s *Storage) Demote(id ID, resync bool) (Health, error) {
	defer s.lock()()

	v, err := s.find(id)
	if err != nil {
		return Degraded, err
	}

	from, peer := s.peerImage(id)

	peerIsPrimary := peer != nil && peer.primary
	if !v.isSecondary() {
		v.mirror = mirror{mirrored: true, diverged: peerIsPrimary, unsent: !peerIsPrimary}
	}

	v.resync = v.diverged && (v.resync || resync)
	switch {
	case v.unsent && s.send(id) == nil:
		v.unsent = false
	case v.resync && (!peerIsPrimary || s.send(from) != nil):
		return Resyncing, nil
	case v.unsent || v.diverged:
		return Degraded, nil
	}

	return InSync, nil
}

// Unmirror ends the replication of a primary image, which deletes its secondary. On a secondary it does nothing.
func (s *Storage) Unmirror(id ID) {
	defer s.lock()()

	s.unmirror(id)
}

func (s *Storage) unmirror(id ID) {
	v := s.volumes[id]
	if v == nil || !v.primary {
		return
	}

	v.mirror = mirror{}

	if to, peer := s.peerImage(id); peer != nil && peer.isSecondary() {
		s.auditDroppedCopy(to)
		s.destroy(to)
	}
}
