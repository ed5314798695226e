package conformance_test

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
)

func canary(value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "canary"},
		Data:       map[string]string{"value": value},
	}
}

// plantDrift delivers an object and then changes it on the cluster. Its repair shows that the work agent has resynced.
func plantDrift(ctx context.Context, cluster *sandbox.Cluster) error {
	work := &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Name, Name: "canary"}}

	work.Spec.Workload.Manifests = []workv1.Manifest{{RawExtension: runtime.RawExtension{Object: canary("delivered")}}}
	if err := sb.Hub.Create(ctx, work); err != nil {
		return err
	}

	return wait(ctx, func() error {
		if err := sb.Hub.Get(ctx, client.ObjectKeyFromObject(work), work); err != nil || len(work.Status.Conditions) == 0 {
			return errors.Join(err, errors.New("the canary is not delivered"))
		}

		return cluster.Update(ctx, canary("drifted"))
	})
}

// A resync puts the hub's RamenConfig back over whatever the operator has merged into it. What the operator needs
// must be in the hub's: without it a deleted PVC stays for ever, and VolSync never protects a promoted PVC.
func testAfterAResyncOfTheWorkAgent(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 7*time.Minute)
	defer cancel()

	for _, cluster := range sb.Clusters {
		must(t, sandbox.Wait(ctx, func() error {
			live := canary("")
			if err := cached[cluster].Get(ctx, client.ObjectKeyFromObject(live), live); err != nil || live.Data["value"] != "delivered" {
				return errors.Join(err, errors.New("the agent on "+cluster.Name+" has not resynced"))
			}

			return nil
		}))
	}

	scenarios{
		"VolSync protects a promoted PVC": func(s *scenario) {
			a := s.protect(volSync, east)
			a.failOver(west)
			a.settleOn(west)
		},
		"a deleted PVC goes": func(s *scenario) {
			a := s.protect(mixed, east)
			sb.Volumes.Forget(a.namespace, "uploads")
			delete(a.claims, "uploads")
			a.deploy(east)
			a.await("the PVC and its copy to go", func() error {
				for _, cluster := range sb.Clusters {
					pvc := standin.Claim(a.namespace, "uploads", "")
					if err := cached[cluster].Get(s.Context(), client.ObjectKeyFromObject(pvc), pvc); !apierrors.IsNotFound(err) {
						return errors.Join(err, errors.New("it is on "+cluster.Name))
					}
				}

				return nil
			})
			a.settleOn(east)
		},
	}.run(t)
}
