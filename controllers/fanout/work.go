package fanout

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// orphanedKinds are the kinds that outlive the work, with their resources. Deleting the Namespace would delete users' VRGs,
// and deleting the rest would stop the operator that protects them.
var orphanedKinds = map[schema.GroupKind]string{
	{Kind: "Namespace"}:                      "namespaces",
	{Kind: "ConfigMap"}:                      "configmaps",
	{Group: olmGroup, Kind: "OperatorGroup"}: "operatorgroups",
	{Group: olmGroup, Kind: "Subscription"}:  "subscriptions",
}

// identity is what makes two manifests the same object.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identityOf(manifest workv1.Manifest) identity {
	var object metav1.PartialObjectMetadata
	_ = json.Unmarshal(manifest.Raw, &object) // A malformed manifest matches none of ours, and so is kept.
	return identity{kind: object.GroupVersionKind().GroupKind(), namespace: object.Namespace, name: object.Name}
}

// ensureWork writes the work wire.ClusterWork, with the given config unless that is empty, and updates s.work.
func (r *reconciler) ensureWork(ctx context.Context, s *scope, config string) error {
	want, err := r.desiredWork(s, config)
	if err != nil {
		return err
	}

	work := s.work.DeepCopy()
	switch {
	case work == nil:
		work, err = want, r.client.Create(ctx, want)
	case !kube.Deleting(work):
		// The patch is locked to the work that the merge read, so a manifest that someone adds meanwhile is not lost.
		err = kube.Patch(ctx, r.client, work, func() {
			work.Spec = want.Spec
			metav1.SetMetaDataAnnotation(&work.ObjectMeta, wire.AnnotationDRClusterName, s.name)
		})
	}
	if err == nil {
		s.work = work
	}
	return err
}

func (r *reconciler) desiredWork(s *scope, config string) (*workv1.ManifestWork, error) {
	objects := agentRoles()
	if s.config != nil && s.config.DrClusterOperator.DeploymentAutomationEnabled {
		objects = append(objects, operatorInstall(s.config.RamenConfig, r.namespace)...)
	}
	if config != "" {
		objects = append(objects, r.clusterConfigMap(s, config))
	}
	want, err := ocm.NewWork(s.name, wire.ClusterWork, ocm.DRClusterAnnotations(s.name), objects...)
	if err != nil {
		return nil, err
	}
	want.Spec = mergeSpec(s.work, want.Spec.Workload.Manifests)
	return want, nil
}

func (r *reconciler) clusterConfigMap(s *scope, config string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: ramenconfig.OperatorNamespace(s.config.RamenConfig, r.namespace),
			Name:      wire.ClusterConfigMap,
		},
		Data: map[string]string{wire.ConfigKey: config},
	}
}

// mergeSpec lays our manifests over those of the stored work, which may be nil. It removes none, whoever added it.
func mergeSpec(stored *workv1.ManifestWork, ours []workv1.Manifest) workv1.ManifestWorkSpec {
	var spec workv1.ManifestWorkSpec
	if stored != nil {
		spec = *stored.Spec.DeepCopy()
	}
	manifests := spec.Workload.Manifests
	identities := make([]identity, 0, len(manifests)+len(ours))
	for _, manifest := range manifests {
		identities = append(identities, identityOf(manifest))
	}

	for _, manifest := range ours {
		id := identityOf(manifest)
		switch i := slices.Index(identities, id); {
		case i < 0:
			manifests, identities = append(manifests, manifest), append(identities, id)
		case id.name == wire.ClusterConfigMap && i != lastConfig(identities):
			// The operator is back in a namespace that it had left, and readers take the last config for the current one.
			manifests = append(slices.Delete(manifests, i, i+1), manifest)
			identities = append(slices.Delete(identities, i, i+1), id)
		case replaces(id, manifest, manifests[i]):
			manifests[i] = manifest
		}
	}
	spec.Workload.Manifests = manifests
	spec.DeleteOption = orphaning(spec.DeleteOption, identities)
	return spec
}

