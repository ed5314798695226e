package openshift

import (
	"context"
	"errors"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	servingAnnotation = "service.beta.openshift.io/serving-cert-secret-name"
	injectAnnotation  = "service.beta.openshift.io/inject-cabundle"
	trustLabel        = "config.openshift.io/inject-trusted-cabundle"

	servingLifetime = 2 * 365 * 24 * time.Hour
	pollInterval    = 250 * time.Millisecond
)

// Controllers is the stand-ins of one cluster, which must serve ClusterServiceVersions.
type Controllers struct {
	Client    client.Client
	ServiceCA *CA
	// Trusted is the CAs that the cluster trusts, in PEM.
	Trusted []byte
}

// Run polls until the context ends. Whatever fails is tried again in the next round.
func (c *Controllers) Run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		_ = errors.Join(c.issue(ctx), c.injectServiceCA(ctx), c.injectTrusted(ctx), c.restoreDeployments(ctx))
	}, pollInterval)
}

// issue signs a Secret for each Service that asks. Deleting the Secret is how OpenShift has one rotated.
func (c *Controllers) issue(ctx context.Context) error {
	var services corev1.ServiceList

	err := c.Client.List(ctx, &services)

	for _, service := range services.Items {
		if name := service.Annotations[servingAnnotation]; name != "" {
			err = errors.Join(err, c.Client.Create(ctx, c.ServiceCA.Secret(service.Namespace, name, service.Name, servingLifetime)))
		}
	}

	return err
}

func (c *Controllers) injectServiceCA(ctx context.Context) error {
	var (
		validating admissionv1.ValidatingWebhookConfigurationList
		mutating   admissionv1.MutatingWebhookConfigurationList
	)

	err := errors.Join(c.Client.List(ctx, &validating), c.Client.List(ctx, &mutating))
	inject := func(configuration client.Object, count int, target func(int) *admissionv1.WebhookClientConfig) {
		if configuration.GetAnnotations()[injectAnnotation] == "true" && len(target(0).CABundle) == 0 {
			for i := range count {
				target(i).CABundle = c.ServiceCA.Bundle()
			}

			err = errors.Join(err, c.Client.Update(ctx, configuration, client.FieldOwner("service-ca-operator")))
		}
	}

	for _, item := range validating.Items {
		inject(&item, len(item.Webhooks), func(i int) *admissionv1.WebhookClientConfig { return &item.Webhooks[i].ClientConfig })
	}

	for _, item := range mutating.Items {
		inject(&item, len(item.Webhooks), func(i int) *admissionv1.WebhookClientConfig { return &item.Webhooks[i].ClientConfig })
	}

	return err
}

func (c *Controllers) injectTrusted(ctx context.Context) error {
	var configMaps corev1.ConfigMapList

	err := c.Client.List(ctx, &configMaps, client.MatchingLabels{trustLabel: "true"})

	for _, configMap := range configMaps.Items {
		if len(configMap.Data) == 0 {
			configMap.Data = map[string]string{"ca-bundle.crt": string(c.Trusted)}
			err = errors.Join(err, c.Client.Update(ctx, &configMap))
		}
	}

	return err
}

// restoreDeployments keeps each Deployment as its ClusterServiceVersion has it, replicas included.
func (c *Controllers) restoreDeployments(ctx context.Context) error {
	versions := &unstructured.UnstructuredList{}
	versions.SetAPIVersion("operators.coreos.com/v1alpha1")
	versions.SetKind("ClusterServiceVersionList")

	err := c.Client.List(ctx, versions)

	for _, version := range versions.Items {
		var install struct {
			Deployments []struct {
				Name string                `json:"name"`
				Spec appsv1.DeploymentSpec `json:"spec"`
			} `json:"deployments"`
		}

		fields, _, _ := unstructured.NestedMap(version.Object, "spec", "install", "spec")
		err = errors.Join(err, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &install))

		for _, wanted := range install.Deployments {
			deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: version.GetNamespace(), Name: wanted.Name}}
			wanted.Spec.DeepCopyInto(&deployment.Spec)

			_, writeErr := controllerutil.CreateOrUpdate(ctx, c.Client, deployment, func() error {
				deployment.Spec.Replicas = new(*wanted.Spec.Replicas)

				return controllerutil.SetOwnerReference(&version, deployment, c.Client.Scheme())
			})
			err = errors.Join(err, writeErr)
		}
	}

	return err
}
