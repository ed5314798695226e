// Package peerclass says what a peerClass means for a volume, and compares, merges and discovers lists of them.
package peerclass

import (
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// Scheme is the part of a peerClass that cannot change under a protected workload without voiding its protection.
type Scheme struct {
	Sync      bool
	Native    bool
	Offloaded bool
	Global    bool
	Grouping  bool
}

// Scheme returns the scheme of one of the list's entries.
func (l List) Scheme(entry ramen.PeerClass) Scheme {
	return Scheme{
		Sync:      l.Sync,
		Native:    entry.ReplicationID != "",
		Offloaded: entry.Offloaded,
		Global:    entry.Global,
		Grouping:  entry.Grouping,
	}
}

// String gives the scheme in words. Different schemes have different words.
func (s Scheme) String() string {
	words := []string{"async " + string(s.Mechanism(false))}
	if s.Sync {
		words[0] = string(Synchronous)
	}

	if s.Sync && s.Offloaded {
		words = append(words, "offloaded")
	}

	if s.Native && (s.Sync || s.Offloaded) {
		words = append(words, "with a replicationID")
	}

	if s.Grouping {
		words = append(words, "grouped")
	}

	if s.Global {
		words = append(words, "global")
	}

	return strings.Join(words, ", ")
}

// Mechanism is what the dr-cluster operator does with a PVC.
type Mechanism string

// The mechanisms, in words.
const (
	Synchronous       Mechanism = "sync (Metro) replication"
	VolumeReplication Mechanism = "native VolumeReplication"
	Offloaded         Mechanism = "offloaded group replication"
	VolSync           Mechanism = "VolSync with snapshots"
)

// Mechanism returns how the scheme's PVCs are replicated. The use-volsync annotation has no hold on offloaded classes.
func (s Scheme) Mechanism(forceVolSync bool) Mechanism {
	switch {
	case s.Sync:
		return Synchronous
	case s.Offloaded:
		return Offloaded
	case s.Native && !forceVolSync:
		return VolumeReplication
	default:
		return VolSync
	}
}

// ForcesVolSync reads the use-volsync annotation, which arrives as an empty string when it is unset.
func ForcesVolSync(annotations map[string]string) bool {
	return annotations[wire.AnnotationUseVolSync] == wire.True
}
