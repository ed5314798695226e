package standin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// copyTriggerAnnotation on a PVC makes each of its syncs wait for a trigger, which nothing here gives.
	copyTriggerAnnotation = "volsync.backube/use-copy-trigger"
	keepSnapshotLabel     = "volsync.backube/do-not-delete"
	servicePrefix         = "volsync-rsync-tls-dst-"
	submarinerDomain      = "svc.clusterset.local"

	vrgNameLabel      = "volumereplicationgroups-owner"
	vrgNamespaceLabel = "volumereplicationgroups-owner-namespace"
)

var (
	sourceKind      = schema.FromAPIVersionAndKind("volsync.backube/v1alpha1", "ReplicationSource")
	destinationKind = sourceKind.GroupVersion().WithKind("ReplicationDestination")
)

// volSyncObject is a ReplicationSource or a ReplicationDestination.
type volSyncObject struct {
	Spec   volSyncSpec `json:"spec"`
	Status struct {
		LastSyncTime      *metav1.Time                      `json:"lastSyncTime,omitempty"`
		LastManualSync    string                            `json:"lastManualSync,omitempty"`
		LatestMoverStatus map[string]string                 `json:"latestMoverStatus,omitempty"`
		LatestImage       *corev1.TypedLocalObjectReference `json:"latestImage,omitempty"`
		RsyncTLS          struct {
			Address string `json:"address,omitempty"`
		} `json:"rsyncTLS"`
	} `json:"status"`
}

type volSyncSpec struct {
	SourcePVC string `json:"sourcePVC,omitempty"`
	Paused    bool   `json:"paused,omitempty"`
	Trigger   struct {
		Schedule string `json:"schedule,omitempty"`
		Manual   string `json:"manual,omitempty"`
	} `json:"trigger"`
	RsyncTLS struct {
		Address          string  `json:"address,omitempty"`
		KeySecret        string  `json:"keySecret,omitempty"`
		CopyMethod       string  `json:"copyMethod,omitempty"`
		DestinationPVC   string  `json:"destinationPVC,omitempty"`
		StorageClassName *string `json:"storageClassName,omitempty"`
	} `json:"rsyncTLS"`
}

func getVolSync(ctx context.Context, r client.Reader, at ref) (*unstructured.Unstructured, *volSyncObject, error) {
	obj, fields := at.object(), &volSyncObject{}
	if err := r.Get(ctx, at.key, obj); err != nil {
		return obj, fields, err
	}

	return obj, fields, decode(obj, fields)
}

// volSync stands in for VolSync's rsync-tls mover. Like rsync with --delete, it makes the destination equal to the
// source, however empty that is.
type volSync struct {
	*Site
	sources queue
}

func startVolSync(c *crew, s *Site) error {
	v := &volSync{Site: s}
	v.sources = c.loop("VolSync source", v.send)

	return errors.Join(
		c.watch(s.managed, object(sourceKind), enqueue(v.sources)),
		c.watch(s.managed, object(destinationKind), enqueue(c.loop("VolSync destination", v.listen))))
}

// listen gives a destination its address, and a PVC if it names none.
func (v *volSync) listen(ctx context.Context, key client.ObjectKey) error {
	obj, rd, err := getVolSync(ctx, v.managed.cache, ref{destinationKind, key})
	if err != nil || rd.Status.RsyncTLS.Address != "" {
		return client.IgnoreNotFound(err)
	}

	if options := rd.Spec.RsyncTLS; options.DestinationPVC == "" {
		pvc := Claim(key.Namespace, destinationClaim(key.Name, rd), *options.StorageClassName)

		pvc.Labels, pvc.OwnerReferences = map[string]string{createdByLabel: "volsync"}, ownedBy(obj)
		if err := createAll(ctx, v.managed, pvc); err != nil {
			return err
		}
	}

	rd.Status.RsyncTLS.Address = v.address(key)

	return errors.Join(writeStatus(ctx, v.managed, obj, &rd.Status), v.wakeRamen(ctx, obj))
}

func (s *Site) address(destination client.ObjectKey) string {
	return destination.Name + "." + destination.Namespace + "." + s.name + ".invalid"
}

func destinationClaim(name string, rd *volSyncObject) string {
	if claim := rd.Spec.RsyncTLS.DestinationPVC; claim != "" {
		return claim
	}

	return "volsync-" + name + "-dst"
}

func (v *volSync) send(ctx context.Context, key client.ObjectKey) error {
	obj, rs, err := getVolSync(ctx, v.managed.cache, ref{sourceKind, key})
	if err != nil || deleting(obj) {
		return client.IgnoreNotFound(err)
	}

	v.sources.AddAfter(key, schedulePoll)

	if !v.isTriggered(key, rs) {
		return nil
	}

	var pvc corev1.PersistentVolumeClaim
	if err := v.managed.cache.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: rs.Spec.SourcePVC}, &pvc); err != nil {
		return err
	}

	if metav1.HasAnnotation(pvc.ObjectMeta, copyTriggerAnnotation) {
		return fmt.Errorf("PVC %s waits for a copy trigger", pvc.Name)
	}

	started := time.Now()

	if err := v.transfer(ctx, key.Namespace, rs); err != nil {
		return err
	}

	rs.Status.LastSyncTime, rs.Status.LastManualSync = v.synced(key, started), rs.Spec.Trigger.Manual
	rs.Status.LatestMoverStatus = map[string]string{"result": "Successful"}

	return errors.Join(patchStatus(ctx, v.managed, obj, &rs.Status), v.wakeRamen(ctx, obj))
}

