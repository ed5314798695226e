package standin

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/standin/agents"
	"github.com/drlatch/drlatch/test/standin/volumes"
)

const (
	replicationFinalizer = "replication.storage.openshift.io"
	// schedulePoll is how often the replicators look whether a sync is due.
	schedulePoll = 500 * time.Millisecond
)

var replicationKind = replicationAPI.WithKind("VolumeReplication")

type volumeReplication struct {
	Spec struct {
		ReplicationState string `json:"replicationState"`
		AutoResync       bool   `json:"autoResync"`
		DataSource       named  `json:"dataSource"`
	} `json:"spec"`
	Status struct {
		State              string             `json:"state,omitempty"`
		ObservedGeneration int64              `json:"observedGeneration,omitempty"`
		LastSyncTime       *metav1.Time       `json:"lastSyncTime,omitempty"`
		Conditions         []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

// csiAddons stands in for the controller of VolumeReplications, which promotes and demotes mirrored volumes.
type csiAddons struct {
	*Site
	queue queue
	// asked is when each VolumeReplication was first seen to be behind its spec.
	asked ledger[time.Time]
}

func startCSIAddons(c *crew, s *Site) error {
	a := &csiAddons{Site: s}
	a.queue = c.loop("csi-addons", a.reconcile)

	return c.watch(s.managed, object(replicationKind), enqueue(a.queue))
}

func (a *csiAddons) reconcile(ctx context.Context, key client.ObjectKey) error {
	obj := object(replicationKind)
	if err := a.managed.cache.Get(ctx, key, obj); err != nil {
		return client.IgnoreNotFound(err)
	}

	var vr volumeReplication
	if err := decode(obj, &vr); err != nil {
		return err
	}

	id, err := a.volumeOf(ctx, key.Namespace, vr.Spec.DataSource.Name)
	if deleting(obj) {
		if err == nil {
			a.data.Unmirror(id)
		}

		return removeFinalizer(ctx, a.managed, obj, replicationFinalizer)
	}

	if err != nil {
		return err
	}

	if err := addFinalizer(ctx, a.managed, obj, replicationFinalizer); err != nil {
		return err
	}

	if left := a.timeLeft(key, vr.Status.ObservedGeneration != obj.GetGeneration()); left > 0 {
		a.queue.AddAfter(key, left)

		return nil
	}

	a.queue.AddAfter(key, schedulePoll)
	a.operate(obj, &vr, id)

	return writeStatus(ctx, a.managed, obj, &vr.Status)
}

// timeLeft returns how much longer paced storage takes over a change of role.
func (a *csiAddons) timeLeft(key client.ObjectKey, behind bool) time.Duration {
	switch {
	case !a.paced || !behind:
		a.asked.set(key, time.Time{})

		return 0
	case a.asked.get(key).IsZero():
		a.asked.set(key, time.Now())
	}

	return time.Until(a.asked.get(key).Add(agents.StorageStep))
}

func (a *csiAddons) operate(obj *unstructured.Unstructured, vr *volumeReplication, id volumes.ID) {
	var err error

	health, status, started := volumes.InSync, &vr.Status, time.Now()
	if vr.Spec.ReplicationState == "primary" {
		status.State, err = "Primary", a.data.Promote(id)
		if err == nil && a.syncIsDue(client.ObjectKeyFromObject(obj), status.LastSyncTime) && a.data.Mirror(id) == nil {
			status.LastSyncTime = a.synced(client.ObjectKeyFromObject(obj), started)
		}
	} else {
		status.State, status.LastSyncTime = "Secondary", nil
		health, err = a.data.Demote(id, vr.Spec.AutoResync)
	}

	completed := condition("Completed", true, status.State, "")
	if err != nil {
		status.State, completed = "Unknown", condition("Completed", false, "Failed", err.Error())
	}

	status.ObservedGeneration = obj.GetGeneration()
	setConditions(&status.Conditions, obj.GetGeneration(), completed,
		condition("Degraded", health != volumes.InSync, "VolumeHealth", ""),
		condition("Resyncing", health == volumes.Resyncing, "VolumeHealth", ""))
}
