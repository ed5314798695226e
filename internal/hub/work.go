package hub

import (
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/ocm"
)

// ObserveWork adds the agent's answer to a work, which may be nil.
func ObserveWork(work *workv1.ManifestWork) clusterplan.Work {
	if work == nil {
		return clusterplan.Work{}
	}

	return clusterplan.Work{ManifestWork: work, Applied: ocm.Applied(work), ApplyError: ocm.ApplyError(work)}
}
