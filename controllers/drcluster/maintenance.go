package drcluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/semantic"
)

type modeOrder = viewedWork[ramen.MaintenanceMode]

var modeOrders = orderKind[ramen.MaintenanceMode]{
	GroupVersionKind: ramen.GroupVersion.WithKind("MaintenanceMode"),
	suffix:           "mmode",
	workLabels:       map[string]string{wire.LabelMaintenanceModes: ""},
	viewLabels:       map[string]string{wire.LabelMaintenanceModes: ""},
	name:             func(mode *ramen.MaintenanceMode) string { return mode.Name },
}

// target identifies the storage that a maintenance mode is for.
type target struct{ provisioner, id string }

func compareTargets(a, b target) int {
	return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.provisioner, b.provisioner))
}

type modeObservation struct {
	reported []ramen.ClusterMaintenanceMode
	orders   []modeOrder
	asked    sets.Set[target]
	// failingOver is whether a DRPC is on its way to the cluster. One that Ramen's hub started has asked for nothing.
	failingOver bool
}

type modePlan struct {
	send   []*ramen.MaintenanceMode
	remove []*workv1.ManifestWork
	report []ramen.ClusterMaintenanceMode
}

// maintenanceModes ships the modes that failovers to the cluster ask for, and mirrors their state for them to read.
func (r *reconciler) maintenanceModes(ctx context.Context, s *scope) error {
	seen := modeObservation{reported: s.cluster.Status.MaintenanceModes}
	var err error
	if seen.orders, err = modeOrders.listWithViews(ctx, r.client, s); err != nil {
		return err
	}
	if seen.asked, err = r.askedModes(ctx, s.cluster.Name); err != nil {
		return err
	}
	if len(seen.orders) > 0 {
		if seen.failingOver, err = r.anyFailingOver(ctx, s); err != nil {
			return err
		}
	}

	plan := planModes(seen)
	s.status.MaintenanceModes = plan.report
	errs := []error{deleteAll(ctx, r.client, plan.remove)}
	for _, mode := range plan.send {
		to := client.ObjectKey{Namespace: s.cluster.Name, Name: wire.WorkName(modeOrders.suffix, mode.Name).Plain}
		errs = append(errs, modeOrders.send(ctx, r.client, s.cluster.Name, to, mode))
	}
	return errors.Join(errs...)
}

func planModes(seen modeObservation) modePlan {
	var plan modePlan
	unsent, names := seen.asked.Clone(), sets.New[string]()
	for _, o := range seen.orders {
		t := target{o.sent.Spec.StorageProvisioner, o.sent.Spec.TargetID}
		unsent.Delete(t)
		names.Insert(o.sent.Name)
		switch {
		case kube.Deleting(o.work):
		case seen.asked.Has(t) || seen.failingOver:
			plan.report = append(plan.report, mirror(o))
		case !slices.ContainsFunc(seen.reported, func(m ramen.ClusterMaintenanceMode) bool { return targetOf(m) == t }):
			// A mode leaves the status before it ends, so that no failover that starts now finds it active.
			plan.remove = append(plan.remove, o.work)
		}
	}
	for _, t := range slices.SortedFunc(maps.Keys(unsent), compareTargets) {
		mode := newMode(t, names)
		names.Insert(mode.Name)
		plan.send = append(plan.send, mode)
		plan.report = append(plan.report, mirror(modeOrder{work: &workv1.ManifestWork{}, sent: mode}))
	}
	slices.SortFunc(plan.report, func(a, b ramen.ClusterMaintenanceMode) int { return compareTargets(targetOf(a), targetOf(b)) })
	return plan
}

func targetOf(mode ramen.ClusterMaintenanceMode) target {
	return target{mode.StorageProvisioner, mode.TargetID}
}

