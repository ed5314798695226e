package conformance_test

import (
	"errors"
	"fmt"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/test/sandbox"
)

// addPausedDestinations needs an outage of east. Without Submariner, a promoted VRG keeps its destinations until it hears from the hub.
func (all scenarios) addPausedDestinations() {
	overtake := func(s *scenario) *app {
		claims := map[string]string{"uploads": sandbox.VolSyncClass, "logs": sandbox.VolSyncClass}
		a := s.protect(kind{claims: claims, noSubmariner: true}, west)
		resume := a.holdAt(promoting, east, func() { a.failOver(east) })
		a.await("the rollback", func() error {
			vrg, err := a.liveVRG(east)
			if err == nil && conditions.Find(vrg.Status.Conditions, wire.ConditionClusterDataReady).Reason != "Restored" {
				return errors.New("the PVCs are not restored")
			}

			return err
		})
		a.runResumeScript(east) // It must leave a primary's destinations paused.
		s.together(east.CutOff)
		a.failOver(west)
		a.await("the demotion of the silent target", func() error {
			vrg, err := a.desiredVRG(a.Context(), east)
			if err == nil && vrg.Spec.ReplicationState != ramen.Secondary {
				return errors.New("its work is primary")
			}

			return err
		})
		resume()
		s.together(east.Restore)
		a.await("the DRPC to name the paused destinations", func() error {
			if a.pausedCluster() != east {
				return errors.New("it does not")
			}

			return nil
		})

		return a
	}

	all["paused destinations hold a relocation"] = func(s *scenario) {
		a := overtake(s)
		a.relocate(east)
		a.followPointer("drlatch explain when-a-secondarys-destinations-stay-paused", "vrg=shop vrg_ns=shop")
		a.letTheHubAct()
		a.awaitWorkload(west)
		a.resumeDestinations()
		a.settleOn(east)
	}

	all["resumed destinations serve the next failover"] = func(s *scenario) {
		a := overtake(s)
		a.awaitStatus("paused. No sync reaches them", true)
		a.resumeDestinations()
		a.settleOn(west)
		a.awaitStatus("VolSync destination", false)
		a.failOver(east)
		a.settleOn(east)
	}

	all["paused destinations serve a failover by the runbook"] = func(s *scenario) {
		a := overtake(s)
		a.failOver(east)
		a.retakeSnapshot(east, a.awaitLostSnapshot(east))
		a.settleOn(east)
	}
}

// followPointer waits for the DRPC to print a command, which must in turn print the script that begins with firstLine.
func (a *app) followPointer(command, firstLine string) {
	a.Helper()
	a.awaitMessage(command)
	a.shell(sb.Hub, fmt.Sprintf("%s | grep -q '%s'", command, firstLine))
}

// retakeSnapshot runs the runbook's script twice. The first time, the volume seems newer than the last sync, and must be refused.
func (a *app) retakeSnapshot(on *sandbox.Cluster, claim string) {
	a.Helper()

	runWithLastSync := func(at time.Time) {
		a.shell(on, fmt.Sprintf(`kubectl patch replicationdestination %s -n %s --subresource status --type merge `+
			`-p '{"status":{"lastSyncTime":%q}}'`, claim, a.namespace, at.UTC().Format(time.RFC3339)))
		a.runRunbook(on, "ns=shop destination=data", fmt.Sprintf("ns=%s destination=%s", a.namespace, claim))
	}

	// Had the first run made the snapshot, the second would fail to create it.
	runWithLastSync(time.Now().Add(-time.Hour))
	runWithLastSync(time.Now())
}

// awaitStatus waits until `drlatch status` says the words of the application, or no longer does.
func (a *app) awaitStatus(words string, said bool) {
	a.Helper()
	a.await("the plugin's status", func() error {
		out, err := sb.Hub.Command(a.Context(), sb.Binary, "status", a.key.Name, "-n", a.key.Namespace).CombinedOutput()
		if err == nil && strings.Contains(string(out), words) != said {
			return fmt.Errorf("it says:\n%s", out)
		}

		return err
	})
}

