// Package conditions sets the status conditions of every kind, and reads those that several decisions depend on.
package conditions

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/drlatch/drlatch/internal/bounded"
)

// MaxMessage is the most bytes that a message keeps. A message may quote a cluster or a user, and the API server refuses
// the whole status if one message is too long.
const MaxMessage = 4096

// New returns a condition that is ready for Set.
func New(conditionType string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: status, Reason: reason, Message: message}
}

// True returns a condition that holds.
func True(conditionType, reason, message string) metav1.Condition {
	return New(conditionType, metav1.ConditionTrue, reason, message)
}

// False returns a condition that does not hold.
func False(conditionType, reason, message string) metav1.Condition {
	return New(conditionType, metav1.ConditionFalse, reason, message)
}

// Unknown returns a condition that cannot be evaluated yet.
func Unknown(conditionType, reason, message string) metav1.Condition {
	return New(conditionType, metav1.ConditionUnknown, reason, message)
}

// Set records a condition that was evaluated at the generation. A condition keeps its place in the list, and a new one
// goes last. The transition time becomes now only if the status changes.
func Set(list *[]metav1.Condition, generation int64, now time.Time, condition metav1.Condition) {
	condition.ObservedGeneration = generation
	condition.Message = bounded.Text(MaxMessage, condition.Message)
	// The API server stores whole seconds, and a finer time would differ from the stored one for ever.
	condition.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
	meta.SetStatusCondition(list, condition)
}

// Find returns the zero condition for one that is missing.
func Find(list []metav1.Condition, conditionType string) metav1.Condition {
	return ptr.Deref(meta.FindStatusCondition(list, conditionType), metav1.Condition{})
}
