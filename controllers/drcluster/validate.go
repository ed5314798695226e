package drcluster

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

func (r *reconciler) validate(ctx context.Context, s *scope) error {
	clusterWork, err := kube.GetOrNil[workv1.ManifestWork](ctx, r.client, s.cluster.Name, wire.ClusterWork)
	if err != nil {
		return err
	}
	configWork, err := kube.GetOrNil[workv1.ManifestWork](ctx, r.client, s.cluster.Name, wire.ClusterConfigWork)
	if err != nil {
		return err
	}
	s.validateCIDRs()
	s.report(ramen.DRClusterValidated, s.validated(clusterWork, configWork))
	return nil
}

func (s *scope) validated(clusterWork, configWork *workv1.ManifestWork) kube.Report {
	if cidrs := meta.FindStatusCondition(s.status.Conditions, ramen.DRClusterConditionTypeCIDRsValidated); cidrs != nil && cidrs.Status == no {
		return says(no, wire.ReasonValidationFailed, cidrs.Message)
	}
	if _, err := s.site.ID(); err != nil {
		return says(no, wire.ReasonConfigPending, err.Error())
	}
	if why := undelivered(wire.ClusterWork, clusterWork); why != "" {
		return says(no, wire.ReasonClusterWorkPending, why)
	}
	if why := undelivered(wire.ClusterConfigWork, configWork); why != "" {
		return says(no, wire.ReasonConfigPending, why)
	}

	store := meta.FindStatusCondition(s.status.Conditions, wire.ConditionS3Reachable)
	switch {
	case s.cluster.Spec.S3ProfileName == wire.NoS3 || store != nil && store.Status == yes:
	case store != nil && store.Status == no:
		return says(no, wire.ReasonStoreFailed, store.Message)
	case !meta.IsStatusConditionTrue(s.status.Conditions, ramen.DRClusterValidated):
		// A cluster that is valid already, as after a takeover, stays so until a probe says otherwise.
		return says(unknown, wire.ReasonInitializing, "Waiting for the first probe of the cluster's S3 store")
	}
	return says(yes, wire.ReasonSucceeded, "The cluster has its configuration, and passes every check")
}

// undelivered takes any generation as delivered. Otherwise each new policy would invalidate both its clusters for a
// moment, and with them their other policies.
func undelivered(name string, work *workv1.ManifestWork) string {
	switch {
	case work == nil || kube.Deleting(work):
		return "There is no ManifestWork " + name
	case !meta.IsStatusConditionTrue(work.Status.Conditions, workv1.WorkApplied):
		return fmt.Sprintf("ManifestWork %s is not applied: %s", name, cmp.Or(ocm.Refusal(work), "the cluster's agent has not answered"))
	default:
		return ""
	}
}

func (s *scope) validateCIDRs() {
	const condition = ramen.DRClusterConditionTypeCIDRsValidated
	configured, malformed := parseCIDRs(s.cluster.Spec.CIDRs)
	config, unanswered := s.site.Config()
	old := meta.FindStatusCondition(s.status.Conditions, condition)

	switch {
	case len(s.cluster.Spec.CIDRs) == 0:
		meta.RemoveStatusCondition(&s.status.Conditions, condition)
	case malformed != nil:
		s.report(condition, says(no, ramen.ReasonInvalidCIDRsFormat, malformed.Error()))
	case unanswered == nil:
		s.report(condition, coverage(configured, config.Status.StorageAccessDetails))
	case old == nil || old.ObservedGeneration != s.cluster.Generation || old.Status == unknown:
		s.report(condition, says(unknown, wire.ReasonInitializing, "The storage's clients are not known, because "+unanswered.Error()))
	}
}

// coverage compares networks and not text, so that one /24 covers the /32 of each node.
func coverage(configured []netip.Prefix, details []ramen.StorageAccessDetail) kube.Report {
	var uncovered []string
	unused := slices.Clone(configured)
	for _, detail := range details {
		for _, cidr := range detail.CIDRs {
			detected, err := netip.ParsePrefix(cidr)
			covers := func(p netip.Prefix) bool {
				return err == nil && p.Bits() <= detected.Bits() && p.Contains(detected.Addr())
			}
			if !slices.ContainsFunc(configured, covers) {
				uncovered = append(uncovered, cidr)
			}
			unused = slices.DeleteFunc(unused, covers)
		}
	}
	slices.Sort(uncovered)

	switch {
	case len(uncovered) > 0:
		return says(no, ramen.ReasonDetectedCIDRsUnconfigured,
			fmt.Sprintf("A fence would miss the storage's clients at %q: add them to spec.cidrs", slices.Compact(uncovered)))
	case len(unused) > 0:
		return says(yes, ramen.ReasonUndetectedCIDRsFound, fmt.Sprintf("The storage reports no client in %v", unused))
	default:
		return says(yes, ramen.ReasonCIDRsValidationSucceeded, "spec.cidrs covers every client that the storage reports")
	}
}

func parseCIDRs(cidrs []string) ([]netip.Prefix, error) {
	var (
		prefixes  []netip.Prefix
		malformed []string
	)
	for _, cidr := range cidrs {
		prefix, err := netip.ParsePrefix(cidr)
		if err != nil {
			malformed = append(malformed, cidr)
		}
		prefixes = append(prefixes, prefix)
	}
	if len(malformed) > 0 {
		return nil, fmt.Errorf("spec.cidrs has entries that are not of the form 192.0.2.0/24: %q", malformed)
	}
	return prefixes, nil
}
