package readiness

import (
	"errors"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ocm"
)

// index finds a Hub's objects without a search.
type index struct {
	*Hub

	policies   map[string]*ramen.DRPolicy
	drClusters map[string]*ramen.DRCluster
	clusters   map[string]*clusterv1.ManagedCluster
	works      map[location][]*workv1.ManifestWork
	vrgViews   map[location]*view.ManagedClusterView
}

// location is a DRPC on one of its clusters.
type location struct {
	drpc    client.ObjectKey
	cluster string
}

func (h *Hub) index() *index {
	x := &index{
		Hub:        h,
		policies:   byName(h.Policies),
		drClusters: byName(h.DRClusters),
		clusters:   byName(h.ManagedClusters),
		works:      map[location][]*workv1.ManifestWork{},
		vrgViews:   map[location]*view.ManagedClusterView{},
	}

	for i := range h.Works {
		if drpc, ok := ocm.DRPCOf(&h.Works[i]); ok {
			at := location{drpc, h.Works[i].Namespace}
			x.works[at] = append(x.works[at], &h.Works[i])
		}
	}

	for i := range h.Views {
		if drpc, ok := ocm.DRPCOf(&h.Views[i]); ok && h.Views[i].Spec.Scope.Kind == wire.KindVRG {
			x.vrgViews[location{drpc, h.Views[i].Namespace}] = &h.Views[i]
		}
	}

	return x
}

func byName[T any, P interface {
	*T
	metav1.Object
}](objects []T) map[string]*T {
	named := make(map[string]*T, len(objects))
	for i := range objects {
		named[P(&objects[i]).GetName()] = &objects[i]
	}

	return named
}

// vrgWork returns nil and no error where the DRPC has no VRG work.
func (x *index) vrgWork(at location) (found *ocm.VRGWork, malformed error) {
	for _, work := range x.works[at] {
		decoded, err := ocm.DecodeVRG(work)
		if err == nil {
			return decoded, nil
		}

		if !errors.Is(err, ocm.ErrNoVRG) {
			malformed = err
		}
	}

	return nil, malformed
}
