package install

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin/openshift"
	"github.com/drlatch/drlatch/test/standin/upstream"
)

const (
	ownNamespace = "dr-guard"
	odfHub       = "openshift-operators"
)

// odf is a cluster with stand-ins for OpenShift, on which Ramen lives in openshift-operators.
type odf struct {
	cluster

	// store is served with a certificate that only the cluster's trusted CAs vouch for.
	store *sandbox.Store
}

func TestOnOpenShift(t *testing.T) {
	kinds := sandbox.With(sandbox.HubKinds, "VolumeReplicationGroup", "Subscription", "ClusterServiceVersion")
	c := odf{cluster: newCluster(t, sandbox.With(kinds, sandbox.SupervisorKinds...))}

	var err error

	c.store, err = c.sandbox.NewStore(t.Context(), "s3-east")
	sandbox.Must(t, err)
	plain, err := url.Parse(c.store.Endpoint)
	sandbox.Must(t, err)

	server := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(plain))
	t.Cleanup(server.Close)
	c.store.Endpoint = server.URL

	trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	go (&openshift.Controllers{Client: c.Cluster, ServiceCA: openshift.NewCA(), Trusted: trusted}).Run(t.Context())

	config, secret := sandbox.HubConfigMap(sandbox.RamenConfig(c.store)), c.store.Secret()
	config.Namespace, secret.Namespace, secret.Labels = odfHub, odfHub, nil
	sandbox.Must(t, errors.Join(c.EnsureNamespace(t.Context(), odfHub, ownNamespace), c.EnsureCreated(t.Context(), config, secret)))

	_ = t.Run("own certificate", c.testOwnCertificate) && t.Run("cert-manager", c.testCertManagerElsewhere) &&
		t.Run("takeover", c.testTakeover) && t.Run("service CA", c.testServiceCA)
}

func (c odf) install(t *testing.T, args ...string) *sandbox.Operator {
	t.Helper()
	c.run(t, helm(t), append([]string{"install", "drlatch", "charts/drlatch", "--namespace=" + ownNamespace}, args...)...)

	operator, err := c.AdoptIn(t.Context(), ownNamespace)
	sandbox.Must(t, err)
	_, err = operator.AddReplica(t.Context())
	sandbox.Must(t, err)
	c.expectSchemeChange(t, refusedByLatch)

	return operator
}

func (c odf) uninstall(t *testing.T, operator *sandbox.Operator) {
	t.Helper()
	c.runDocumented(t, bypass)
	sandbox.Must(t, errors.Join(operator.Stop(t.Context()), c.sandbox.Check()))
	c.run(t, helm(t), "uninstall", "drlatch", "--namespace="+ownNamespace)
	sandbox.Must(t, c.DeleteAllOf(t.Context(), &corev1.Secret{}, client.InNamespace(ownNamespace)))
}

// expectRotation renews the serving certificate, and waits until the running replica presents the new one.
func (c odf) expectRotation(t *testing.T, operator *sandbox.Operator, renew func() error) {
	t.Helper()

	served := func() []byte {
		dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}}
		conn, err := dialer.DialContext(t.Context(), "tcp", operator.Replicas()[0].WebhookAddress)
		sandbox.Must(t, err)

		defer conn.Close()

		return conn.(*tls.Conn).ConnectionState().PeerCertificates[0].Raw
	}
	old := served()

	sandbox.Must(t, renew())
	sandbox.Eventually(t, func() error {
		if bytes.Equal(served(), old) {
			return errors.New("the old certificate is still served")
		}

		return nil
	})

	// A new replica makes the API server connect again, and so verify the new certificate.
	sandbox.Must(t, operator.Restart(t.Context()))
	c.expectSchemeChange(t, refusedByLatch)
}

func (c odf) deleteServingSecret() error {
	return c.Delete(context.Background(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ownNamespace, Name: "drlatch-serving"}})
}

// doctor waits until the command says each phrase, and returns what it printed.
func (c odf) doctor(t *testing.T, args string, phrases ...string) (output string) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		out, _ := c.Command(t.Context(), c.sandbox.Binary, strings.Fields("doctor "+args)...).CombinedOutput()
		output = string(out)

		for _, phrase := range phrases {
			if !strings.Contains(strings.Join(strings.Fields(output), " "), phrase) {
				return fmt.Errorf("doctor does not say %q:\n%s", phrase, output)
			}
		}

		return nil
	})
	t.Log(output)

	return output
}

// follow runs, as they were printed, the commands of doctor's that hold these words.
func (c odf) follow(t *testing.T, output, words string) {
	t.Helper()

	commands := regexp.MustCompile(`(?m)^ +((?:kubectl|helm) .*`+words+`.*)$`).FindAllStringSubmatch(output, -1)
	if len(commands) == 0 {
		t.Fatalf("no command has %q", words)
	}

	for _, command := range commands {
		c.run(t, "sh", "-c", fmt.Sprintf("PATH=%q; %s", c.sandbox.Assets+":"+filepath.Dir(helm(t)), command[1]))
	}
}