func (v *volSync) isTriggered(key client.ObjectKey, rs *volSyncObject) bool {
	if manual := rs.Spec.Trigger.Manual; manual != "" {
		return !rs.Spec.Paused && manual != rs.Status.LastManualSync
	}

	return !rs.Spec.Paused && v.syncIsDue(key, rs.Status.LastSyncTime)
}

// resolve finds the destination at an address. A name in Submariner's domain leads to the peer cluster.
func (v *volSync) resolve(address string) (*Site, client.ObjectKey) {
	name, rest, _ := strings.Cut(strings.TrimPrefix(address, servicePrefix), ".")
	namespace, _, _ := strings.Cut(rest, ".")

	key := client.ObjectKey{Namespace: namespace, Name: name}
	if address == v.address(key) {
		return v.Site, key
	}

	return v.peer, key
}

func (v *volSync) transfer(ctx context.Context, namespace string, rs *volSyncObject) error {
	site, key := v.resolve(rs.Spec.RsyncTLS.Address)

	obj, rd, err := getVolSync(ctx, site.managed.cache, ref{destinationKind, key})
	if err != nil {
		return err
	}

	if rd.Spec.Paused || rd.Status.RsyncTLS.Address == "" {
		return fmt.Errorf("nothing listens at %s", rs.Spec.RsyncTLS.Address)
	}

	var ours, theirs corev1.Secret

	from, fromErr := v.volumeOf(ctx, namespace, rs.Spec.SourcePVC)
	to, toErr := site.volumeOf(ctx, key.Namespace, destinationClaim(key.Name, rd))

	err = errors.Join(fromErr, toErr,
		v.managed.cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: rs.Spec.RsyncTLS.KeySecret}, &ours),
		site.managed.cache.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: rd.Spec.RsyncTLS.KeySecret}, &theirs))
	if err != nil {
		return err
	}

	if !maps.EqualFunc(ours.Data, theirs.Data, bytes.Equal) {
		return errors.New("the pre-shared keys differ")
	}

	if err := v.data.Copy(from, to); err != nil || rd.Spec.RsyncTLS.CopyMethod == "Direct" {
		return err
	}
	// The copy counts as a completed sync, so the death of either site must not part it from its snapshot.
	return site.publishImage(context.WithoutCancel(ctx), obj, rd)
}

// publishImage makes a snapshot of a destination its latest image, and deletes the one before unless it is kept.
func (s *Site) publishImage(ctx context.Context, obj *unstructured.Unstructured, rd *volSyncObject) error {
	claim := destinationClaim(obj.GetName(), rd)
	key := client.ObjectKey{Namespace: obj.GetNamespace(), Name: obj.GetName() + "-" + strconv.FormatInt(time.Now().UnixMilli(), 10)}
	snapshot := ref{snapshotKind, key}.object()
	snapshot.SetOwnerReferences(ownedBy(obj))
	snapshot.Object["spec"] = map[string]any{"source": map[string]any{"persistentVolumeClaimName": claim}}

	id, err := s.volumeOf(ctx, key.Namespace, claim)
	if err != nil {
		return err
	}

	if err := errors.Join(s.data.Copy(id, s.snapshotID(key)), s.managed.Create(ctx, snapshot)); err != nil {
		return err
	}

	previous := rd.Status.LatestImage
	rd.Status.LastSyncTime = new(metav1.Now())

	rd.Status.LatestImage = &corev1.TypedLocalObjectReference{APIGroup: &snapshotKind.Group, Kind: snapshotKind.Kind, Name: key.Name}
	if err := patchStatus(ctx, s.managed, obj, &rd.Status); err != nil || previous == nil {
		return err
	}

	key.Name = previous.Name
	if err := s.managed.cache.Get(ctx, key, snapshot); err != nil || snapshot.GetLabels()[keepSnapshotLabel] != "" {
		return client.IgnoreNotFound(err)
	}

	return client.IgnoreNotFound(s.managed.Delete(ctx, snapshot))
}

// wakeRamen touches the VRG that an object belongs to. Ramen's operator does not wake on the status of a source or
// a destination.
func (s *Site) wakeRamen(ctx context.Context, obj client.Object) error {
	if s.programs == nil {
		return nil
	}

	vrg := &ramen.VolumeReplicationGroup{}
	vrg.Namespace, vrg.Name = obj.GetLabels()[vrgNamespaceLabel], obj.GetLabels()[vrgNameLabel]
	touch := fmt.Appendf(nil, `{"metadata":{"annotations":{"standin.drlatch.io/woken":"%d"}}}`, time.Now().UnixMilli())

	return client.IgnoreNotFound(s.managed.Patch(ctx, vrg, client.RawPatch(types.MergePatchType, touch)))
}

func ownedBy(owner *unstructured.Unstructured) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())}
}
