package wire

// Reasons of the events that the quota component emits.
const (
	// ReasonUsageDrift is given on a StoragePolicyUsage that differs from its volumes, in report mode.
	ReasonUsageDrift = "UsageDrift"
	// ReasonSnapshotSizeUnknown is given on a StoragePolicyUsage when it gains the missing-capacity annotation.
	ReasonSnapshotSizeUnknown = "SnapshotSizeUnknown"
	// ReasonUsageMissing is given on a CNSVolumeInfo whose snapshots no StoragePolicyUsage records.
	ReasonUsageMissing = "UsageMissing"
)
