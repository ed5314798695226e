package scale

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

// memoryClusters stands in for any number of managed clusters that do what they are told at once. All that they
// cost the hub is one status write for each version of a work, and one for each new answer to a view.
type memoryClusters struct {
	cache  client.Reader
	sender sender
	// urgent is a part of the names that skip the queue, as a real cluster would have none.
	urgent        string
	queue, bypass workqueue.TypedInterface[task]

	// silent is set once a pacedCluster has taken over.
	silent atomic.Bool

	mu      sync.Mutex
	objects map[located]any
	views   map[located]client.ObjectKey
}

// task is a work to apply or a view to answer.
type task struct {
	client.ObjectKey
	isView bool
}

// located names an object on a managed cluster.
type located struct{ cluster, kind, namespace, name string }

func newMemoryClusters(cache client.Reader, s sender, urgent string) *memoryClusters {
	return &memoryClusters{
		cache: cache, sender: s, urgent: urgent, queue: workqueue.NewTyped[task](), bypass: workqueue.NewTyped[task](),
		objects: map[located]any{}, views: map[located]client.ObjectKey{},
	}
}

// run serves until the context ends, and hands any failure to fail.
func (m *memoryClusters) run(ctx context.Context, fail func(error)) {
	var workers sync.WaitGroup

	for _, queue := range []workqueue.TypedInterface[task]{m.queue, m.bypass} {
		context.AfterFunc(ctx, queue.ShutDown)

		for range writers {
			workers.Go(func() {
				for t, done := queue.Get(); !done; t, done = queue.Get() {
					do := m.apply
					if t.isView {
						do = m.answer
					}

					if err := do(ctx, t.ObjectKey); client.IgnoreNotFound(err) != nil && ctx.Err() == nil {
						fail(err)
					}

					queue.Done(t)
				}
			})
		}
	}

	workers.Wait()
}

func (m *memoryClusters) add(t task) {
	if m.silent.Load() {
		return
	}

	if strings.Contains(t.Name, m.urgent) {
		m.bypass.Add(t)
	} else {
		m.queue.Add(t)
	}
}

func (m *memoryClusters) apply(ctx context.Context, key client.ObjectKey) error {
	var work workv1.ManifestWork
	if err := m.cache.Get(ctx, key, &work); err != nil {
		return err
	}

	applied := []metav1.Condition{met(workv1.WorkApplied, "Applied", work.Generation), met(workv1.WorkAvailable, "Available", work.Generation)}
	status := workv1.ManifestWorkStatus{Conditions: applied}

	for i, manifest := range work.Spec.Workload.Manifests {
		var head metav1.PartialObjectMetadata
		if err := wire.Decode(manifest.Raw, &head); err != nil {
			return err
		}

		gvk := schema.FromAPIVersionAndKind(head.APIVersion, head.Kind)

		status.ResourceStatus.Manifests = append(status.ResourceStatus.Manifests, workv1.ManifestCondition{
			Conditions: applied,
			ResourceMeta: workv1.ManifestResourceMeta{
				Ordinal: int32(i), Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind,
				Resource: strings.ToLower(gvk.Kind) + "s", Namespace: head.Namespace, Name: head.Name,
			},
		})
		if err := m.receive(located{key.Namespace, head.Kind, head.Namespace, head.Name}, manifest.Raw); err != nil {
			return err
		}
	}

	return m.report(ctx, workv1.GroupVersion, "manifestworks", key, status)
}

func (m *memoryClusters) receive(at located, manifest []byte) error {
	switch at.kind {
	case "DRClusterConfig":
		config := &ramen.DRClusterConfig{}
		err := wire.Decode(manifest, config)
		config.Generation, config.Status = 1, ramen.DRClusterConfigStatus{
			Conditions:     []metav1.Condition{met(ramen.DRClusterConfigConfigurationProcessed, "Succeeded", 1)},
			StorageClasses: []string{sandbox.NativeClass}, VolumeReplicationClasses: []string{sandbox.NativeClass},
		}

		classes := standin.Storage{Name: sandbox.NativeClass, StorageID: at.cluster, ReplicationID: "mirror"}.Objects()
		for i, gvk := range []schema.GroupVersionKind{
			{Group: "storage.k8s.io", Version: "v1", Kind: "StorageClass"}, classes[1].GetObjectKind().GroupVersionKind(),
		} {
			classes[i].GetObjectKind().SetGroupVersionKind(gvk)
			m.change(located{at.cluster, gvk.Kind, "", sandbox.NativeClass}, func(any) any { return classes[i] })
		}

		m.change(at, func(any) any { return config })

		return err
	case wire.KindVRG:
		vrg := &ramen.VolumeReplicationGroup{}
		err := wire.Decode(manifest, vrg)

		m.change(at, func(old any) any { return reconciled(vrg, old) })

		return err
	}

	return nil
}

