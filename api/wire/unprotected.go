package wire

// AnnotationUnprotectedReason says why a managed cluster's namespace or PVC needs no protection. With any
// text there, `drlatch unprotected` leaves it out.
const AnnotationUnprotectedReason = "drlatch.io/unprotected-reason"

// LabelProtectedBy is what `drlatch unprotected` suggests to label PVCs with, where a DRPC must select only some.
const LabelProtectedBy = "drlatch.io/protected-by"

// The label that VolSync puts on the PVCs that it makes for itself.
const (
	LabelCreatedBy   = "app.kubernetes.io/created-by"
	CreatedByVolSync = "volsync"
)
