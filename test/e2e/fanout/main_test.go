// Package fanout_test runs the S3 fan-out against real API servers. The tests share one RamenConfig and one
// operator, so they run one at a time, and each leaves the fleet as it found it.
package fanout_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
)

const (
	byPolicy = "--secret-transport=policy"
	byWork   = "--secret-transport=manifestwork"
)

var (
	sb *sandbox.Sandbox
	op *sandbox.Operator
	// The policy sandbox.Policy joins east and west. North is in none.
	east, west, north *sandbox.Cluster
	// spare is a store whose profile no cluster uses.
	spare *sandbox.Store
	// transport is the flag that the operator runs with. The default, on this hub, is by Policy.
	transport = byPolicy
)

func TestMain(m *testing.M) {
	if err := governance.AddToScheme(sandbox.Scheme); err != nil {
		panic(err)
	}

	os.Exit(sandbox.Main(m, sandbox.Options{Clusters: []string{"east", "west", "north"}}, setUp))
}

func setUp(ctx context.Context, s *sandbox.Sandbox) (err error) {
	sb, east, west, north = s, s.Cluster("east"), s.Cluster("west"), s.Cluster("north")

	spare, err = s.NewStore(ctx, "a-spare")
	if err != nil {
		return err
	}

	for _, cluster := range s.Clusters {
		if err := cluster.EnsureNamespace(ctx, sandbox.VeleroNamespace); err != nil {
			return err
		}
	}

	if err := errors.Join(s.Hub.EnsureCreated(ctx, spare.Secret(), sandbox.HubConfigMap(usualConfig())), s.SetUpDR(ctx)); err != nil {
		return err
	}

	if err := s.Hub.InstallCRDs(ctx, "Subscription"); err != nil {
		return err
	}

	op, err = s.Hub.Install(ctx, "hub", "--enable=dr", "--s3-probe-interval=1s", sandbox.LogReconciles)
	if err != nil {
		return err
	}
	// These tests break the config on purpose, as can happen where the guard is absent or down.
	_, err = s.Hub.Kubectl(ctx, "delete", "validatingwebhookconfiguration,mutatingwebhookconfiguration", "drlatch")

	return err
}

// begin waits for the usual state, and has every test end with the check that no key has leaked.
func begin(t *testing.T, wantTransport string) {
	t.Helper()

	if transport != wantTransport {
		restart(t, wantTransport)
	}

	awaitUsualState(t)
	t.Cleanup(func() { checkNoKeyLeaked(t) })
}

func awaitUsualState(t *testing.T) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		return errors.Join(holds(east, east.S3, west.S3), holds(west, east.S3, west.S3), holds(north), carriersAreAtRest(),
			condition(east, wire.ConditionS3ProfilesDelivered, wire.ReasonDelivered),
			condition(west, wire.ConditionS3ProfilesDelivered, wire.ReasonDelivered),
			condition(east, wire.ConditionS3Reachable, wire.ReasonStoreReachable),
			condition(west, wire.ConditionS3Reachable, wire.ReasonStoreReachable),
			condition(north, wire.ConditionS3Reachable, wire.ReasonStoreReachable))
	})
}

func restart(t *testing.T, flag string) {
	t.Helper()
	sandbox.Must(t, op.Restart(ctx, flag))
	transport = flag
}

// ctx outlives a test, for its clean-up.
var ctx = context.Background()

func usualConfig() *ramen.RamenConfig { return sandbox.RamenConfig(east.S3, west.S3, north.S3, spare) }

// setConfig changes the usual RamenConfig until the test ends.
func setConfig(t *testing.T, change func(*ramen.RamenConfig)) {
	t.Helper()

	config := usualConfig()
	change(config)
	setConfigText(t, configText(config))
}

func configText(config *ramen.RamenConfig) string {
	return sandbox.HubConfigMap(config).Data[wire.ConfigKey]
}

