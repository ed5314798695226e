// Package volumes is the data in the sandbox. Each volume holds numbered writes, which workloads append and
// replication copies. The package does no I/O: the stand-ins of the CSI driver, csi-addons, VolSync and the kubelet
// act on it, and it audits every change as it happens.
package volumes

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Writes is the content of a volume. No number is used twice, and a volume is only appended to or replaced whole.
type Writes []int

// Holds reports whether w has every one of other's writes.
func (w Writes) Holds(other Writes) bool {
	n := len(other)

	return n == 0 || len(w) >= n && w[n-1] == other[n-1]
}

func (w Writes) String() string {
	if len(w) == 0 {
		return "no writes"
	}

	return fmt.Sprintf("%d writes (#%d to #%d)", len(w), w[0], w[len(w)-1])
}

// ID names a volume or a snapshot. The two images of a mirrored volume have the same handle.
type ID struct{ Cluster, Handle string }

func (id ID) String() string { return id.Handle + " on " + id.Cluster }

type volume struct {
	// claim is the workload's PVC that the writes were made through.
	claim   types.NamespacedName
	writes  Writes
	mounted bool
	mirror
}

// Storage is the storage systems of two clusters, and the link between them. It is safe for concurrent use.
type Storage struct {
	peers map[string]string

	mu        sync.Mutex
	volumes   map[ID]*volume
	down      map[string]bool // by cluster
	stalled   map[string]bool // by namespace
	lastWrite int
	audits    map[string]*audit // by namespace
}

// New returns the empty storage of two clusters.
func New(first, second string) *Storage {
	return &Storage{
		peers:   map[string]string{first: second, second: first},
		volumes: map[ID]*volume{}, down: map[string]bool{}, stalled: map[string]bool{}, audits: map[string]*audit{},
	}
}

// Peer returns the other cluster.
func (s *Storage) Peer(cluster string) string { return s.peers[cluster] }

func (s *Storage) lock() (unlock func()) {
	s.mu.Lock()

	return s.mu.Unlock
}

func (s *Storage) find(id ID) (*volume, error) {
	if v := s.volumes[id]; v != nil {
		return v, nil
	}

	return nil, fmt.Errorf("there is no volume %s", id)
}

// SetDown says whether a cluster is dead. A dead cluster's workloads write nothing, and no sync reaches it.
func (s *Storage) SetDown(cluster string, down bool) {
	defer s.lock()()

	s.down[cluster] = down
}

// Stall keeps the writes of a namespace from crossing between the clusters, until undone.
func (s *Storage) Stall(namespace string) (undo func()) {
	set := func(stalled bool) {
		defer s.lock()()

		s.stalled[namespace] = stalled
	}
	set(true)

	return func() { set(false) }
}

// Create makes an empty volume, unless it exists.
func (s *Storage) Create(id ID) {
	defer s.lock()()

	if s.volumes[id] == nil {
		s.volumes[id] = &volume{}
	}
}

// Copy replaces the content of one volume or snapshot, which it creates if need be, with that of another.
// Between clusters that is a sync.
func (s *Storage) Copy(from, to ID) error {
	defer s.lock()()

	return s.transfer(from, to)
}

func (s *Storage) transfer(from, to ID) error {
	source, err := s.find(from)
	if err != nil {
		return err
	}

	if from.Cluster != to.Cluster && (s.down[from.Cluster] || s.down[to.Cluster] || s.stalled[source.claim.Namespace]) {
		return errors.New("the peer cluster cannot be reached")
	}

	if s.volumes[to] == nil {
		s.volumes[to] = &volume{}
	}

	target := s.volumes[to]
	before := *target

	target.writes = slices.Clip(source.writes)
	if len(source.writes) > 0 {
		target.claim = source.claim
	}

	s.auditReplacement(to, before, "overwritten from "+from.String())

	if from.Cluster != to.Cluster {
		s.auditSync(from, to)
	}

	return nil
}

// Delete destroys a volume or a snapshot. As in Ceph, a secondary image outlives its PV, and goes with its primary.
func (s *Storage) Delete(id ID) {
	defer s.lock()()

	if v := s.volumes[id]; v != nil && !v.isSecondary() {
		s.unmirror(id)
		s.destroy(id)
	}
}

func (s *Storage) destroy(id ID) {
	before := *s.volumes[id]
	delete(s.volumes, id)
	s.auditReplacement(id, before, "deleted")
}

// Mount starts a workload on a volume. It writes at once, at every Write, and once more as it stops.
func (s *Storage) Mount(id ID, claim types.NamespacedName) error {
	defer s.lock()()

	v, err := s.find(id)
	switch {
	case err != nil:
		return err
	case v.isSecondary():
		return fmt.Errorf("volume %s is not primary", id)
	case !v.mounted:
		v.claim, v.mounted = claim, true

		s.auditStart(id)
		s.write(id)
	}

	return nil
}

// Unmount stops the workload on a volume.
func (s *Storage) Unmount(id ID) {
	defer s.lock()()

	if v := s.volumes[id]; v != nil && v.mounted {
		s.write(id)

		v.mounted = false
	}
}

// Write has every running workload make one write.
func (s *Storage) Write() {
	defer s.lock()()

	for id, v := range s.volumes {
		if v.mounted && !s.down[id.Cluster] {
			s.write(id)
		}
	}
}

func (s *Storage) write(id ID) {
	v := s.volumes[id]
	if v.isSecondary() {
		return
	}

	s.lastWrite++

	v.writes = append(v.writes, s.lastWrite)
	if h := s.historyOf(v.claim); h.current == id {
		h.written = v.writes
	}
}
