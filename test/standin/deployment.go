package standin

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// startUpAnnotation says how long after its creation a Deployment is ready.
const startUpAnnotation = "standin.drlatch.io/start-up"

// Deployment returns one whose replica is reported ready after a while. It has no pods.
func Deployment(namespace, name string, startUp time.Duration) *appsv1.Deployment {
	labels := map[string]string{"app": name}

	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: map[string]string{startUpAnnotation: startUp.String()}},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
			},
		},
	}
}

// startDeployments stands in for the Deployment controller, and for pods that take their time to start.
func startDeployments(c *crew, s *Site) error {
	q := c.loop("deployments", func(ctx context.Context, key client.ObjectKey) error {
		var deployment appsv1.Deployment
		if err := s.managed.Get(ctx, key, &deployment); err != nil {
			return client.IgnoreNotFound(err)
		}

		// The timer of an earlier Deployment of the same name may have brought this call.
		if startUp, _ := time.ParseDuration(deployment.Annotations[startUpAnnotation]); time.Since(deployment.CreationTimestamp.Time) < startUp {
			return nil
		}

		replicas := *deployment.Spec.Replicas
		deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: replicas, ReadyReplicas: replicas}

		return s.managed.Status().Update(ctx, &deployment)
	})

	return c.watch(s.managed, &appsv1.Deployment{}, func(old, obj client.Object) {
		if startUp, err := time.ParseDuration(obj.GetAnnotations()[startUpAnnotation]); err == nil && specChanged(old, obj) {
			time.AfterFunc(startUp, func() { q.Add(client.ObjectKeyFromObject(obj)) })
		}
	})
}
