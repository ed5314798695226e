package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
)

const (
	deploymentName = "drlatch"
	serviceName    = "drlatch-webhook"
)

// Install applies the overlay config/guard, config/hub or config/quota, and runs one replica of its Deployment
// until it is ready. A flag among args, written --name=value, replaces the Deployment's flag of that name.
func (c *Cluster) Install(ctx context.Context, overlay string, args ...string) (*Operator, error) {
	operator, err := c.Deploy(ctx, overlay)
	if err != nil {
		return nil, err
	}

	operator.Args = args
	_, err = operator.AddReplica(ctx)

	return operator, err
}

// Deploy is Install without the replica, for callers that set the Operator's fields first.
func (c *Cluster) Deploy(ctx context.Context, overlay string) (*Operator, error) {
	if overlay != "quota" {
		if err := c.StartCertManager(ctx); err != nil {
			return nil, err
		}
	}

	if _, err := c.Kubectl(ctx, "apply", "--kustomize", filepath.Join("config", overlay)); err != nil {
		return nil, err
	}

	return c.Adopt(ctx)
}

// Adopt prepares to run the Deployment that is in the cluster, whoever put it there. If it serves webhooks, Adopt
// waits for its certificate and its injected CA, and brings its Service to loopback.
func (c *Cluster) Adopt(ctx context.Context) (*Operator, error) {
	return c.AdoptIn(ctx, wire.Namespace)
}

// AdoptIn is Adopt for a Deployment in any namespace.
func (c *Cluster) AdoptIn(ctx context.Context, namespace string) (*Operator, error) {
	deployment := &appsv1.Deployment{}
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: deploymentName}, deployment); err != nil {
		return nil, err
	}

	dir, err := os.MkdirTemp(c.path(), "drlatch-")
	if err != nil {
		return nil, err
	}

	o := &Operator{Binary: c.sandbox.Binary, cluster: c, namespace: namespace, pod: deployment.Spec.Template.Spec, dir: dir}

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	if err := o.mountVolumes(ctx); err != nil {
		return nil, err
	}

	if o.servesWebhooks() {
		if err := o.exposeWebhooks(ctx); err != nil {
			return nil, err
		}
	}

	c.sandbox.mu.Lock()
	defer c.sandbox.mu.Unlock()

	c.sandbox.operators = append(c.sandbox.operators, o)

	return o, nil
}

// exposeWebhooks makes the Service an alias of localhost. The API server then dials loopback and still verifies
// the certificate against the Service's name, so the shipped Certificate is tested as it is.
func (o *Operator) exposeWebhooks(ctx context.Context) error {
	c := o.cluster

	service := &corev1.Service{}
	if err := c.Get(ctx, client.ObjectKey{Namespace: o.namespace, Name: serviceName}, service); err != nil {
		return err
	}

	port, err := o.balance(ctx)
	if err != nil {
		return err
	}

	service.Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"}
	if err := c.Update(ctx, service); err != nil {
		return err
	}

	configurations, err := c.webhookConfigurations(ctx)
	if err != nil {
		return err
	}

	for _, configuration := range configurations {
		if err := c.redirect(ctx, configuration, port); err != nil {
			return fmt.Errorf("webhook configuration %s: %w", configuration.GetName(), err)
		}
	}

	return nil
}

// redirect waits for the CA in a webhook configuration, then points it at port.
func (c *Cluster) redirect(ctx context.Context, configuration client.Object, port int32) error {
	key := client.ObjectKeyFromObject(configuration)

	return Wait(ctx, func() error {
		return retry.RetryOnConflict(retry.DefaultRetry, func() error {
			if err := c.Get(ctx, key, configuration); err != nil {
				return err
			}

			for _, target := range ourTargets(configuration) {
				if len(target.CABundle) == 0 {
					return errors.New("no CA has been injected")
				}

				target.Service.Port = &port
			}

			return c.Update(ctx, configuration)
		})
	})
}

// webhookConfigurations returns those that call drlatch.
func (c *Cluster) webhookConfigurations(ctx context.Context) ([]client.Object, error) {
	validating := &admissionregistrationv1.ValidatingWebhookConfigurationList{}

	mutating := &admissionregistrationv1.MutatingWebhookConfigurationList{}
	if err := errors.Join(c.List(ctx, validating), c.List(ctx, mutating)); err != nil {
		return nil, err
	}

	var ours []client.Object

	keep := func(configuration client.Object) {
		if len(ourTargets(configuration)) > 0 {
			ours = append(ours, configuration)
		}
	}
	for i := range validating.Items {
		keep(&validating.Items[i])
	}

	for i := range mutating.Items {
		keep(&mutating.Items[i])
	}

	return ours, nil
}

func ourTargets(configuration client.Object) []*admissionregistrationv1.WebhookClientConfig {
	var targets []*admissionregistrationv1.WebhookClientConfig

	keep := func(target *admissionregistrationv1.WebhookClientConfig) {
		if target.Service != nil && target.Service.Name == serviceName {
			targets = append(targets, target)
		}
	}

	switch configuration := configuration.(type) {
	case *admissionregistrationv1.ValidatingWebhookConfiguration:
		for i := range configuration.Webhooks {
			keep(&configuration.Webhooks[i].ClientConfig)
		}
	case *admissionregistrationv1.MutatingWebhookConfiguration:
		for i := range configuration.Webhooks {
			keep(&configuration.Webhooks[i].ClientConfig)
		}
	}

	return targets
}
