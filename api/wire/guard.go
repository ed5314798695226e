package wire

// AnnotationDefaultProfile on a RamenConfig's ConfigMap names the S3 profile for objects that are created without one.
const AnnotationDefaultProfile = "drlatch.io/default-s3-profile"

// AnnotationRelocateAppliedBy on a DRPC names the field manager whose server-side apply had set the action Relocate,
// when another writer changed the action. The guard sets it, to tell that manifest from a new order when it is applied again.
const AnnotationRelocateAppliedBy = "drlatch.io/relocate-applied-by"

// VerbOverride is the RBAC verb that lets a user's AnnotationOverride count.
const VerbOverride = "override"

// Reasons of the events that the guard leaves on an object.
const (
	ReasonOverridden   = "Overridden"
	ReasonWriteRefused = "WriteRefused"
	ReasonUnenforced   = "Unenforced"
)
