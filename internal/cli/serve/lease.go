package serve

import (
	"fmt"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/drlatch/drlatch/api/wire"
)

const renewDeadline = 10 * time.Second

// chooseLease takes Ramen's own lease for dr, so that a hub operator left running never reconciles beside us.
func (o *options) chooseLease(restConfig *rest.Config, settings *ctrl.Options) error {
	if !o.leaderElect || !o.enabled(componentDR) && !o.enabled(componentQuota) {
		return nil
	}

	lease := metav1.ObjectMeta{Namespace: o.quota.leaseNamespace, Name: wire.QuotaLease}
	if o.enabled(componentDR) {
		lease = metav1.ObjectMeta{Namespace: o.ramenNamespace, Name: wire.HubLease}
	}

	host, err := os.Hostname()
	if err != nil {
		return fmt.Errorf("naming this replica for the lease: %w", err)
	}

	// One request that hangs must not use up the whole deadline.
	restConfig = rest.CopyConfig(restConfig)
	restConfig.Timeout = renewDeadline / 2

	leases, err := coordinationv1.NewForConfig(restConfig)
	if err != nil {
		return fmt.Errorf("starting against %s: %w", restConfig.Host, err)
	}

	settings.LeaderElection, settings.LeaderElectionReleaseOnCancel = true, true
	settings.LeaderElectionID, settings.RenewDeadline = lease.Name, new(renewDeadline)
	// The manager's own lock would announce each leader with an event, which says no more than the lease does.
	settings.LeaderElectionResourceLockInterface = &resourcelock.LeaseLock{
		LeaseMeta:  lease,
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}

	return nil
}
