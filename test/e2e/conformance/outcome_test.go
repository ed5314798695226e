package conformance_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin"
	"github.com/drlatch/drlatch/test/standin/volumes"
)

// await waits for check. It fails at once if the application has lost data or changed its scheme.
func (a *app) await(what string, check func() error) {
	a.Helper()

	err := wait(a.Context(), func() error {
		if a.violations() == nil {
			return check()
		}

		return nil // No wait mends that, and it is reported below.
	})

	err = errors.Join(a.violations(), err)
	if err != nil {
		a.Fatalf("%s: waiting for %s: %v\n%s", time.Now().Format(time.TimeOnly), what, err, a.describe())
	}
}

func (a *app) violations() error {
	return errors.Join(sb.Volumes.Violations(a.namespace), schemes.violation(a.key))
}

// observed returns the DRPC, once the hub has answered the last edit.
func (a *app) observed() (*ramen.DRPlacementControl, error) {
	drpc := &ramen.DRPlacementControl{}
	if err := cached[sb.Hub].Get(a.Context(), a.key, drpc); err != nil {
		return nil, err
	}

	if drpc.UID != a.edited.UID || drpc.Generation < a.edited.Generation || !isAnswered(drpc) {
		return nil, errors.New("the hub has not answered the last edit")
	}

	return drpc, nil
}

// isAnswered looks at a condition too, because Ramen's hub moves status.observedGeneration only with the phase.
func isAnswered(drpc *ramen.DRPlacementControl) bool {
	available := meta.FindStatusCondition(drpc.Status.Conditions, ramen.ConditionAvailable)

	return drpc.Status.ObservedGeneration == drpc.Generation || available != nil && available.ObservedGeneration == drpc.Generation
}

// isGreen returns nil if the DRPC is Completed, Available, PeerReady and Protected.
func (a *app) isGreen() error {
	drpc, err := a.observed()
	if err != nil {
		return err
	}

	for _, name := range []string{ramen.ConditionAvailable, ramen.ConditionPeerReady, ramen.ConditionProtected} {
		c := meta.FindStatusCondition(drpc.Status.Conditions, name)
		if c == nil || c.Status != metav1.ConditionTrue || c.ObservedGeneration != drpc.Generation {
			return fmt.Errorf("%s is not True", name)
		}
	}

	if drpc.Status.Progression != ramen.ProgressionCompleted {
		return errors.New("it is not Completed")
	}

	return nil
}

// settleOn waits until the DRPC is green, and then holds it to that: the workload runs on that cluster alone, with
// all the data that it is owed, and the next scheduled sync takes its latest write to the peer.
func (a *app) settleOn(cluster *sandbox.Cluster) {
	a.Helper()

	var data volumes.Checkpoint

	a.await("the application to settle on "+cluster.Name, func() (err error) {
		if err := a.isGreen(); err != nil {
			return err
		}

		data, err = sb.Volumes.Checkpoint(a.namespace, cluster.Name, a.claimNames()...)

		return err
	})
	cluster.Site.SkipToNextSync(a.namespace)
	a.await("the replication that a green DRPC stands for", func() error { return sb.Volumes.Reached(data, peerOf(cluster).Name) })
	a.requireLiveClaims(cluster)
	a.Logf("%s: settled on %s", time.Now().Format(time.TimeOnly), cluster.Name)
}

// settleByAdvice is settleOn for a DRPC that may hold and ask for a decision. It runs each command that the DRPC
// prints, and expects the application wherever the DRPC says in the end. It does the chores whenever it has waited a while.
func (a *app) settleByAdvice(chores ...func()) {
	a.Helper()
	// Advice that the hub withdraws within a few seconds is not a hold, and no reader would have acted on it.
	const readingTime = 5 * time.Second

	printed, since := "", time.Now()
	doChores := func() {
		for _, chore := range chores {
			chore()
		}
	}

	a.await("the DRPC to be green, or to give a way out", func() error {
		switch command := a.advice(); {
		case command != printed:
			printed, since = command, time.Now()
		case time.Since(since) < readingTime:
		case command != "" && !lastResort.MatchString(command):
			a.follow(command)

			printed, since = "", time.Now()
		default:
			a.removeStrayClaims()
			doChores()

			since = time.Now()
		}

		return a.isGreen()
	})
	doChores()

	spec := a.edited.Spec
	if spec.Action == ramen.ActionFailover {
		a.settleOn(sb.Cluster(spec.FailoverCluster))
	} else {
		a.settleOn(sb.Cluster(spec.PreferredCluster))
	}
}

