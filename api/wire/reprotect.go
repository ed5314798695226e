package wire

// Annotations that `drlatch reprotect` puts on the DRPC that it saves and creates. They let it resume.
const (
	// AnnotationReplaces is the UID of the DRPC that this one takes the place of.
	AnnotationReplaces = "drlatch.io/replaces"
	// AnnotationPolicyUID is the UID of the DRPolicy, which ties a saved DRPC to its hub.
	AnnotationPolicyUID = "drlatch.io/policy-uid"
)
