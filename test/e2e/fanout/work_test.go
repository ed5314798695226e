package fanout_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/test/sandbox"
)

func exist(cluster *sandbox.Cluster, objects ...client.Object) error {
	var errs []error
	for _, object := range objects {
		errs = append(errs, cluster.Get(ctx, client.ObjectKeyFromObject(object), object))
	}

	return errors.Join(errs...)
}

func outline(apiVersion, kind, namespace, name string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}, ObjectMeta: named(namespace, name)}
}

// installed is what must outlive the work.
func installed() []client.Object {
	return []client.Object{
		outline("v1", "Namespace", "", sandbox.RamenNamespace),
		outline("v1", "Namespace", "", sandbox.OpsNamespace),
		outline("v1", "ConfigMap", sandbox.RamenNamespace, wire.ClusterConfigMap),
		outline("operators.coreos.com/v1", "OperatorGroup", sandbox.RamenNamespace, "ramen-operator-group"),
		outline("operators.coreos.com/v1alpha1", "Subscription", sandbox.RamenNamespace, "ramen-dr-cluster-subscription"),
	}
}

func intact(cluster *sandbox.Cluster) error {
	objects := installed()
	if err := exist(cluster, objects...); err != nil {
		return err
	}

	if i := slices.IndexFunc(objects, func(object client.Object) bool { return object.GetDeletionTimestamp() != nil }); i >= 0 {
		return fmt.Errorf("%s is being deleted on %s", objects[i].GetName(), cluster.Name)
	}

	return nil
}

func agentRole(name string) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{ObjectMeta: named("", "open-cluster-management:klusterlet-work-sa:agent:"+name+"-edit")}
}

func configSays(cluster *sandbox.Cluster, phrase string) error {
	text, err := configOn(cluster)
	if err == nil && !strings.Contains(text, phrase) {
		return fmt.Errorf("the config on %s lacks %q:\n%s", cluster.Name, phrase, text)
	}

	return err
}

func TestTheOperatorIsInstalledAndWhatIsNotOursSurvives(t *testing.T) {
	begin(t, byWork)

	hubConfig := sandbox.HubConfigMap(usualConfig())

	await(t, func() error {
		return errors.Join(intact(east), exist(sb.Hub, hubConfig, &addonv1alpha1.ManagedClusterAddOn{ObjectMeta: named("east", "volsync")}),
			exist(east, agentRole("volrepgroup"), agentRole("mmode"), agentRole("drclusterconfig"), agentRole("networkfence"),
				agentRole("recipe"), agentRole("olm")))
	})

	if hubConfig.Labels[wire.LabelBackup] != wire.LabelBackupValue {
		t.Errorf("the hub's config is not labelled for backup: %v", hubConfig.Labels)
	}

	theirs := outline("v1", "ServiceAccount", "default", "theirs")
	manifest, err := ocm.NewManifest(theirs)
	sandbox.Must(t, err)

	work := clusterWork(east)
	edit(t, work, func() { work.Spec.Workload.Manifests = append(work.Spec.Workload.Manifests, manifest) })

	setConfigText(t, configText(usualConfig())+"newerSetting: kept\n")
	await(t, func() error {
		return errors.Join(configSays(east, "newerSetting: kept"), configSays(east, "resourceName: dr-cluster.ramendr.openshift.io"),
			exist(east, theirs))
	})
}

func TestFlags(t *testing.T) {
	begin(t, byWork)

	setFlags := func(automation, distribution bool) {
		config := usualConfig()
		config.DrClusterOperator.DeploymentAutomationEnabled, config.DrClusterOperator.S3SecretDistributionEnabled = false, false
		flags := fmt.Sprintf("drClusterOperator: {deploymentAutomationEnabled: %t, s3SecretDistributionEnabled: %t}", automation, distribution)
		setConfigText(t, strings.Replace(configText(config), "drClusterOperator: {}", flags, 1))
	}

	setFlags(false, false)
	await(t, func() error { return condition(east, wire.ConditionS3ProfilesDelivered, wire.ReasonDistributionOff) })
	create(t, northPolicy())
	stays(t, func() error { return errors.Join(holds(east, east.S3, west.S3), intact(east)) })

	setFlags(true, false)

	profilesOnly := func() error {
		return errors.Join(holdsProfiles(east, east.S3, west.S3, north.S3), holdsSecrets(east, east.S3.Profile, west.S3.Profile),
			condition(east, wire.ConditionS3ProfilesDelivered, wire.ReasonDelivered))
	}
	await(t, profilesOnly)
	stays(t, profilesOnly)

	setFlags(false, true)
	await(t, func() error { return errors.Join(holds(east, east.S3, west.S3, north.S3), intact(east)) })
}

func TestAClusterWithoutVeleroStillGivesUpOldKeys(t *testing.T) {
	begin(t, byPolicy)
	setConfig(t, func(config *ramen.RamenConfig) { config.KubeObjectProtection.VeleroNamespaceName = "absent" })
	await(t, func() error {
		return errors.Join(condition(east, wire.ConditionS3ProfilesDelivered, wire.ReasonDeliveredWithoutVelero, "absent/v"),
			gone(east, &corev1.Secret{ObjectMeta: named(sandbox.VeleroNamespace, "v"+east.S3.Profile)}))
	})
}

func TestARetiredClusterLosesItsKeysAndKeepsItsOperator(t *testing.T) {
	forEachTransport(t, func(t *testing.T) {
		policy := northPolicy()
		create(t, policy)
		await(t, func() error { return errors.Join(holds(north, east.S3, north.S3), intact(north)) })

		drCluster := sandbox.DRCluster("north", north.S3.Profile)

		sandbox.Must(t, sb.Hub.Delete(ctx, drCluster))
		defer func() { sandbox.Must(t, sb.Hub.EnsureCreated(ctx, drCluster)) }()

		remove(t, policy)
		remove(t, drCluster)
		sandbox.Must(t, errors.Join(gone(sb.Hub, clusterWork(north)), gone(north, agentRole("volrepgroup")), holds(north), intact(north)))
	})
}
