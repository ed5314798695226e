// Package fanout gives each managed cluster what Ramen needs there, and no more: the work agent's roles, the
// dr-cluster operator, the S3 profiles in use and their secrets. It proves that each cluster's store works, and
// moves applications to a new store when a cluster's profile changes.
//
// The work queue's key is a cluster's name. Calls to S3 run in the background and report back through the queue.
package fanout

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/internal/secrets"
)

// retryDelay is when to look again if no event will say so: after another cluster has won the race for a shared rule, say.
const retryDelay = 200 * time.Millisecond

type reconciler struct {
	client    client.Client
	events    events.EventRecorder
	namespace string
	// addOns is whether the hub serves ManagedClusterAddOn.
	addOns bool

	distributor  *secrets.Distributor
	opener       objectstore.Opener
	profileIndex *profileIndex
	prober       *jobs[probeTarget]
	progress     *progress
	// lastConfig spares each of a hundred clusters the parsing of a hundred profiles.
	lastConfig atomic.Pointer[parsedConfig]
}

type parsedConfig struct {
	text     string
	document *ramenconfig.Config
}

// scope is what a reconcile knows about one cluster.
type scope struct {
	name string
	// drCluster and work are nil if there is none.
	drCluster *ramen.DRCluster
	work      *workv1.ManifestWork
	inPolicy  bool
	needs     []ramenconfig.Need

	// config is the hub's, or nil with the reason in configErr. shipped is the one in work, if any.
	config       *ramenconfig.Config
	configErr    error
	shipped      *ramenconfig.Config
	hubConfigMap *corev1.ConfigMap
}

func (s *scope) key() client.ObjectKey { return client.ObjectKey{Name: s.name} }

func (s *scope) neededProfiles() []string {
	names := make([]string, len(s.needs))
	for i, need := range s.needs {
		names[i] = need.Profile
	}
	return names
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	s, err := r.gather(ctx, request.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	if s.drCluster == nil || kube.Deleting(s.drCluster) && !s.inPolicy {
		return kube.Retry(r.retire(ctx, s))
	}

	delivery, err := r.deliver(ctx, s)
	if kube.OnlyStale(err) {
		return reconcile.Result{RequeueAfter: retryDelay}, nil
	}
	r.progress.setDelivered(s.name, delivery.confirmed)
	return kube.Retry(errors.Join(err, r.report(ctx, s, delivery, err), r.ensureAddOn(ctx, s), r.labelForBackup(ctx, s)))
}

func (r *reconciler) gather(ctx context.Context, name string) (*scope, error) {
	s := &scope{name: name}
	var err error
	if s.drCluster, err = kube.GetOrNil[ramen.DRCluster](ctx, r.client, "", name); err != nil {
		return nil, err
	}
	if s.work, err = kube.GetOrNil[workv1.ManifestWork](ctx, r.client, name, wire.ClusterWork); err != nil {
		return nil, err
	}
	if s.hubConfigMap, err = kube.GetOrNil[corev1.ConfigMap](ctx, r.client, r.namespace, wire.HubConfigMap); err != nil {
		return nil, err
	}
	s.shipped = ramenconfig.Shipped(s.work)
	s.config, s.configErr = r.readConfig(s.hubConfigMap)

	policies, err := hub.PoliciesOf(ctx, r.client, name)
	if err != nil {
		return nil, err
	}
	members, err := findClusters(ctx, r.client, membersOf(policies))
	if err != nil {
		return nil, err
	}
	s.inPolicy = len(policies) > 0
	s.needs = ramenconfig.Needs(name, policies, members, r.profileIndex.vrgs(name))
	return s, nil
}

func (r *reconciler) readConfig(configMap *corev1.ConfigMap) (*ramenconfig.Config, error) {
	if configMap == nil {
		return nil, fmt.Errorf("ConfigMap %s/%s does not exist", r.namespace, wire.HubConfigMap)
	}
	text := configMap.Data[wire.ConfigKey]
	if last := r.lastConfig.Load(); last != nil && last.text == text {
		return last.document, nil
	}
	config, err := ramenconfig.Parse(text)
	if err == nil {
		err = ramenconfig.Refusal(config.NamespaceFaults())
	}
	if err != nil {
		return nil, fmt.Errorf("ConfigMap %s/%s: %w", r.namespace, wire.HubConfigMap, err)
	}
	r.lastConfig.Store(&parsedConfig{text: text, document: config})
	return config, nil
}

func membersOf(policies []ramen.DRPolicy) []string {
	var members []string
	for i := range policies {
		members = append(members, policies[i].Spec.DRClusters...)
	}
	return ramenconfig.Union(members)
}

// findClusters returns those of the named DRClusters that exist.
func findClusters(ctx context.Context, reader client.Reader, names []string) ([]ramen.DRCluster, error) {
	var clusters []ramen.DRCluster
	for _, name := range names {
		cluster, err := kube.GetOrNil[ramen.DRCluster](ctx, reader, "", name, client.UnsafeDisableDeepCopy)
		if err != nil {
			return nil, err
		}
		if cluster != nil {
			clusters = append(clusters, *cluster)
		}
	}
	return clusters, nil
}

// labelForBackup has the hub's config restored with the hub.
func (r *reconciler) labelForBackup(ctx context.Context, s *scope) error {
	if s.hubConfigMap == nil || metav1.HasLabel(s.hubConfigMap.ObjectMeta, wire.LabelBackup) {
		return nil
	}
	return kube.Patch(ctx, r.client, s.hubConfigMap, func() {
		metav1.SetMetaDataLabel(&s.hubConfigMap.ObjectMeta, wire.LabelBackup, wire.LabelBackupValue)
	})
}
