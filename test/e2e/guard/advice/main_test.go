// Package advice makes everyday mistakes with kubectl against a working hub and two guarded clusters. It runs the
// commands in each refusal exactly as they are printed, and then checks the workload's volume.
package advice

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

var (
	sb         *sandbox.Sandbox
	east, west *sandbox.Cluster
)

func TestMain(m *testing.M) {
	os.Exit(sandbox.Main(m, sandbox.Options{Clusters: []string{"east", "west"}}, func(ctx context.Context, s *sandbox.Sandbox) error {
		sb, east, west = s, s.Cluster("east"), s.Cluster("west")

		// This operator deletes the PVCs of a VRG that lacks do-not-delete-pvc, so careless advice loses the volume.
		east.Site.SetOlderOperator(true)

		_, hubErr := s.Hub.Install(ctx, "hub")
		_, eastErr := east.Install(ctx, "guard")

		return errors.Join(hubErr, eastErr, s.SetUpDR(ctx))
	}))
}

// application is a protected workload, and the PVC that it started with on east.
type application struct {
	sandbox.App

	t   *testing.T
	pvc types.UID
}

func protect(t *testing.T, app sandbox.App) application {
	t.Helper()
	sandbox.Must(t, sb.Protect(t.Context(), app))

	a := application{App: app, t: t}
	a.pvc = a.pvcOn(east).UID

	return a
}

func (a application) pvcOn(cluster *sandbox.Cluster) *corev1.PersistentVolumeClaim {
	a.t.Helper()

	pvc := &corev1.PersistentVolumeClaim{}
	sandbox.Must(a.t, cluster.Get(a.t.Context(), client.ObjectKey{Namespace: a.Name, Name: "data"}, pvc))

	return pvc
}

func (a application) drpc() *ramen.DRPlacementControl {
	a.t.Helper()

	drpc := &ramen.DRPlacementControl{}
	sandbox.Must(a.t, sb.Hub.Get(a.t.Context(), a.Key(), drpc))

	return drpc
}

func (a application) vrgOn(cluster *sandbox.Cluster) *ramen.VolumeReplicationGroup {
	a.t.Helper()

	vrg := &ramen.VolumeReplicationGroup{}
	sandbox.Must(a.t, cluster.Get(a.t.Context(), a.Key(), vrg))

	return vrg
}

func (a application) expectItsPVC() {
	a.t.Helper()

	if pvc := a.pvcOn(east); pvc.UID != a.pvc || pvc.DeletionTimestamp != nil {
		a.t.Error("the PVC on east was deleted")
	}
}

func (a application) expectDisabled() {
	a.t.Helper()

	for cluster, object := range map[*sandbox.Cluster]client.Object{
		sb.Hub: &ramen.DRPlacementControl{}, east: &ramen.VolumeReplicationGroup{}, west: &ramen.VolumeReplicationGroup{},
	} {
		if err := cluster.Get(a.t.Context(), a.Key(), object); !apierrors.IsNotFound(err) {
			a.t.Errorf("the %T on %s is not gone: %v", object, cluster.Name, err)
		}
	}

	a.expectItsPVC()
}

func (a application) await(phase ramen.DRState) {
	a.t.Helper()
	sandbox.Must(a.t, sb.AwaitPhase(a.t.Context(), a.App, phase))
}

// kubectl runs a command in the application's namespace.
func (a application) kubectl(cluster *sandbox.Cluster, args ...string) string {
	a.t.Helper()

	output, err := cluster.Kubectl(a.t.Context(), append([]string{"-n", a.Name}, args...)...)
	sandbox.Must(a.t, err)

	return output
}

// refused runs a command that a rule must refuse. A dry run first waits for the guard's caches.
func (a application) refused(cluster *sandbox.Cluster, rule string, args ...string) (refusal string) {
	a.t.Helper()

	attempt := func(more ...string) (err error) {
		refusal, err = cluster.Kubectl(a.t.Context(), append(append([]string{"-n", a.Name}, args...), more...)...)
		if err == nil || !strings.Contains(refusal, "More: drlatch explain "+rule+"\n") {
			return fmt.Errorf("want a refusal by %s, got: %s", rule, refusal)
		}

		return nil
	}

	sandbox.Eventually(a.t, func() error { return attempt("--dry-run=server") })
	sandbox.Must(a.t, attempt())
	a.t.Logf("$ kubectl %s\n%s", strings.Join(args, " "), refusal)

	return refusal
}

// blockAfter returns the indented lines below the first line that ends with a text.
func blockAfter(t *testing.T, message, end string) string {
	t.Helper()

	_, rest, _ := strings.Cut(message, end+"\n")

	var block strings.Builder

	for line := range strings.Lines(rest) {
		if !strings.HasPrefix(line, "    ") {
			break
		}

		block.WriteString(line)
	}

	if block.Len() == 0 {
		t.Fatalf("nothing follows %q in:\n%s", end, message)
	}

	return block.String()
}

// paste runs commands in a shell on the hub, and answers yes to any question.
func paste(t *testing.T, commands string) {
	t.Helper()

	bin := t.TempDir()
	sandbox.Must(t, os.Symlink(sb.Binary, filepath.Join(bin, "drlatch")))

	shell := sb.Hub.Command(t.Context(), "sh", "-ec", commands)
	shell.Dir, shell.Stdin = t.TempDir(), strings.NewReader("y\n")
	shell.Env = append(shell.Env, "PATH="+strings.Join([]string{bin, sb.Assets, os.Getenv("PATH")}, string(os.PathListSeparator)))

	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v: %s", commands, err, output)
	}

	t.Logf("%s", output)
}

func writeFile(t *testing.T, content []byte) string {
	t.Helper()

	path := filepath.Join(t.TempDir(), "manifest.yaml")
	sandbox.Must(t, os.WriteFile(path, content, 0o600))

	return path
}
