package ocm

import (
	"bytes"
	"errors"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
)

// ErrNoVRG is returned for a work that delivers something else.
var ErrNoVRG = errors.New("it holds no VolumeReplicationGroup")

// VRGWork is a ManifestWork with its VRG decoded.
type VRGWork struct {
	Work *workv1.ManifestWork
	VRG  *ramen.VolumeReplicationGroup

	index int
}

// DecodeVRG finds the first VRG in a work.
func DecodeVRG(work *workv1.ManifestWork) (*VRGWork, error) {
	for index, manifest := range work.Spec.Workload.Manifests {
		if !bytes.Contains(manifest.Raw, []byte(wire.KindVRG)) {
			continue
		}

		vrg := &ramen.VolumeReplicationGroup{}

		err := wire.Decode(manifest.Raw, vrg)
		if err == nil && isVRG(vrg.TypeMeta) {
			return &VRGWork{Work: work, VRG: vrg, index: index}, nil
		}

		var kind metav1.TypeMeta
		if err != nil && (wire.Decode(manifest.Raw, &kind) != nil || isVRG(kind)) {
			return nil, fmt.Errorf("manifest %d of ManifestWork %s/%s is malformed: %w", index, work.Namespace, work.Name, err)
		}
	}

	return nil, fmt.Errorf("reading ManifestWork %s/%s: %w", work.Namespace, work.Name, ErrNoVRG)
}

// Raw returns the VRG as it is stored, with the fields that our types lack.
func (w *VRGWork) Raw() []byte {
	return w.Work.Spec.Workload.Manifests[w.index].Raw
}

func isVRG(kind metav1.TypeMeta) bool {
	return kind.Kind == wire.KindVRG && kind.GroupVersionKind().Group == ramen.GroupVersion.Group
}
