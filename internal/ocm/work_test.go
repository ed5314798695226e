package ocm_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/internal/ocm"
)

func TestTrimWorkKeepsWhatIsRead(t *testing.T) {
	ofApplication := ocm.DRPCAnnotations(&metav1.ObjectMeta{Namespace: "shop", Name: "shop"})

	for name, c := range map[string]struct {
		annotations map[string]string
		applied     metav1.ConditionStatus
		kept        int
	}{
		"applied":      {ofApplication, metav1.ConditionTrue, 0},
		"refused":      {ofApplication, metav1.ConditionFalse, 1},
		"a stranger's": {nil, metav1.ConditionTrue, 0},
		"a cluster's":  {ocm.DRClusterAnnotations("east"), metav1.ConditionTrue, 1},
	} {
		conditions := []metav1.Condition{{Type: workv1.WorkApplied, Status: c.applied, Message: "the cluster's words"}}
		work := workOf()
		work.Annotations, work.Status.Conditions = c.annotations, conditions
		work.Status.ResourceStatus.Manifests = []workv1.ManifestCondition{{Conditions: conditions}}

		ocm.TrimWork(work)

		if got := len(work.Status.ResourceStatus.Manifests); got != c.kept {
			t.Errorf("%s: kept %d reports, want %d", name, got, c.kept)
		}
	}
}
