// Package agents holds how OCM's agents pace themselves and read status feedback. The stand-ins share it with the
// benchmarks' clusters, which live in memory.
package agents

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/flowcontrol"
)

const (
	// WorkRequestsPerSecond is what the work agent allows itself against its own cluster, and again against the hub.
	WorkRequestsPerSecond = 50
	// WorkWorkers is how many works the agent applies at once, and also how many it reads the status of.
	WorkWorkers = 10
	// MaxWatches is in how many namespaces the work agent watches for feedback. It polls in the others.
	MaxWatches = 50

	// StorageStep is how long paced storage takes to promote or demote a volume.
	StorageStep = 2 * time.Second
)

// NewWorkBudget returns one of the work agent's two limits.
func NewWorkBudget() flowcontrol.RateLimiter {
	return flowcontrol.NewTokenBucketRateLimiter(WorkRequestsPerSecond, 2*WorkRequestsPerSecond)
}

// NewViewBudget returns the limit on one cluster's view reads.
func NewViewBudget() flowcontrol.RateLimiter { return flowcontrol.NewTokenBucketRateLimiter(5, 10) }

// UntilStatusSync returns when the work agent reads a work's objects again by itself.
func UntilStatusSync() time.Duration { return wait.Jitter(10*time.Second, 0.9) }

// ViewSchedule says whether the agent reads a view now, and when it looks at it again. It makes no read within one interval
// of the last change between success and failure.
func ViewSchedule(intervalSeconds int32, conditions []metav1.Condition) (read bool, again time.Duration) {
	interval := cmp.Or(time.Duration(intervalSeconds)*time.Second, 30*time.Second)

	if len(conditions) > 0 {
		if left := time.Until(conditions[0].LastTransitionTime.Add(interval)); left > 0 {
			return false, left
		}
	}

	return true, interval
}
