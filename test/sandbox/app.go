package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/standin"
)

// App is an application with one PVC, "data", that follows its Placement. Its namespace, Placement, DRPC and VRGs
// are all called Name.
type App struct {
	Name string
	// Cluster is where it starts: "east" unless set.
	Cluster string
	// Class is its PVC's StorageClass: NativeClass unless set.
	Class string
	// Policy is its DRPolicy: the package's Policy unless set.
	Policy string
	// After names another App that starts before this one.
	After string
	// StartUp, if set, gives it a Deployment that takes so long to be ready, and that its DRPC waits for.
	StartUp time.Duration
}

// Key names the DRPC and the Placement on the hub, and the VRG on a managed cluster.
func (a App) Key() client.ObjectKey { return client.ObjectKey{Namespace: a.Name, Name: a.Name} }

// Placement returns the application's Placement, with OCM's scheduling turned off.
func (a App) Placement() *clusterv1beta1.Placement {
	return &clusterv1beta1.Placement{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: a.Name, Name: a.Name,
			Annotations: map[string]string{wire.AnnotationSchedulingDisabled: wire.True},
		},
		Spec: clusterv1beta1.PlacementSpec{NumberOfClusters: new(int32(1))},
	}
}

// Workload returns what makes the stand-in deployer keep the PVC on the Placement's clusters.
func (a App) Workload() *corev1.ConfigMap {
	objects := []client.Object{standin.Claim(a.Name, "data", cmp.Or(a.Class, NativeClass))}
	if a.StartUp > 0 {
		objects = append(objects, standin.Deployment(a.Name, a.Name, a.StartUp))
	}

	return standin.Application(a.Name, a.Name, objects...)
}

// DRPC returns the DRPlacementControl that protects the application.
func (a App) DRPC() *ramen.DRPlacementControl {
	drpc := &ramen.DRPlacementControl{
		ObjectMeta: metav1.ObjectMeta{Namespace: a.Name, Name: a.Name},
		Spec: ramen.DRPlacementControlSpec{
			PlacementRef:     corev1.ObjectReference{Kind: "Placement", Name: a.Name},
			DRPolicyRef:      corev1.ObjectReference{Name: cmp.Or(a.Policy, Policy)},
			PreferredCluster: cmp.Or(a.Cluster, "east"),
			PVCSelector:      metav1.LabelSelector{MatchLabels: map[string]string{"app": a.Name}},
		},
	}

	if a.After != "" {
		metav1.SetMetaDataAnnotation(&drpc.ObjectMeta, wire.AnnotationAfter, a.After+"/"+a.After)
	}

	if a.StartUp > 0 {
		metav1.SetMetaDataAnnotation(&drpc.ObjectMeta, wire.AnnotationReadyWhen, "Deployment/"+a.Name)
	}

	return drpc
}

// CreateApp creates everything of the application but its DRPC.
func (s *Sandbox) CreateApp(ctx context.Context, app App) error {
	if err := s.Hub.EnsureNamespace(ctx, app.Name); err != nil {
		return err
	}

	return s.Hub.EnsureCreated(ctx, app.Placement(), app.Workload())
}

// Protect creates the application and its DRPC, and waits until it is deployed and protected.
func (s *Sandbox) Protect(ctx context.Context, app App) error {
	if err := s.CreateApp(ctx, app); err != nil {
		return err
	}

	if err := s.Hub.Create(ctx, app.DRPC()); err != nil {
		return err
	}

	return s.AwaitPhase(ctx, app, ramen.Deployed)
}

// AwaitPhase waits until the application has Settled in phase.
func (s *Sandbox) AwaitPhase(ctx context.Context, app App, phase ramen.DRState) error {
	return Wait(ctx, func() error { return s.Settled(ctx, app, phase) })
}

// Settled returns nil if the application's DRPC is in phase and Completed, with Available, PeerReady and Protected
// all true at its current generation.
func (s *Sandbox) Settled(ctx context.Context, app App, phase ramen.DRState) error {
	drpc := &ramen.DRPlacementControl{}
	if err := s.Hub.Get(ctx, app.Key(), drpc); err != nil {
		return err
	}

	settled := drpc.Status.Phase == phase && drpc.Status.Progression == ramen.ProgressionCompleted
	for _, name := range []string{ramen.ConditionAvailable, ramen.ConditionPeerReady, ramen.ConditionProtected} {
		condition := meta.FindStatusCondition(drpc.Status.Conditions, name)
		settled = settled && condition != nil && condition.Status == metav1.ConditionTrue &&
			condition.ObservedGeneration == drpc.Generation
	}

	if !settled {
		return fmt.Errorf("%s has not settled as %s: %s", app.Name, phase, describe(drpc))
	}

	return nil
}

func describe(drpc *ramen.DRPlacementControl) string {
	var text strings.Builder
	fmt.Fprintf(&text, "generation %d is %q, %q", drpc.Generation, drpc.Status.Phase, drpc.Status.Progression)

	for _, c := range drpc.Status.Conditions {
		fmt.Fprintf(&text, "\n  %s=%s at %d, %s: %s", c.Type, c.Status, c.ObservedGeneration, c.Reason, c.Message)
	}

	return text.String()
}
