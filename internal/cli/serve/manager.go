package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/drlatch/drlatch/internal/kube"
)

const (
	fieldOwner = "drlatch"

	// reconcileTimeout frees a worker from a request, or a wait for the cache, that never returns.
	reconcileTimeout = time.Minute
	syncProbeTimeout = 500 * time.Millisecond
)

func (o *options) newManager() (ctrl.Manager, error) {
	restConfig, err := o.restConfig()
	if err != nil {
		return nil, err
	}

	ramenOnly := cache.ByObject{Namespaces: map[string]cache.Config{o.ramenNamespace: {}}}
	settings := ctrl.Options{
		Scheme: kube.NewScheme(),
		Cache: cache.Options{
			DefaultTransform: trim,
			NewInformer:      kube.NewInformer,
			ByObject:         map[client.Object]cache.ByObject{&corev1.Secret{}: ramenOnly, &corev1.ConfigMap{}: ramenOnly},
		},
		Client: client.Options{
			FieldOwner: fieldOwner,
			// Without read-your-writes, the reconcile that a write triggers can miss that write and repeat it.
			Cache: &client.CacheOptions{Unstructured: true, EnableReadYourWritesConsistency: new(true)},
		},
		Controller: config.Controller{ReconciliationTimeout: reconcileTimeout},
		Metrics: metricsserver.Options{
			BindAddress:    o.metricsAddress,
			SecureServing:  true,
			FilterProvider: filters.WithAuthenticationAndAuthorization,
		},
		HealthProbeBindAddress: o.probeAddress,
		PprofBindAddress:       o.pprofAddress,
	}

	if err := o.chooseLease(restConfig, &settings); err != nil {
		return nil, err
	}

	if o.enabled(componentWebhooks) {
		settings.WebhookServer, err = o.webhooks.newServer()
		if err != nil {
			return nil, err
		}
	}

	mgr, err := ctrl.NewManager(restConfig, settings)
	if err != nil {
		return nil, fmt.Errorf("starting against %s: %w", restConfig.Host, err)
	}

	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("caches", cachesSynced(mgr)))
}

func (o *options) restConfig() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.kubeconfig

	restConfig, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the cluster (see --kubeconfig): %w", err)
	}

	// The API server's own fairness paces us. A limit here would be added to every failover's recovery time.
	restConfig.QPS = -1
	restConfig.Wrap(kube.NormalizeDurations)

	return restConfig, nil
}

func cachesSynced(mgr ctrl.Manager) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), syncProbeTimeout)
		defer cancel()

		if !mgr.GetCache().WaitForCacheSync(ctx) {
			return errors.New("the caches have not synced")
		}

		return nil
	}
}
