package standin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"
)

const (
	vrgFinalizer          = "volumereplicationgroups.ramendr.openshift.io/vrg-protection"
	claimFinalizer        = "volumereplicationgroups.ramendr.openshift.io/pvc-vr-protection"
	volSyncClaimFinalizer = "volumereplicationgroups.ramendr.openshift.io/pvc-volsync-protection"
	archivedAnnotation    = "volumereplicationgroups.ramendr.openshift.io/vr-archived"
	keepClaimsAnnotation  = "drplacementcontrol.ramendr.openshift.io/do-not-delete-pvc"
	submarinerAnnotation  = "drplacementcontrol.ramendr.openshift.io/is-submariner-enabled"
	volSyncKeySuffix      = "-vs-secret"
	operatorConfigMapName = "ramen-dr-cluster-operator-config"

	// PVCs that Ramen or VolSync made for themselves have one of these labels, and no VRG selects them.
	ramenLabel     = "ramendr.openshift.io/created-by-ramen"
	createdByLabel = "app.kubernetes.io/created-by"

	dataReady            = "DataReady"
	dataProtected        = "DataProtected"
	clusterDataReady     = "ClusterDataReady"
	clusterDataProtected = "ClusterDataProtected"
	pvsRestored          = "PVsRestored"
	sourceSetUp          = "ReplicationSourceSetup"
	kubeObjectsReady     = "KubeObjectsReady"
)

// operator stands in for Ramen's dr-cluster operator: it reports on VRGs and DRClusterConfigs from the cluster's
// real PVCs and classes, and keeps their metadata in S3. Where volumes hold data, it drives csi-addons and VolSync as
// the real one does.
type operator struct {
	client.Client
	site          *Site
	vrgs          queue
	servedClasses []schema.GroupVersionKind
}

// claim is a PVC that a VRG selects, and how it is protected or why it cannot be.
type claim struct {
	*corev1.PersistentVolumeClaim
	entry ramen.ProtectedPVC
	err   error
}

// newOperatorClient reads from the cache, as Ramen does. Whether a volume is in use, and which sync a destination last
// received, decide about data, so those are read from the API server.
func newOperatorClient(managed *cluster, ramenNamespace string) (client.Client, error) {
	reads := &client.CacheOptions{
		Reader: managed.cache, Unstructured: true, EnableReadYourWritesConsistency: new(true),
		DisableFor: []client.Object{&corev1.Pod{}, &corev1.PersistentVolumeClaim{}, object(destinationKind)},
	}

	return managed.cachedAs(reads, "system:serviceaccount:"+ramenNamespace+":ramen-dr-cluster-operator", "system:masters")
}

func startOperator(c *crew, s *Site) error {
	o := &operator{Client: s.operatorClient, site: s}
	o.servedClasses = slices.DeleteFunc(slices.Clone(classKinds), func(k schema.GroupVersionKind) bool { return !s.managed.serves(k) })
	o.vrgs = c.loop("dr-cluster operator", o.reconcileVRG)
	configs := c.loop("cluster config", o.reconcileClusterConfig)
	allVRGs := c.enqueueAll(o.vrgs, s.managed, &ramen.VolumeReplicationGroupList{})
	allConfigs := c.enqueueAll(configs, s.managed, &ramen.DRClusterConfigList{})
	byNamespace := func(_, obj client.Object) { o.enqueueProtectors(c.ctx, obj.GetNamespace()) }

	errs := []error{
		c.watch(s.managed, &ramen.DRClusterConfig{}, enqueue(configs)),
		c.watch(s.managed, &ramen.VolumeReplicationGroup{}, func(old, vrg client.Object) {
			if specChanged(old, vrg) || !maps.Equal(old.GetAnnotations(), vrg.GetAnnotations()) {
				o.vrgs.Add(client.ObjectKeyFromObject(vrg))
			}
		}),
		c.watch(s.managed, &corev1.PersistentVolumeClaim{}, byNamespace),
		c.watch(s.managed, &corev1.Pod{}, byNamespace),
		c.watch(s.managed, &corev1.Secret{}, func(_, secret client.Object) {
			if name, ok := strings.CutSuffix(secret.GetName(), volSyncKeySuffix); ok {
				o.vrgs.Add(client.ObjectKey{Namespace: secret.GetNamespace(), Name: name})
			}
		}),
		c.watch(s.managed, &corev1.ConfigMap{}, func(old, configMap client.Object) {
			if configMap.GetName() == operatorConfigMapName {
				allVRGs(old, configMap)
			}
		}),
	}
	for _, kind := range o.servedClasses {
		errs = append(errs, c.watch(s.managed, object(kind), allVRGs), c.watch(s.managed, object(kind), allConfigs))
	}

	if s.data != nil {
		for _, kind := range []schema.GroupVersionKind{replicationKind, sourceKind, destinationKind} {
			errs = append(errs, c.watch(s.managed, object(kind), byNamespace))
		}
	}

	return errors.Join(errs...)
}

