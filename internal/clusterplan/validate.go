package clusterplan

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/rules"
)

const cidrsValidated = ramen.DRClusterConditionTypeCIDRsValidated

// validated returns the DRCluster's condition Validated, which names the first check that fails.
func (p *clusterPlanner) validated() metav1.Condition {
	const validated = ramen.DRClusterValidated

	cidrs := conditions.Find(p.Status.Conditions, cidrsValidated)
	store := conditions.Find(p.Status.Conditions, wire.ConditionS3Reachable)
	clusterWorkErr, configWorkErr := everApplied(wire.ClusterWork, p.ClusterWork), everApplied(wire.ClusterConfigWork, p.ConfigWork)

	switch {
	case cidrs.Status == no:
		return conditions.False(validated, wire.ReasonValidationFailed, cidrs.Message)
	case p.IDError != nil:
		return conditions.False(validated, wire.ReasonConfigPending, p.IDError.Error())
	case clusterWorkErr != nil:
		return conditions.False(validated, wire.ReasonClusterWorkPending, clusterWorkErr.Error())
	case configWorkErr != nil:
		return conditions.False(validated, wire.ReasonConfigPending, configWorkErr.Error())
	case p.DRCluster.Spec.S3ProfileName == wire.NoS3 || store.Status == yes:
	case store.Status == no:
		return conditions.False(validated, wire.ReasonStoreFailed, store.Message)
	case !meta.IsStatusConditionTrue(p.Status.Conditions, validated):
		// A cluster that is valid already, as after a takeover, stays valid until a probe fails.
		return conditions.Unknown(validated, wire.ReasonInitializing, "Waiting for the first probe of the cluster's S3 store")
	}

	return conditions.True(validated, wire.ReasonSucceeded, "The cluster has its configuration, and passes every check")
}

// everApplied accepts any generation of the work. Otherwise each new policy would invalidate both its clusters for a
// moment, and with them their other policies.
func everApplied(name string, work Work) error {
	switch {
	case !work.live():
		return fmt.Errorf("ManifestWork %s does not exist", name)
	case !meta.IsStatusConditionTrue(work.Status.Conditions, workv1.WorkApplied):
		return fmt.Errorf("ManifestWork %s is not applied: %s", name, cmp.Or(work.ApplyError, "the cluster's agent has not answered"))
	default:
		return nil
	}
}

// validateCIDRs keeps its last verdict while the cluster does not answer, unless the DRCluster has been edited since.
func (p *clusterPlanner) validateCIDRs() {
	configured, malformed := parseCIDRs(p.DRCluster.Spec.CIDRs)
	old := meta.FindStatusCondition(p.Status.Conditions, cidrsValidated)

	switch {
	case len(p.DRCluster.Spec.CIDRs) == 0:
		meta.RemoveStatusCondition(&p.Status.Conditions, cidrsValidated)
	case malformed != nil:
		p.set(conditions.False(cidrsValidated, ramen.ReasonInvalidCIDRsFormat, malformed.Error()))
	case p.ConfigError == nil:
		p.set(coverage(configured, p.ObservedConfig.Status.StorageAccessDetails))
	case old == nil || old.ObservedGeneration != p.DRCluster.Generation || old.Status == unknown:
		p.set(conditions.Unknown(cidrsValidated, wire.ReasonInitializing, "The storage's clients are not known, because "+p.ConfigError.Error()))
	}
}

// coverage compares networks and not text, so that one /24 covers the /32 of each node.
func coverage(configured []netip.Prefix, details []ramen.StorageAccessDetail) metav1.Condition {
	var uncovered []string

	unused := slices.Clone(configured)

	for _, detail := range details {
		for _, cidr := range detail.CIDRs {
			detected, err := rules.ParseCIDR(cidr)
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
		return conditions.False(cidrsValidated, ramen.ReasonDetectedCIDRsUnconfigured,
			fmt.Sprintf("A fence would miss the storage's clients at %q: add them to spec.cidrs", slices.Compact(uncovered)))
	case len(unused) > 0:
		return conditions.True(cidrsValidated, ramen.ReasonUndetectedCIDRsFound, fmt.Sprintf("The storage reports no client in %v", unused))
	default:
		return conditions.True(cidrsValidated, ramen.ReasonCIDRsValidationSucceeded, "spec.cidrs covers every client that the storage reports")
	}
}

func parseCIDRs(cidrs []string) ([]netip.Prefix, error) {
	prefixes := make([]netip.Prefix, len(cidrs))

	for i, cidr := range cidrs {
		prefix, err := rules.ParseCIDR(cidr)
		if err != nil {
			return nil, fmt.Errorf("spec.cidrs[%d]: %w", i, err)
		}

		prefixes[i] = prefix
	}

	return prefixes, nil
}
