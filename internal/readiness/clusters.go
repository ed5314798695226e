package readiness

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/feature"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/internal/secrets"
)

// Unmanaged is the Delivery of something that the hub is configured not to send.
const Unmanaged Delivery = "left to you"

// Done reports whether the hub has nothing left to deliver.
func (d Delivery) Done() bool {
	return d == Applied || d == Unmanaged
}

var byCompliance = map[string]Delivery{governance.Compliant: Applied, governance.NonCompliant: Refused}

// Cluster is a DRCluster and the S3 profiles that it has or needs.
type Cluster struct {
	Name      string                  `json:"name"`
	Available bool                    `json:"available"`
	Validated bool                    `json:"validated"`
	Fence     ramen.ClusterFenceState `json:"fence,omitempty"`
	Operator  feature.Support         `json:"operator"`
	Store     Store                   `json:"store"`
	Profiles  []Profile               `json:"profiles"`
}

// Profile is an S3 profile on one cluster. One that nothing needs has no policies and no VRGs.
type Profile struct {
	ramenconfig.Need

	Delivery       Delivery `json:"delivery"`
	Secret         string   `json:"secret,omitempty"`
	SecretDelivery Delivery `json:"secretDelivery,omitempty"`
	// SecretCarrier is the kind of object that carries the secret: Policy or ManifestWork.
	SecretCarrier string `json:"secretCarrier,omitempty"`
}

// Lacking returns the first profile that the cluster needs and does not have with its secret.
func (c *Cluster) Lacking() (Profile, bool) {
	for _, profile := range c.Profiles {
		if len(profile.Policies)+len(profile.VRGs) > 0 && (!profile.Delivery.Done() || !profile.SecretDelivery.Done()) {
			return profile, true
		}
	}

	return Profile{}, false
}

// Sources are the objects in Ramen's namespace that say what should reach the clusters.
type Sources struct {
	Namespace string
	Config    *ramen.RamenConfig
	Policies  []governance.Policy
}

// ReadSources reads them from Ramen's namespace.
func ReadSources(ctx context.Context, c client.Reader, namespace string) (Sources, error) {
	config, err := (&hub.ConfigCache{Reader: c, Namespace: namespace}).Get(ctx)
	if apierrors.IsNotFound(err) {
		return Sources{}, fmt.Errorf("%w: name Ramen's namespace with --ramen-namespace", err)
	} else if err != nil {
		return Sources{}, err
	}

	var policies governance.PolicyList
	if err := c.List(ctx, &policies, client.InNamespace(namespace)); err != nil && !meta.IsNoMatchError(err) {
		return Sources{}, err
	}

	return Sources{Namespace: namespace, Config: config.RamenConfig, Policies: policies.Items}, nil
}

// Clusters returns every DRCluster, by name.
func (h *Hub) Clusters(sources Sources) []Cluster {
	available := map[string]bool{}
	for i := range h.ManagedClusters {
		available[h.ManagedClusters[i].Name] = ocm.Available(&h.ManagedClusters[i])
	}

	clusters := make([]Cluster, 0, len(h.DRClusters))

	for i := range h.DRClusters {
		drCluster := &h.DRClusters[i]
		clusters = append(clusters, Cluster{
			Name:      drCluster.Name,
			Available: available[drCluster.Name],
			Validated: meta.IsStatusConditionTrue(drCluster.Status.Conditions, ramen.DRClusterValidated),
			Fence:     drCluster.Spec.ClusterFence,
			Operator:  feature.Of(drCluster),
			Store:     h.store(drCluster.Spec.S3ProfileName),
			Profiles:  h.worksOf(drCluster.Name).profiles(h, sources),
		})
	}

	slices.SortFunc(clusters, func(a, b Cluster) int { return cmp.Compare(a.Name, b.Name) })

	return clusters
}

// clusterWorks is what the works of one cluster carry.
type clusterWorks struct {
	cluster string
	// configWork is nil if the cluster has no work wire.ClusterWork.
	configWork *workv1.ManifestWork
	secrets    map[string]*workv1.ManifestWork
	vrgs       []ramenconfig.VRGProfiles
}

func (h *Hub) worksOf(cluster string) clusterWorks {
	c := clusterWorks{cluster: cluster, secrets: map[string]*workv1.ManifestWork{}}

	for i := range h.Works {
		switch work := &h.Works[i]; {
		case work.Namespace != cluster:
		case work.Name == wire.ClusterWork:
			c.configWork = work
		case work.Annotations[wire.AnnotationSecret] != "":
			c.secrets[work.Annotations[wire.AnnotationSecret]] = work
		default:
			if found, err := ocm.DecodeVRG(work); err == nil {
				c.vrgs = append(c.vrgs, ramenconfig.VRGProfiles{
					VRG: client.ObjectKeyFromObject(found.VRG).String(), Profiles: found.VRG.Spec.S3Profiles,
				})
			}
		}
	}

	return c
}

func (c clusterWorks) profiles(h *Hub, sources Sources) []Profile {
	shipped := ramenconfig.Shipped(c.configWork)

	needs := ramenconfig.Needs(c.cluster, h.Policies, h.DRClusters, c.vrgs)
	for _, name := range shipped.ProfileNames() {
		if !slices.ContainsFunc(needs, func(need ramenconfig.Need) bool { return need.Profile == name }) {
			needs = append(needs, ramenconfig.Need{Profile: name})
		}
	}

	profiles := make([]Profile, 0, len(needs))

	for _, need := range needs {
		profile := Profile{Need: need, Delivery: Missing}

		definition, sent := shipped.Profile(need.Profile)
		if !sent {
			definition = sources.profile(need.Profile)
		}

		if sent {
			profile.Delivery = deliveryOf(c.configWork)
		} else if !ramenconfig.ShipsProfiles(sources.Config) {
			profile.Delivery = Unmanaged
		}

		profile.Secret = definition.S3SecretRef.Name
		profile.SecretDelivery, profile.SecretCarrier = c.secret(definition.S3SecretRef, sources)
		profiles = append(profiles, profile)
	}

	return profiles
}

func (s Sources) profile(name string) ramen.S3StoreProfile {
	for _, profile := range s.Config.S3StoreProfiles {
		if profile.S3ProfileName == name {
			return profile
		}
	}

	return ramen.S3StoreProfile{}
}

// secret finds how a secret travels. While it changes carrier it has both, and either one's confirmation will do.
func (c clusterWorks) secret(ref corev1.SecretReference, sources Sources) (delivery Delivery, carrier string) {
	target := client.ObjectKey{Namespace: ramenconfig.OperatorNamespace(sources.Config, sources.Namespace), Name: ref.Name}

	delivery = Missing
	if !sources.Config.DrClusterOperator.S3SecretDistributionEnabled {
		delivery = Unmanaged
	}

	if work := c.secrets[target.String()]; work != nil {
		delivery, carrier = deliveryOf(work), "ManifestWork"
	}

	for i := range sources.Policies {
		policy := &sources.Policies[i]
		if !secrets.Delivers(policy, target) {
			continue
		}

		for _, verdict := range policy.Status.Clusters {
			if verdict.Cluster == c.cluster && delivery != Applied {
				delivery, carrier = cmp.Or(byCompliance[verdict.Compliant], Pending), "Policy"
			}
		}
	}

	return delivery, carrier
}