// config reads the RamenConfig as the real operator does on every reconcile: raw, with no defaults. What cannot be
// read is empty here, and is reported when a store is needed.
func (o *operator) config(ctx context.Context) *ramen.RamenConfig {
	config, _ := o.readConfig(ctx)

	return config
}

func (o *operator) readConfig(ctx context.Context) (*ramen.RamenConfig, error) {
	var configMap corev1.ConfigMap

	config, key := &ramen.RamenConfig{}, client.ObjectKey{Namespace: o.site.ramenNamespace, Name: operatorConfigMapName}
	if err := o.site.managed.cache.Get(ctx, key, &configMap); err != nil {
		return config, err
	}

	if err := yaml.Unmarshal([]byte(configMap.Data["ramen_manager_config.yaml"]), config); err != nil {
		return config, fmt.Errorf("reading RamenConfig: %w", err)
	}

	return config, nil
}

func ownerLabels(vrg *ramen.VolumeReplicationGroup) map[string]string {
	return map[string]string{vrgNameLabel: vrg.Name, vrgNamespaceLabel: vrg.Namespace}
}

// ensure creates or updates one of a VRG's objects, and returns it.
func (o *operator) ensure(ctx context.Context, vrg *ramen.VolumeReplicationGroup, at ref, spec any) (*unstructured.Unstructured, error) {
	obj := at.object()
	_, err := controllerutil.CreateOrUpdate(ctx, o, obj, func() (err error) {
		obj.SetLabels(ownerLabels(vrg))
		obj.Object["spec"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(spec)

		return err
	})

	return obj, err
}

func (o *operator) getOrCreate(ctx context.Context, obj client.Object) error {
	if err := o.Get(ctx, client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
		return err
	}

	return o.Create(ctx, obj)
}

// deleteIfSeen deletes the very object that the cache holds. One that the cache has yet to show brings another reconcile.
func (o *operator) deleteIfSeen(ctx context.Context, at ref) error {
	obj := at.object()
	if err := o.site.managed.cache.Get(ctx, at.key, obj); err != nil {
		return client.IgnoreNotFound(err)
	}

	return client.IgnoreNotFound(o.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}))
}

func (o *operator) enqueueProtectors(ctx context.Context, namespace string) {
	var list ramen.VolumeReplicationGroupList

	_ = o.site.managed.cache.List(ctx, &list, client.UnsafeDisableDeepCopy) // It fails only when stopping.
	for i := range list.Items {
		if vrg := &list.Items[i]; slices.Contains(protectedNamespaces(vrg), namespace) {
			o.vrgs.Add(client.ObjectKeyFromObject(vrg))
		}
	}
}

func protectedNamespaces(vrg *ramen.VolumeReplicationGroup) []string {
	if list := vrg.Spec.ProtectedNamespaces; list != nil && len(*list) > 0 {
		return *list
	}

	return []string{vrg.Namespace}
}

func (o *operator) reconcileVRG(ctx context.Context, key client.ObjectKey) error {
	vrg := &ramen.VolumeReplicationGroup{}
	if err := o.Get(ctx, key, vrg); err != nil {
		return client.IgnoreNotFound(err)
	}

	if deleting(vrg) {
		return o.finalize(ctx, vrg)
	}

	if err := addFinalizer(ctx, o, vrg, vrgFinalizer); err != nil {
		return err
	}

	before := vrg.Status.DeepCopy()

	var err error

	switch {
	case len(vrg.Status.Conditions) == 0:
		initialize(vrg)
		o.vrgs.Add(key)
	case len(ptr.Deref(vrg.Spec.ProtectedNamespaces, nil)) > 0 && vrg.Namespace != o.config(ctx).RamenOpsNamespace:
		report(vrg, condition(dataReady, false, "Error", "VolumeReplicationGroup is not in the admin namespace"))
	case vrg.Spec.ReplicationState == ramen.Primary:
		err = o.asPrimary(ctx, vrg)
	case vrg.Spec.ReplicationState == ramen.Secondary:
		err = o.asSecondary(ctx, vrg)
	default:
		report(vrg, condition(dataReady, false, "Error", "invalid replicationState "+string(vrg.Spec.ReplicationState)))
	}

	if equality.Semantic.DeepEqual(before, &vrg.Status) {
		return err
	}

	vrg.Status.LastUpdateTime = metav1.Now()

	return errors.Join(err, o.Status().Update(ctx, vrg))
}