func (c odf) testOwnCertificate(t *testing.T) {
	ca, bundle := openshift.NewCA(), filepath.Join(t.TempDir(), "ca.crt")
	issue := func(lifetime time.Duration) *corev1.Secret {
		return ca.Secret(ownNamespace, "ours", "drlatch-webhook", lifetime)
	}
	sandbox.Must(t, errors.Join(os.WriteFile(bundle, ca.Bundle(), 0o600), c.Create(t.Context(), issue(48*time.Hour))))

	operator := c.install(t, "--set=certificates.source=secret,certificates.secretName=ours", "--set-file=certificates.caBundle="+bundle)
	c.doctor(t, "", "warning Certificate: ours expires in 47h", "ok Injected CA", "FAILED Work agent: this cluster has no ServiceAccount")
	c.expectRotation(t, operator, func() error { return c.Update(t.Context(), issue(1000*time.Hour)) })

	// The work agent of a hosted klusterlet.
	agent := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "open-cluster-management-east", Name: "klusterlet-east-work-sa"}}
	sandbox.Must(t, errors.Join(c.EnsureNamespace(t.Context(), agent.Namespace), c.Create(t.Context(), agent)))

	faults := c.doctor(t, "", "ok Certificate", "FAILED Ramen's config: drlatch looks in ramen-system, but", "FAILED Work agent",
		"klusterlet-east-work-sa is no orchestrator")

	// Helm would find the Service and the webhooks as the sandbox has altered them.
	c.runDocumented(t, bypass)
	c.run(t, c.program(t, "kubectl"), "delete", "service", "drlatch-webhook", "-n", ownNamespace)
	sandbox.Must(t, operator.Stop(t.Context()))
	c.follow(t, faults, "--reuse-values")

	c.follow(t, c.doctor(t, "", "ok Ramen's config", "ok Work agent", "FAILED Backups", "secret/s3-east"), "label")
	c.doctor(t, "", "ok Backups")
	c.uninstall(t, operator)
}

func (c odf) testCertManagerElsewhere(t *testing.T) {
	sandbox.Must(t, c.StartCertManager(t.Context()))

	operator := c.install(t, "--set=components={webhooks,quota}")
	c.expectRotation(t, operator, c.deleteServingSecret)
	c.doctor(t, "", "ok Certificate", "ok Injected CA", "holds dr-guard/quota.drlatch.io")
	c.uninstall(t, operator)
}

const hubInstalledByOLM = `
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {namespace: openshift-operators, name: odr-hub-operator.v4.21.0}
spec:
  install:
    spec:
      deployments:
      - name: ramen-hub-operator
        spec:
          replicas: 1
          selector: {matchLabels: {app: ramen-hub}}
          template:
            metadata: {labels: {app: ramen-hub}}
            spec: {containers: [{name: manager, image: ramen}]}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {namespace: openshift-operators, name: odr-hub-operator}
spec: {name: odr-hub-operator, source: catalog, sourceNamespace: marketplace}
`

func (c odf) testTakeover(t *testing.T) {
	ctx, kubectl := t.Context(), c.program(t, "kubectl")
	manifests := filepath.Join(t.TempDir(), "olm.yaml")

	hub := upstream.Hub("ledger", "vms")
	hub.DRPCs[1].Spec.VolSyncSpec = &ramen.VolSyncSpec{Disabled: true}
	sandbox.Must(t, errors.Join(upstream.Store(ctx, c.Cluster, hub), os.WriteFile(manifests, []byte(hubInstalledByOLM), 0o600)))
	c.run(t, kubectl, "apply", "-f", manifests)
	c.run(t, kubectl, "patch", "subscriptions.operators.coreos.com", "odr-hub-operator", "-n", odfHub, "--subresource=status", "--type=merge",
		"-p", `{"status":{"installedCSV":"odr-hub-operator.v4.21.0"}}`)

	expectReplicas := func(want int32) {
		sandbox.Eventually(t, func() error {
			var deployment appsv1.Deployment
			if err := c.Get(ctx, client.ObjectKey{Namespace: odfHub, Name: "ramen-hub-operator"}, &deployment); err != nil ||
				*deployment.Spec.Replicas != want {
				return errors.Join(err, fmt.Errorf("the hub operator is not at %d replicas", want))
			}

			return nil
		})
	}

	expectReplicas(1)
	c.run(t, kubectl, "scale", "deployment", "ramen-hub-operator", "-n", odfHub, "--replicas=0")
	expectReplicas(1)

	// This user may read everything, and write nothing.
	c.run(t, kubectl, "create", "clusterrole", "reader", "--verb=get,list", "--resource=*.*")
	c.run(t, kubectl, "create", "clusterrolebinding", "reader", "--clusterrole=reader", "--user=reader")

	c.follow(t, c.doctor(t, "--takeover --as=reader", "Application vms/vms: of spec.volSyncSpec only moverConfig is used",
		"each upgrade would start it again", "would undo a kubectl scale"), "patch")
	expectReplicas(0)

	if out := c.doctor(t, "--takeover", "keeps it at 0 replicas"); strings.Contains(out, "each upgrade") {
		t.Error("upgrades are still automatic")
	}
}

func (c odf) testServiceCA(t *testing.T) {
	operator := c.install(t, "--values=charts/drlatch/values-odf-hub.yaml", "--set=components={webhooks,dr}")

	sandbox.Eventually(t, func() error {
		var east ramen.DRCluster
		if err := c.Get(t.Context(), client.ObjectKey{Name: "east"}, &east); err != nil ||
			!meta.IsStatusConditionTrue(east.Status.Conditions, wire.ConditionS3Reachable) {
			return errors.Join(err, fmt.Errorf("the store is not trusted: %v", east.Status.Conditions))
		}

		return nil
	})

	c.doctor(t, "", "ok Ramen's config", "ok Certificate", "ok Injected CA", "ok Webhook", "ok Drills", "holds openshift-operators/")
	c.expectRotation(t, operator, c.deleteServingSecret)
	c.uninstall(t, operator)
}