// newMode names the mode after its ID, unless that is no valid name or another provisioner's mode has it. Drivers go
// by the spec.
func newMode(t target, taken sets.Set[string]) *ramen.MaintenanceMode {
	name := t.id
	if taken.Has(name) || len(validation.IsDNS1123Subdomain(name)) > 0 {
		name = fmt.Sprintf("mode-%.8x", sha256.Sum256([]byte(t.provisioner+"/"+t.id)))
	}
	return &ramen.MaintenanceMode{
		TypeMeta:   metav1.TypeMeta{APIVersion: ramen.GroupVersion.String(), Kind: modeOrders.Kind},
		ObjectMeta: shippedMeta(name),
		Spec:       ramen.MaintenanceModeSpec{StorageProvisioner: t.provisioner, TargetID: t.id, Modes: []ramen.MMode{ramen.MModeFailover}},
	}
}

func mirror(o modeOrder) ramen.ClusterMaintenanceMode {
	mode := ramen.ClusterMaintenanceMode{
		StorageProvisioner: o.sent.Spec.StorageProvisioner, TargetID: o.sent.Spec.TargetID, State: ramen.MModeStateUnknown,
	}
	if o.answer != nil && !kube.Deleting(o.answer) && semantic.Equal(o.answer.Spec, o.sent.Spec) {
		mode.State, mode.Conditions = cmp.Or(o.answer.Status.State, mode.State), o.answer.Status.Conditions
	} else if ocm.Refusal(o.work) != "" {
		mode.State = ramen.MModeStateError
	}
	return mode
}

func (r *reconciler) askedModes(ctx context.Context, cluster string) (sets.Set[target], error) {
	drpcs, err := r.drpcs(ctx, client.MatchingFields{byModeCluster: cluster})
	// A site's applications mostly ask for the same, so each spelling is read once.
	annotations := sets.New[string]()
	for i := range drpcs {
		annotations.Insert(drpcs[i].Annotations[wire.AnnotationMaintenanceModes])
	}
	asked := sets.New[target]()
	for annotation := range annotations {
		for _, request := range modeRequests(annotation) {
			if request.Cluster == cluster {
				asked.Insert(target{request.Provisioner, request.TargetID})
			}
		}
	}
	return asked, err
}

func (r *reconciler) anyFailingOver(ctx context.Context, s *scope) (bool, error) {
	keys := []string{s.cluster.Name}
	for i := range s.policies {
		keys = append(keys, eitherOf(s.policies[i].Name))
	}
	for _, key := range keys {
		if drpcs, err := r.drpcs(ctx, client.MatchingFields{byFailoverTarget: key}, client.Limit(1)); err != nil || len(drpcs) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// drpcs returns the cache's own objects, of which there can be thousands.
func (r *reconciler) drpcs(ctx context.Context, options ...client.ListOption) ([]ramen.DRPlacementControl, error) {
	var drpcs ramen.DRPlacementControlList
	options = append(options, client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency)
	if err := r.client.List(ctx, &drpcs, options...); err != nil {
		return nil, fmt.Errorf("listing DRPCs that fail over: %w", err)
	}
	return drpcs.Items, nil
}

// modeRequests reads a malformed annotation as none. The DRPC's reconciler writes it again.
func modeRequests(annotation string) []wire.MaintenanceModeRequest {
	var requests []wire.MaintenanceModeRequest
	if annotation == "" || json.Unmarshal([]byte(annotation), &requests) != nil {
		return nil
	}
	return requests
}

func modeClusters(drpc *ramen.DRPlacementControl) []string {
	var clusters []string
	for _, request := range modeRequests(drpc.Annotations[wire.AnnotationMaintenanceModes]) {
		clusters = append(clusters, request.Cluster)
	}
	return clusters
}

func failingOver(drpc *ramen.DRPlacementControl) bool {
	return drpc.Spec.Action == ramen.ActionFailover && !wire.Met(drpc.Status.Conditions, ramen.ConditionAvailable, drpc.Generation)
}

// failoverTargets returns where a DRPC is failing over to, if it is.
func failoverTargets(drpc *ramen.DRPlacementControl) []string {
	if !failingOver(drpc) {
		return nil
	}
	return []string{cmp.Or(drpc.Spec.FailoverCluster, eitherOf(drpc.Spec.DRPolicyRef.Name))}
}

// eitherOf stands for the target of a failover that names none. No cluster's name has a slash.
func eitherOf(policy string) string { return "policy/" + policy }
