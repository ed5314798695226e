// Package usage works out what snapshot usages should record, from the volumes charged to them. It does no I/O.
package usage

import (
	"fmt"
	"strings"

	"github.com/drlatch/drlatch/api/cns"
)

const (
	attributesClassPrefix = "vac-"
	snapshotUsageSuffix   = "-snapshot-usage"
)

// Account is what a volume's snapshots are charged to. Exactly one of its two classes is set.
type Account struct {
	Namespace       string `json:"namespace"`
	Policy          string `json:"storagePolicyId"`
	StorageClass    string `json:"storageClassName,omitempty"`
	AttributesClass string `json:"volumeAttributesClassName,omitempty"`
}

// ChargedTo returns a volume's account, or false for a volume that names no namespace or no class.
func ChargedTo(volume *cns.VolumeInfo) (Account, bool) {
	spec := &volume.Spec

	return newAccount(spec.Namespace, spec.StoragePolicyID, spec.StorageClassName, spec.VolumeAttributeClassName)
}

// RecordedBy returns the account that a usage records, or false if it is not one of the driver's snapshot usages.
func RecordedBy(u *cns.StoragePolicyUsage) (Account, bool) {
	if u.Spec.ResourceKind != cns.SnapshotResourceKind || u.Spec.ResourceExtensionName != cns.SnapshotExtension {
		return Account{}, false
	}

	attributesClass := u.Spec.VolumeAttributesClassName
	if attributesClass == "" && u.Spec.StorageClassName == "" {
		// v1alpha2 has no field for the class, so only the name tells.
		attributesClass = attributesClassIn(u.Name)
	}

	return newAccount(u.Namespace, u.Spec.StoragePolicyID, u.Spec.StorageClassName, attributesClass)
}

func newAccount(namespace, policy, storageClass, attributesClass string) (Account, bool) {
	switch {
	case namespace == "" || storageClass == "" && attributesClass == "":
		return Account{}, false
	case attributesClass != "":
		return Account{Namespace: namespace, Policy: policy, AttributesClass: attributesClass}, true
	default:
		return Account{Namespace: namespace, Policy: policy, StorageClass: storageClass}, true
	}
}

func attributesClassIn(usageName string) string {
	rest, hasPrefix := strings.CutPrefix(usageName, attributesClassPrefix)

	class, hasSuffix := strings.CutSuffix(rest, snapshotUsageSuffix)
	if !hasPrefix || !hasSuffix {
		return ""
	}

	return class
}

// UsageName is the name that the driver gives this account's usage.
func (a Account) UsageName() string {
	if a.AttributesClass != "" {
		return attributesClassPrefix + a.AttributesClass + snapshotUsageSuffix
	}

	return a.StorageClass + snapshotUsageSuffix
}

// String describes the account. No two accounts share a description, so it also serves as an index key.
func (a Account) String() string {
	kind, class := "StorageClass", a.StorageClass
	if a.AttributesClass != "" {
		kind, class = "VolumeAttributesClass", a.AttributesClass
	}

	return fmt.Sprintf("%s %q of storage policy %q in namespace %q", kind, class, a.Policy, a.Namespace)
}
