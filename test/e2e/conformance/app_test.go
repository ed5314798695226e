package conformance_test

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
	"github.com/drlatch/drlatch/test/standin/volumes"
)

const (
	drpcAnnotation = "drplacementcontrol.ramendr.openshift.io/"
	// idleEdit raises a DRPC's generation and asks for nothing new.
	idleEdit = `{"spec":{"dryRun":false}}`
)

// kind is a sort of application.
type kind struct {
	name string
	// claims gives the StorageClass of each PVC.
	claims map[string]string
	// discovered is set if the user deploys it and Ramen restores it. Otherwise it follows its Placement.
	discovered bool
	// captureInterval, if set, is how often Ramen stores a discovered application's objects.
	captureInterval time.Duration
	// noSubmariner has the hub pass VolSync's addresses on.
	noSubmariner bool
}

var (
	bothClasses = map[string]string{"data": sandbox.NativeClass, "uploads": sandbox.VolSyncClass}

	native     = kind{name: "native", claims: map[string]string{"data": sandbox.NativeClass}}
	volSync    = kind{name: "VolSync", claims: map[string]string{"uploads": sandbox.VolSyncClass}}
	mixed      = kind{name: "mixed", claims: bothClasses, noSubmariner: true}
	discovered = kind{name: "discovered", claims: bothClasses, discovered: true}

	kinds = []kind{native, volSync, mixed, discovered}

	appCount atomic.Int32
)

// app is one protected application, with a pod that writes to each of its PVCs.
type app struct {
	*scenario
	kind
	// namespace holds its workload. key names its DRPC and its VRGs.
	namespace string
	key       client.ObjectKey
	// edited is the DRPC as the test last wrote it. An older one in the cache is not looked at.
	edited *ramen.DRPlacementControl
}

// protect deploys an application on a cluster, protects it, and waits until it has settled there.
func (s *scenario) protect(k kind, on *sandbox.Cluster) *app {
	s.Helper()
	ctx, name := s.Context(), fmt.Sprintf("app%03d", appCount.Add(1))
	fixture := sandbox.App{Name: name, Cluster: on.Name}
	placement, drpc := fixture.Placement(), fixture.DRPC()
	k.claims = maps.Clone(k.claims)

	a := &app{scenario: s, kind: k, namespace: name, edited: drpc}
	if k.noSubmariner {
		drpc.Annotations = map[string]string{drpcAnnotation + "is-submariner-enabled": "false"}
	}

	if k.discovered {
		placement.Namespace, drpc.Namespace = sandbox.OpsNamespace, sandbox.OpsNamespace
		drpc.Spec.ProtectedNamespaces = &[]string{name}

		drpc.Spec.KubeObjectProtection = &ramen.KubeObjectProtectionSpec{}
		if k.captureInterval != 0 {
			drpc.Spec.KubeObjectProtection.CaptureInterval = &metav1.Duration{Duration: k.captureInterval}
		}
	}

	a.key = client.ObjectKeyFromObject(drpc)

	s.Logf("The application is %s.", name)
	a.deploy(on)
	must(s, sb.Hub.EnsureCreated(ctx, placement, drpc))

	if k.discovered {
		var user sync.WaitGroup
		user.Go(func() { a.cleanUpWhenAsked(ctx) })
		s.Cleanup(user.Wait)
	}

	s.Cleanup(func() {
		if err := a.violations(); err != nil && !s.Failed() {
			s.Error(err)
		}
	})
	a.settleOn(on)

	return a
}

// deploy makes the workload match the application's claims: on the cluster if it is discovered, else through the hub.
func (a *app) deploy(on *sandbox.Cluster) {
	a.Helper()
	ctx := a.Context()

	var objects []client.Object
	for name, class := range a.claims {
		objects = append(objects, standin.Claim(a.namespace, name, class), standin.Writer(a.namespace, name))
	}

	if a.discovered {
		must(a, on.EnsureNamespace(ctx, a.namespace))
		must(a, on.EnsureCreated(ctx, objects...))

		return
	}

	manifests := standin.Application(a.namespace, a.namespace, objects...)
	must(a, sb.Hub.EnsureNamespace(ctx, a.namespace))
	must(a, sb.Hub.EnsureCreated(ctx, manifests.DeepCopy()))
	must(a, sb.Hub.Update(ctx, manifests))
}

