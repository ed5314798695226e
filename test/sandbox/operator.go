package sandbox

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
)

// Operator is drlatch's Deployment on one cluster. Its exported fields apply to replicas started afterwards.
type Operator struct {
	// Binary is the program to run.
	Binary string
	// Args are flags that every replica gets, as Install describes.
	Args []string
	// Env holds more environment variables, as NAME=value.
	Env []string
	// Proxy, if set, sees every request that a replica makes to the API server.
	Proxy Middleware

	cluster   *Cluster
	namespace string
	pod       corev1.PodSpec
	dir       string

	mu       sync.Mutex
	replicas []*Replica // every one ever started
}

func (o *Operator) container() corev1.Container { return o.pod.Containers[0] }

func (o *Operator) servesWebhooks() bool {
	return slices.ContainsFunc(o.container().Ports, func(port corev1.ContainerPort) bool { return port.Name == "webhook" })
}

func (o *Operator) started() []*Replica {
	o.mu.Lock()
	defer o.mu.Unlock()

	return slices.Clone(o.replicas)
}

// Replicas returns those that are running and ready, oldest first.
func (o *Operator) Replicas() []*Replica {
	return slices.DeleteFunc(o.started(), func(r *Replica) bool { return !r.ready.Load() || !r.process.running() })
}

// Leader waits for a replica that holds the lease.
func (o *Operator) Leader(ctx context.Context) (leader *Replica, err error) {
	err = Wait(ctx, func() error {
		for _, replica := range o.Replicas() {
			if leading, err := replica.Metric(ctx, "leader_election_master_status"); err == nil && leading == 1 {
				leader = replica

				return nil
			}
		}

		return errors.New("no replica is the leader")
	})

	return leader, err
}

// Stop ends every replica gracefully.
func (o *Operator) Stop(ctx context.Context) error {
	var errs []error
	for _, replica := range o.Replicas() {
		errs = append(errs, replica.Stop(ctx))
	}

	return errors.Join(errs...)
}

// Kill ends every replica without warning. The lease stays held until it runs out: see ExpireLease.
func (o *Operator) Kill() {
	for _, replica := range o.started() {
		replica.Kill()
	}
}

// Restart stops every replica and starts one, which alone gets args. It does not wait out a dead leader's lease.
func (o *Operator) Restart(ctx context.Context, args ...string) error {
	if err := errors.Join(o.Stop(ctx), o.ExpireLease(ctx)); err != nil {
		return err
	}

	_, err := o.AddReplica(ctx, args...)

	return err
}

// ExpireLease frees the leader's lease now, which spares a test the wait after it has killed the leader.
func (o *Operator) ExpireLease(ctx context.Context) error {
	release := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"holderIdentity":""}}`))

	var errs []error
	for _, key := range []metav1.ObjectMeta{
		{Namespace: RamenNamespace, Name: wire.HubLease},
		{Namespace: o.namespace, Name: wire.QuotaLease},
	} {
		errs = append(errs, client.IgnoreNotFound(o.cluster.Patch(ctx, &coordinationv1.Lease{ObjectMeta: key}, release)))
	}

	return errors.Join(errs...)
}

// Log returns all that every replica has logged, in the order of their starts.
func (o *Operator) Log() string {
	var log strings.Builder
	for _, replica := range o.started() {
		log.WriteString(replica.Log())
	}

	return log.String()
}

// alarming matches log lines that no run may have. The audit log shows what RBAC denied; these show denials
// that come later, in admission.
var alarming = regexp.MustCompile(`(?m)^.*(` + regexp.QuoteMeta(OperatorUser) +
	`\\*" (cannot |\(groups=)|WARNING: DATA RACE|Observed a panic|panic serving).*$|^(panic|fatal error): .*$`)

// Check reports any permission that the operator was denied, even if it logged nothing, and any panic or data race.
func (o *Operator) Check() error {
	requests, err := o.cluster.Requests(time.Time{})
	if err != nil {
		return err
	}

	var faults []string

	for _, request := range requests {
		if request.forbidden() {
			path, _, _ := strings.Cut(request.URI, "?")
			faults = append(faults, "the shipped RBAC forbids: "+request.Verb+" "+path)
		}
	}

	slices.Sort(faults)
	faults = slices.Compact(faults)

	faults = append(faults[:min(len(faults), 20)], alarming.FindAllString(o.Log(), 3)...)
	if len(faults) > 0 {
		return fmt.Errorf("drlatch on %s:\n  %s", o.cluster.Name, strings.Join(faults, "\n  "))
	}

	return nil
}
