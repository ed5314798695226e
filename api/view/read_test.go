package view_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/view"
)

func TestRead(t *testing.T) {
	const failed, result = "failed to get resource with err: ", `{"name":"shop"}`

	for name, c := range map[string]struct {
		status                  metav1.ConditionStatus
		reason, message, result string
		unavailable             bool
		want                    view.Presence
	}{
		"read":                {status: "True", reason: view.ReasonRead, result: result, want: view.Present},
		"read, then cut off":  {status: "True", reason: view.ReasonRead, result: result, unavailable: true},
		"read as garbage":     {status: "True", reason: view.ReasonRead, result: `{"name":7}`},
		"read with no result": {status: "True", reason: view.ReasonRead},
		"never answered":      {result: result},
		"timed out":           {status: "False", reason: view.ReasonReadFailed, message: failed + "context deadline exceeded", result: result},
		"of an unknown kind":  {status: "False", reason: view.ReasonUnknownKind, message: "kind not found"},
		"deleted": {
			status: "False", reason: view.ReasonReadFailed, message: failed + `"shop" not found`, result: result, want: view.Absent,
		},
		"deleted, then cut off": {status: "False", reason: view.ReasonReadFailed, message: failed + `"shop" not found`, unavailable: true},
		"not served": {
			status: "False", reason: view.ReasonReadFailed, message: failed + "the server could not find the requested resource", want: view.Absent,
		},
	} {
		v := &view.ManagedClusterView{}
		v.Status.Result.Raw = []byte(c.result)

		if c.status != "" {
			v.Status.Conditions = []metav1.Condition{{Type: view.ConditionProcessing, Status: c.status, Reason: c.reason, Message: c.message}}
		}

		object, got := view.Read[metav1.ObjectMeta](v, !c.unavailable)
		if got != c.want || (object != nil) != (got == view.Present) {
			t.Errorf("%s: got %v and %v, want %v", name, got, object, c.want)
		}
	}
}
