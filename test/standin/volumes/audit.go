package volumes

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Allowance is a loss that the user has agreed to. With none, every write and every copy must survive.
type Allowance int

const (
	// UnsyncedWrites may be lost, as in a failover.
	UnsyncedWrites Allowance = 1 << iota
	// TestCopy lets a second workload run on the last sync, and its writes be discarded, as in a dry run.
	TestCopy
	// PeerCopy may be deleted, as when DR is disabled.
	PeerCopy
)

// audit follows the data of one namespace.
type audit struct {
	allowed    Allowance
	histories  map[string]*history // by PVC
	violations []error
}

// history is what must survive of one PVC.
type history struct {
	// current is the volume that the workload last started on, and written is all that the workload has there.
	current ID
	written Writes
	// synced is the last completed sync from the current volume or its predecessors, and replica is where it went.
	synced  Writes
	replica ID

	forgotten bool
}

func (s *Storage) auditOf(namespace string) *audit {
	if s.audits[namespace] == nil {
		s.audits[namespace] = &audit{histories: map[string]*history{}}
	}

	return s.audits[namespace]
}

func (s *Storage) historyOf(claim types.NamespacedName) *history {
	histories := s.auditOf(claim.Namespace).histories
	if histories[claim.Name] == nil {
		histories[claim.Name] = &history{}
	}

	return histories[claim.Name]
}

func (s *Storage) allows(claim types.NamespacedName, loss Allowance) bool {
	return s.auditOf(claim.Namespace).allowed&loss != 0
}

func (s *Storage) violate(claim types.NamespacedName, format string, args ...any) {
	if s.historyOf(claim).forgotten {
		return
	}

	a := s.auditOf(claim.Namespace)
	a.violations = append(a.violations,
		fmt.Errorf("%s, PVC %s: %s", time.Now().Format(time.TimeOnly), claim, fmt.Sprintf(format, args...)))
}

// auditStart checks the volume that a workload starts on.
func (s *Storage) auditStart(id ID) {
	v := s.volumes[id]
	h := s.historyOf(v.claim)

	required, what := h.written, "it had written"
	if s.allows(v.claim, UnsyncedWrites|TestCopy) {
		required, what = h.synced, "the last sync had"
	}

	switch {
	case len(v.writes) == 0 && len(h.written) > 0:
		s.violate(v.claim, "the workload started on the empty volume %s, and it had written %s", id, h.written)
	case !v.writes.Holds(required):
		s.violate(v.claim, "the workload started on %s with %s, and %s %s", id, v.writes, what, required)
	}

	if h.replica == id {
		h.replica = ID{}
	}

	if !s.allows(v.claim, TestCopy) {
		h.current, h.written = id, v.writes
	}
}

func (s *Storage) auditSync(from, to ID) {
	v := s.volumes[from]
	if h := s.historyOf(v.claim); h.current == from && v.writes.Holds(h.synced) {
		h.synced, h.replica = v.writes, to
	}
}

// auditReplacement checks a volume that has just been overwritten or deleted.
func (s *Storage) auditReplacement(id ID, before volume, how string) {
	h := s.historyOf(before.claim)

	after := s.volumes[id]
	switch {
	case after != nil && before.writes.Holds(h.synced) && !after.writes.Holds(h.synced):
		s.violate(before.claim, "%s held the last sync, %s, and was %s with %s", id, h.synced, how, after.writes)
	case before.writes.Holds(h.synced) && !s.survives(h.synced, ""):
		s.violate(before.claim, "%s was %s, and was the last copy of the last sync, %s", id, how, h.synced)
	case id == h.current && !s.allows(before.claim, UnsyncedWrites) && !s.survives(h.written, ""):
		s.violate(before.claim, "%s was %s, and was the only copy of %s", id, how, h.written)
	}
}

// survives reports whether any volume holds the writes: on one cluster, or on either if cluster is empty.
func (s *Storage) survives(writes Writes, cluster string) bool {
	for id, v := range s.volumes {
		if (cluster == "" || id.Cluster == cluster) && v.writes.Holds(writes) {
			return true
		}
	}

	return len(writes) == 0
}

func (s *Storage) auditDroppedCopy(id ID) {
	if v := s.volumes[id]; s.historyOf(v.claim).replica == id && !s.allows(v.claim, PeerCopy) {
		s.violate(v.claim, "the peer's copy, %s, was dropped while the application was protected", id)
	}
}

// Release notes that a volume has lost its PVC. Unless it is mirrored, no failover can find it any more.
func (s *Storage) Release(id ID) {
	defer s.lock()()

	if v := s.volumes[id]; v != nil && !v.mirrored {
		s.auditDroppedCopy(id)
	}
}

// Allow adds to the losses that a namespace may suffer, until its next Checkpoint. A failover ends a dry run.
func (s *Storage) Allow(namespace string, more Allowance) {
	defer s.lock()()

	a := s.auditOf(namespace)
	if more&UnsyncedWrites != 0 {
		a.allowed &^= TestCopy
	}

	a.allowed |= more
}

// Forget stops following a PVC that its user is about to delete for good.
func (s *Storage) Forget(namespace, claim string) {
	defer s.lock()()

	s.historyOf(types.NamespacedName{Namespace: namespace, Name: claim}).forgotten = true
}

// Violations returns each loss in a namespace that was not allowed when it happened.
func (s *Storage) Violations(namespace string) error {
	defer s.lock()()

	return errors.Join(s.auditOf(namespace).violations...)
}

// Checkpoint is a workload's data at one moment, by PVC.
type Checkpoint map[string]Writes

// Checkpoint fails unless the namespace's workload runs on that cluster alone, with each of its PVCs. It then ends
// the namespace's allowances, and returns the data.
func (s *Storage) Checkpoint(namespace, cluster string, claims ...string) (Checkpoint, error) {
	defer s.lock()()

	running := map[string]ID{}

	for id, v := range s.volumes {
		if !v.mounted || v.claim.Namespace != namespace || s.down[id.Cluster] {
			continue
		}

		if id.Cluster != cluster || v.isSecondary() {
			return nil, fmt.Errorf("the workload of PVC %s runs on %s, and should write on %s alone", v.claim, id, cluster)
		}

		running[v.claim.Name] = id
	}

	if i := slices.IndexFunc(claims, func(name string) bool { return running[name] == ID{} }); i >= 0 {
		return nil, fmt.Errorf("no workload runs on PVC %s/%s on %s", namespace, claims[i], cluster)
	}

	a, data := s.auditOf(namespace), Checkpoint{}

	a.allowed &^= TestCopy
	for name, id := range running {
		// A workload that never stopped, or a test copy that was kept, has had no start to make its volume current.
		if a.histories[name].current != id {
			s.auditStart(id)
		}

		data[name] = s.volumes[id].writes
	}

	a.allowed = 0

	return data, nil
}

// Reached fails unless a cluster has all the data of a checkpoint.
func (s *Storage) Reached(data Checkpoint, cluster string) error {
	defer s.lock()()

	for name, writes := range data {
		if !s.survives(writes, cluster) {
			return fmt.Errorf("the %s of PVC %s have not reached %s", writes, name, cluster)
		}
	}

	return nil
}

// Running lists the PVCs of a namespace that a workload writes to on a cluster.
func (s *Storage) Running(namespace, cluster string) []string {
	defer s.lock()()

	var names []string

	for id, v := range s.volumes {
		if v.mounted && !v.isSecondary() && v.claim.Namespace == namespace && id.Cluster == cluster {
			names = append(names, v.claim.Name)
		}
	}

	slices.Sort(names)

	return names
}
