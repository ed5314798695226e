package unprotected

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/cli/managed"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
)

// scan is what one managed cluster holds, beside what its hub does.
type scan struct {
	cluster    managed.Cluster
	namespaces []corev1.Namespace
	pvcs       []corev1.PersistentVolumeClaim
	vrgs       []ramen.VolumeReplicationGroup

	hub      *console.Session
	policies []ramen.DRPolicy
	drpcs    []ramen.DRPlacementControl
}

// claim is a PVC, and what is known of its protection.
type claim struct {
	*corev1.PersistentVolumeClaim

	protected, excused bool
	reason             reason
	// drpc is the one that selects the PVC, or failing that one that covers its namespace.
	drpc *ramen.DRPlacementControl
}

func isSystem(namespace string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(namespace, prefix) }

	return slices.ContainsFunc([]string{"kube-", "openshift-", "open-cluster-management", "vmware-system-"}, hasPrefix) ||
		slices.Contains([]string{"openshift", "volsync-system", "rook-ceph", wire.DefaultRamenNamespace, wire.Namespace}, namespace)
}

func isExcused(object metav1.Object) bool {
	return object.GetAnnotations()[wire.AnnotationUnprotectedReason] != ""
}

func (v *scan) hasNamespace(name string) bool {
	return slices.ContainsFunc(v.namespaces, func(namespace corev1.Namespace) bool { return namespace.Name == name })
}

func (v *scan) addTo(r *report) {
	claims := v.claims()

	for _, name := range slices.Sorted(maps.Keys(claims)) {
		item := namespace{Cluster: v.cluster.Name, Name: name}

		for _, c := range claims[name] {
			switch {
			case c.protected:
				r.Protected++
			case c.excused:
				r.Excused++
			default:
				r.Unprotected++

				item.PVCs = append(item.PVCs, pvc{c.Name, managed.SizeOf(c.PersistentVolumeClaim), c.class(), c.reason})
			}
		}

		if len(item.PVCs) > 0 {
			item.Next = v.remedies(name, claims[name])
			r.Items = append(r.Items, item)
		}
	}
}

// claims judges every PVC outside the system's namespaces, and returns them by namespace.
func (v *scan) claims() map[string][]claim {
	excused := map[string]bool{}
	for i := range v.namespaces {
		excused[v.namespaces[i].Name] = isExcused(&v.namespaces[i])
	}

	protected, copies := v.replicated()
	covering, claims := v.drpcsByNamespace(), map[string][]claim{}

	for i := range v.pvcs {
		c := claim{PersistentVolumeClaim: &v.pvcs[i]}

		key := client.ObjectKeyFromObject(c)
		if isSystem(c.Namespace) || copies[key] {
			continue
		}

		c.protected, c.excused = protected[key], excused[c.Namespace] || isExcused(c)
		c.drpc, c.reason = v.explain(c, covering[c.Namespace])
		claims[c.Namespace] = append(claims[c.Namespace], c)
	}

	return claims
}

// replicated goes by what each VRG reports and not by its selector, which a recipe can replace. Copies are the PVCs of
// a secondary, whose originals are judged on their own cluster.
func (v *scan) replicated() (protected, copies map[client.ObjectKey]bool) {
	protected, copies = map[client.ObjectKey]bool{}, map[client.ObjectKey]bool{}

	for i := range v.vrgs {
		vrg := &v.vrgs[i]
		keyOf := func(pvc *ramen.ProtectedPVC) client.ObjectKey {
			return client.ObjectKey{Namespace: cmp.Or(pvc.Namespace, vrg.Namespace), Name: pvc.Name}
		}

		for j := range vrg.Status.ProtectedPVCs {
			switch pvc := &vrg.Status.ProtectedPVCs[j]; {
			case vrg.Spec.ReplicationState == ramen.Secondary:
				copies[keyOf(pvc)] = true
			case !kube.Deleting(vrg) && !stalled(vrg.Status.Conditions) && !stalled(pvc.Conditions):
				protected[keyOf(pvc)] = true
			}
		}

		for j := range vrg.Spec.VolSync.RDSpec {
			if vrg.Spec.ReplicationState == ramen.Secondary {
				copies[keyOf(&vrg.Spec.VolSync.RDSpec[j].ProtectedPVC)] = true
			}
		}
	}

	return protected, copies
}

func stalled(reported []metav1.Condition) bool {
	ready := conditions.Find(reported, wire.ConditionDataReady)

	return ready.Status == metav1.ConditionFalse || ready.Reason == wire.ReasonPeerClassNotFound
}

func (v *scan) drpcsByNamespace() map[string][]*ramen.DRPlacementControl {
	covering := map[string][]*ramen.DRPlacementControl{}

	for i := range v.drpcs {
		drpc := &v.drpcs[i]
		if len(v.policiesFor(drpc)) == 0 {
			continue
		}

		namespaces := []string{cmp.Or(drpc.Annotations[wire.AnnotationAppNamespace], drpc.Namespace)}
		if plan.Discovered(drpc) {
			namespaces = *drpc.Spec.ProtectedNamespaces
		}

		for _, name := range namespaces {
			covering[name] = append(covering[name], drpc)
		}
	}

	return covering
}

// policiesFor returns the policies that list the cluster: all of them, or just that of a DRPC.
func (v *scan) policiesFor(drpc *ramen.DRPlacementControl) []*ramen.DRPolicy {
	var found []*ramen.DRPolicy

	for i := range v.policies {
		policy := &v.policies[i]
		if slices.Contains(policy.Spec.DRClusters, v.cluster.Name) && (drpc == nil || drpc.Spec.DRPolicyRef.Name == policy.Name) {
			found = append(found, policy)
		}
	}

	return found
}

// explain puts a class with no peer first: selecting such a PVC would only stall the others.
func (v *scan) explain(c claim, covering []*ramen.DRPlacementControl) (drpc *ramen.DRPlacementControl, why reason) {
	switch i := slices.IndexFunc(covering, c.selectedBy); {
	case i >= 0:
		drpc, why = covering[i], notReplicated
	case len(covering) > 0:
		drpc, why = covering[0], notSelected
	default:
		why = noDRPC
	}

	if !slices.ContainsFunc(v.policiesFor(drpc), c.offeredBy) {
		why = noPeerClass
	}

	return drpc, why
}

func (c claim) class() string {
	return plan.ClassOfPVC(c.PersistentVolumeClaim)
}

func (c claim) offeredBy(policy *ramen.DRPolicy) bool {
	_, offered := peerclass.OfPolicy(policy).Find(c.class())

	return offered
}

func (c claim) selectedBy(drpc *ramen.DRPlacementControl) bool {
	return managed.Selects(drpc, c.PersistentVolumeClaim)
}
