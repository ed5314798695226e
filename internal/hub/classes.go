package hub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

// class has the fields that matter of every kind of class. Each kind names its CSI driver in another place.
type class struct {
	metav1.ObjectMeta `json:"metadata"`

	Provisioner string `json:"provisioner"`
	Driver      string `json:"driver"`
	Spec        struct {
		Provisioner string            `json:"provisioner"`
		Parameters  map[string]string `json:"parameters"`
	} `json:"spec"`
}

// Inventory returns all of the cluster's classes, or none. It waits until the cluster has been told of the interval:
// some providers make their replication classes only then, and an earlier answer would latch workloads to VolSync.
func (s *ManagedClusterInfo) Inventory(interval string) (peerclass.Inventory, error) {
	id, err := s.ID()
	if err != nil {
		return peerclass.Inventory{}, err
	}

	config, err := s.Config()
	if err != nil {
		return peerclass.Inventory{}, err
	}

	if !processedFor(config, id, interval) {
		return peerclass.Inventory{}, fmt.Errorf("the dr-cluster operator on %s has not processed its latest DRClusterConfig", s.Name)
	}

	inventory := peerclass.Inventory{ClusterID: id}

	into := map[string]*[]peerclass.Class{
		storageClass.Kind:             &inventory.Storage,
		snapshotClass.Kind:            &inventory.Snapshot,
		publicGroupSnapshotClass.Kind: &inventory.GroupSnapshot,
		replicationClass.Kind:         &inventory.Replication,
		groupReplicationClass.Kind:    &inventory.GroupReplication,
	}
	for _, list := range s.lists(config) {
		if classes, needed := into[list.kind.Kind]; needed {
			*classes, err = s.classes(list)
			if err != nil {
				return peerclass.Inventory{}, err
			}
		}
	}

	return inventory, nil
}

// processedFor reports whether the dr-cluster operator has processed a config with this identity and this interval.
func processedFor(config *ramen.DRClusterConfig, id, interval string) bool {
	processed := meta.FindStatusCondition(config.Status.Conditions, ramen.DRClusterConfigConfigurationProcessed)

	return config.Spec.ClusterID == id &&
		(interval == "" || slices.Contains(config.Spec.ReplicationSchedules, interval)) &&
		(processed == nil || processed.ObservedGeneration == config.Generation)
}

func (s *ManagedClusterInfo) classes(l list) ([]peerclass.Class, error) {
	if l.unknown != nil {
		return nil, l.unknown
	}

	var classes []peerclass.Class

	for _, name := range l.names {
		c, err := viewed[class](s, l.kind, name)
		if err != nil {
			return nil, err
		}

		classes = append(classes, peerclass.Class{
			Name:        name,
			Labels:      c.Labels,
			Provisioner: cmp.Or(c.Provisioner, c.Driver, c.Spec.Provisioner),
			Interval:    c.Spec.Parameters["schedulingInterval"],
		})
	}

	return classes, nil
}

// FenceClasses returns the NetworkFenceClasses that cover one of the cluster's StorageClasses. It reads only the views that
// it needs, so that a silent view of another class cannot hold up a failover.
func (s *ManagedClusterInfo) FenceClasses() ([]string, error) {
	config, err := s.Config()
	if err != nil || len(config.Status.NetworkFenceClasses) == 0 {
		return nil, err
	}

	storage, err := s.classes(list{kind: storageClass, names: config.Status.StorageClasses})
	if err != nil {
		return nil, err
	}

	var names []string

	for _, name := range config.Status.NetworkFenceClasses {
		fence, err := viewed[class](s, fenceClass, name)
		if err != nil {
			return nil, err
		}

		ids := strings.FieldsFunc(fence.Annotations[wire.LabelStorageID], func(r rune) bool { return r == ',' || r == ' ' })

		if slices.ContainsFunc(storage, func(c peerclass.Class) bool {
			return c.Provisioner == fence.Spec.Provisioner && slices.Contains(ids, c.Labels[wire.LabelStorageID])
		}) {
			names = append(names, name)
		}
	}

	return names, nil
}
