package record

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/drlatch/drlatch/api/v1alpha1"
)

// Retention says which records are kept. Zero stands for no limit.
type Retention struct {
	MaxAge  time.Duration
	PerDRPC int
}

// TooOld reports whether a record is past the age limit.
func (r Retention) TooOld(record *v1alpha1.DRRecord, now time.Time) bool {
	return r.MaxAge > 0 && now.Sub(record.Spec.Ordered.Time) > r.MaxAge
}

// Expired returns the records that are too old, and those of each DRPC beyond its newest.
func (r Retention) Expired(records []*v1alpha1.DRRecord, now time.Time) []*v1alpha1.DRRecord {
	newestFirst := slices.SortedStableFunc(slices.Values(records), func(a, b *v1alpha1.DRRecord) int {
		return b.Spec.Ordered.Compare(a.Spec.Ordered.Time)
	})
	seen := map[types.NamespacedName]int{}

	return slices.DeleteFunc(newestFirst, func(record *v1alpha1.DRRecord) bool {
		drpc := types.NamespacedName{Namespace: record.Namespace, Name: record.Spec.DRPC}
		seen[drpc]++

		return !r.TooOld(record, now) && (r.PerDRPC <= 0 || seen[drpc] <= r.PerDRPC)
	})
}
