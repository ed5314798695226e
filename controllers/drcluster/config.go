package drcluster

import (
	"context"
	"errors"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// shipConfig tells the cluster its identity and its policies' intervals. The answer lists its classes.
func (r *reconciler) shipConfig(ctx context.Context, s *scope) error {
	if !s.identified() {
		return nil
	}
	id, _ := s.site.ID()
	config := &ramen.DRClusterConfig{
		TypeMeta:   metav1.TypeMeta{APIVersion: ramen.GroupVersion.String(), Kind: "DRClusterConfig"},
		ObjectMeta: shippedMeta(s.cluster.Name),
		Spec:       ramen.DRClusterConfigSpec{ClusterID: id, ReplicationSchedules: schedules(s.policies)},
	}
	stored, err := kube.GetOrNil[workv1.ManifestWork](ctx, r.client, s.cluster.Name, wire.ClusterConfigWork)
	if err != nil {
		return err
	}
	// Ramen's hub lists the same intervals in another order.
	if sent := manifestOf[ramen.DRClusterConfig](stored); sent != nil && sent.Spec.ClusterID == id &&
		slices.Equal(slices.Sorted(slices.Values(sent.Spec.ReplicationSchedules)), config.Spec.ReplicationSchedules) {
		return nil
	}
	work, err := ocm.NewWork(s.cluster.Name, wire.ClusterConfigWork, nil, config)
	if err == nil {
		_, err = ocm.EnsureWork(ctx, r.client, work)
	}
	return err
}

func schedules(policies []ramen.DRPolicy) []string {
	var intervals []string
	for i := range policies {
		if interval := policies[i].Spec.SchedulingInterval; interval != "" && !kube.Deleting(&policies[i]) {
			intervals = append(intervals, interval)
		}
	}
	slices.Sort(intervals)
	return slices.Compact(intervals)
}

// openViews is the only writer of a site's views, so that the policies that share a cluster never race over them.
func (r *reconciler) openViews(ctx context.Context, s *scope) error {
	if !s.identified() {
		return nil
	}
	open, prune := s.site.ViewChanges()
	errs := []error{deleteAll(ctx, r.client, prune)}
	for _, v := range open {
		_, err := ocm.EnsureView(ctx, r.client, v)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// identified reports whether the cluster has joined the hub. Before that it has no namespace to write to.
func (s *scope) identified() bool {
	_, unknown := s.site.ID()
	return unknown == nil
}

func shippedMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{wire.LabelCreatedByRamen: wire.True}}
}
