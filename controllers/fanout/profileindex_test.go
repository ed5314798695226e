package fanout

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/test/seeded"
)

func TestTheIndexWakesAClusterOnlyWhenItsProfilesChange(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		l, model := newProfileIndex(), map[string][]string{}
		inUse := func() []string { return ramenconfig.Union(slices.Collect(maps.Values(model))...) }

		t.Repeat(map[string]func(*rapid.T){"event": func(t *rapid.T) {
			name := rapid.SampledFrom([]string{"work/a", "view/a", "work/b"}).Draw(t, "source")
			before := inUse()
			model[name] = rapid.SliceOfN(rapid.SampledFrom([]string{"x", "y", "z"}), 0, 3).Draw(t, "profiles")

			var vrgs []ramenconfig.VRGProfiles
			if len(model[name]) > 0 {
				vrgs = []ramenconfig.VRGProfiles{{VRG: name, Profiles: model[name]}}
			}

			if woken := l.record("east", source{name: name}, vrgs); woken == slices.Equal(before, inUse()) {
				t.Fatalf("from %q to %q, woken is %t", before, inUse(), woken)
			}

			if got := ramenconfig.Union(profilesIn(l.vrgs("east"))); !slices.Equal(got, inUse()) || len(l.vrgs("west")) > 0 {
				t.Fatalf("the index has %q, want %q on east alone", got, inUse())
			}
		}})
	})
}

const viewedVRG = `{"kind":"VolumeReplicationGroup","metadata":{"namespace":"shop","name":"web"},"spec":{"s3Profiles":["old"],"async":7}}`

func viewAnswering(status metav1.ConditionStatus, message string) *view.ManagedClusterView {
	v := &view.ManagedClusterView{}
	v.Spec.Scope.Kind = wire.KindVRG
	v.Status.Result = runtime.RawExtension{Raw: []byte(viewedVRG)}
	v.Status.Conditions = []metav1.Condition{{Type: view.ConditionProcessing, Status: status, Reason: view.ReasonReadFailed, Message: message}}

	return v
}

func TestAViewHoldsAProfileUntilItShowsTheVRGAbsent(t *testing.T) {
	for name, test := range map[string]struct {
		view *view.ManagedClusterView
		want []string
	}{
		"present": {viewAnswering(metav1.ConditionTrue, ""), []string{"old"}},
		"failed":  {viewAnswering(metav1.ConditionFalse, "timeout"), []string{"old"}},
		"absent":  {viewAnswering(metav1.ConditionFalse, `"web" not found`), nil},
	} {
		if got := profilesIn(vrgsOf(test.view)); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTheOutlineReadsRamensOwnFields(t *testing.T) {
	vrg := ramen.VolumeReplicationGroup{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	vrg.Spec.S3Profiles = []string{"east"}
	raw, err := json.Marshal(vrg)
	must(t, err)

	var got vrgOutline
	must(t, wire.Decode(raw, &got))

	if got.Metadata.Namespace != "shop" || got.Metadata.Name != "web" || !slices.Equal(got.Spec.S3Profiles, vrg.Spec.S3Profiles) {
		t.Errorf("got %+v", got)
	}
}

// BenchmarkProfileIndex shows that one VRG's event costs the same however many VRGs the cluster has.
func BenchmarkProfileIndex(b *testing.B) {
	for _, vrgs := range []int{10, 1000, 100_000} {
		b.Run(fmt.Sprint(vrgs), func(b *testing.B) {
			l, event := newProfileIndex(), viewAnswering(metav1.ConditionTrue, "")
			for i := range vrgs {
				l.record("east", source{name: fmt.Sprint(i)}, vrgsOf(event))
			}

			for b.Loop() {
				l.record("east", source{name: "0"}, vrgsOf(event))
			}
		})
	}
}
