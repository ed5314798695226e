package wire

import (
	"crypto/sha256"
	"encoding/hex"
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

// WorkName derives the name of a ManifestWork of a type, such as "vrg" or "ns".
func WorkName(workType string, parts ...string) Name {
	return derive(maxWorkName, "-"+workType+"-mw", parts)
}

// ViewName derives the name of a ManagedClusterView of a type, such as "vrg" or "sc".
func ViewName(viewType string, parts ...string) Name {
	return derive(maxViewName, "-"+viewType+"-mcv", parts)
}

// VRGWorkName names the work that holds a DRPC's VRG.
func VRGWorkName(drpc, vrgNamespace string) Name { return WorkName("vrg", drpc, vrgNamespace) }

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
