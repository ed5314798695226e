package rules

import (
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// decodeLenient returns as much of an object as decodes. One malformed object must not blind the rules to the others.
func decodeLenient[T any](raw []byte) *T {
	object := new(T)
	_ = wire.Decode(raw, object)

	return object
}

func (e *entry) ofConfigMap(raw []byte) {
	if Judges(e.Key) {
		e.config = readConfig(decodeLenient[corev1.ConfigMap](raw))
		e.link(isConfig, e.Name)
	}
}

func (e *entry) ofSecret(raw []byte) {
	// Plain strings, so that a value which is not base64 hides no key.
	secret := decodeLenient[struct {
		Data       map[string]string `json:"data"`
		StringData map[string]string `json:"stringData"`
	}](raw)

	for _, key := range s3Keys {
		if secret.Data[key] != "" || secret.StringData[key] != "" {
			e.secretKeys = append(e.secretKeys, key)
		}
	}
}

func (e *entry) ofNamespace(raw []byte) {
	e.terminating = decodeLenient[corev1.Namespace](raw).DeletionTimestamp != nil
}

func (e *entry) ofDRCluster(raw []byte) {
	cluster := decodeLenient[ramen.DRCluster](raw)
	e.profile, e.terminating = cluster.Spec.S3ProfileName, cluster.DeletionTimestamp != nil

	// Deleting a DRCluster is how a dead site's store is given up.
	if !e.terminating {
		e.link(usesProfile, e.profile)
	}
}

func (e *entry) ofDRPolicy(raw []byte) {
	policy := decodeLenient[ramen.DRPolicy](raw)
	e.clusters, e.interval, e.metro = policy.Spec.DRClusters, policy.Spec.SchedulingInterval, peerclass.Metro(policy)
	e.created = policy.CreationTimestamp.Time

	if policy.DeletionTimestamp != nil {
		return
	}

	e.link(listsCluster, e.clusters...)

	if e.metro {
		e.link(listsMetroCluster, e.clusters...)
	}
}

func (e *entry) ofDRPC(raw []byte) {
	drpc := decodeLenient[ramen.DRPlacementControl](raw)
	e.policy, e.home = drpc.Spec.DRPolicyRef.Name, drpc.Annotations[wire.AnnotationLastCluster]
	e.override, e.forcesVolSync = drpc.Annotations[wire.AnnotationOverride], peerclass.ForcesVolSync(drpc.Annotations)

	// One that is being deleted claims nothing: its successor is how a new scheme is taken.
	if drpc.DeletionTimestamp != nil {
		return
	}

	e.link(usesPolicy, e.policy)

	for _, claim := range claimsOf(drpc) {
		e.links = append(e.links, claim.link)
	}
}

func (e *entry) ofVRG(raw []byte) {
	e.linkVRG(decodeVRG(raw))
}

func (e *entry) ofWork(raw []byte) {
	for _, m := range decodeLenient[work](raw).vrgs() {
		e.linkVRG(m.vrg)
	}
}

func (e *entry) linkVRG(v *vrg) {
	e.link(usesProfile, v.Spec.S3Profiles...)

	if v.usesVolSync() {
		e.link(usesVolSync, "")
	}
}

func (e *entry) ofPlacement(raw []byte) {
	placement := decodeLenient[struct {
		Metadata metadata `json:"metadata"`
		Spec     struct {
			SchedulerName string `json:"schedulerName"`
		} `json:"spec"`
	}](raw)

	if e.Kind == KindPlacementRule {
		e.scheduled = placement.Spec.SchedulerName != "ramen"
	} else {
		e.scheduled = placement.Metadata.Annotations[wire.AnnotationSchedulingDisabled] != wire.True
	}
}

func (e *entry) ofView(raw []byte) {
	classView := decodeLenient[view.ManagedClusterView](raw)
	if !ReadsView(classView.Spec.Scope) {
		return
	}

	// The last answer of a cluster that has since gone quiet is good enough for a warning.
	if _, presence := view.Read[struct{}](classView, true); presence == view.Present {
		e.ofReplicationClass(classView.Status.Result.Raw)
	}
}

// ofReplicationClass links a view to its cluster, and a class in a file to none.
func (e *entry) ofReplicationClass(raw []byte) {
	e.interval = decodeLenient[struct {
		Spec struct {
			Parameters map[string]string `json:"parameters"`
		} `json:"spec"`
	}](raw).Spec.Parameters["schedulingInterval"]
	e.link(offersInterval, e.Namespace)
}