func initialize(vrg *ramen.VolumeReplicationGroup) {
	for _, kind := range []string{dataReady, dataProtected, clusterDataReady, clusterDataProtected} {
		report(vrg, metav1.Condition{Type: kind, Status: metav1.ConditionUnknown, Reason: "Initializing"})
	}

	report(vrg, condition("NoClusterDataConflict", true, "NoConflictDetected", "No resource conflict"))
}

// report sets conditions, stamps all of them with the current generation, and derives the state.
func report(vrg *ramen.VolumeReplicationGroup, conditions ...metav1.Condition) {
	status := &vrg.Status
	setConditions(&status.Conditions, vrg.Generation, conditions...)

	status.ObservedGeneration, status.State = vrg.Generation, ramen.UnknownState
	for i := range status.Conditions {
		c := &status.Conditions[i]

		c.ObservedGeneration = vrg.Generation
		if c.Type == dataReady && c.Status == metav1.ConditionTrue {
			status.State = ramen.SecondaryState
			if vrg.Spec.ReplicationState == ramen.Primary {
				status.State = ramen.PrimaryState
			}
		}
	}
}

// claims lists the PVCs uncached, so that those just restored are among them.
func (o *operator) claims(ctx context.Context, vrg *ramen.VolumeReplicationGroup) ([]claim, error) {
	selector, err := metav1.LabelSelectorAsSelector(&vrg.Spec.PVCSelector)
	if err != nil {
		return nil, err
	}

	all, err := o.classes(ctx)
	if err != nil {
		return nil, err
	}

	var claims []claim

	for _, namespace := range protectedNamespaces(vrg) {
		var list corev1.PersistentVolumeClaimList
		if err := o.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
			return nil, err
		}

		for _, pvc := range list.Items {
			if pvc.Labels[ramenLabel] == "true" || pvc.Labels[createdByLabel] == "volsync" {
				continue
			}

			entry, err := protection(vrg, &pvc, all)
			claims = append(claims, claim{&pvc, entry, err})
		}
	}

	if vrg.Spec.Async != nil && mixesOffloading(claims, all) {
		claims[0].err = errors.Join(claims[0].err, errors.New("some PVCs are offloaded and some are not"))
	}

	return claims, nil
}

func (o *operator) hasVolSyncKey(ctx context.Context, vrg *ramen.VolumeReplicationGroup) bool {
	key := client.ObjectKey{Namespace: vrg.Namespace, Name: vrg.Name + volSyncKeySuffix}

	return o.site.managed.cache.Get(ctx, key, &corev1.Secret{}) == nil
}

func (o *operator) release(ctx context.Context, c claim) error {
	return client.IgnoreNotFound(patch(ctx, o, c.PersistentVolumeClaim, func() {
		controllerutil.RemoveFinalizer(c, claimFinalizer)
		controllerutil.RemoveFinalizer(c, volSyncClaimFinalizer)
		delete(c.Annotations, archivedAnnotation)
	}))
}

// finalize keeps a primary's PVCs and purges its objects from every store, so a dead store holds the deletion.
// A secondary's VolSync destinations are deleted.
func (o *operator) finalize(ctx context.Context, vrg *ramen.VolumeReplicationGroup) error {
	if !controllerutil.ContainsFinalizer(vrg, vrgFinalizer) {
		return nil
	}

	claims, err := o.claims(ctx, vrg)
	if err != nil {
		return err
	}

	primary := vrg.Spec.ReplicationState == ramen.Primary

	deletesClaims := o.site.olderOperator.Load() && vrg.Annotations[keepClaimsAnnotation] != "true"
	for _, c := range claims {
		if err := o.unprotect(ctx, c); err != nil {
			return err
		}

		if primary && deletesClaims || !primary && isDestination(vrg, c) {
			if err := o.Delete(ctx, c.PersistentVolumeClaim); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}

	if o.site.data != nil {
		if err := o.dropDestinations(ctx, vrg, nil); err != nil {
			return err
		}
	}

	if primary {
		if err := o.inEveryStore(ctx, vrg, (*store).purge); err != nil {
			return err
		}
	}

	return removeFinalizer(ctx, o, vrg, vrgFinalizer)
}
