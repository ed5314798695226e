package readiness

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
)

// Operator is what the leader lease, which drlatch and Ramen's own hub share, says of the hub's operator.
type Operator struct {
	// Stopped says how the lease shows that no operator runs. It is empty if one may.
	Stopped string
	// NeverSeen means that there is no lease, as under an operator that runs without leader election.
	NeverSeen bool
}

// readLeases looks in every namespace, so that nobody has to name Ramen's. It gives up quietly where it is not allowed.
func (h *Hub) readLeases(ctx context.Context, c client.Reader) error {
	var leases coordinationv1.LeaseList

	err := c.List(ctx, &leases, client.MatchingFields{metav1.ObjectNameField: wire.HubLease})
	if apierrors.IsForbidden(err) {
		return nil
	}

	h.LeasesRead, h.Leases = true, leases.Items

	return err
}

func (h *Hub) operator() Operator {
	operator := Operator{NeverSeen: h.LeasesRead && len(h.Leases) == 0}

	for i := range h.Leases {
		lease := &h.Leases[i]
		if _, held := LeaseHolder(lease, h.Time); held {
			return Operator{}
		}

		operator.Stopped = fmt.Sprintf("nobody holds the lease %s/%s", lease.Namespace, lease.Name)
	}

	return operator
}

// LeaseHolder returns the last holder of a lease, which may be nil, and whether it still holds it.
func LeaseHolder(lease *coordinationv1.Lease, now time.Time) (string, bool) {
	if lease == nil || lease.Spec.RenewTime == nil {
		return "", false
	}

	holder := ptr.Deref(lease.Spec.HolderIdentity, "")
	lasts := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second

	return holder, holder != "" && now.Before(lease.Spec.RenewTime.Add(lasts))
}

// HubStopped reports whether the hub is known to have no operator running.
func (a *Application) HubStopped() bool {
	return a.operator.Stopped != ""
}