var (
	printedCommand = regexp.MustCompile(`kubectl (patch [^']*'[^']*'|annotate [^=]*=[\w/-]+)`)
	// lastResort matches the commands for a cluster or a volume that is lost for good. No scenario's is, unless it says so.
	lastResort = regexp.MustCompile(`drlatch\.io/(accept-loss|resume-on)=`)
)

// removeStrayClaims does what the runbook leaves to the user. If orders follow each other so fast that the deployer
// never saw the PVCs that Ramen restored, nothing else deletes them.
func (a *app) removeStrayClaims() {
	for _, cluster := range sb.Clusters {
		vrg, err := a.liveVRG(cluster)
		if err != nil || a.discovered || len(sb.Volumes.Running(a.namespace, cluster.Name)) > 0 {
			continue
		}

		for name, class := range a.claims {
			pvc := standin.Claim(a.namespace, name, class)

			mustGo := vrg.Spec.RunFinalSync || vrg.Spec.ReplicationState == ramen.Secondary && class == sandbox.NativeClass
			if mustGo && cluster.Get(a.Context(), client.ObjectKeyFromObject(pvc), pvc) == nil && pvc.DeletionTimestamp == nil {
				a.Logf("Deleting the stray PVC %s on %s.", name, cluster.Name)
				must(a, client.IgnoreNotFound(cluster.Delete(a.Context(), pvc)))
			}
		}
	}
}

// advice returns the first command in the DRPC's message, if there is one.
func (a *app) advice() string { return printedCommand.FindString(a.message()) }

// message returns the message of the Available condition, once the hub has answered the last edit.
func (a *app) message() string {
	drpc, err := a.observed()
	if err != nil {
		return ""
	}

	if available := meta.FindStatusCondition(drpc.Status.Conditions, ramen.ConditionAvailable); available != nil {
		return available.Message
	}

	return ""
}

// followAdvice waits for the DRPC to print a command, and runs it.
func (a *app) followAdvice() {
	a.Helper()

	var command string

	a.await("a way out", func() error {
		command = a.advice()
		if command == "" {
			return errors.New("the DRPC prints no command")
		}

		return nil
	})
	a.follow(command)
}

// follow runs a command in a shell, exactly as it was printed. Only one that orders a failover may cost writes.
func (a *app) follow(command string) {
	a.Helper()
	a.Logf("%s: %s", time.Now().Format(time.TimeOnly), command)

	if strings.Contains(command, `"Failover"`) {
		a.allow(volumes.UnsyncedWrites)
	}

	a.shell(sb.Hub, command)
	a.edited = &ramen.DRPlacementControl{}
	must(a, client.IgnoreNotFound(sb.Hub.Get(a.Context(), a.key, a.edited)))
}

// runRunbook runs the runbook's script that begins with firstLine, with only that line replaced.
func (a *app) runRunbook(on *sandbox.Cluster, firstLine, replacement string) {
	a.Helper()
	a.Logf("%s: the runbook's script for %s on %s", time.Now().Format(time.TimeOnly), replacement, on.Name)

	runbook, err := os.ReadFile(filepath.Join(sb.Root, "docs", "runbook.md"))
	must(a, err)

	_, script, found := strings.Cut(string(runbook), firstLine+"\n")
	if !found {
		a.Fatalf("the runbook has no script that begins with %s", firstLine)
	}

	script, _, _ = strings.Cut(script, "```")
	a.shell(on, replacement+"\n"+script)
}

func (a *app) shell(on *sandbox.Cluster, command string) {
	a.Helper()
	shell := on.Command(a.Context(), "sh", "-ec", command)
	shell.Dir = a.TempDir()
	path := []string{sb.Assets, filepath.Dir(sb.Binary), os.Getenv("PATH")}

	shell.Env = append(shell.Env, "PATH="+strings.Join(path, string(filepath.ListSeparator)))
	if out, err := shell.CombinedOutput(); err != nil {
		a.Fatalf("%s: %v\n%s", command, err, out)
	}
}

// awaitWorkload waits until the workload writes to all its PVCs on a cluster.
func (a *app) awaitWorkload(on *sandbox.Cluster) {
	a.Helper()
	a.await("the workload to run on "+on.Name, func() error {
		if running := sb.Volumes.Running(a.namespace, on.Name); !slices.Equal(running, a.claimNames()) {
			return fmt.Errorf("it writes to %q", running)
		}

		return nil
	})
}

