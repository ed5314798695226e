package drpc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/plan"
)

// gather fills in the observation, and reports whether there is anything to plan. Its only writes are the
// finalizers, which must come before all else, and the views through which it observes.
func (p *scope) gather(ctx context.Context) (bool, error) {
	claimed := controllerutil.ContainsFinalizer(p.drpc, wire.FinalizerDRPC)
	if kube.Deleting(p.drpc) && !claimed {
		return false, p.deleteViews(ctx, p.key(), everyView)
	}

	p.seen = plan.Observation{
		Now: time.Now(), DRPC: p.drpc, RefreshIdentifiers: p.RefreshIdentifiers, S3VRG: p.s3VRGs.Result(p.key()).Value,
	}

	for _, step := range []func(context.Context) error{p.findPlacement, p.findPolicy, p.findNamespace} {
		if err := step(ctx); err != nil {
			return false, err
		}
	}

	if p.placer != nil && kube.Deleting(p.placer.Object()) && !kube.Deleting(p.drpc) {
		// The garbage collector would wait for the placement to go, which is waiting for us.
		if err := kube.Delete(ctx, p.client, p.drpc); err != nil {
			return false, err
		}

		p.events.Eventf(p.placer.Object(), p.drpc, corev1.EventTypeWarning, wire.ReasonDisablingDR, "Reconcile",
			"Deleting this placement deletes DRPC %s. %s", p.drpc.Name, whatDisablingDoes)

		return false, nil
	}

	// A DRPC that never got as far as a finalizer can be deleted at once, whatever the clusters' state.
	if !claimed && p.seen.BlockedReason != "" {
		return true, nil
	}

	for _, step := range []func(context.Context) error{p.ensureFinalizers, p.findSites, p.validate, p.findGroup} {
		if err := step(ctx); err != nil {
			return false, err
		}
	}

	return true, nil
}

func (p *scope) block(format string, args ...any) {
	p.seen.BlockedReason = cmp.Or(p.seen.BlockedReason, fmt.Sprintf(format, args...))
}

func (p *scope) findPolicy(ctx context.Context) error {
	name := p.drpc.Spec.DRPolicyRef.Name

	policy, err := kube.GetOrNil[ramen.DRPolicy](ctx, p.client, "", name, client.UnsafeDisableDeepCopy)

	switch {
	case err != nil:
		return err
	case policy == nil:
		p.block("DRPolicy %q does not exist", name)
	case len(policy.Spec.DRClusters) != 2 || policy.Spec.DRClusters[0] == policy.Spec.DRClusters[1]:
		p.block("DRPolicy %s does not list two different clusters", name)
	default:
		p.seen.Policy = policy
	}

	return nil
}

func (p *scope) findSites(ctx context.Context) error {
	var (
		clusters []string
		works    workv1.ManifestWorkList
	)

	// A list waits for every write in flight to any work, which only these two rare cases need.
	if p.seen.Policy == nil || kube.Deleting(p.drpc) {
		err := p.client.List(ctx, &works, client.MatchingFields{hub.ByDRPC: p.key().String()}, client.UnsafeDisableDeepCopy)
		if err != nil {
			return fmt.Errorf("listing the DRPC's works: %w", err)
		}
	}

	if p.seen.Policy != nil {
		clusters = p.seen.Policy.Spec.DRClusters
	} else {
		for _, work := range works.Items {
			clusters = append(clusters, work.Namespace)
		}

		slices.Sort(clusters)
		clusters = slices.Compact(clusters)
	}

	for _, cluster := range clusters {
		site, err := p.findSite(ctx, cluster)
		if err != nil {
			return err
		}

		site.AuxiliaryWorks = companions(works.Items, cluster)
		p.seen.Clusters = append(p.seen.Clusters, site)
	}

	if len(clusters) == 2 {
		first, second := p.slots[clusters[0]], p.slots[clusters[1]]
		first.Peer, second.Peer = second, first
	}

	return nil
}

func (p *scope) findGroup(ctx context.Context) error {
	group := p.drpc.Labels[wire.LabelGlobalGroup]
	if group == "" {
		return nil
	}

	members, err := p.drpcsWhere(ctx, client.MatchingFields{byGlobalGroup: group})
	p.seen.Group = slices.DeleteFunc(members, func(other *ramen.DRPlacementControl) bool { return other.UID == p.drpc.UID })

	return err
}

// drpcsWhere returns the cache's own objects: do not change them.
func (r *reconciler) drpcsWhere(ctx context.Context, where ...client.ListOption) ([]*ramen.DRPlacementControl, error) {
	var list ramen.DRPlacementControlList

	where = append(where, client.UnsafeDisableDeepCopy, client.DisableReadYourWritesConsistency)
	if err := r.client.List(ctx, &list, where...); err != nil {
		return nil, fmt.Errorf("listing DRPCs: %w", err)
	}

	drpcs := make([]*ramen.DRPlacementControl, len(list.Items))
	for i := range list.Items {
		drpcs[i] = &list.Items[i]
	}

	return drpcs, nil
}

// profiles names the stores that may hold the application's last primary VRG.
func (p *scope) profiles() []string {
	var profiles []string

	for _, site := range p.seen.Clusters {
		if site.DRCluster != nil {
			profiles = append(profiles, site.DRCluster.Spec.S3ProfileName)
		}

		if site.DesiredVRG != nil {
			profiles = append(profiles, site.DesiredVRG.Spec.S3Profiles...)
		}
	}

	slices.Sort(profiles)

	return slices.DeleteFunc(slices.Compact(profiles), func(profile string) bool { return profile == wire.NoS3 })
}
