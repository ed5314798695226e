package wire

// Annotations with which a user puts applications in order.
const (
	// AnnotationAfter lists, with commas, the DRPCs whose workloads start before this one's, and stop after it.
	AnnotationAfter = "drlatch.io/after"
	// AnnotationReadyWhen lists, with commas, the objects whose readiness means that the application is up.
	AnnotationReadyWhen = "drlatch.io/ready-when"
)

// Annotations from which a DRRecord is made, and a drill is ended. Each holds JSON.
const (
	// AnnotationOrderedBy says who gave the DRPC its action. The guard sets it, and undoes any edit.
	AnnotationOrderedBy = "drlatch.io/ordered-by"
	// AnnotationLastMove describes the last action that placed the workload, so that its record survives a crash.
	AnnotationLastMove = "drlatch.io/last-move"
	// AnnotationDrill holds what the DRPC asked for before a drill. While it is there, the test cannot become real.
	AnnotationDrill = "drlatch.io/drill"
)

// Progressions that drlatch adds to Ramen's.
const (
	ProgressionWaitOnStartOrder = "WaitOnStartOrder"
	ProgressionWaitOnStopOrder  = "WaitOnStopOrder"
)

// Conditions of a DRPC that has a start order, and their reasons.
const (
	ConditionStartOrderValid = "StartOrderValid"
	ConditionStartedInOrder  = "StartedInOrder"
	ConditionStoppedInOrder  = "StoppedInOrder"
	ConditionWorkloadReady   = "WorkloadReady"

	ReasonWaiting  = "Waiting"
	ReasonTimedOut = "TimedOut"
	ReasonReady    = "Ready"
)

// Reasons of the events that an action leaves on its DRPC.
const (
	ReasonApplicationUp = "ApplicationUp"
	ReasonActionEnded   = "ActionEnded"
)
