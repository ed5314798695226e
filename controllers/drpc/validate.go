package drpc

import (
	"context"
	"fmt"
	"slices"
	"sync"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/internal/rules"
)

// validate checks the spec against Ramen's configuration and the other DRPCs, as the webhook may have been down.
func (p *scope) validate(ctx context.Context) error {
	config, err := p.config.read(ctx)
	if err != nil {
		p.seen.Config, p.seen.SpecError = ramenconfig.Defaults(), err.Error()
	} else {
		p.seen.Config, p.seen.SpecError = config, misplaced(p.drpc, config)
	}

	if p.seen.SpecError != "" || p.seen.Policy == nil {
		return nil
	}

	return p.findOverlap(ctx)
}

func misplaced(drpc *ramen.DRPlacementControl, config *ramen.RamenConfig) string {
	ops := config.RamenOpsNamespace

	switch {
	case !plan.Discovered(drpc) && drpc.Namespace == ops:
		return fmt.Sprintf("a DRPC in %q must list spec.protectedNamespaces", ops)
	case !plan.Discovered(drpc):
		return ""
	case !config.MultiNamespace.FeatureEnabled:
		return "spec.protectedNamespaces needs multiNamespace.FeatureEnabled in Ramen's configuration"
	case drpc.Namespace != ops:
		return fmt.Sprintf("a DRPC with spec.protectedNamespaces must be in %q, Ramen's ramenOpsNamespace", ops)
	case slices.Contains(*drpc.Spec.ProtectedNamespaces, ops):
		return fmt.Sprintf("%q, Ramen's ramenOpsNamespace, cannot be protected", ops)
	default:
		return ""
	}
}

func (p *scope) findOverlap(ctx context.Context) error {
	for _, conflict := range rules.Conflicts(p.drpc) {
		rivals, err := p.drpcsWhere(ctx, client.MatchingFields{byClaim: conflict.Key})
		if err != nil {
			return err
		}

		for _, rival := range rivals {
			if !p.yieldsTo(rival) {
				continue
			}

			policy, err := kube.GetOrNil[ramen.DRPolicy](ctx, p.client, "", rival.Spec.DRPolicyRef.Name)
			if err != nil {
				return err
			}

			if policy != nil && slices.ContainsFunc(policy.Spec.DRClusters, func(cluster string) bool { return p.slots[cluster] != nil }) {
				p.seen.SpecError = fmt.Sprintf("%s is already protected by DRPC %s/%s", conflict.What, rival.Namespace, rival.Name)

				return nil
			}
		}
	}

	return nil
}

// yieldsTo lets the older of two new DRPCs go ahead. A deployed one always wins, so of two, neither takes on more.
func (p *scope) yieldsTo(rival *ramen.DRPlacementControl) bool {
	deployed := func(drpc *ramen.DRPlacementControl) bool { return drpc.Annotations[wire.AnnotationLastCluster] != "" }

	switch {
	case rival.UID == p.drpc.UID:
		return false
	case deployed(rival) || deployed(p.drpc):
		return deployed(rival)
	case rival.CreationTimestamp.Equal(&p.drpc.CreationTimestamp):
		return rival.UID < p.drpc.UID
	default:
		return rival.CreationTimestamp.Before(&p.drpc.CreationTimestamp)
	}
}

// configReader parses Ramen's configuration once for each version of it, rather than once for each reconcile.
type configReader struct {
	client    client.Reader
	namespace string

	mutex   sync.Mutex
	version string
	config  *ramen.RamenConfig
}

func (r *configReader) read(ctx context.Context) (*ramen.RamenConfig, error) {
	configMap, err := kube.GetOrNil[corev1.ConfigMap](ctx, r.client, r.namespace, wire.HubConfigMap, client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, err
	}

	r.mutex.Lock()
	defer r.mutex.Unlock()

	if configMap == nil || configMap.ResourceVersion != r.version {
		config, err := hub.Config(ctx, r.client, r.namespace)
		if err != nil || configMap == nil {
			return config, err
		}

		r.config, r.version = config, configMap.ResourceVersion
	}

	return r.config, nil
}
