package ocm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
)

const (
	vrgResource = "volumereplicationgroups"
	// feedbackPrefix tells our feedback rules from anyone else's.
	feedbackPrefix = "drlatch."
	pvcPrefix      = feedbackPrefix + "pvc."
)

// feedbackConditions are the VRG's conditions that a workload's start waits for.
var feedbackConditions = []string{wire.ConditionClusterDataReady, wire.ConditionDataReady}

// feedbackPaths names what the agent is to read from a VRG. Without a feature gate it returns only scalars, so each
// volume, a "namespace/name", is asked for by its name.
func feedbackPaths(volumes []string) []workv1.JsonPath {
	var paths []workv1.JsonPath

	ask := func(name, path string) {
		if entry := (workv1.JsonPath{Name: name, Path: path}); !slices.Contains(paths, entry) {
			paths = append(paths, entry)
		}
	}

	for _, field := range []string{
		"metadata.uid", "metadata.generation", "metadata.deletionTimestamp", "spec.replicationState", "spec.action", "spec.dryRun",
		"spec.prepareForFinalSync", "spec.runFinalSync", "status.state", "status.observedGeneration",
	} {
		ask(feedbackPrefix+field, "."+field)
	}

	ask(feedbackPrefix+"sequence", ".metadata.annotations."+strings.ReplaceAll(wire.AnnotationRoleSequence, ".", `\.`))

	for _, condition := range feedbackConditions {
		for _, field := range []string{"status", "observedGeneration"} {
			ask(feedbackPrefix+condition+"."+field, fmt.Sprintf(".status.conditions[?(@.type==%q)].%s", condition, field))
		}
	}

	for _, volume := range volumes {
		_, name, _ := strings.Cut(volume, "/")
		ask(pvcPrefix+name, fmt.Sprintf(".status.protectedPVCs[?(@.name==%q)].namespace", name))
	}

	return paths
}

// askFeedback has the agent report on a VRG and these volumes, or stop that if there are none.
func askFeedback(work *workv1.ManifestWork, vrg *ramen.VolumeReplicationGroup, volumes []string) {
	work.Spec.ManifestConfigs = slices.DeleteFunc(work.Spec.ManifestConfigs, isFeedbackRequest)

	if len(volumes) == 0 {
		return
	}

	work.Spec.ManifestConfigs = append(work.Spec.ManifestConfigs, workv1.ManifestConfigOption{
		ResourceIdentifier: workv1.ResourceIdentifier{
			Group: ramen.GroupVersion.Group, Resource: vrgResource, Namespace: vrg.Namespace, Name: vrg.Name,
		},
		FeedbackRules: []workv1.FeedbackRule{{Type: workv1.JSONPathsType, JsonPaths: feedbackPaths(volumes)}},
		// A hub older than OCM 1.2 prunes this field, and its agents poll.
		FeedbackScrapeType: workv1.FeedbackWatchType,
	})
}

func isFeedbackRequest(config workv1.ManifestConfigOption) bool {
	return slices.ContainsFunc(config.FeedbackRules, func(rule workv1.FeedbackRule) bool {
		return len(rule.JsonPaths) > 0 && strings.HasPrefix(rule.JsonPaths[0].Name, feedbackPrefix)
	})
}

// AsksFeedback reports whether a VRG's work has our feedback rules.
func AsksFeedback(work *workv1.ManifestWork) bool {
	return slices.ContainsFunc(work.Spec.ManifestConfigs, isFeedbackRequest)
}

// EndFeedback removes the feedback rules, and changes no VRG.
func (l VRGWorks) EndFeedback(ctx context.Context, stored *VRGWork) error {
	work, err := patchWork(ctx, l.Client, stored.Work, func(work *workv1.ManifestWork) { askFeedback(work, stored.VRG, nil) })
	if err == nil {
		stored.Work = work
	}

	return err
}

// Feedback returns the fields of the VRG that the agent last read, or nil if they are in doubt. The agent leaves old
// values standing when the object disappears, or when it cannot be read.
func Feedback(work *workv1.ManifestWork) *ramen.VolumeReplicationGroup {
	if !AsksFeedback(work) || !Applied(work) {
		return nil
	}

	for _, manifest := range work.Status.ResourceStatus.Manifests {
		if manifest.ResourceMeta.Resource == vrgResource && meta.IsStatusConditionTrue(manifest.Conditions, workv1.ManifestAvailable) &&
			meta.IsStatusConditionTrue(manifest.Conditions, wire.ConditionFeedbackSynced) {
			return vrgOf(manifest.StatusFeedbacks.Values)
		}
	}

	return nil
}

func vrgOf(values []workv1.FeedbackValue) *ramen.VolumeReplicationGroup {
	vrg, fields := &ramen.VolumeReplicationGroup{}, map[string]workv1.FieldValue{}

	for _, value := range values {
		fields[value.Name] = value.Value

		if name, isPVC := strings.CutPrefix(value.Name, pvcPrefix); isPVC && value.Value.String != nil {
			vrg.Status.ProtectedPVCs = append(vrg.Status.ProtectedPVCs, ramen.ProtectedPVC{Namespace: *value.Value.String, Name: name})
		}
	}

	text := func(name string) string { return ptr.Deref(fields[feedbackPrefix+name].String, "") }
	number := func(name string) int64 { return ptr.Deref(fields[feedbackPrefix+name].Integer, 0) }
	flag := func(name string) bool { return ptr.Deref(fields[feedbackPrefix+name].Boolean, false) }

	vrg.UID, vrg.Generation = types.UID(text("metadata.uid")), number("metadata.generation")
	vrg.Annotations = map[string]string{wire.AnnotationRoleSequence: text("sequence")}

	if text("metadata.deletionTimestamp") != "" {
		vrg.DeletionTimestamp = &metav1.Time{}
	}

	vrg.Spec = ramen.VolumeReplicationGroupSpec{
		ReplicationState: ramen.ReplicationState(text("spec.replicationState")), Action: ramen.VRGAction(text("spec.action")),
		DryRun: flag("spec.dryRun"), PrepareForFinalSync: flag("spec.prepareForFinalSync"), RunFinalSync: flag("spec.runFinalSync"),
	}
	vrg.Status.State, vrg.Status.ObservedGeneration = ramen.State(text("status.state")), number("status.observedGeneration")

	for _, condition := range feedbackConditions {
		vrg.Status.Conditions = append(vrg.Status.Conditions, metav1.Condition{
			Type: condition, Status: metav1.ConditionStatus(text(condition + ".status")),
			ObservedGeneration: number(condition + ".observedGeneration"),
		})
	}

	return vrg
}
