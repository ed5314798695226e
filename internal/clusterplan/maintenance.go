package clusterplan

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

// ModeWork is a MaintenanceMode on a cluster.
type ModeWork = ViewedWork[ramen.MaintenanceMode]

// ModeKind describes the works of MaintenanceModes.
var ModeKind = WorkKind{
	GroupVersionKind: ramen.GroupVersion.WithKind("MaintenanceMode"),
	NameSuffix:       wire.WorkTypeMaintenance,
	WorkLabels:       map[string]string{wire.LabelMaintenanceModes: ""},
	ViewLabels:       map[string]string{wire.LabelMaintenanceModes: ""},
	WorkAnnotations:  map[string]string{wire.AnnotationOnRequest: wire.True},
}

// storage identifies what a maintenance mode is for.
type storage struct{ provisioner, id string }

func storageOf(mode ramen.ClusterMaintenanceMode) storage {
	return storage{mode.StorageProvisioner, mode.TargetID}
}

func compareStorage(a, b storage) int {
	return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.provisioner, b.provisioner))
}

// ModeRequests returns the maintenance modes that a DRPC asks for. A malformed annotation asks for none, until the DRPC's
// reconciler writes it again.
func ModeRequests(drpc *ramen.DRPlacementControl) []wire.MaintenanceModeRequest {
	var requests []wire.MaintenanceModeRequest

	annotation := drpc.Annotations[wire.AnnotationMaintenanceModes]
	if annotation == "" || json.Unmarshal([]byte(annotation), &requests) != nil {
		return nil
	}

	return requests
}

// MayNeedAnyMode reports whether a DRPC is failing over and has asked for no mode. Ramen's hub may have started that
// failover, and sent the modes for it.
func MayNeedAnyMode(drpc *ramen.DRPlacementControl) bool {
	return drpc.Annotations[wire.AnnotationMaintenanceModes] == "" && drpc.Spec.Action == ramen.ActionFailover &&
		!plan.Arrived(drpc) && drpc.Status.Progression != ramen.ProgressionTestingFailover
}

// maintenanceModes sends the modes that failovers to the cluster ask for, and mirrors their state in the DRCluster's
// status, where those failovers read it. Each mode ends with the failovers that need it, since a mode that stays on stops
// the mirroring of every application on its storage.
func (p *clusterPlanner) maintenanceModes() {
	if p.ModesUnknown {
		return
	}

	var report []ramen.ClusterMaintenanceMode

	requested := p.requestedModes()
	unsent, names := requested.Clone(), sets.New[string]()

	for _, mode := range p.Modes {
		status := modeStatus(mode)
		reported := slices.ContainsFunc(p.Status.MaintenanceModes, func(old ramen.ClusterMaintenanceMode) bool {
			return storageOf(old) == storageOf(status)
		})

		unsent.Delete(storageOf(status))
		names.Insert(mode.Desired.Name)

		switch {
		case !mode.live():
		case requested.Has(storageOf(status)) || p.UnknownModesNeeded && mode.Annotations[wire.AnnotationOnRequest] == "":
			report = append(report, status)
		case !reported:
			// A mode leaves the status before it ends, so that a failover that starts now does not find it active.
			p.Delete = append(p.Delete, mode.ManifestWork)
		}
	}

	for _, target := range slices.SortedFunc(maps.Keys(unsent), compareStorage) {
		mode := newMode(target, names)
		names.Insert(mode.Name)

		key := types.NamespacedName{Namespace: p.DRCluster.Name, Name: wire.WorkName(ModeKind.NameSuffix, mode.Name).Plain}
		p.send(ModeKind, p.DRCluster.Name, key, mode)

		report = append(report, modeStatus(ModeWork{Desired: mode}))
	}

	slices.SortFunc(report, func(a, b ramen.ClusterMaintenanceMode) int { return compareStorage(storageOf(a), storageOf(b)) })
	p.Status.MaintenanceModes = report
}

func (c *Cluster) requestedModes() sets.Set[storage] {
	requested, decoded := sets.New[storage](), sets.New[string]()

	for i := range c.ModeRequesters {
		// A thousand applications on one storage have the same annotation, which is decoded once.
		annotation := c.ModeRequesters[i].Annotations[wire.AnnotationMaintenanceModes]
		if decoded.Has(annotation) {
			continue
		}

		decoded.Insert(annotation)

		for _, request := range ModeRequests(&c.ModeRequesters[i]) {
			if request.Cluster == c.DRCluster.Name {
				requested.Insert(storage{request.Provisioner, request.TargetID})
			}
		}
	}

	return requested
}

// newMode names the mode after the storage's ID, unless that is no valid name or another provisioner's mode has taken it.
// Drivers read the spec, and ignore the name.
func newMode(target storage, taken sets.Set[string]) *ramen.MaintenanceMode {
	name := target.id
	if taken.Has(name) || len(validation.IsDNS1123Subdomain(name)) > 0 {
		name = fmt.Sprintf("mode-%.8x", sha256.Sum256([]byte(target.provisioner+"/"+target.id)))
	}

	return &ramen.MaintenanceMode{
		TypeMeta:   metav1.TypeMeta{APIVersion: ramen.GroupVersion.String(), Kind: ModeKind.Kind},
		ObjectMeta: deliveredMeta(name),
		Spec: ramen.MaintenanceModeSpec{
			StorageProvisioner: target.provisioner, TargetID: target.id, Modes: []ramen.MMode{ramen.MModeFailover},
		},
	}
}

func modeStatus(mode ModeWork) ramen.ClusterMaintenanceMode {
	spec, observed := mode.Desired.Spec, mode.Observed
	status := ramen.ClusterMaintenanceMode{
		StorageProvisioner: spec.StorageProvisioner, TargetID: spec.TargetID, State: ramen.MModeStateUnknown,
	}

	if observed != nil && observed.DeletionTimestamp == nil && equality.Semantic.DeepEqual(observed.Spec, spec) {
		status.State, status.Conditions = cmp.Or(observed.Status.State, status.State), observed.Status.Conditions
	} else if mode.ApplyError != "" {
		status.State = ramen.MModeStateError
	}

	return status
}
