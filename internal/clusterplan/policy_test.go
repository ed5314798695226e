package clusterplan

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/feature"
	"github.com/drlatch/drlatch/internal/peerclass"
)

func policyOf(name, interval string, created int64, clusters ...string) ramen.DRPolicy {
	return ramen.DRPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(created, 0)},
		Spec:       ramen.DRPolicySpec{SchedulingInterval: interval, DRClusters: clusters},
	}
}

func class(name, storageID string) peerclass.Class {
	return peerclass.Class{Name: name, Labels: map[string]string{wire.LabelStorageID: storageID}}
}

type policyFacts struct {
	Policy
	policy ramen.DRPolicy
}

func (f *policyFacts) reconcile() { f.policy.Status = f.NextStatus() }

// regional is a policy over two valid clusters, which can replicate the class "files".
func regional() *policyFacts {
	f := &policyFacts{policy: policyOf("m", "1h", 10, "east", "west")}
	for _, name := range f.policy.Spec.DRClusters {
		cluster := &ramen.DRCluster{}
		conditions.Set(&cluster.Status.Conditions, 0, now, conditions.True(ramen.DRClusterValidated, "", ""))

		inventory := peerclass.Inventory{Storage: []peerclass.Class{class("files", name)}, Snapshot: []peerclass.Class{class("snap", name)}}
		f.Members = append(f.Members, Member{Name: name, DRCluster: cluster, Inventory: inventory})
	}

	f.Now, f.DRPolicy = now, &f.policy
	f.Neighbors = []ramen.DRPolicy{f.policy}

	return f
}

func (f *policyFacts) share(name string) {
	for i := range f.Members {
		f.Members[i].Inventory.Storage = append(f.Members[i].Inventory.Storage, class(name, "shared"))
	}
}

// mirror gives both clusters a replication class for "files", and each StorageClass the replicationid given for it.
func (f *policyFacts) mirror(storageClassIDs ...string) {
	for i, id := range storageClassIDs {
		inventory, mirror := &f.Members[i].Inventory, class("mirror", f.Members[i].Name)
		mirror.Interval, mirror.Labels[wire.LabelReplicationID] = "1h", "r1"
		inventory.Replication, inventory.Storage[0].Labels[wire.LabelReplicationID] = []peerclass.Class{mirror}, id
	}
}

// offloadGlobally makes "files" one global group. West's operator is as given, and east's has every feature.
func (f *policyFacts) offloadGlobally(west feature.Support) {
	for i, operator := range []feature.Support{{Known: true}, west} {
		inventory, group := &f.Members[i].Inventory, class("group", f.Members[i].Name)
		group.Interval, group.Labels[wire.LabelGroupReplicationID], group.Labels[wire.LabelGlobal] = "1h", "g1", "true"
		inventory.GroupReplication = []peerclass.Class{group}
		inventory.Storage[0].Labels[wire.LabelOffloaded], inventory.Storage[0].Labels[wire.LabelGroupReplicationID] = "", "g1"

		if operator.Known {
			conditions.Set(&f.Members[i].DRCluster.Status.Conditions, 0, now, operator.Condition())
		}
	}
}

func (f *policyFacts) dropClasses() { f.Members[0].Inventory.Storage = nil }

func (f *policyFacts) loseWest() {
	f.Members[1].Inventory, f.Members[1].InventoryError = peerclass.Inventory{}, errors.New("west is not available")
}

func beside(name, interval string, created int64, clusters ...string) func(*policyFacts) {
	return func(f *policyFacts) {
		f.Neighbors = append(f.Neighbors, policyOf(name, interval, created, clusters...))
	}
}

