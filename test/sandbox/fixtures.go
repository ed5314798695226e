package sandbox

import (
	"context"
	"errors"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/standin"
)

// What SetUpDR creates, and an App's defaults.
const (
	Policy       = "regional"
	Interval     = "5m"
	NativeClass  = "block"
	VolSyncClass = "files"

	// OpsNamespace holds the DRPCs of discovered applications.
	OpsNamespace    = "ramen-ops"
	VeleroNamespace = "velero"
)

// SetUpDR creates what an administrator would before protecting anything: a RamenConfig with a profile and a
// secret for each cluster's store, NativeClass and VolSyncClass on every cluster, the DRClusters, and Policy over
// the first two. It does not wait for them to be reconciled.
func (s *Sandbox) SetUpDR(ctx context.Context) error {
	if len(s.Clusters) < 2 {
		return errors.New("DR needs two managed clusters")
	}

	stores := make([]*Store, len(s.Clusters))
	for i, cluster := range s.Clusters {
		stores[i] = cluster.S3
		if err := s.Hub.EnsureCreated(ctx, cluster.S3.Secret()); err != nil {
			return err
		}
	}

	config := RamenConfig(stores...)
	if s.programs != nil {
		listenNowhere(config)
	}

	err := errors.Join(
		s.Hub.EnsureNamespace(ctx, OpsNamespace),
		s.Hub.EnsureCreated(ctx, HubConfigMap(config)),
		AddStorage(ctx, NativeStorage(NativeClass), s.Clusters...),
		AddStorage(ctx, VolSyncStorage(VolSyncClass), s.Clusters...))
	if err != nil {
		return err
	}

	for _, cluster := range s.Clusters {
		if err := s.Hub.EnsureCreated(ctx, DRCluster(cluster.Name, cluster.S3.Profile)); err != nil {
			return err
		}
	}

	return s.Hub.EnsureCreated(ctx, DRPolicy(Policy, Interval, s.Clusters[0].Name, s.Clusters[1].Name))
}

// NativeStorage replicates by itself. It takes snapshots too, so that it can be protected by VolSync instead.
func NativeStorage(class string) standin.Storage {
	return standin.Storage{Name: class, ReplicationID: class + "-mirror", Interval: Interval, Snapshots: true}
}

// VolSyncStorage only takes snapshots.
func VolSyncStorage(class string) standin.Storage {
	return standin.Storage{Name: class, Snapshots: true}
}

// MetroStorage is one system that every cluster shares. A policy cannot mix it with the other two.
func MetroStorage(class string) standin.Storage {
	return standin.Storage{Name: class, StorageID: class + "-shared"}
}

// AddStorage creates those of the storage's classes that the clusters lack. Unless the storage has an ID, each
// cluster gets one of its own. Adding NativeStorage over VolSyncStorage is how storage gains native replication.
func AddStorage(ctx context.Context, storage standin.Storage, clusters ...*Cluster) error {
	for _, cluster := range clusters {
		local := storage
		if local.StorageID == "" {
			local.StorageID = storage.Name + "-" + cluster.Name
		}
		// The StorageClass comes last. Without its replication class, a hub would rightly latch a waiting PVC to VolSync.
		if err := cluster.EnsureCreated(ctx, local.Objects()[1:]...); err != nil {
			return err
		}
		// An existing StorageClass gains the label of its new replication class, without which Ramen cannot use it.
		if err := cluster.Patch(ctx, local.Objects()[0], client.Merge); client.IgnoreNotFound(err) != nil {
			return err
		}

		if err := cluster.EnsureCreated(ctx, local.Objects()[0]); err != nil {
			return err
		}
	}

	return nil
}

// Secret returns the hub's Secret for the store's profile.
func (s *Store) Secret() *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: RamenNamespace, Name: s.Profile, Labels: map[string]string{wire.LabelBackup: wire.LabelBackupValue},
		},
		Data: map[string][]byte{
			"AWS_ACCESS_KEY_ID":     []byte("id-of-" + s.Profile),
			"AWS_SECRET_ACCESS_KEY": []byte("key-of-" + s.Profile),
		},
	}
}

// RamenConfig returns a hub's configuration, as upstream defaults it, with a profile for each store.
func RamenConfig(stores ...*Store) *ramen.RamenConfig {
	config := &ramen.RamenConfig{
		TypeMeta:            metav1.TypeMeta{APIVersion: ramen.GroupVersion.String(), Kind: "RamenConfig"},
		RamenControllerType: ramen.DRHubType,
		RamenOpsNamespace:   OpsNamespace,
	}
	config.DrClusterOperator.DeploymentAutomationEnabled = true
	config.DrClusterOperator.S3SecretDistributionEnabled = true
	config.KubeObjectProtection.VeleroNamespaceName = VeleroNamespace
	config.MultiNamespace.FeatureEnabled = true

	config.MultiNamespace.VolsyncSupported = true
	for _, store := range stores {
		config.S3StoreProfiles = append(config.S3StoreProfiles, ramen.S3StoreProfile{
			S3ProfileName:        store.Profile,
			S3Bucket:             store.Bucket,
			S3CompatibleEndpoint: store.Endpoint,
			S3Region:             "us-east-1",
			S3SecretRef:          corev1.SecretReference{Name: store.Profile},
		})
	}

	return config
}

// HubConfigMap wraps config as the hub keeps it.
func HubConfigMap(config *ramen.RamenConfig) *corev1.ConfigMap {
	text, err := yaml.Marshal(config)
	utilruntime.Must(err)

	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: RamenNamespace, Name: "ramen-hub-operator-config"},
		Data:       map[string]string{"ramen_manager_config.yaml": string(text)},
	}
}

// DRCluster returns a DRCluster that uses profile.
func DRCluster(name, profile string) *ramen.DRCluster {
	return &ramen.DRCluster{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: ramen.DRClusterSpec{S3ProfileName: profile}}
}

// DRPolicy returns a DRPolicy over two clusters. For Metro, the interval is "0m".
func DRPolicy(name, interval, first, second string) *ramen.DRPolicy {
	return &ramen.DRPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       ramen.DRPolicySpec{SchedulingInterval: interval, DRClusters: []string{first, second}},
	}
}
