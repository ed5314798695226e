package standin

import (
	"context"
	"errors"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/standin/volumes"
)

// kubelet stands in for a node. A pod writes to its volumes from when they can be mounted until it is deleted.
type kubelet struct{ *Site }

// runningPod is a pod with the volumes that it has mounted.
type runningPod struct {
	uid    types.UID
	mounts []volumes.ID
}

func startKubelet(c *crew, s *Site) error {
	k := kubelet{s}
	pods := c.loop("kubelet", k.runPod)
	s.pods.requeue(pods)

	return errors.Join(
		c.watch(s.managed, &corev1.Pod{}, enqueue(pods)),
		c.watch(s.managed, &batchv1.Job{}, enqueue(c.loop("jobs", k.runJob))))
}

func (k kubelet) runPod(ctx context.Context, key client.ObjectKey) error {
	var pod corev1.Pod
	if err := k.managed.cache.Get(ctx, key, &pod); client.IgnoreNotFound(err) != nil {
		return err
	}

	running := k.pods.get(key)
	if running.uid != pod.UID || deleting(&pod) {
		for _, id := range running.mounts {
			k.data.Unmount(id)
		}

		running = runningPod{uid: pod.UID}
		k.pods.set(key, running)
	}

	if deleting(&pod) {
		return client.IgnoreNotFound(k.managed.Delete(ctx, &pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID}))
	}

	for _, claim := range claimsOf(&pod.Spec)[len(running.mounts):] {
		id, err := k.mountable(ctx, key.Namespace, claim)
		if err != nil {
			return err
		}

		if err := k.data.Mount(id, client.ObjectKey{Namespace: key.Namespace, Name: claim}); err != nil {
			return err
		}

		running.mounts = append(running.mounts, id)
		k.pods.set(key, running)
	}

	return nil
}

func (k kubelet) mountable(ctx context.Context, namespace, claim string) (volumes.ID, error) {
	var pvc corev1.PersistentVolumeClaim
	if err := k.managed.cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: claim}, &pvc); err != nil {
		return volumes.ID{}, err
	}

	if deleting(&pvc) {
		return volumes.ID{}, fmt.Errorf("PVC %s is being deleted", claim)
	}

	return k.volumeOf(ctx, namespace, claim)
}

// runJob completes a Job once its volumes can be mounted. Ramen runs one on each VolSync PVC that no pod uses.
func (k kubelet) runJob(ctx context.Context, key client.ObjectKey) error {
	var job batchv1.Job
	if err := k.managed.cache.Get(ctx, key, &job); err != nil || job.Status.CompletionTime != nil {
		return client.IgnoreNotFound(err)
	}

	for _, claim := range claimsOf(&job.Spec.Template.Spec) {
		if _, err := k.mountable(ctx, key.Namespace, claim); err != nil {
			return err
		}
	}

	now := new(metav1.Now())
	job.Status = batchv1.JobStatus{StartTime: now, CompletionTime: now, Succeeded: 1, Conditions: []batchv1.JobCondition{
		{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue}, {Type: batchv1.JobComplete, Status: corev1.ConditionTrue},
	}}

	return k.managed.Status().Update(ctx, &job)
}

func claimsOf(pod *corev1.PodSpec) []string {
	var claims []string

	for _, volume := range pod.Volumes {
		if volume.PersistentVolumeClaim != nil {
			claims = append(claims, volume.PersistentVolumeClaim.ClaimName)
		}
	}

	return claims
}