func setConfigText(t *testing.T, text string) {
	t.Helper()

	set := func(text string) {
		configMap := sandbox.HubConfigMap(usualConfig())
		edit(t, configMap, func() { configMap.Data[wire.ConfigKey] = text })
	}
	set(text)
	t.Cleanup(func() { set(configText(usualConfig())) })
}

// setProfile points a DRCluster at a store until the test ends.
func setProfile(t *testing.T, cluster *sandbox.Cluster, store *sandbox.Store) {
	t.Helper()

	set := func(profile string) {
		drCluster := sandbox.DRCluster(cluster.Name, "")
		edit(t, drCluster, func() { drCluster.Spec.S3ProfileName = profile })
	}
	set(store.Profile)
	t.Cleanup(func() { set(cluster.S3.Profile) })
}

func edit(t *testing.T, object client.Object, change func()) {
	t.Helper()
	sandbox.Must(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := sb.Hub.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}

		before := object.DeepCopyObject().(client.Object)

		change()

		return sb.Hub.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}))
}

// create makes an object on the hub, which goes when the test ends at the latest.
func create(t *testing.T, object client.Object) {
	t.Helper()
	sandbox.Must(t, sb.Hub.Create(ctx, object))
	t.Cleanup(func() { remove(t, object) })
}

func remove(t *testing.T, object client.Object) {
	t.Helper()
	sandbox.Must(t, client.IgnoreNotFound(sb.Hub.Delete(ctx, object)))
	sandbox.Eventually(t, func() error { return gone(sb.Hub, object) })
}

func gone(cluster *sandbox.Cluster, object client.Object) error {
	key := client.ObjectKeyFromObject(object)
	if err := cluster.Get(ctx, key, object.DeepCopyObject().(client.Object)); err != nil {
		return client.IgnoreNotFound(err)
	}

	return fmt.Errorf("%T %s is still on %s", object, key, cluster.Name)
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func northPolicy() *ramen.DRPolicy {
	return sandbox.DRPolicy("northern", sandbox.Interval, "east", "north")
}

func clusterWork(cluster *sandbox.Cluster) *workv1.ManifestWork {
	return &workv1.ManifestWork{ObjectMeta: named(cluster.Name, wire.ClusterWork)}
}

func secretOn(cluster *sandbox.Cluster, namespace, name string) (*corev1.Secret, error) {
	secret := &corev1.Secret{}

	return secret, cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, secret)
}

func configOn(cluster *sandbox.Cluster) (string, error) {
	configMap := &corev1.ConfigMap{}
	err := cluster.Get(ctx, client.ObjectKey{Namespace: sandbox.RamenNamespace, Name: wire.ClusterConfigMap}, configMap)

	return configMap.Data[wire.ConfigKey], client.IgnoreNotFound(err)
}

func profilesOf(stores []*sandbox.Store) []string {
	names := make([]string, len(stores))
	for i, store := range stores {
		names[i] = store.Profile
	}

	return names
}

func same(what string, got, want []string) error {
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if !slices.Equal(got, want) {
		return fmt.Errorf("%s are %q, want %q", what, got, want)
	}

	return nil
}

// holds checks that a cluster has the stores' profiles and both forms of their secrets, and no others.
func holds(cluster *sandbox.Cluster, stores ...*sandbox.Store) error {
	return errors.Join(holdsProfiles(cluster, stores...), holdsSecrets(cluster, profilesOf(stores)...))
}

func holdsProfiles(cluster *sandbox.Cluster, stores ...*sandbox.Store) error {
	text, err := configOn(cluster)

	var config ramen.RamenConfig
	if err := errors.Join(err, yaml.Unmarshal([]byte(text), &config)); err != nil {
		return err
	}

	var names []string
	for _, profile := range config.S3StoreProfiles {
		names = append(names, profile.S3ProfileName)
	}

	return same("the profiles on "+cluster.Name, names, profilesOf(stores))
}

