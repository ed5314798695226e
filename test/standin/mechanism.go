package standin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
)

const useVolSyncAnnotation = "drplacementcontrol.ramendr.openshift.io/use-volsync-for-pvc-protection"

var errNoPeerClass = errors.New("no peerClass matches the storage class")

// protection says how a VRG protects a PVC, as an entry of status.protectedPVCs.
func protection(vrg *ramen.VolumeReplicationGroup, pvc *corev1.PersistentVolumeClaim, all classes) (ramen.ProtectedPVC, error) {
	className := ptr.Deref(pvc.Spec.StorageClassName, "")

	class := all.find(storageClassKind.Kind, metav1.LabelSelector{},
		func(c *unstructured.Unstructured) bool { return c.GetName() == className })
	if class == nil {
		return ramen.ProtectedPVC{}, fmt.Errorf("storage class %q of PVC %s not found", className, pvc.Name)
	}

	entry := ramen.ProtectedPVC{
		Namespace: pvc.Namespace, Name: pvc.Name, StorageClassName: &className, Labels: pvc.Labels,
		AccessModes: pvc.Spec.AccessModes, Resources: pvc.Spec.Resources, VolumeMode: pvc.Spec.VolumeMode,
		StorageIdentifiers: ramen.StorageIdentifiers{
			StorageProvisioner: text(class, "provisioner"), StorageID: identifier(class, storageIDLabel),
		},
	}

	peer, err := peerClassOf(vrg, class)
	if err == nil && vrg.Spec.Async != nil {
		err = asyncChoice{vrg, all, class, &entry}.choose(peer)
	}

	if err != nil {
		err = fmt.Errorf("PVC %s of storage class %s: %w", pvc.Name, className, err)
	}

	return entry, err
}

// peerClassOf returns the last entry for a class, or nil if the VRG has no list.
func peerClassOf(vrg *ramen.VolumeReplicationGroup, class *unstructured.Unstructured) (*ramen.PeerClass, error) {
	var list []ramen.PeerClass
	if vrg.Spec.Async != nil {
		list = vrg.Spec.Async.PeerClasses
	} else if vrg.Spec.Sync != nil {
		list = vrg.Spec.Sync.PeerClasses
	}

	for _, peer := range slices.Backward(list) {
		if peer.StorageClassName != class.GetName() {
			continue
		}

		if id := class.GetLabels()[storageIDLabel]; !slices.Contains(peer.StorageID, id) {
			return nil, fmt.Errorf("storageID %q is not among the peerClass's %q", id, peer.StorageID)
		}

		return &peer, nil
	}

	if len(list) > 0 {
		return nil, errNoPeerClass
	}

	return nil, nil
}

// asyncChoice picks between VolumeReplication and VolSync for one PVC, and records the choice in its entry.
type asyncChoice struct {
	vrg   *ramen.VolumeReplicationGroup
	all   classes
	class *unstructured.Unstructured
	entry *ramen.ProtectedPVC
}

func (c asyncChoice) choose(peer *ramen.PeerClass) error {
	override := c.vrg.Annotations[useVolSyncAnnotation] == "true"

	_, labelledOffloaded := c.class.GetLabels()[offloadedLabel]
	switch {
	case peer == nil:
		if override || c.replicate(replicationClassKind.Kind, replicationIDLabel, "") != nil {
			c.entry.ProtectedByVolSync = true
		}

		return nil
	case peer.Offloaded != labelledOffloaded:
		return errors.New("the peerClass and the storage class disagree on offloading")
	case peer.Offloaded:
		return c.replicate(groupReplicationClassKind.Kind, groupReplicationIDLabel, peer.GroupReplicationID)
	case peer.ReplicationID != "" && !override:
		return c.replicate(replicationClassKind.Kind, replicationIDLabel, peer.ReplicationID)
	default:
		return c.volSync()
	}
}

// replicate finds the replication class with an ID. Without one, as on a VRG with no list, the provisioner decides.
func (c asyncChoice) replicate(kind, idLabel, id string) error {
	found := c.all.find(kind, c.vrg.Spec.Async.ReplicationClassSelector, func(class *unstructured.Unstructured) bool {
		return text(class, "spec", "provisioner") == c.entry.StorageProvisioner &&
			(id == "" || class.GetLabels()[idLabel] == id && c.sameStorage(class) &&
				text(class, "spec", "parameters", "schedulingInterval") == c.vrg.Spec.Async.SchedulingInterval)
	})
	if found == nil {
		return fmt.Errorf("no %s matches ID %q", kind, id)
	}

	if own := c.class.GetLabels()[idLabel]; id != "" && own != id {
		return fmt.Errorf("no %s matches the storage class's own ID %q", kind, own)
	}

	c.entry.ReplicationID = identifier(found, idLabel)

	return nil
}

func (c asyncChoice) volSync() error {
	c.entry.ProtectedByVolSync = true
	if c.vrg.Spec.VolSync.Disabled {
		return errors.New("it needs VolSync, which is disabled")
	}

	found := c.all.find(snapshotClassKind.Kind, c.vrg.Spec.Async.VolumeSnapshotClassSelector,
		func(class *unstructured.Unstructured) bool {
			return text(class, "driver") == c.entry.StorageProvisioner && c.sameStorage(class)
		})
	if found == nil {
		return errors.New("no VolumeSnapshotClass matches")
	}

	return nil
}

func (c asyncChoice) sameStorage(class *unstructured.Unstructured) bool {
	return class.GetLabels()[storageIDLabel] == c.entry.StorageID.ID
}

func identifier(class *unstructured.Unstructured, label string) ramen.Identifier {
	id := ramen.Identifier{ID: class.GetLabels()[label]}
	for mode := range strings.SplitSeq(class.GetLabels()[maintenanceModesLabel], ",") {
		if mode != "" {
			id.Modes = append(id.Modes, ramen.MMode(mode))
		}
	}

	return id
}

// mixesOffloading reports whether some of the PVCs are offloaded and some are not, which one VRG cannot protect.
func mixesOffloading(claims []claim, all classes) bool {
	offloaded := all.names(storageClassKind.Kind, (*unstructured.Unstructured).GetLabels, offloadedLabel)

	seen := map[bool]bool{}
	for _, c := range claims {
		seen[slices.Contains(offloaded, ptr.Deref(c.Spec.StorageClassName, ""))] = true
	}

	return len(seen) > 1
}
