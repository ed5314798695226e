package conformance_test

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin/volumes"
)

// A work is lost in two ways. If it is deleted, the agent deletes its VRG. If it vanishes, as it does when the hub's
// etcd is restored, the VRG stays.
func (all scenarios) addLostWorks() {
	for i, at := range steps {
		for j, side := range []string{"source", "target"} {
			cluster := sb.Clusters[j]
			for n, k := range kinds {
				if soak || n == (i+2*j+2)%len(kinds) {
					all["lost work/"+at.name+"/"+k.name+"/the "+side+"'s vanishes"] = func(s *scenario) {
						a := s.protect(k, east)
						resume := a.relocateUntil(at, west)
						must(s, vanish(s.Context(), a.work(cluster)))
						resume()
						a.settleOn(west)
					}
				}
			}
		}
	}

	for _, tc := range []struct {
		at      step
		k       kind
		side    string
		cluster *sandbox.Cluster
	}{{preparing, native, "target", west}, {syncing, volSync, "target", west}, {syncing, volSync, "source", east}} {
		all["lost work/"+tc.at.name+"/"+tc.k.name+"/the "+tc.side+"'s is deleted"] = func(s *scenario) {
			a := s.protect(tc.k, east)
			resume := a.relocateUntil(tc.at, west)
			a.deleteWorks(tc.cluster)
			resume()
			a.settleByAdvice()
		}
	}

	all["lost work/both are deleted after the storage gained native replication"] = func(s *scenario) {
		a := s.protectOnClassThatTurnsNative("upgraded")
		a.deleteWorks(east, west)
		a.await("the primary's new work", func() error { return sb.Hub.Get(a.Context(), a.workKey(east), a.work(east)) })
		a.letTheHubAct()
		a.settleByAdvice()
	}
}

func (a *app) work(cluster *sandbox.Cluster) *workv1.ManifestWork {
	work := &workv1.ManifestWork{}
	work.Namespace, work.Name = cluster.Name, a.workKey(cluster).Name

	return work
}

// unguarded returns a client of the hub whose deletions the guard lets pass. It refuses an administrator's.
var unguarded = sync.OnceValue(func() client.Client { return sb.Hub.As("system:kube-controller-manager", "system:masters") })

// vanish removes an object from the hub with no finalizer seeing it go.
func vanish(ctx context.Context, obj client.Object) error {
	return wait(ctx, func() error {
		if err := sb.Hub.Patch(ctx, obj, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))); err != nil {
			return client.IgnoreNotFound(err)
		}

		return client.IgnoreNotFound(unguarded().Delete(ctx, obj, client.Preconditions{ResourceVersion: new(obj.GetResourceVersion())}))
	})
}

// deleteWorks deletes the VRG works of some clusters, and waits until they have gone. What the dr-cluster operator
// deletes with a VRG is not the hub's doing, so the loss of the peer's copy is allowed.
func (a *app) deleteWorks(clusters ...*sandbox.Cluster) {
	a.Helper()
	a.allow(volumes.PeerCopy)

	deleted := map[types.UID]*workv1.ManifestWork{}

	for _, cluster := range clusters {
		work := a.work(cluster)
		must(a, sb.Hub.Get(a.Context(), a.workKey(cluster), work))
		must(a, unguarded().Delete(a.Context(), work))
		deleted[work.UID] = work
	}

	a.await("the works to go", func() error {
		for uid, work := range deleted {
			if sb.Hub.Get(a.Context(), client.ObjectKeyFromObject(work), work) == nil && work.UID == uid {
				return errors.New(work.Namespace + " still has its work")
			}
		}

		return nil
	})
}

// protectOnClassThatTurnsNative protects an application with VolSync, and then gives its class native replication.
func (s *scenario) protectOnClassThatTurnsNative(class string) *app {
	s.Helper()
	must(s, sandbox.AddStorage(s.Context(), sandbox.VolSyncStorage(class), east, west))
	must(s, awaitClasses(s.Context(), class))
	a := s.protect(kind{claims: map[string]string{"data": class}}, east)
	must(s, sandbox.AddStorage(s.Context(), sandbox.NativeStorage(class), east, west))
	a.await("the DRPC to report the new scheme", func() error {
		drpc, err := a.observed()
		if err == nil && !meta.IsStatusConditionFalse(drpc.Status.Conditions, "PeerClassesCurrent") {
			return errors.New("PeerClassesCurrent is not False")
		}

		return err
	})

	return a
}