func TestPolicyStatus(t *testing.T) {
	const (
		ok, conflict = "True/Succeeded True/Succeeded files", "False/DRPolicyConflictFound True/Succeeded "
		unlabeled    = "True/Succeeded True/Succeeded False/ReplicationIDMissing files"
	)
	for name, tt := range map[string]struct {
		arrange func(*policyFacts)
		want    string
	}{
		"valid":             {func(*policyFacts) {}, ok},
		"one valid cluster": {func(f *policyFacts) { f.Members[0].DRCluster = &ramen.DRCluster{} }, ok},
		"no valid cluster": {
			func(f *policyFacts) {
				f.Members[0].DRCluster, f.Members[1].DRCluster = &ramen.DRCluster{}, &ramen.DRCluster{}
			},
			"False/DRClustersUnavailable True/Succeeded files",
		},
		"a missing cluster": {
			func(f *policyFacts) { f.Members[1].DRCluster = nil; f.loseWest() }, "False/DRClusterNotFound False/WaitingForClasses",
		},
		"one cluster twice":     {func(f *policyFacts) { f.Members[1] = f.Members[0] }, "False/ValidationFailed"},
		"no answer yet":         {(*policyFacts).loseWest, "True/Succeeded False/WaitingForClasses"},
		"no answer any more":    {func(f *policyFacts) { f.reconcile(); f.loseWest() }, "True/Succeeded True/LastKnown files"},
		"a class that has gone": {func(f *policyFacts) { f.reconcile(); f.dropClasses() }, "True/Succeeded True/NoPeerClasses"},
		"no classes, and then no answer": {
			func(f *policyFacts) { f.dropClasses(); f.reconcile(); f.loseWest() }, "True/Succeeded True/LastKnown",
		},
		"taken over during an outage": {
			func(f *policyFacts) {
				f.policy.Status.Async.PeerClasses = []ramen.PeerClass{{StorageClassName: "old"}}
				f.loseWest()
			},
			"True/Succeeded True/LastKnown old",
		},
		"both Metro and Regional":               {func(f *policyFacts) { f.share("block") }, conflict + "block files"},
		"beside an older Regional policy":       {beside("a", "5m", 1, "east", "west"), ok},
		"beside an older Metro policy":          {beside("z", "0m", 1, "east", "north"), conflict + "files"},
		"beside a newer Metro policy":           {beside("a", "", 20, "east", "north"), ok},
		"beside a Metro policy elsewhere":       {beside("a", "", 1, "south", "north"), ok},
		"as old as a Metro policy named before": {beside("a", "", 10, "east", "north"), conflict + "files"},
		"as old as a Metro policy named after":  {beside("z", "", 10, "east", "north"), ok},
		"found to be Metro beside an older policy": {
			func(f *policyFacts) { f.dropClasses(); f.share("block"); beside("a", "5m", 1, "west", "north")(f) }, conflict + "block",
		},
		"with a network mapping": {
			func(f *policyFacts) { f.policy.Spec.NetworkMappingRef = &corev1.LocalObjectReference{Name: "map"} },
			"True/Succeeded True/Succeeded False/NotImplemented files",
		},
		"without it again": {
			func(f *policyFacts) {
				f.policy.Status.Conditions = []metav1.Condition{{Type: wire.ConditionSpecImplemented}}
			}, ok,
		},
		"native replication":                        {func(f *policyFacts) { f.mirror("r1", "r1") }, ok},
		"a StorageClass without its replicationid":  {func(f *policyFacts) { f.mirror("r1", "") }, unlabeled},
		"a StorageClass with another replicationid": {func(f *policyFacts) { f.mirror("r2", "r1") }, unlabeled},
		"labeled since":                             {func(f *policyFacts) { f.mirror("", ""); f.reconcile(); f.mirror("r1", "r1") }, ok},
		"unlabeled, and then no answer": {
			func(f *policyFacts) { f.mirror("r1", ""); f.reconcile(); f.loseWest() },
			"True/Succeeded True/LastKnown False/ReplicationIDMissing files",
		},
		"a global group": {func(f *policyFacts) { f.offloadGlobally(feature.Support{Known: true}) }, ok},
		"a global group that an operator would take for a plain one": {
			func(f *policyFacts) { f.offloadGlobally(release421) }, "True/Succeeded True/NoPeerClasses False/OperatorTooOld",
		},
		"a global group, once that operator is upgraded": {
			func(f *policyFacts) {
				f.offloadGlobally(release421)
				f.reconcile()
				f.offloadGlobally(feature.Support{Known: true})
			}, ok,
		},
		"a global group, and an operator that is not known": {
			func(f *policyFacts) { f.offloadGlobally(feature.Support{}) }, "True/Succeeded False/WaitingForClasses",
		},
		"being deleted": {
			func(f *policyFacts) { f.reconcile(); f.dropClasses(); f.policy.DeletionTimestamp = &metav1.Time{} },
			"True/Succeeded True/Succeeded True/InUse files",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := regional()
			tt.arrange(f)
			f.reconcile()

			var got []string
			for _, condition := range f.policy.Status.Conditions {
				got = append(got, fmt.Sprint(condition.Status, "/", condition.Reason))
			}

			for _, entry := range append(f.policy.Status.Sync.PeerClasses, f.policy.Status.Async.PeerClasses...) {
				got = append(got, entry.StorageClassName)
			}

			if got := strings.Join(got, " "); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}