func lastConfig(identities []identity) int {
	for i, id := range slices.Backward(identities) {
		if id.name == wire.ClusterConfigMap {
			return i
		}
	}
	return -1
}

func replaces(id identity, ours, stored workv1.Manifest) bool {
	switch id.kind.Kind {
	case "Namespace", "OperatorGroup":
		return false // Ours say nothing but their names.
	case "Subscription":
		return sourceOf(ours) != sourceOf(stored)
	default:
		return !ocm.SameManifests([]workv1.Manifest{ours}, []workv1.Manifest{stored})
	}
}

// orphaning adds the lasting objects to a work's delete option.
func orphaning(option *workv1.DeleteOption, identities []identity) *workv1.DeleteOption {
	if option != nil && option.PropagationPolicy == workv1.DeletePropagationPolicyTypeOrphan {
		return option
	}
	var rules []workv1.OrphaningRule
	if option != nil && option.SelectivelyOrphan != nil {
		rules = option.SelectivelyOrphan.OrphaningRules
	}
	for _, id := range identities {
		rule := workv1.OrphaningRule{Group: id.kind.Group, Resource: orphanedKinds[id.kind], Namespace: id.namespace, Name: id.name}
		if id.kind.Kind == "ClusterRole" && id.name == agentRoleName(olmRole) {
			// The agent reads the OperatorGroup to see that it may leave it, and would be refused for ever.
			rule.Resource = "clusterroles"
		}
		if rule.Resource != "" && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	if len(rules) == 0 {
		return option
	}
	if option == nil {
		option = &workv1.DeleteOption{}
	}
	option.PropagationPolicy = workv1.DeletePropagationPolicyTypeSelectivelyOrphan
	option.SelectivelyOrphan = &workv1.SelectivelyOrphan{OrphaningRules: rules}
	return option
}

// attempts returns the agent's report on each manifest, once it has tried this generation of the work.
func attempts(work *workv1.ManifestWork) []workv1.ManifestCondition {
	if work == nil || kube.Deleting(work) {
		return nil
	}
	applied := meta.FindStatusCondition(work.Status.Conditions, workv1.WorkApplied)
	if applied == nil || applied.ObservedGeneration != work.Generation {
		return nil
	}
	return work.Status.ResourceStatus.Manifests
}

func configAttempt(work *workv1.ManifestWork) *metav1.Condition {
	for _, attempt := range slices.Backward(attempts(work)) {
		if attempt.ResourceMeta.Name == wire.ClusterConfigMap {
			return meta.FindStatusCondition(attempt.Conditions, workv1.ManifestApplied)
		}
	}
	return nil
}

// configApplied looks at the ConfigMap alone. On a cluster without OLM, the work as a whole is never applied.
func configApplied(work *workv1.ManifestWork) bool {
	attempt := configAttempt(work)
	return attempt != nil && attempt.Status == metav1.ConditionTrue || work != nil && !kube.Deleting(work) && ocm.Applied(work)
}

func configRefusal(work *workv1.ManifestWork) string {
	if attempt := configAttempt(work); attempt != nil && attempt.Status == metav1.ConditionFalse {
		return attempt.Message
	}
	return ""
}

// orphaned reports whether the agent has let go of every lasting object that exists. It does so only while applying.
func orphaned(work *workv1.ManifestWork) bool {
	tried := attempts(work)
	return ocm.Applied(work) || len(tried) > 0 && !slices.ContainsFunc(tried, func(attempt workv1.ManifestCondition) bool {
		kind := schema.GroupKind{Group: attempt.ResourceMeta.Group, Kind: attempt.ResourceMeta.Kind}
		return orphanedKinds[kind] != "" && !meta.IsStatusConditionTrue(attempt.Conditions, workv1.ManifestApplied) &&
			meta.IsStatusConditionTrue(attempt.Conditions, workv1.ManifestAvailable)
	})
}
