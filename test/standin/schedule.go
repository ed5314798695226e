package standin

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// syncInterval stands for every scheduling interval.
	syncInterval = 5 * time.Minute
	// writeInterval is the time between a workload's writes.
	writeInterval = 100 * time.Millisecond
)

// SkipToNextSync lets the scheduling interval of a namespace's volumes run out now, which spares a test the wait.
// It starts no sync that the schedule would not have started.
func (s *Site) SkipToNextSync(namespace string) {
	s.syncTimes.set(client.ObjectKey{Namespace: namespace}, time.Now())
}

// syncIsDue says whether a PVC's schedule calls for a sync, given the last one that its status reports.
func (s *Site) syncIsDue(claim client.ObjectKey, reported *metav1.Time) bool {
	last := s.syncTimes.get(claim)

	return reported == nil || time.Since(last) >= syncInterval || s.syncTimes.get(client.ObjectKey{Namespace: claim.Namespace}).After(last)
}

// synced counts the schedule from a sync's start. A skip that came while it ran is for writes that it may have missed.
func (s *Site) synced(claim client.ObjectKey, started time.Time) *metav1.Time {
	s.syncTimes.set(claim, started)

	return new(metav1.Now())
}
