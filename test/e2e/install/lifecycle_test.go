package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

const (
	bypass = "kubectl delete validatingwebhookconfiguration,mutatingwebhookconfiguration drlatch"

	refusedByLatch = "denied the request"
	failedClosed   = "failed calling webhook"
)

// cluster is a hub that holds one protected VRG through every install and uninstall.
type cluster struct {
	*sandbox.Cluster
	sandbox *sandbox.Sandbox
	vrg     *ramen.VolumeReplicationGroup
}

func newCluster(t *testing.T, kinds []string) cluster {
	t.Helper()

	s, err := sandbox.Start(t.Context(), sandbox.Options{HubKinds: kinds})
	sandbox.Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			sandbox.Must(t, s.KeepLogs(t.Output()))
		}

		sandbox.Must(t, s.Stop())
	})

	c := cluster{Cluster: s.Hub, sandbox: s, vrg: &ramen.VolumeReplicationGroup{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop"},
		Spec: ramen.VolumeReplicationGroupSpec{
			ReplicationState: ramen.Primary,
			S3Profiles:       []string{"NoS3"},
			Async:            &ramen.VRGAsyncSpec{SchedulingInterval: "5m", PeerClasses: []ramen.PeerClass{{StorageClassName: "files"}}},
		},
	}}
	sandbox.Must(t, c.Create(t.Context(), c.vrg))

	return c
}

// TestLifecycle does without sandbox.Main, since its last step withholds a permission on purpose.
func TestLifecycle(t *testing.T) {
	c := newCluster(t, sandbox.With(sandbox.With(sandbox.HubKinds, sandbox.SupervisorKinds...), "VolumeReplicationGroup"))
	sandbox.Must(t, c.StartCertManager(t.Context()))

	// Each step starts from where the last one left the cluster.
	_ = t.Run("Helm", c.testHelm) && t.Run("kustomize", c.testKustomize) && t.Run("missing permission", c.testMissingPermission)
}

func (c cluster) testHelm(t *testing.T) {
	c.run(t, helm(t), "install", "drlatch", "charts/drlatch", "--namespace=drlatch-system", "--create-namespace",
		"--set=components={webhooks,dr,quota},webhooks.enforcement=warn,quota.mode=report",
		"--set=dr.secretTransport=manifestwork,dr.refreshPeerClassIDs=true,webhooks.extraOrchestrators={gitops}")
	operator := c.start(t)
	c.expectSchemeChange(t, "")
	_, err := operator.Leader(t.Context())
	sandbox.Must(t, err)
	sandbox.Must(t, operator.Restart(t.Context(), "--enforcement=deny"))
	c.expectSchemeChange(t, refusedByLatch)

	c.runDocumented(t, bypass)
	sandbox.Must(t, operator.Stop(t.Context()))
	c.runDocumented(t, "helm uninstall drlatch --namespace drlatch-system")
	c.expectUninstalled(t)
}

func (c cluster) testKustomize(t *testing.T) {
	c.runDocumented(t, "kubectl apply -k config/guard")
	operator := c.start(t)
	c.expectSchemeChange(t, refusedByLatch)

	operator.Kill()
	c.expectSchemeChange(t, failedClosed)
	c.runDocumented(t, bypass)
	c.expectSchemeChange(t, "")

	c.runDocumented(t, "kubectl apply -k config/guard")
	operator = c.start(t)
	c.expectSchemeChange(t, refusedByLatch)

	c.runDocumented(t, bypass)
	sandbox.Must(t, operator.Stop(t.Context()))
	// With no controller manager, the namespace would never finish going.
	c.runDocumented(t, "kubectl delete -k config/guard --ignore-not-found", "--wait=false")
	c.expectUninstalled(t)
}

func (c cluster) testMissingPermission(t *testing.T) {
	namespace := &corev1.Namespace{}
	sandbox.Must(t, c.Get(t.Context(), client.ObjectKey{Name: "drlatch-system"}, namespace))
	namespace.Spec.Finalizers = nil
	sandbox.Must(t, c.SubResource("finalize").Update(t.Context(), namespace))

	operator, err := c.Deploy(t.Context(), "quota")
	sandbox.Must(t, err)
	c.run(t, c.program(t, "kubectl"), "delete", "clusterrolebinding", "drlatch-quota")

	ctx, denied := context.WithCancel(t.Context())
	defer denied()

	started := make(chan error, 1)

	go func() {
		_, err := operator.AddReplica(ctx)
		started <- err
	}()

	sandbox.Eventually(t, func() error {
		if err := c.sandbox.Check(); err == nil || !strings.Contains(err.Error(), "RBAC forbids: list /apis/cns.vmware.com/") {
			return fmt.Errorf("the sandbox does not report the denial: %w", err)
		}

		return nil
	})

	select {
	case err := <-started:
		t.Fatalf("a replica whose caches cannot sync must stay unready, but its start ended with: %v", err)
	case <-time.After(time.Second):
	}

	denied()
	<-started
}

func (c cluster) start(t *testing.T) *sandbox.Operator {
	t.Helper()
	operator, err := c.Adopt(t.Context())
	sandbox.Must(t, err)
	_, err = operator.AddReplica(t.Context())
	sandbox.Must(t, err)

	return operator
}

func (c cluster) program(t *testing.T, name string) string {
	t.Helper()

	if name == "helm" {
		return helm(t)
	}

	return filepath.Join(c.sandbox.Assets, name)
}

func (c cluster) run(t *testing.T, program string, args ...string) {
	t.Helper()

	out, err := c.Command(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
}

// runDocumented runs a command that docs/install.md must give word for word.
func (c cluster) runDocumented(t *testing.T, command string, more ...string) {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(root(t), "docs", "install.md"))
	sandbox.Must(t, err)

	if !strings.Contains(string(page), "\n"+command+"\n") {
		t.Errorf("docs/install.md does not give: %s", command)
	}

	words := strings.Fields(command)
	c.run(t, c.program(t, words[0]), append(words[1:], more...)...)
}

// expectSchemeChange waits until a dry run of one fails with the text given, or succeeds if that is empty.
func (c cluster) expectSchemeChange(t *testing.T, failure string) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		changed := c.vrg.DeepCopy()
		changed.Spec.Async.PeerClasses[0].ReplicationID = "mirror"

		err := c.Patch(t.Context(), changed, client.MergeFrom(c.vrg), client.DryRunAll)
		switch {
		case failure == "":
			return err
		case err == nil:
			return fmt.Errorf("a scheme change was admitted, want %q", failure)
		case !strings.Contains(err.Error(), failure):
			return fmt.Errorf("want %q, got: %w", failure, err)
		}

		return nil
	})
}

func (c cluster) expectUninstalled(t *testing.T) {
	t.Helper()
	sandbox.Must(t, c.sandbox.Check())

	for _, overlay := range []string{"hub", "quota"} {
		for key, object := range kustomize(t, "config/"+overlay) {
			if err := c.Get(t.Context(), client.ObjectKeyFromObject(object), object); key != namespaceKey && !apierrors.IsNotFound(err) {
				t.Errorf("%s is left behind (%v)", key, err)
			}
		}
	}

	c.expectSchemeChange(t, "") // The user's VRG is still there, and nothing stands in its way.
}
