package serve

import (
	"os"
	"runtime/debug"

	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/drlatch/drlatch/api/argocd"
	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/secrets"
)

// hubGCPercent is half of Go's usual. A hub's heap is nearly all cache, and room for a second copy of it buys little CPU.
const hubGCPercent = 50

func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(hubGCPercent)
	}
}

var stripManagedFields = cache.TransformStripManagedFields()

// trim takes what nothing reads out of an object on its way into the cache.
func trim(object any) (any, error) {
	switch object := object.(type) {
	case *workv1.ManifestWork:
		ocm.TrimWork(object)
	case *view.ManagedClusterView:
		ocm.TrimView(object)
	case *governance.Policy:
		secrets.TrimPolicy(object)
	case *argocd.ApplicationSet:
		object.Annotations = nil
	}

	return stripManagedFields(object)
}
