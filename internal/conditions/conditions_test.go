package conditions

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestSetKeepsTheOrderAndTheTimeOfTheLastTransition(t *testing.T) {
	var list []metav1.Condition

	Set(&list, 1, time.Unix(10, 5), False("Available", "Deploying", "wait"))
	Set(&list, 1, time.Unix(10, 5), Unknown("PeerReady", "NotStarted", ""))
	Set(&list, 2, time.Unix(20, 5), True("PeerReady", "Success", "ready"))
	Set(&list, 2, time.Unix(20, 5), False("Available", "FailingOver", "wait again"))

	want := []metav1.Condition{
		{Type: "Available", Status: "False", Reason: "FailingOver", Message: "wait again", LastTransitionTime: metav1.Unix(10, 0)},
		{Type: "PeerReady", Status: "True", Reason: "Success", Message: "ready", LastTransitionTime: metav1.Unix(20, 0)},
	}
	want[0].ObservedGeneration, want[1].ObservedGeneration = 2, 2

	if diff := cmp.Diff(want, list); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSetCutsALongMessageBetweenCharacters(t *testing.T) {
	var list []metav1.Condition

	Set(&list, 1, time.Unix(10, 0), False("Validated", "Refused", strings.Repeat("é", MaxMessage)))

	if got := list[0].Message; len(got) > MaxMessage || len(got) < MaxMessage-utf8.UTFMax || !utf8.ValidString(got) {
		t.Errorf("the message has %d bytes, and valid UTF-8 is %t", len(got), utf8.ValidString(got))
	}
}

func TestFenceOf(t *testing.T) {
	for name, tt := range map[string]struct {
		spec       ramen.ClusterFenceState
		status     metav1.ConditionStatus
		generation int64
		want       Fence
	}{
		"never fenced":                     {"", "False", 2, Unfenced},
		"unfenced, and edited since":       {"Unfenced", "False", 1, Unfenced},
		"unfenced by hand":                 {"ManuallyUnfenced", "False", 2, Unfenced},
		"fenced":                           {"Fenced", "True", 2, Fenced},
		"fenced by hand":                   {"ManuallyFenced", "True", 2, Fenced},
		"being fenced":                     {"Fenced", "False", 2, MaybeFenced},
		"fenced, and edited since":         {"Fenced", "True", 1, MaybeFenced},
		"being unfenced":                   {"Unfenced", "Unknown", 2, MaybeFenced},
		"being unfenced by Ramen's hub":    {"Unfenced", "True", 2, MaybeFenced},
		"the field dropped, under a fence": {"", "Unknown", 2, MaybeFenced},
	} {
		cluster := &ramen.DRCluster{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Spec: ramen.DRClusterSpec{ClusterFence: tt.spec}}
		Set(&cluster.Status.Conditions, tt.generation, time.Unix(1, 0), New(ramen.DRClusterConditionTypeFenced, tt.status, "", ""))

		if got := FenceOf(cluster); got != tt.want {
			t.Errorf("%s: got %d, want %d", name, got, tt.want)
		}
	}

	if FenceOf(nil) != MaybeFenced || FenceOf(&ramen.DRCluster{}) != MaybeFenced {
		t.Error("a DRCluster that is missing, or has no status, has a known state")
	}
}
