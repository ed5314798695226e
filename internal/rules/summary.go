package rules

import (
	"cmp"
	"encoding/base64"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/feature"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/internal/tiers"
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
	// Plain strings, so that a placeholder in a file, which is not base64, hides no key.
	written := decodeLenient[struct {
		Data       map[string]string `json:"data"`
		StringData map[string]string `json:"stringData"`
	}](raw)

	secret := &corev1.Secret{Data: map[string][]byte{}}
	secret.Namespace, secret.Name = e.Namespace, e.Name

	for _, key := range s3Keys {
		value, err := base64.StdEncoding.DecodeString(written.Data[key])
		if text := written.StringData[key]; err != nil || text != "" {
			value = []byte(cmp.Or(text, written.Data[key]))
		}

		secret.Data[key] = value
	}

	_, e.secretErr = ramenconfig.KeysOf(secret)
}

func (e *entry) ofMetadata(raw []byte) {
	e.terminating = metadataOf(raw).DeletionTimestamp != ""
}

func (e *entry) ofDRCluster(raw []byte) {
	cluster := decodeLenient[ramen.DRCluster](raw)
	e.profile, e.terminating = cluster.Spec.S3ProfileName, cluster.DeletionTimestamp != nil
	e.noDryRun = feature.Of(cluster).Lacks(feature.DryRun)

	// Deleting a DRCluster is how a dead site's store is given up.
	if !e.terminating {
		e.link(usesProfile, e.profile)
	}
}

func (e *entry) ofDRPolicy(raw []byte) {
	e.policy = decodeLenient[ramen.DRPolicy](raw)
	e.terminating = e.policy.DeletionTimestamp != nil
	e.link(listsCluster, e.policy.Spec.DRClusters...)

	if peerclass.Metro(e.policy) {
		e.link(listsMetroCluster, e.policy.Spec.DRClusters...)
	}
}

func (e *entry) ofDRPC(raw []byte) {
	drpc := decodeLenient[ramen.DRPlacementControl](raw)
	e.terminating = drpc.DeletionTimestamp != nil
	e.drpc = &drpcSummary{
		protector:     ProtectorOf(drpc, nil),
		cluster:       drpc.Annotations[wire.AnnotationLastCluster],
		override:      drpc.Annotations[wire.AnnotationOverride],
		forcesVolSync: peerclass.ForcesVolSync(drpc.Annotations),
	}
	e.drpc.selector = parseSelector(&drpc.Spec.PVCSelector)
	e.drpc.after, _ = tiers.After(drpc)
	e.link(usesPolicy, drpc.Spec.DRPolicyRef.Name)

	for _, key := range PlacementsOf(drpc) {
		e.link(usesPlacement, key.path())
	}

	for _, scope := range scopesOf(drpc) {
		e.links = append(e.links, scope.link)
	}
}

func (e *entry) ofVRG(raw []byte) {
	e.linkVRG(decodeVRG(raw))
}

func (e *entry) ofWork(raw []byte) {
	w := decodeLenient[work](raw)

	for _, m := range w.vrgs() {
		e.linkVRG(m.vrg)

		if owner, certain := ownerOf(m.vrg, w.Metadata); certain {
			e.vrg = &vrgSummary{drpc: owner, namespace: m.Metadata.Namespace, classes: m.followedList(), forcesVolSync: m.forcesVolSync()}
			e.link(belongsTo, owner.path())
		}
	}
}

func (e *entry) linkVRG(v *vrg) {
	e.link(usesProfile, v.Spec.S3Profiles...)

	if v.usesVolSync() {
		e.link(usesVolSync, "")
	}
}

func (e *entry) ofPlacement(raw []byte) {
	e.scheduled = decodeLenient[placement](raw).scheduled(e.Kind)
}

func (e *entry) ofView(raw []byte) {
	classView := decodeLenient[view.ManagedClusterView](raw)
	if !ReadsView(classView.Spec.Scope) {
		return
	}

	// The last answer of a cluster that is no longer reachable is good enough for a warning.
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
