package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/serve"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/readiness"
)

const (
	webhooks = "webhooks"
	dr       = "dr"
	quota    = "quota"

	// upstreamHub begins the names of the pods of Ramen's own hub operator, and so their identities in a lease.
	upstreamHub = "ramen-hub-operator"
)

// install is what the Deployment's arguments ask for.
type install struct {
	components          []string
	ramenNamespace      string
	elects              bool
	orchestrators       []string
	quotaLeaseNamespace string
}

func (i install) runs(component string) bool {
	return slices.Contains(i.components, component)
}

// readInstall parses the arguments with serve's own flags, so that the two agree on every default.
func readInstall(args []string) (install, error) {
	flags := serve.NewCommand().Flags()
	// The cluster may run a newer release than this plugin.
	flags.ParseErrorsAllowlist = pflag.ParseErrorsAllowlist{UnknownFlags: true}

	if err := flags.Parse(args); err != nil {
		return install{}, err
	}

	components, errComponents := flags.GetStringSlice("enable")
	ramenNamespace, errNamespace := flags.GetString("ramen-namespace")
	elects, errElects := flags.GetBool("leader-elect")
	orchestrators, errOrchestrators := flags.GetStringSlice("orchestrators")
	leaseNamespace, errLease := flags.GetString("quota-lease-namespace")

	return install{components, ramenNamespace, elects, orchestrators, leaseNamespace},
		errors.Join(errComponents, errNamespace, errElects, errOrchestrators, errLease)
}

func (e *examination) deployment(ctx context.Context) (finding, error) {
	deployment, err := kube.GetOrNil[appsv1.Deployment](ctx, e.Client, e.Namespace, name)
	if err != nil {
		return finding{}, err
	}

	if deployment == nil {
		return failed.because("there is no Deployment %s in namespace %s", name, e.Namespace).
			fix("Name its namespace with -n, or install config/guard, config/hub or config/quota:", e.Kubectl("apply", "-k", "config/guard")), nil
	}

	e.install, err = readInstall(deployment.Spec.Template.Spec.Containers[0].Args)
	if err != nil {
		return failed.because("its arguments are refused: %v", err).
			fix("Correct them:", e.Kubectl("edit", "deployment", name, "-n", e.Namespace)), nil
	}

	e.servingSecret = servingName

	for _, volume := range deployment.Spec.Template.Spec.Volumes {
		if volume.Name == "tls" && volume.Secret != nil {
			e.servingSecret = volume.Secret.SecretName
		}
	}

	return e.replicas(deployment), nil
}

func (e *examination) replicas(deployment *appsv1.Deployment) finding {
	components := strings.Join(e.install.components, ", ")
	ready, wanted := deployment.Status.ReadyReplicas, ptr.Deref(deployment.Spec.Replicas, 1)
	result := passed

	switch {
	case deployment.Status.ObservedGeneration == 0:
		return warned.because("enables %s; Kubernetes has not reported on its pods yet", components)
	case wanted == 0:
		return failed.because("enables %s, but is scaled to 0", components).
			fix("Scale it up:", e.Kubectl("scale", "deployment", name, "-n", e.Namespace, "--replicas=2"))
	case ready == 0:
		result = failed
	case ready < wanted:
		result = warned
	}

	found := result.because("enables %s; %d of %d replicas are ready", components, ready, wanted)
	if result != passed {
		found = found.fix("See why a pod is not ready:", e.Kubectl("describe", "pods", "-n", e.Namespace))
	}

	return found
}

func (e *examination) crds(context.Context) (finding, error) {
	var missing error

	if e.install.runs(dr) {
		missing = hub.RequireKinds(e.Client)
	}

	if e.install.runs(quota) && missing == nil {
		_, missing = kube.RegisterCNS(e.Config, e.Client.Scheme())
	}

	if missing != nil {
		// Both errors end in their remedy.
		return failed.because("%v", missing).fix("Then restart drlatch:", e.restart()), nil
	}

	if probe, err := e.probe(); err != nil {
		return finding{}, err
	} else if probe == nil && e.install.runs(webhooks) {
		return failed.because("the cluster serves neither DRPolicy nor VolumeReplicationGroup, so there is nothing to guard").
			fix("Install Ramen, then restart drlatch:", e.restart()), nil
	}

	return passed.because("all that it needs are served"), nil
}

func (e *examination) restart() string {
	return e.Kubectl("rollout", "restart", "deployment", name, "-n", e.Namespace)
}

func (e *examination) logs() string {
	return e.Kubectl("logs", "deployment/"+name, "-n", e.Namespace)
}

func (e *examination) lease(ctx context.Context) (finding, error) {
	namespace, leaseName := e.install.ramenNamespace, wire.HubLease
	if e.install.runs(quota) && !e.install.runs(dr) {
		namespace, leaseName = e.install.quotaLeaseNamespace, wire.QuotaLease
	}

	lease, err := kube.GetOrNil[coordinationv1.Lease](ctx, e.Client, namespace, leaseName)
	if err != nil {
		return finding{}, err
	}

	isHub, err := kube.Serves(e.Client, &ramen.DRPlacementControl{})
	holder, held := readiness.LeaseHolder(lease, time.Now())
	reconciles := e.install.runs(dr) || e.install.runs(quota)

	switch {
	case held && e.install.runs(dr) && strings.HasPrefix(holder, upstreamHub):
		return failed.because("Ramen's own hub operator (%s) holds %s/%s", holder, namespace, leaseName).
			fix("See how to stop it, which depends on who owns its Deployment:", e.Drlatch("doctor", "--takeover")), nil
	case held:
		return passed.because("%s holds %s/%s", holder, namespace, leaseName), nil
	case reconciles && e.install.elects:
		return failed.because("nobody holds %s/%s, so nothing is reconciled", namespace, leaseName).fix("See why:", e.logs()), nil
	case reconciles:
		return warned.because("leader election is off, so only one replica may run"), nil
	case isHub:
		return warned.because("nobody holds %s/%s: is a hub operator running?", namespace, leaseName), nil
	default:
		return passed.because("none is needed"), err
	}
}
