package clusterplan

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/drlatch/drlatch/internal/feature"
)

var release421 = feature.Support{Known: true, Missing: []feature.Feature{feature.DryRun, feature.GlobalGroups}}

func TestWhatIsKnownOfTheOperator(t *testing.T) {
	silent, upgraded := errors.New("no answer"), feature.Support{Known: true}

	for name, tt := range map[string]struct {
		then Cluster
		want feature.Support
	}{
		"it is upgraded":      {Cluster{Available: true, Operator: upgraded}, upgraded},
		"its view fails":      {Cluster{Available: true, OperatorError: silent}, feature.Support{}},
		"its cluster is lost": {Cluster{OperatorError: silent}, release421},
	} {
		seen := validCluster()
		seen.Available, seen.Operator = true, release421
		seen.DRCluster.Status = seen.Next().Status

		seen.Available, seen.Operator, seen.OperatorError = tt.then.Available, tt.then.Operator, tt.then.OperatorError
		seen.DRCluster.Status = seen.Next().Status

		if diff := cmp.Diff(tt.want, feature.Of(seen.DRCluster), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
