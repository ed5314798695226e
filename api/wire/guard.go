package wire

// AnnotationDefaultProfile on a RamenConfig's ConfigMap names the S3 profile for objects that are created without one.
const AnnotationDefaultProfile = "drlatch.io/default-s3-profile"

// VerbOverride is the RBAC verb that lets a user's AnnotationOverride count.
const VerbOverride = "override"

// Reasons of the events that the guard leaves on an object.
const (
	ReasonOverridden   = "Overridden"
	ReasonWriteRefused = "WriteRefused"
	ReasonUnenforced   = "Unenforced"
)
