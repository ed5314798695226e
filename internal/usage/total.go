package usage

import (
	"math"
	"slices"

	"github.com/drlatch/drlatch/api/cns"
)

// Size is what one volume adds to its account.
type Size struct {
	Bytes int64 `json:"bytes"`
	// Unknown means that the snapshots could not be measured. Bytes is then the last measurement, if any.
	Unknown bool `json:"unknown,omitempty"`
}

// SizeOf returns the size of a volume's snapshots.
func SizeOf(volume *cns.VolumeInfo) Size {
	spec := &volume.Spec
	if spec.SnapshotSize == "" {
		// New volumes and file volumes are invalid too, but have never been measured.
		return Size{Unknown: !spec.ValidSnapshotSize && spec.SnapshotTime != ""}
	}

	bytes, readable := spec.SnapshotSize.Bytes()

	return Size{Bytes: bytes, Unknown: !spec.ValidSnapshotSize || !readable}
}

// Total is what an account's usage should record.
type Total struct {
	Bytes int64
	// Unknown names the volumes of unknown size, in order.
	Unknown []string
}

// Sum adds up the volumes of one account.
func Sum(volumes []cns.VolumeInfo) Total {
	var total Total

	for i := range volumes {
		size := SizeOf(&volumes[i])

		total.Bytes = add(total.Bytes, size.Bytes)
		if size.Unknown {
			total.Unknown = append(total.Unknown, volumes[i].Name)
		}
	}

	slices.Sort(total.Unknown)

	return total
}

// add stops at the largest int64, so that an absurd size cannot wrap a total round to a small one.
func add(a, b int64) int64 {
	return a + min(b, math.MaxInt64-a)
}

// Flagged reports whether the usage should carry cns.AnnotationMissingSnapshotCapacity.
func (t Total) Flagged() bool { return len(t.Unknown) > 0 }

// Empty reports whether there is nothing to record.
func (t Total) Empty() bool { return t.Bytes == 0 && !t.Flagged() }

// Record returns what should replace a usage's recorded quantities. It keeps the spelling of one that is right.
func (t Total) Record(recorded cns.QuotaUsage) cns.QuotaUsage {
	if used, ok := recorded.Used.Bytes(); !ok || used != t.Bytes {
		recorded.Used = cns.QuantityOf(t.Bytes)
	}

	if recorded.Reserved == "" {
		// The syncer resets used to 0 when it finds no reserved.
		recorded.Reserved = cns.QuantityOf(0)
	}

	return recorded
}

// Drift is how a usage differs from its total. The zero value means that they agree.
type Drift struct {
	// Bytes is the recorded size less the true one. A recorded size that is absent or unusable counts as 0.
	Bytes int64 `json:"bytes"`
	// Flag means that the annotation is wrong, either way.
	Flag bool `json:"annotation"`
}

// DriftOf compares a usage with the total.
func (t Total) DriftOf(u *cns.StoragePolicyUsage) Drift {
	used, _ := u.Status.QuotaUsage.Used.Bytes()
	value, present := u.Annotations[cns.AnnotationMissingSnapshotCapacity]

	return Drift{Bytes: used - t.Bytes, Flag: present != t.Flagged() || present && value != "true"}
}
