package fanout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/internal/secrets"
)

// delivery is how far a cluster is from holding what it needs.
type delivery struct {
	// faults need an administrator.
	faults []*objectstore.Error
	// pending and pendingVelero name what has been sent and not confirmed.
	pending, pendingVelero []string
	// confirmed are the needed profiles that the cluster can use.
	confirmed []string

	// wanted are the secrets that the cluster is to keep, and sent says which of those it has confirmed.
	wanted []client.ObjectKey
	sent   map[client.ObjectKey]bool
}

// deliver sends everything that the cluster needs at once. It removes in two steps, each only when all else is
// confirmed: first the profiles that nothing needs, and then the secrets that no profile names.
func (r *reconciler) deliver(ctx context.Context, s *scope) (delivery, error) {
	d := delivery{sent: map[client.ObjectKey]bool{}}
	_, sweepErr := r.distributor.ReconcileRemovals(ctx, s.name, false)

	// A cluster's first config waits for a use. A hub that is being restored has its DRClusters before its policies,
	// and must not hand a running cluster a config with no profiles.
	unused := !s.inPolicy && len(s.needs) == 0 && s.shipped == nil
	if s.config == nil || !ramenconfig.ShipsProfiles(s.config.RamenConfig) || unused {
		if s.config != nil {
			d.confirmed = s.neededProfiles()
		}
		return d, errors.Join(sweepErr, r.ensureWork(ctx, s, ""))
	}

	usable, sendErr := r.sendProfiles(ctx, s, &d)
	workErr := r.shipConfig(ctx, s, ramenconfig.Union(s.neededProfiles(), s.shipped.ProfileNames()))
	if workErr == nil && configApplied(s.work) {
		d.confirmed = usable
	} else {
		d.pending = append(d.pending, describeConfig(s))
	}
	if err := errors.Join(sweepErr, sendErr, workErr); err != nil || len(d.faults)+len(d.pending) > 0 {
		return d, err
	}
	return d, r.removeUnneeded(ctx, s, d)
}

func describeConfig(s *scope) string {
	text := fmt.Sprintf("ConfigMap %s with profiles %q", wire.ClusterConfigMap, s.neededProfiles())
	if refusal := configRefusal(s.work); refusal != "" {
		text += " (" + refusal + ")"
	}
	return text
}

func (r *reconciler) shipConfig(ctx context.Context, s *scope, profiles []string) error {
	text, err := s.config.ForCluster(r.namespace, profiles, s.shipped)
	if err != nil {
		return err
	}
	return r.ensureWork(ctx, s, text)
}

// sendProfiles sends the secrets of the needed profiles, and returns the profiles that lack nothing. One that
// fails does not hold up the others.
func (r *reconciler) sendProfiles(ctx context.Context, s *scope, d *delivery) ([]string, error) {
	var usable []string
	var errs []error
	for _, need := range s.needs {
		profile, ok := s.config.Profile(need.Profile)
		if !ok {
			fault := objectstore.MissingProfile(need.Profile)
			fault.Message += ", which " + describeNeed(need)
			d.faults = append(d.faults, fault)
			continue
		}
		delivered, err := r.sendSecret(ctx, s, profile, d)
		if fault, ok := errors.AsType[*objectstore.Error](err); ok {
			d.faults = append(d.faults, fault)
		} else if err != nil {
			errs = append(errs, err)
		}
		if delivered {
			usable = append(usable, need.Profile)
		}
	}
	return usable, errors.Join(errs...)
}

func describeNeed(need ramenconfig.Need) string {
	if len(need.Policies) > 0 {
		return "DRPolicy " + need.Policies[0] + " needs"
	}
	return "VRG " + need.VRGs[0] + " still names"
}

// sendSecret sends a profile's secret in both forms, and reports whether the dr-cluster operator has its own.
func (r *reconciler) sendSecret(ctx context.Context, s *scope, profile ramen.S3StoreProfile, d *delivery) (bool, error) {
	config := s.config.RamenConfig
	operatorNamespace := ramenconfig.OperatorNamespace(config, r.namespace)
	veleroNamespace := ramenconfig.VeleroNamespace(config, profile)

	// With distribution turned off, the administrator takes over what is there. It must not vanish first.
	d.wanted = append(d.wanted,
		client.ObjectKey{Namespace: operatorNamespace, Name: profile.S3SecretRef.Name},
		client.ObjectKey{Namespace: veleroNamespace, Name: wire.VeleroSecretName(profile.S3SecretRef.Name)})
	if !config.DrClusterOperator.S3SecretDistributionEnabled {
		return true, nil
	}

	secret, keys, err := r.opener.Secret(ctx, profile)
	if err != nil {
		return false, err
	}
	payload := secrets.S3Payload(secret, keys, operatorNamespace)
	if err := r.send(ctx, s, payload, d.sent, &d.pending); err != nil {
		return false, err
	}
	if veleroNamespace != "" {
		err = r.send(ctx, s, payload.Velero(veleroNamespace), d.sent, &d.pendingVelero)
	}
	return d.sent[payload.Target], err
}

// send delivers a payload once, however many profiles share it.
func (r *reconciler) send(ctx context.Context, s *scope, payload secrets.Payload, sent map[client.ObjectKey]bool, pending *[]string) error {
	if _, done := sent[payload.Target]; done {
		return nil
	}
	delivered, err := r.distributor.Deliver(ctx, payload, s.name)
	sent[payload.Target] = delivered
	if !delivered {
		*pending = append(*pending, "secret "+payload.Target.String())
	}
	return err
}

func (r *reconciler) removeUnneeded(ctx context.Context, s *scope, d delivery) error {
	held, err := r.distributor.Held(ctx, s.name)
	if err != nil {
		return err
	}
	// A cluster without Velero never confirms its form, and would keep old keys for ever. One with Velero is waited for.
	if len(d.pendingVelero) > 0 && slices.ContainsFunc(held, func(holding secrets.Delivery) bool {
		return holding.Confirmed && holding.Target.Namespace == s.config.KubeObjectProtection.VeleroNamespaceName
	}) {
		return nil
	}

	if err := r.shipConfig(ctx, s, s.neededProfiles()); err != nil || !configApplied(s.work) {
		return err
	}
	return r.withdraw(ctx, s.name, slices.DeleteFunc(held, func(holding secrets.Delivery) bool {
		return slices.Contains(d.wanted, holding.Target)
	}))
}

func (r *reconciler) withdraw(ctx context.Context, cluster string, held []secrets.Delivery) error {
	for _, holding := range held {
		if err := r.distributor.Withdraw(ctx, cluster, holding.Target); err != nil {
			return fmt.Errorf("withdrawing secret %s from cluster %s: %w", holding.Target, cluster, err)
		}
	}
	return nil
}
