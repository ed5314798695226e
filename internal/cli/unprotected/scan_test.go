package unprotected

import (
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/managed"
	"github.com/drlatch/drlatch/test/standin/upstream"
)

func TestWhatBecomesOfAPVC(t *testing.T) {
	excuse := map[string]string{wire.AnnotationUnprotectedReason: "a cache"}
	unlisted := func(v *scan) { v.vrgs[0].Status.ProtectedPVCs = nil }

	for name, tc := range map[string]struct {
		change func(*scan)
		want   string
	}{
		"listed":       {func(*scan) {}, "protected"},
		"no VRG":       {func(v *scan) { v.vrgs = nil }, "NotReplicated"},
		"not taken up": {unlisted, "NotReplicated"},
		"a stalled VRG": {func(v *scan) {
			v.vrgs[0].Status.Conditions = []metav1.Condition{{Type: wire.ConditionDataReady, Status: metav1.ConditionFalse}}
		}, "NotReplicated"},
		"a VRG that is going": {func(v *scan) { v.vrgs[0].DeletionTimestamp = new(metav1.Now()) }, "NotReplicated"},
		"a typo": {func(v *scan) {
			unlisted(v)
			v.drpcs[0].Spec.PVCSelector.MatchLabels = map[string]string{"a": "b"}
		}, "NotSelected"},
		"no DRPC":             {func(v *scan) { v.vrgs, v.drpcs = nil, nil }, "NoDRPC"},
		"a namesake":          {func(v *scan) { v.pvcs[0].Namespace = "blog" }, "NoDRPC"},
		"no peer":             {func(v *scan) { unlisted(v); v.pvcs[0].Spec.StorageClassName = new("local") }, "NoPeerClass"},
		"in no policy":        {func(v *scan) { v.vrgs, v.cluster.Name = nil, "north" }, "NoPeerClass"},
		"a secondary's":       {func(v *scan) { v.vrgs[0].Spec.ReplicationState = ramen.Secondary }, "left out"},
		"a secondary's stray": {func(v *scan) { unlisted(v); v.vrgs[0].Spec.ReplicationState = ramen.Secondary }, "NotReplicated"},
		"the system's":        {func(v *scan) { v.pvcs[0].Namespace = "openshift-monitoring" }, "left out"},
		"excused":             {func(v *scan) { unlisted(v); v.pvcs[0].Annotations = excuse }, "excused"},
		"its namespace excused": {func(v *scan) {
			v.vrgs, v.namespaces = nil, []corev1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: "shop", Annotations: excuse}}}
		}, "excused"},
	} {
		hub, data := upstream.Hub("shop"), metav1.ObjectMeta{Namespace: "shop", Name: "data"}
		v := &scan{
			cluster: managed.Cluster{Name: "east"}, policies: hub.Policies, drpcs: hub.DRPCs,
			pvcs: []corev1.PersistentVolumeClaim{{ObjectMeta: data, Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("block")}}},
			vrgs: []ramen.VolumeReplicationGroup{{
				ObjectMeta: data, Status: ramen.VolumeReplicationGroupStatus{ProtectedPVCs: []ramen.ProtectedPVC{{Name: "data"}}},
			}},
		}
		tc.change(v)

		if got := fate(v.claims()[v.pvcs[0].Namespace]); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func fate(claims []claim) string {
	switch {
	case len(claims) == 0:
		return "left out"
	case claims[0].protected:
		return "protected"
	case claims[0].excused:
		return "excused"
	default:
		return string(claims[0].reason)
	}
}
