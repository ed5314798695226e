package standin

import (
	"context"
	"errors"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/test/standin/agents"
)

var scheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, ramen.AddToScheme, workv1.Install, clusterv1.Install, clusterv1beta1.Install)
	utilruntime.Must(builder.AddToScheme(s))

	return s
}()

// cluster is one API server: an administrator's uncached client, and a cache that supplies events.
type cluster struct {
	client.Client
	config *rest.Config
	cache  cache.Cache
}

func connect(c *crew, config *rest.Config) (*cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.UserAgent = "standin"
	config.WarningHandler = rest.NoWarnings{}
	// Thousands of small requests cost both ends less CPU this way.
	config.NextProtos = []string{"http/1.1"}

	direct, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, err
	}

	informers, err := cache.New(config, cache.Options{
		Scheme: scheme, Mapper: direct.RESTMapper(), DefaultTransform: cache.TransformStripManagedFields(),
		// The operator reads its own writes, and would otherwise wait for ever for one that a broken watch has lost.
		NewInformer: kube.NewInformer,
	})
	if err != nil {
		return nil, err
	}

	c.running.Go(func() {
		if err := informers.Start(c.ctx); err != nil {
			c.log.Error(err, "The cache stopped", "host", config.Host)
		}
	})

	if !informers.WaitForCacheSync(c.ctx) {
		return nil, errors.New("the cache did not start")
	}

	return &cluster{Client: direct, config: config, cache: informers}, nil
}

// as returns a client that the API server, its RBAC and its webhooks take for the given user.
func (c *cluster) as(user string, groups ...string) (client.Client, error) {
	return c.cachedAs(nil, user, groups...)
}

// cachedAs is as for a client that reads from a cache, unless that is nil.
func (c *cluster) cachedAs(reads *client.CacheOptions, user string, groups ...string) (client.Client, error) {
	config := rest.CopyConfig(c.config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}

	return client.New(config, client.Options{Scheme: scheme, Mapper: c.RESTMapper(), Cache: reads})
}

// limited returns the same cluster for clients that share the work agent's limit on requests.
func (c *cluster) limited() *cluster {
	limited := *c
	limited.config = rest.CopyConfig(c.config)
	limited.config.RateLimiter = agents.NewWorkBudget()

	return &limited
}

func (c *cluster) serves(gvk schema.GroupVersionKind) bool {
	_, err := c.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)

	return err == nil
}

func object(gvk schema.GroupVersionKind) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(gvk)

	return obj
}

func listOf(gvk schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))

	return list
}

func metadataOf(gvk schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	obj := &metav1.PartialObjectMetadata{}
	obj.SetGroupVersionKind(gvk)

	return obj
}

// ref names an object on a cluster.
type ref struct {
	gvk schema.GroupVersionKind
	key client.ObjectKey
}

func refTo(obj *unstructured.Unstructured) ref {
	return ref{obj.GroupVersionKind(), client.ObjectKeyFromObject(obj)}
}

func (r ref) object() *unstructured.Unstructured {
	obj := object(r.gvk)
	obj.SetNamespace(r.key.Namespace)
	obj.SetName(r.key.Name)

	return obj
}

func text(obj *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(obj.Object, path...)

	return value
}

// decode fills a struct that declares the few fields of an object that a stand-in reads.
func decode(obj *unstructured.Unstructured, into any) error {
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, into); err != nil {
		return fmt.Errorf("reading %s %s: %w", obj.GetKind(), obj.GetName(), err)
	}

	return nil
}

// writeStatus replaces the status of an object with the given struct, if they differ.
func writeStatus(ctx context.Context, c client.Client, obj *unstructured.Unstructured, status any) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(status)
	if err != nil || equality.Semantic.DeepEqual(obj.Object["status"], fields) {
		return err
	}

	obj.Object["status"] = fields

	return client.IgnoreNotFound(c.Status().Update(ctx, obj))
}

// patchStatus is writeStatus for the record of work that is done, which a conflict must not lose.
func patchStatus(ctx context.Context, c client.Client, obj *unstructured.Unstructured, status any) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(status)
	if err != nil {
		return err
	}

	before := obj.DeepCopy()
	obj.Object["status"] = fields

	return client.IgnoreNotFound(c.Status().Patch(ctx, obj, client.MergeFrom(before)))
}

func listObjects(ctx context.Context, r client.Reader, kind client.ObjectList, opts ...client.ListOption) ([]client.Object, error) {
	list := kind.DeepCopyObject().(client.ObjectList)
	if err := r.List(ctx, list, opts...); err != nil {
		return nil, err
	}

	var objects []client.Object

	err := meta.EachListItem(list, func(item runtime.Object) error {
		objects = append(objects, item.(client.Object))

		return nil
	})

	return objects, err
}

// patch sends what change does to an object as a merge patch under an optimistic lock, or nothing if it does nothing.
func patch(ctx context.Context, c client.Client, obj client.Object, change func()) error {
	before := obj.DeepCopyObject().(client.Object)

	change()

	if equality.Semantic.DeepEqual(before, obj) {
		return nil
	}

	return c.Patch(ctx, obj, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

func addFinalizer(ctx context.Context, c client.Client, obj client.Object, finalizer string) error {
	return patch(ctx, c, obj, func() { controllerutil.AddFinalizer(obj, finalizer) })
}

func removeFinalizer(ctx context.Context, c client.Client, obj client.Object, finalizer string) error {
	return client.IgnoreNotFound(patch(ctx, c, obj, func() { controllerutil.RemoveFinalizer(obj, finalizer) }))
}

func createAll(ctx context.Context, c client.Client, objects ...client.Object) error {
	for _, obj := range objects {
		if err := client.IgnoreAlreadyExists(c.Create(ctx, obj)); err != nil {
			return fmt.Errorf("creating %T %s: %w", obj, obj.GetName(), err)
		}
	}

	return nil
}

func deleting(obj client.Object) bool { return obj.GetDeletionTimestamp() != nil }

func condition(kind string, holds bool, reason, message string) metav1.Condition {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}

	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message}
}

// setConditions sets conditions as observed at a generation.
func setConditions(list *[]metav1.Condition, generation int64, conditions ...metav1.Condition) {
	for _, c := range conditions {
		c.ObservedGeneration = generation
		meta.SetStatusCondition(list, c)
	}
}
