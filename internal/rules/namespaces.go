package rules

import (
	"errors"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

var (
	opsNamespaceMisused = defineContextual("ops-namespace-misused", Refused,
		"The hub does not deploy such a DRPC, so the workload stays unprotected.")
	namespaceUnusable = define("namespace-unusable", Refused, "The hub does not deploy such a DRPC, so the workload stays unprotected.")
)

const protectedNamespacesField = "spec.protectedNamespaces"

var appNamespaceField = annotationField(wire.AnnotationAppNamespace)

// CheckOpsNamespace returns an error unless a DRPC keeps to Ramen's rule: the DRPCs of discovered applications, and no
// others, are in the ramenOpsNamespace.
func CheckOpsNamespace(drpc *ramen.DRPlacementControl, config *ramen.RamenConfig) error {
	switch ops := config.RamenOpsNamespace; {
	case !plan.Discovered(drpc) && drpc.Namespace == ops:
		return errors.New("a DRPC in " + Quote(ops) + " must list spec.protectedNamespaces")
	case !plan.Discovered(drpc):
		return nil
	case !config.MultiNamespace.FeatureEnabled:
		return errors.New("spec.protectedNamespaces needs multiNamespace.FeatureEnabled in Ramen's configuration")
	case drpc.Namespace != ops:
		return errors.New("a DRPC with spec.protectedNamespaces must be in " + Quote(ops) + ", Ramen's ramenOpsNamespace")
	case slices.Contains(*drpc.Spec.ProtectedNamespaces, ops):
		return errors.New(Quote(ops) + ", Ramen's ramenOpsNamespace, cannot be protected")
	default:
		return nil
	}
}

// CheckPlacementRef returns an error if a DRPC refers to a placement in another namespace.
func CheckPlacementRef(drpc *ramen.DRPlacementControl) error {
	if namespace := drpc.Spec.PlacementRef.Namespace; namespace != "" && namespace != drpc.Namespace {
		return errors.New("spec.placementRef is in namespace " + Quote(namespace) + ", and must be in the DRPC's own")
	}

	return nil
}

// CheckAppNamespace returns an error unless the name can be that of the namespace of a DRPC's VRGs.
func CheckAppNamespace(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return errors.New("the application's namespace " + Quote(name) + " is not a namespace's name: " +
			"give the real one in the annotation " + wire.AnnotationAppNamespace)
	}

	return nil
}

func (val validator) namespaceFaults(drpc *ramen.DRPlacementControl) []Finding {
	var faults []Finding

	if config := val.inventory.config(wire.HubConfigMap); config != nil && config.err == nil {
		if err := CheckOpsNamespace(drpc, config.Config); err != nil {
			faults = append(faults, opsNamespaceMisused.at(protectedNamespacesField, "%s", err).about(err.Error()))
		}
	}

	if err := CheckPlacementRef(drpc); err != nil {
		faults = append(faults, namespaceUnusable.at(placementField+".namespace", "%s", err).about(placementField))
	}

	if name := drpc.Annotations[wire.AnnotationAppNamespace]; name != "" {
		if err := CheckAppNamespace(name); err != nil {
			faults = append(faults, namespaceUnusable.at(appNamespaceField, "%s", err).about(name))
		}
	}

	// On a new hub, Ramen's default configuration stands until the backup's own has been restored.
	if val.Old == nil && drpc.Annotations[wire.AnnotationLastCluster] != "" {
		return downgradeToWarning(faults, "this DRPC was deployed before, and a restore arrives in any order")
	}

	return faults
}