// awaitLostSnapshot returns the PVC that a promoted VRG cannot restore for lack of its snapshot.
func (a *app) awaitLostSnapshot(on *sandbox.Cluster) (claim string) {
	a.Helper()
	a.await("a restore that lacks a snapshot", func() error {
		vrg, err := a.liveVRG(on)
		for _, pvc := range vrg.Status.ProtectedPVCs {
			if strings.Contains(conditions.Find(pvc.Conditions, wire.ConditionPVsRestored).Message, "error getting volumesnapshot") {
				claim = pvc.Name

				return nil
			}
		}

		return errors.Join(err, errors.New("the VRG reports none"))
	})

	return claim
}

// pausedCluster returns the cluster whose destinations the DRPC reports as paused, or nil.
func (a *app) pausedCluster() *sandbox.Cluster {
	drpc, err := a.observed()
	if err != nil {
		return nil
	}

	protected := conditions.Find(drpc.Status.Conditions, ramen.ConditionProtected)
	for _, cluster := range sb.Clusters {
		if protected.Reason == wire.ReasonDestinationsPaused && strings.Contains(protected.Message, "on "+cluster.Name) {
			return cluster
		}
	}

	return nil
}

// resumeDestinations follows the runbook if the DRPC asks for that.
func (a *app) resumeDestinations() {
	a.Helper()

	if cluster := a.pausedCluster(); cluster != nil {
		a.runResumeScript(cluster)
	}
}

func (a *app) runResumeScript(on *sandbox.Cluster) {
	a.Helper()
	a.runRunbook(on, "vrg=shop vrg_ns=shop", fmt.Sprintf("vrg=%s vrg_ns=%s", a.key.Name, a.key.Namespace))
}

// addReleasedVolume plants the PV, since Ramen leaves one only if its demotion falls between the reconcile that restores a PVC
// and the next, which protects it.
func (all scenarios) addReleasedVolume() {
	all["a Released PV on the target is bound by the runbook"] = func(s *scenario) {
		a := s.protect(native, east)

		pv := a.volumeOf(east, "data")
		pv.ObjectMeta = metav1.ObjectMeta{Name: pv.Name, Annotations: pv.Annotations}
		pv.Annotations["volumereplicationgroups.ramendr.openshift.io/ramen-restore"] = "True"
		must(a, west.Create(a.Context(), pv))
		a.await("the PV to be Released", func() error {
			err := west.Get(a.Context(), client.ObjectKeyFromObject(pv), pv)
			if err == nil && pv.Status.Phase != corev1.VolumeReleased {
				return fmt.Errorf("it is %s", pv.Status.Phase)
			}

			return err
		})

		a.failOver(west)
		a.followPointer("drlatch explain when-a-restored-pvc-stays-pending", "ns=shop claim=data")
		a.bindReleasedVolumes()
		a.settleOn(west)
	}
}

// volumeOf returns the PV that a PVC names, or an empty one.
func (a *app) volumeOf(cluster *sandbox.Cluster, claim string) *corev1.PersistentVolume {
	a.Helper()

	pvc, pv := &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}
	must(a, client.IgnoreNotFound(cluster.Get(a.Context(), client.ObjectKey{Namespace: a.namespace, Name: claim}, pvc)))

	if pvc.Spec.VolumeName != "" {
		must(a, client.IgnoreNotFound(cluster.Get(a.Context(), client.ObjectKey{Name: pvc.Spec.VolumeName}, pv)))
	}

	return pv
}

// bindReleasedVolumes follows the runbook for each PVC that the DRPC names, and whose PV is Released.
func (a *app) bindReleasedVolumes() {
	a.Helper()

	for _, cluster := range sb.Clusters {
		for name := range a.claims {
			named := strings.Contains(a.message(), "PVC "+a.namespace+"/"+name+" is not bound")
			if named && a.volumeOf(cluster, name).Status.Phase == corev1.VolumeReleased {
				a.runRunbook(cluster, "ns=shop claim=data", fmt.Sprintf("ns=%s claim=%s", a.namespace, name))
			}
		}
	}
}
