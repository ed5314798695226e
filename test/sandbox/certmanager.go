package sandbox

import (
	"context"
	"errors"
	"fmt"

	cmcontroller "github.com/cert-manager/cert-manager/pkg/controller"
	"github.com/cert-manager/cert-manager/pkg/controller/cainjector"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	// Each of these registers a controller or an issuer with cert-manager.
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/approver"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/ca"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/selfsigned"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/issuing"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/keymanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/readiness"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/requestmanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/trigger"
	_ "github.com/cert-manager/cert-manager/pkg/controller/issuers"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/ca"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/selfsigned"
)

// StartCertManager runs cert-manager's own controllers and CA injector against the cluster, in this process,
// until the sandbox stops. Later calls do nothing.
func (c *Cluster) StartCertManager(ctx context.Context) error {
	c.certManager.Do(func() {
		c.certManagerErr = c.InstallCRDs(ctx, certManagerKinds...)
		if c.certManagerErr == nil {
			c.certManagerErr = errors.Join(c.sandbox.background(c.startIssuing), c.sandbox.background(c.startInjecting))
		}
	})

	if c.certManagerErr != nil {
		return fmt.Errorf("starting cert-manager on %s: %w", c.Name, c.certManagerErr)
	}

	return nil
}

func (c *Cluster) startIssuing(ctx context.Context) error {
	factory, err := cmcontroller.NewContextFactory(ctx, cmcontroller.ContextOptions{Kubeconfig: c.Kubeconfig, KubernetesAPIQPS: -1})
	if err != nil {
		return err
	}

	for name, build := range cmcontroller.Known() {
		controller, err := build(factory)
		if err != nil {
			return fmt.Errorf("building %s: %w", name, err)
		}

		c.sandbox.run("cert-manager's "+name, func(ctx context.Context) error { return controller.Run(1, ctx) })
	}

	shared, err := factory.Build()
	if err != nil {
		return err
	}

	shared.SharedInformerFactory.Start(ctx.Done())
	shared.KubeSharedInformerFactory.Start(ctx.Done())

	return nil
}

func (c *Cluster) startInjecting(ctx context.Context) error {
	// The injector takes its field manager from the user agent, and must not share one with the installer.
	restConfig := rest.CopyConfig(c.Config)
	restConfig.UserAgent = "cert-manager-cainjector"

	manager, err := ctrl.NewManager(restConfig, ctrl.Options{
		Scheme:     Scheme,
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
		Client:     client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
	})
	if err != nil {
		return err
	}

	err = cainjector.RegisterAllInjectors(ctx, manager, cainjector.SetupOptions{
		EnableCertificatesDataSource: true,
		EnabledReconcilersFor: map[string]bool{
			cainjector.MutatingWebhookConfigurationName:   true,
			cainjector.ValidatingWebhookConfigurationName: true,
		},
	})
	if err != nil {
		return err
	}

	c.sandbox.run("cert-manager's CA injector", manager.Start)

	return nil
}
