package serve

import (
	"os"
	"runtime/debug"

	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/drlatch/drlatch/internal/ocm"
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
	if work, isWork := object.(*workv1.ManifestWork); isWork {
		ocm.TrimReport(work)
	}

	return stripManagedFields(object)
}
