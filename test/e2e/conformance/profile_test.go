package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/test/sandbox"
)

// West gets a new store. Its old store and east are then lost, so that the failover has only what the new one holds.
func testProfileChange(t *testing.T) {
	restoreSitesAfter(t)

	old := west.S3

	t.Cleanup(func() { must(t, old.Restore(context.Background())) })

	all := scenarios{}
	all.forEachKind("failover from the new store alone", func(s *scenario, k kind) {
		k.captureInterval = shortCaptureInterval
		a := s.protect(k, east)
		s.together(changeWestsProfile)
		a.await("the old profile to leave the VRGs", func() error {
			for _, cluster := range sb.Clusters {
				if vrg, err := a.liveVRG(cluster); err != nil || slices.Contains(vrg.Spec.S3Profiles, old.Profile) {
					return errors.Join(err, fmt.Errorf("the VRG on %s has %q", cluster.Name, vrg.Spec.S3Profiles))
				}
			}

			return nil
		})
		s.together(func(ctx context.Context) error {
			old.Kill()

			return east.CutOff(ctx)
		})
		a.failOver(west)
		a.awaitWorkload(west)
		s.together(east.Restore)
		a.settleOn(west)
	})

	// When a restore fails, Ramen goes on to the next store. From the new one it would restore nothing, and succeed.
	all["a restore that fails before the new store has a capture"] = func(s *scenario) {
		a := s.protect(discovered, east)
		s.together(changeWestsProfile)
		a.awaitProfiles(west, west.S3.Profile, east.S3.Profile, old.Profile)
		a.enforcePodSecurity(west, "restricted")
		a.relocate(west)
		a.await("the restore to fail", func() error {
			vrg, err := a.liveVRG(west)
			if restored := meta.FindStatusCondition(vrg.Status.Conditions, "KubeObjectsReady"); restored == nil || restored.Reason != "Error" {
				return errors.Join(err, fmt.Errorf("the VRG reports %+v", restored))
			}

			return nil
		})
		a.enforcePodSecurity(west, "privileged")
		a.settleOn(west)
	}

	all.run(t)
}

func (a *app) enforcePodSecurity(on *sandbox.Cluster, level string) {
	a.Helper()

	label := fmt.Appendf(nil, `{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":%q}}}`, level)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.namespace}}
	must(a, on.Patch(a.Context(), namespace, client.RawPatch(types.MergePatchType, label)))
}

func changeWestsProfile(ctx context.Context) error {
	// The name sorts first, so that no restore passes the new store over by luck.
	store, err := sb.NewStore(ctx, "new-"+west.S3.Profile)
	if err != nil {
		return err
	}

	west.S3 = store

	var (
		configMap corev1.ConfigMap
		config    ramen.RamenConfig
	)

	const key = "ramen_manager_config.yaml"

	if err := sb.Hub.Get(ctx, client.ObjectKeyFromObject(sandbox.HubConfigMap(&config)), &configMap); err != nil {
		return err
	}

	if err := yaml.Unmarshal([]byte(configMap.Data[key]), &config); err != nil {
		return err
	}

	config.S3StoreProfiles = append(config.S3StoreProfiles, sandbox.RamenConfig(store).S3StoreProfiles...)

	configMap.Data = sandbox.HubConfigMap(&config).Data
	if err := errors.Join(sb.Hub.Create(ctx, store.Secret()), sb.Hub.Update(ctx, &configMap)); err != nil {
		return err
	}

	change := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"s3ProfileName":%q}}`, store.Profile))

	return sb.Hub.Patch(ctx, sandbox.DRCluster(west.Name, ""), change)
}