func (a *app) claimNames() []string { return slices.Sorted(maps.Keys(a.claims)) }

// edit applies a merge patch to the DRPC.
func (a *app) edit(format string, args ...any) {
	a.Helper()
	a.Logf("%s: "+format, append([]any{time.Now().Format(time.TimeOnly)}, args...)...)
	must(a, sb.Hub.Patch(a.Context(), a.edited, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

func (a *app) allow(loss volumes.Allowance) { sb.Volumes.Allow(a.namespace, loss) }

func (a *app) failOver(to *sandbox.Cluster) {
	a.Helper()
	a.allow(volumes.UnsyncedWrites)
	a.edit(`{"spec":{"action":"Failover","failoverCluster":%q,"dryRun":false}}`, to.Name)
}

func (a *app) relocate(to *sandbox.Cluster) {
	a.Helper()
	a.edit(`{"spec":{"action":"Relocate","preferredCluster":%q}}`, to.Name)
}

// stall stops the application's replication until undone, or until the scenario ends.
func (a *app) stall() (undo func()) {
	undo = sb.Volumes.Stall(a.namespace)
	a.Cleanup(undo)

	return undo
}

// cleanUpWhenAsked plays the user of a discovered application, who removes it from the old site at once.
func (a *app) cleanUpWhenAsked(ctx context.Context) {
	asks := func(from client.Reader, cluster *sandbox.Cluster) bool {
		var drpc ramen.DRPlacementControl

		namesCluster := func(c metav1.Condition) bool {
			return strings.Contains(c.Message, "workload and PVCs on "+cluster.Name)
		}

		return from.Get(ctx, a.key, &drpc) == nil && isAnswered(&drpc) &&
			(drpc.Status.Progression == ramen.ProgressionWaitOnUserToCleanUp || slices.ContainsFunc(drpc.Status.Conditions, namesCluster))
	}

	for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		a.deleteRestoresAsPrinted(ctx)

		for _, cluster := range sb.Clusters {
			if !asks(cached[sb.Hub], cluster) || !isUp(ctx, cluster) {
				continue
			}

			vrg, err := a.desiredVRG(ctx, cluster)
			if err == nil && (vrg.Spec.ReplicationState == ramen.Secondary || vrg.Spec.RunFinalSync) && asks(sb.Hub, cluster) {
				a.removeWorkload(ctx, cluster)
			}
		}
	}
}

var printedDeletion = regexp.MustCompile(`On (\w+), run: kubectl (delete restores.*)`)

// deleteRestoresAsPrinted runs the command that the DRPC prints for a Restore that an interrupted action has left.
func (a *app) deleteRestoresAsPrinted(ctx context.Context) {
	var drpc ramen.DRPlacementControl

	_ = cached[sb.Hub].Get(ctx, a.key, &drpc) // A failure prints nothing.

	for _, condition := range drpc.Status.Conditions {
		if command := printedDeletion.FindStringSubmatch(condition.Message); command != nil {
			kubectl := sb.Cluster(command[1]).Command(ctx, filepath.Join(sb.Assets, "kubectl"), strings.Fields(command[2])...)
			out, err := kubectl.CombinedOutput()
			a.Logf("%s: %s %v", command[0], out, err) // A failure is tried again.

			return
		}
	}
}

// removeWorkload deletes pods and PVCs. A VolSync PVC that no pod uses is a destination by now, and stays.
func (a *app) removeWorkload(ctx context.Context, cluster *sandbox.Cluster) {
	var claims corev1.PersistentVolumeClaimList
	if cached[cluster].List(ctx, &claims, client.InNamespace(a.namespace), client.MatchingLabels{"app": a.namespace}) != nil {
		return
	}

	for _, pvc := range claims.Items {
		pod := standin.Writer(a.namespace, pvc.Name)

		used := cached[cluster].Get(ctx, client.ObjectKeyFromObject(pod), pod) == nil
		if pvc.DeletionTimestamp == nil && (used || *pvc.Spec.StorageClassName == sandbox.NativeClass) {
			_ = cluster.Delete(ctx, &pvc, client.Preconditions{UID: &pvc.UID}) // A failure is tried again.
		}

		if used && pod.DeletionTimestamp == nil {
			_ = cluster.Delete(ctx, pod)
		}
	}
}
