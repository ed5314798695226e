package clusterplan

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
)

var (
	namespaceKind     = schema.GroupKind{Kind: "Namespace"}
	configMapKind     = schema.GroupKind{Kind: "ConfigMap"}
	operatorGroupKind = schema.GroupKind{Group: olmGroup, Kind: "OperatorGroup"}
	subscriptionKind  = schema.GroupKind{Group: olmGroup, Kind: "Subscription"}
)

// orphanedKinds are the kinds that outlive the work, with their resources. Deleting the Namespace would delete users' VRGs,
// and deleting the rest would stop the operator that protects them.
var orphanedKinds = map[schema.GroupKind]string{
	namespaceKind: "namespaces", configMapKind: "configmaps", operatorGroupKind: "operatorgroups", subscriptionKind: "subscriptions",
}

// identity is what makes two manifests the same object.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identityOf(manifest workv1.Manifest) identity {
	object := decode[metav1.PartialObjectMetadata](manifest)

	return identity{kind: object.GroupVersionKind().GroupKind(), namespace: object.Namespace, name: object.Name}
}

func (id identity) isConfig() bool {
	return id.kind == configMapKind && id.name == wire.ClusterConfigMap
}

// decode leaves at zero what it cannot read. A malformed manifest then equals none of ours.
func decode[T any](manifest workv1.Manifest) (object T) {
	_ = json.Unmarshal(manifest.Raw, &object)

	return object
}

// encode is for our own typed objects, which cannot fail to encode.
func encode(objects ...any) []workv1.Manifest {
	manifests := make([]workv1.Manifest, len(objects))

	for i, object := range objects {
		raw, err := json.Marshal(object)
		utilruntime.Must(err)

		manifests[i].Raw = raw
	}

	return manifests
}

// clusterWork returns the next spec of the work wire.ClusterWork. An empty config leaves the stored one as it is.
func (d *Delivery) clusterWork(config string) workv1.ManifestWorkSpec {
	objects := agentRoles()
	if d.installsOperator() {
		objects = append(objects, d.operatorInstall()...)
	}

	if config != "" {
		objects = append(objects, &corev1.ConfigMap{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: configMapKind.Kind},
			ObjectMeta: metav1.ObjectMeta{Namespace: d.operatorNamespace(), Name: wire.ClusterConfigMap},
			Data:       map[string]string{wire.ConfigKey: config},
		})
	}

	spec := mergeSpec(d.Work.ManifestWork, encode(objects...))
	if d.OLM == view.Absent {
		spec.Workload.Manifests = withoutOLM(spec.Workload.Manifests)
	}

	return spec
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
		case id.isConfig() && slices.ContainsFunc(identities[i+1:], identity.isConfig):
			// The operator is back in a namespace that it had left, and readers take the last config for the current one.
			manifests = append(slices.Delete(manifests, i, i+1), manifest)
			identities = append(slices.Delete(identities, i, i+1), id)
		case id.kind == namespaceKind, id.kind == operatorGroupKind:
			// Ours hold nothing but a name, and the stored one may have labels.
		case id.kind != subscriptionKind || sourceOf(manifest) != sourceOf(manifests[i]):
			manifests[i] = manifest
		}
	}

	spec.Workload.Manifests = manifests
	// The agent reads the OperatorGroup to see that it may leave it, and without the role would be refused for ever.
	spec.DeleteOption = withOrphaningRules(spec.DeleteOption, identities, olmRole)

	return spec
}

// withOrphaningRules adds to a delete option those of the objects that outlive the work: the orphanedKinds, and one of the
// agent's roles.
func withOrphaningRules(option *workv1.DeleteOption, identities []identity, role string) *workv1.DeleteOption {
	if option != nil && option.PropagationPolicy == workv1.DeletePropagationPolicyTypeOrphan {
		return option
	}

	var rules []workv1.OrphaningRule
	if option != nil && option.SelectivelyOrphan != nil {
		rules = option.SelectivelyOrphan.OrphaningRules
	}

	for _, id := range identities {
		rule := workv1.OrphaningRule{Group: id.kind.Group, Resource: orphanedKinds[id.kind], Namespace: id.namespace, Name: id.name}
		if id == agentRoleIdentity(role) {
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

// manifestReports returns the agent's report on each manifest, once the agent has tried this generation of the work.
func manifestReports(work Work) []workv1.ManifestCondition {
	if !work.live() {
		return nil
	}

	applied := meta.FindStatusCondition(work.Status.Conditions, workv1.WorkApplied)
	if applied == nil || applied.ObservedGeneration != work.Generation {
		return nil
	}

	return work.Status.ResourceStatus.Manifests
}

func reportedIdentity(report workv1.ManifestCondition) identity {
	object := report.ResourceMeta

	return identity{schema.GroupKind{Group: object.Group, Kind: object.Kind}, object.Namespace, object.Name}
}

// configReport returns the agent's condition Applied for the current ConfigMap, or the zero condition.
func configReport(work Work) metav1.Condition {
	for _, report := range slices.Backward(manifestReports(work)) {
		if reportedIdentity(report).isConfig() {
			return conditions.Find(report.Conditions, workv1.ManifestApplied)
		}
	}

	return metav1.Condition{}
}

// configConfirmed reports whether the cluster has this very config. The rest of the work does not count, or a manifest
// that someone else added, and that the cluster refuses, would keep old keys there for ever.
func (d *Delivery) configConfirmed(config string) bool {
	if !d.Work.live() || !d.Work.Applied && configReport(d.Work).Status != yes {
		return false
	}

	for _, manifest := range slices.Backward(d.Work.Spec.Workload.Manifests) {
		if identityOf(manifest).isConfig() {
			stored := decode[corev1.ConfigMap](manifest)

			return stored.Namespace == d.operatorNamespace() && stored.Data[wire.ConfigKey] == config
		}
	}

	return false
}

// configRefusal returns, in brackets, the cluster's words for why it refused the ConfigMap, if it did.
func (d *Delivery) configRefusal() string {
	if report := configReport(d.Work); report.Status == no {
		return " (" + report.Message + ")"
	}

	return ""
}

// orphaned reports whether the agent has given up its ownership of each object that exists and is to outlive the work. The
// agent does that only while it applies the object.
func orphaned(work Work) bool {
	reports := manifestReports(work)

	return work.Applied || len(reports) > 0 && !slices.ContainsFunc(reports, func(report workv1.ManifestCondition) bool {
		return orphanedKinds[reportedIdentity(report).kind] != "" && !meta.IsStatusConditionTrue(report.Conditions, workv1.ManifestApplied) &&
			meta.IsStatusConditionTrue(report.Conditions, workv1.ManifestAvailable)
	})
}
