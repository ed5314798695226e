package gather

import (
	"context"
	"path"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
)

const maxLogLines = 20_000

var (
	ofDrlatch = client.MatchingLabels{"app.kubernetes.io/name": "drlatch"}
	ofRamen   = []client.MatchingLabels{{"app": "ramen-hub"}, {"app": "ramen-dr-cluster"}}
)

// collectOperators takes drlatch's installation, and its and Ramen's pods with their logs. It returns drlatch's namespace.
func (c *collection) collectOperators(ctx context.Context) string {
	namespace := wire.Namespace
	for _, deployment := range c.add(ctx, &appsv1.Deployment{}, everything, ofDrlatch) {
		namespace = deployment.GetNamespace()
	}

	c.add(ctx, &admissionv1.ValidatingWebhookConfiguration{}, everything, named("drlatch"))
	c.add(ctx, &admissionv1.MutatingWebhookConfiguration{}, everything, named("drlatch"))
	c.add(ctx, &corev1.Event{}, everything, client.InNamespace(namespace))

	for _, selector := range append([]client.MatchingLabels{ofDrlatch}, ofRamen...) {
		for _, object := range c.add(ctx, &corev1.Pod{}, everything, selector) {
			c.problem("logs of "+object.GetName(), c.collectLogs(ctx, object.Object))
		}
	}

	return namespace
}

func (c *collection) collectLogs(ctx context.Context, fields map[string]any) error {
	var pod corev1.Pod
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &pod); err != nil {
		return err
	}

	core, err := corev1client.NewForConfig(c.Config)
	if err != nil {
		return err
	}

	read := func(file, container string, previous bool) {
		options := &corev1.PodLogOptions{Container: container, Previous: previous, TailLines: new(int64(maxLogLines))}

		text, err := core.Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
		if err == nil {
			c.files[path.Join("logs", pod.Namespace, pod.Name, file)] = text
		}

		c.problem("logs of "+pod.Name, err)
	}

	for _, container := range pod.Status.ContainerStatuses {
		read(container.Name+".log", container.Name, false)

		if container.RestartCount > 0 {
			read(container.Name+".previous.log", container.Name, true)
		}
	}

	return nil
}
