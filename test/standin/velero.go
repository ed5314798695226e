package standin

import (
	"context"
	"errors"
	"path"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	backupKind   = schema.FromAPIVersionAndKind("velero.io/v1", "Backup")
	restoreKind  = backupKind.GroupVersion().WithKind("Restore")
	locationKind = backupKind.GroupVersion().WithKind("BackupStorageLocation")
)

// velero stands in for Velero, through which Ramen moves a discovered application's objects. It knows only pods.
type velero struct{ *Site }

func startVelero(c *crew, s *Site) error {
	v := velero{s}
	start := func(kind schema.GroupVersionKind, do func(context.Context, *unstructured.Unstructured) (string, error)) error {
		var requests queue

		requests = c.loop("Velero", func(ctx context.Context, key client.ObjectKey) error {
			if kind == restoreKind && s.frozenStorage.hits(key, requests) {
				return nil
			}

			return v.process(ctx, ref{kind, key}, do)
		})

		return c.watch(s.managed, object(kind), enqueue(requests))
	}

	return errors.Join(start(locationKind, v.validate), start(backupKind, v.backUp), start(restoreKind, v.restore))
}

// process does what an object asks for once, and records the phase that it ended in.
func (v velero) process(ctx context.Context, at ref, do func(context.Context, *unstructured.Unstructured) (string, error)) error {
	obj := at.object()
	if err := v.managed.Get(ctx, at.key, obj); err != nil || text(obj, "status", "phase") != "" {
		return client.IgnoreNotFound(err)
	}

	phase, err := do(ctx, obj)

	status := map[string]any{"phase": phase, "startTimestamp": metav1.Now().ToUnstructured()}
	if err != nil {
		status["phase"], status["failureReason"] = "Failed", err.Error()
	}

	before := obj.DeepCopy()
	obj.Object["status"] = status

	return client.IgnoreNotFound(v.managed.Patch(ctx, obj, client.MergeFrom(before)))
}

func (velero) validate(context.Context, *unstructured.Unstructured) (string, error) {
	return "Available", nil
}

// backUp fails on a name that the store has already. Ramen relies on that when it registers a backup to restore from.
func (v velero) backUp(ctx context.Context, backup *unstructured.Unstructured) (string, error) {
	namespaces, _, _ := unstructured.NestedStringSlice(backup.Object, "spec", "includedNamespaces")

	return "Completed", v.inBackup(ctx, backup, func(s *store, ctx context.Context) error {
		if err := s.each(ctx, "", func(string) error { return errors.New("backup already exists in object storage") }); err != nil {
			return err
		}

		return s.putPods(ctx, v.managed.cache, namespaces)
	})
}

func (v velero) restore(ctx context.Context, restore *unstructured.Unstructured) (string, error) {
	backup := object(backupKind)

	key := client.ObjectKey{Namespace: restore.GetNamespace(), Name: text(restore, "spec", "backupName")}
	if err := v.managed.Get(ctx, key, backup); err != nil {
		return "", err
	}

	return "Completed", v.inBackup(ctx, backup, func(s *store, ctx context.Context) error { return s.restorePods(ctx, v.managed) })
}

func (v velero) inBackup(ctx context.Context, backup *unstructured.Unstructured, use storeFunc) error {
	location := object(locationKind)

	key := client.ObjectKey{Namespace: backup.GetNamespace(), Name: text(backup, "spec", "storageLocation")}
	if err := v.managed.Get(ctx, key, location); err != nil {
		return err
	}

	profile := &ramen.S3StoreProfile{
		S3CompatibleEndpoint: text(location, "spec", "config", "s3Url"), S3Bucket: text(location, "spec", "objectStorage", "bucket"),
	}

	// Ramen's prefix ends in a slash, and Ramen deletes an old capture by the path that Velero makes of it.
	return inFolder(ctx, profile, nil, path.Join(text(location, "spec", "objectStorage", "prefix"), "backups", backup.GetName())+"/", use)
}

const podsObject = "v1.PodList/a"

func (s *store) putPods(ctx context.Context, from client.Reader, namespaces []string) error {
	var all corev1.PodList

	for _, namespace := range namespaces {
		var pods corev1.PodList
		if err := from.List(ctx, &pods, client.InNamespace(namespace)); err != nil {
			return err
		}

		all.Items = append(all.Items, pods.Items...)
	}

	return s.put(ctx, podsObject, &all)
}

func (s *store) restorePods(ctx context.Context, to client.Client) error {
	var pods corev1.PodList
	if err := s.get(ctx, s.folder+podsObject, &pods); err != nil {
		return err
	}

	for _, pod := range pods.Items {
		if err := createAll(ctx, to, &corev1.Pod{ObjectMeta: portable(pod.ObjectMeta), Spec: pod.Spec}); err != nil {
			return err
		}
	}

	return nil
}

// portable returns the metadata that an object keeps on another cluster.
func portable(m metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, Labels: m.Labels}
}
