package view

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
)

// Presence is what a view proves about its object.
type Presence int

// Nothing may be deleted, rebuilt or declared done from Unknown, so it is the zero value.
const (
	Unknown Presence = iota
	Present
	Absent
)

func (p Presence) String() string {
	return [...]string{"Unknown", "Present", "Absent"}[p]
}

// Read returns the viewed object, if it is Present. A nil view is Unknown. So is every view of a cluster that is not
// available, since a disconnected agent leaves its last answer standing.
func Read[T any](v *ManagedClusterView, clusterAvailable bool) (*T, Presence) {
	if v == nil || !clusterAvailable {
		return nil, Unknown
	}

	answer := meta.FindStatusCondition(v.Status.Conditions, ConditionProcessing)

	switch {
	case answer == nil:
		return nil, Unknown
	case answer.Status == metav1.ConditionTrue:
		object := new(T)
		if wire.Decode(v.Status.Result.Raw, object) != nil {
			return nil, Unknown
		}

		return object, Present
	case answer.Reason == ReasonReadFailed && saysNotFound(answer.Message):
		return nil, Absent
	default:
		return nil, Unknown
	}
}

// Trouble says why a view that was answered is Unknown, or returns "" if it has had no answer.
func Trouble[T any](v *ManagedClusterView) string {
	answer := meta.FindStatusCondition(v.Status.Conditions, ConditionProcessing)
	if answer == nil {
		return ""
	}

	if answer.Status != metav1.ConditionTrue {
		return answer.Message
	}

	if err := wire.Decode(v.Status.Result.Raw, new(T)); err != nil {
		return err.Error()
	}

	return ""
}

// The agent reports absence only in the text of its error.
func saysNotFound(message string) bool {
	return strings.HasSuffix(message, "not found") ||
		strings.HasSuffix(message, "the server could not find the requested resource")
}