func (a *app) awaitProgression(want ramen.ProgressionStatus) {
	a.Helper()
	a.await(string(want), func() error {
		drpc, err := a.observed()
		if err == nil && drpc.Status.Progression != want {
			return errors.New("the DRPC is elsewhere")
		}

		return err
	})
}

func (a *app) awaitMessage(anyOf ...string) {
	a.Helper()
	a.await("the DRPC to say "+strings.Join(anyOf, ", or "), func() error {
		if !slices.ContainsFunc(anyOf, func(words string) bool { return strings.Contains(a.message(), words) }) {
			return errors.New("it does not")
		}

		return nil
	})
}

// letTheHubAct waits for the hub's answer to the last edit, and leaves time for what it wrote to take effect.
func (a *app) letTheHubAct() {
	a.Helper()
	a.await("the hub's answer", func() error {
		_, err := a.observed()

		return err
	})
	time.Sleep(3 * time.Second)
}

func (a *app) workKey(cluster *sandbox.Cluster) client.ObjectKey {
	return client.ObjectKey{Namespace: cluster.Name, Name: a.key.Name + "-" + a.key.Namespace + "-vrg-mw"}
}

// desiredVRG returns the VRG in a cluster's work.
func (a *app) desiredVRG(ctx context.Context, cluster *sandbox.Cluster) (*ramen.VolumeReplicationGroup, error) {
	var work workv1.ManifestWork
	if err := cached[sb.Hub].Get(ctx, a.workKey(cluster), &work); err != nil {
		return nil, err
	}

	vrg := &ramen.VolumeReplicationGroup{}

	return vrg, json.Unmarshal(work.Spec.Workload.Manifests[0].Raw, vrg)
}

func (a *app) liveVRG(cluster *sandbox.Cluster) (*ramen.VolumeReplicationGroup, error) {
	vrg := &ramen.VolumeReplicationGroup{}

	return vrg, cached[cluster].Get(a.Context(), a.key, vrg)
}

func isUp(ctx context.Context, cluster *sandbox.Cluster) bool {
	var managed clusterv1.ManagedCluster

	return cached[sb.Hub].Get(ctx, client.ObjectKey{Name: cluster.Name}, &managed) == nil &&
		meta.IsStatusConditionTrue(managed.Status.Conditions, clusterv1.ManagedClusterConditionAvailable)
}

// describe says where the DRPC, the VRGs and the PVCs stand.
func (a *app) describe() string {
	var text strings.Builder

	conditions := func(prefix string, list []metav1.Condition) {
		for _, c := range list {
			if c.Status != metav1.ConditionTrue {
				fmt.Fprintf(&text, "  %s%s=%s, %s: %s\n", prefix, c.Type, c.Status, c.Reason, c.Message)
			}
		}
	}

	var drpc ramen.DRPlacementControl
	if cached[sb.Hub].Get(a.Context(), a.key, &drpc) == nil {
		fmt.Fprintf(&text, "DRPC %s: %s, %s\n", a.key, drpc.Status.Phase, drpc.Status.Progression)
		conditions("", drpc.Status.Conditions)
	}

	for _, cluster := range sb.Clusters {
		if vrg, err := a.liveVRG(cluster); err == nil {
			spec := vrg.Spec
			fmt.Fprintf(&text, "VRG on %s: %s by %q, prepare=%t, run=%t, %d in rdSpec, deleted=%t; %s at generation %d of %d\n",
				cluster.Name, spec.ReplicationState, spec.Action, spec.PrepareForFinalSync, spec.RunFinalSync, len(spec.VolSync.RDSpec),
				vrg.DeletionTimestamp != nil, vrg.Status.State, vrg.Status.ObservedGeneration, vrg.Generation)
			conditions("", vrg.Status.Conditions)

			for _, pvc := range vrg.Status.ProtectedPVCs {
				conditions(pvc.Name+": ", pvc.Conditions)
			}
		}

		var claims corev1.PersistentVolumeClaimList

		_ = cached[cluster].List(a.Context(), &claims, client.InNamespace(a.namespace)) // A failure lists nothing.
		for _, pvc := range claims.Items {
			fmt.Fprintf(&text, "PVC %s on %s: %s, deleted=%t, in use=%t\n", pvc.Name, cluster.Name, pvc.Status.Phase,
				pvc.DeletionTimestamp != nil, slices.Contains(sb.Volumes.Running(a.namespace, cluster.Name), pvc.Name))
		}
	}

	return text.String()
}