// change replaces an object, which is never edited in place, and has its view answered again.
func (m *memoryClusters) change(at located, next func(old any) any) {
	m.mu.Lock()
	defer m.mu.Unlock()

	m.objects[at] = next(m.objects[at])
	if key, viewed := m.views[at]; viewed {
		m.add(task{key, true})
	}
}

// sync ends one more sync of an application's primary.
func (m *memoryClusters) sync(cluster, app string, at time.Time) {
	m.change(located{cluster, wire.KindVRG, app, app}, func(old any) any {
		vrg := old.(*ramen.VolumeReplicationGroup).DeepCopy()
		vrg.Status.LastGroupSyncTime, vrg.Status.LastUpdateTime = &metav1.Time{Time: at}, metav1.Time{Time: at}

		return vrg
	})
}

// reconciled gives a VRG the status that it ends with, for one natively replicated PVC.
func reconciled(vrg *ramen.VolumeReplicationGroup, stored any) *ramen.VolumeReplicationGroup {
	vrg.Generation, vrg.Finalizers = 1, []string{wire.FinalizerVRG}
	if old, ok := stored.(*ramen.VolumeReplicationGroup); ok {
		vrg.Generation = old.Generation
		if !reflect.DeepEqual(old.Spec, vrg.Spec) {
			vrg.Generation++
		}
	}

	vrg.Status = ramen.VolumeReplicationGroupStatus{
		State: ramen.SecondaryState, ObservedGeneration: vrg.Generation, LastUpdateTime: metav1.Now(),
	}
	for _, kind := range []string{
		wire.ConditionDataReady, wire.ConditionDataProtected, wire.ConditionClusterDataReady,
		wire.ConditionClusterDataProtected, wire.ConditionNoClusterDataConflict,
	} {
		vrg.Status.Conditions = append(vrg.Status.Conditions, met(kind, "Ready", vrg.Generation))
	}

	if vrg.Spec.ReplicationState == ramen.Primary {
		pvc := standin.Claim(vrg.Namespace, "data", sandbox.NativeClass)
		vrg.Status.State, vrg.Status.LastGroupSyncTime = ramen.PrimaryState, new(metav1.Now())
		vrg.Status.ProtectedPVCs = []ramen.ProtectedPVC{{
			Namespace: pvc.Namespace, Name: pvc.Name, StorageClassName: pvc.Spec.StorageClassName,
			AccessModes: pvc.Spec.AccessModes, Resources: pvc.Spec.Resources,
		}}
	}

	return vrg
}

func (m *memoryClusters) answer(ctx context.Context, key client.ObjectKey) error {
	var v view.ManagedClusterView
	if err := m.cache.Get(ctx, key, &v); err != nil {
		return err
	}

	scope := v.Spec.Scope
	at := located{key.Namespace, scope.Kind, scope.Namespace, scope.Name}

	m.mu.Lock()
	m.views[at] = key
	found := m.objects[at]
	m.mu.Unlock()

	status := view.Status{Conditions: []metav1.Condition{met(view.ConditionProcessing, view.ReasonRead, 0)}}
	if c := &status.Conditions[0]; found == nil {
		c.Status, c.Reason, c.Message = metav1.ConditionFalse, view.ReasonReadFailed, fmt.Sprintf("%q not found", scope.Name)
	} else {
		status.Result.Raw = toJSON(found)
	}

	return m.report(ctx, view.GroupVersion, "managedclusterviews", key, status)
}

func (m *memoryClusters) report(ctx context.Context, api fmt.Stringer, resource string, key client.ObjectKey, status any) error {
	_, err := m.sender.send(ctx, write{
		http.MethodPatch, fmt.Sprintf("/apis/%s/namespaces/%s/%s/%s/status", api, key.Namespace, resource, key.Name),
		"application/json-patch+json", toJSON([]map[string]any{{"op": "add", "path": "/status", "value": status}}),
	})

	return err
}

var benchmarkStart = metav1.Now()

func met(kind, reason string, generation int64) metav1.Condition {
	return metav1.Condition{
		Type: kind, Status: metav1.ConditionTrue, Reason: reason, ObservedGeneration: generation, LastTransitionTime: benchmarkStart,
	}
}
