package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// Names that are the same on every installation.
const (
	Namespace             = "drlatch-system"
	DefaultRamenNamespace = "ramen-system"
	HubLease              = "hub.ramendr.openshift.io"
	QuotaLease            = "quota.drlatch.io"
	HubConfigMap          = "ramen-hub-operator-config"
	ClusterConfigMap      = "ramen-dr-cluster-operator-config"
	ConfigKey             = "ramen_manager_config.yaml"
	ClusterWork           = "ramen-dr-cluster"
	KindVRG               = "VolumeReplicationGroup"

	// DefaultVeleroNamespace is where the dr-cluster operator looks for Velero if its config names no namespace.
	DefaultVeleroNamespace = "velero"

	// BuiltInVMRecipe is the recipe that the dr-cluster operator has without being given it.
	BuiltInVMRecipe = "vm-recipe"

	// NoS3 is the profile name that turns S3 off for a cluster.
	NoS3 = "NoS3"
)

// The longest names that OCM accepts.
const (
	maxWorkName = 188
	maxViewName = 253
)

// Name is a derived object's name. Upstream joins the parts with dashes, which can be too long, and is ambiguous:
// "a-b" in "c" and "a" in "b-c" give the same. Hashed is for whoever finds Plain taken.
type Name struct {
	Plain  string
	Hashed string
}

// The types of work, which end their names.
const (
	WorkTypeVRG         = "vrg"
	WorkTypeNamespace   = "ns"
	WorkTypeRecipe      = "recipe"
	WorkTypeFence       = "nf"
	WorkTypeMaintenance = "mmode"
	WorkTypeSecret      = "secret"
)

// IsWorkName reports whether a name is one that a hub gives its works.
func IsWorkName(name string) bool {
	types := []string{WorkTypeVRG, WorkTypeNamespace, WorkTypeRecipe, WorkTypeFence, WorkTypeMaintenance, WorkTypeSecret}

	return name == ClusterWork || name == ClusterConfigWork ||
		slices.ContainsFunc(types, func(workType string) bool { return strings.HasSuffix(name, workSuffix(workType)) })
}

func workSuffix(workType string) string { return "-" + workType + "-mw" }

// WorkName derives the name of a ManifestWork of a type.
func WorkName(workType string, parts ...string) Name {
	return derive(maxWorkName, workSuffix(workType), parts)
}

// ViewName derives the name of a ManagedClusterView of a type, such as "vrg" or "sc".
func ViewName(viewType string, parts ...string) Name {
	return derive(maxViewName, "-"+viewType+"-mcv", parts)
}

// VRGWorkName names the work that holds a DRPC's VRG.
func VRGWorkName(drpc, vrgNamespace string) Name { return WorkName(WorkTypeVRG, drpc, vrgNamespace) }

// VRGViewName names the view of a DRPC's VRG.
func VRGViewName(drpc, vrgNamespace string) Name { return ViewName("vrg", drpc, vrgNamespace) }

func derive(limit int, suffix string, parts []string) Name {
	stem := strings.Join(parts, "-")
	sum := sha256.Sum256([]byte(strings.Join(parts, "/")))
	tail := "-" + hex.EncodeToString(sum[:6]) + suffix
	hashed := strings.TrimRight(stem[:min(len(stem), limit-len(tail))], "-.") + tail

	if len(stem)+len(suffix) > limit {
		return Name{Plain: hashed, Hashed: hashed}
	}

	return Name{Plain: stem + suffix, Hashed: hashed}
}