func holdsSecrets(cluster *sandbox.Cluster, names ...string) error {
	var secrets corev1.SecretList
	if err := cluster.List(ctx, &secrets); err != nil {
		return err
	}

	var got, want []string

	for _, secret := range secrets.Items {
		if secret.Namespace == sandbox.RamenNamespace || secret.Namespace == sandbox.VeleroNamespace {
			got = append(got, secret.Namespace+"/"+secret.Name)
		}
	}

	for _, name := range names {
		want = append(want, sandbox.RamenNamespace+"/"+name, sandbox.VeleroNamespace+"/v"+name)
	}

	return same("the secrets on "+cluster.Name, got, want)
}

// carriersAreAtRest checks that no removal is under way, and that the other transport has left nothing.
func carriersAreAtRest() error {
	var (
		works    workv1.ManifestWorkList
		policies governance.PolicyList
		rules    governance.PlacementRuleList
		bindings governance.PlacementBindingList
	)

	in := client.InNamespace(sandbox.RamenNamespace)

	err := errors.Join(sb.Hub.List(ctx, &works), sb.Hub.List(ctx, &policies), sb.Hub.List(ctx, &rules, in), sb.Hub.List(ctx, &bindings, in))
	for _, work := range works.Items {
		if work.Annotations[wire.AnnotationSecret] != "" && (transport == byPolicy || work.DeletionTimestamp != nil) {
			err = errors.Join(err, fmt.Errorf("ManifestWork %s/%s is left", work.Namespace, work.Name))
		}
	}

	roots := 0

	for _, policy := range policies.Items {
		if transport == byWork || strings.Contains(policy.Name, "drlatch-remove-") {
			err = errors.Join(err, fmt.Errorf("policy %s/%s is left", policy.Namespace, policy.Name))
		}

		if policy.Namespace == sandbox.RamenNamespace {
			roots++
		}
	}

	if len(rules.Items) != roots || len(bindings.Items) != roots {
		err = errors.Join(err, fmt.Errorf("%d policies have %d rules and %d bindings", roots, len(rules.Items), len(bindings.Items)))
	}

	return err
}

// condition checks a DRCluster's condition at its current generation, and that its message has the phrases.
func condition(cluster *sandbox.Cluster, conditionType, reason string, phrases ...string) error {
	drCluster := &ramen.DRCluster{}
	if err := sb.Hub.Get(ctx, client.ObjectKey{Name: cluster.Name}, drCluster); err != nil {
		return err
	}

	got := meta.FindStatusCondition(drCluster.Status.Conditions, conditionType)
	if got == nil || got.Reason != reason || got.ObservedGeneration != drCluster.Generation ||
		slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(got.Message, phrase) }) {
		return fmt.Errorf("%s of %s is %+v, want reason %s with %q", conditionType, cluster.Name, got, reason, phrases)
	}

	return nil
}

func await(t *testing.T, check func() error) {
	t.Helper()
	sandbox.Eventually(t, check)
}

// awaitReconciles comes before each check that something has not happened to a cluster.
func awaitReconciles(t *testing.T) {
	t.Helper()

	for _, cluster := range sb.Clusters {
		sandbox.Must(t, op.AwaitReconcile(ctx, sandbox.FanoutController, sandbox.DRCluster(cluster.Name, "")))
	}
}

// stays is for what must not happen. After the reconciles, the stand-ins get time to carry out any wrong write.
func stays(t *testing.T, check func() error) {
	t.Helper()
	awaitReconciles(t)
	sandbox.Consistently(t, 300*time.Millisecond, check)
}

func forEachTransport(t *testing.T, test func(*testing.T)) {
	flags := []string{byPolicy, byWork}
	if transport == byWork {
		slices.Reverse(flags)
	}

	for _, flag := range flags {
		t.Run(strings.TrimPrefix(flag, "--secret-transport="), func(t *testing.T) {
			begin(t, flag)
			test(t)
		})
	}
}
