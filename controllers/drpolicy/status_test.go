package drpolicy

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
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

type facts struct {
	observation
	policy ramen.DRPolicy
}

// regional is a policy over two valid clusters, which can replicate the class "files".
func regional() *facts {
	f := &facts{policy: policyOf("m", "1h", 10, "east", "west")}
	for _, name := range f.policy.Spec.DRClusters {
		cluster := &ramen.DRCluster{}
		valid("", "").Set(&cluster.Status.Conditions, ramen.DRClusterValidated, 0)
		inventory := peerclass.Inventory{Storage: []peerclass.Class{class("files", name)}, Snapshot: []peerclass.Class{class("snap", name)}}
		f.members = append(f.members, member{name: name, cluster: cluster, inventory: inventory})
	}
	f.neighbors = []ramen.DRPolicy{f.policy}
	return f
}

func (f *facts) share(name string) {
	for i := range f.members {
		f.members[i].inventory.Storage = append(f.members[i].inventory.Storage, class(name, "shared"))
	}
}

func (f *facts) dropClasses() { f.members[0].inventory.Storage = nil }

func (f *facts) loseWest() {
	f.members[1].inventory, f.members[1].unknown = peerclass.Inventory{}, errors.New("west is not available")
}

func beside(name, interval string, created int64, clusters ...string) func(*facts) {
	return func(f *facts) { f.neighbors = append(f.neighbors, policyOf(name, interval, created, clusters...)) }
}

func TestSetStatus(t *testing.T) {
	const ok, conflict = "True/Succeeded True/Succeeded files", "False/DRPolicyConflictFound True/Succeeded "
	for name, tt := range map[string]struct {
		arrange func(*facts)
		want    string
	}{
		"valid":             {func(*facts) {}, ok},
		"one valid cluster": {func(f *facts) { f.members[0].cluster = &ramen.DRCluster{} }, ok},
		"no valid cluster": {
			func(f *facts) { f.members[0].cluster, f.members[1].cluster = &ramen.DRCluster{}, &ramen.DRCluster{} },
			"False/DRClustersUnavailable True/Succeeded files",
		},
		"a missing cluster":     {func(f *facts) { f.members[1].cluster = nil; f.loseWest() }, "False/DRClusterNotFound False/WaitingForClasses"},
		"one cluster twice":     {func(f *facts) { f.members[1] = f.members[0] }, "False/ValidationFailed"},
		"no answer yet":         {(*facts).loseWest, "True/Succeeded False/WaitingForClasses"},
		"no answer any more":    {func(f *facts) { setStatus(&f.policy, f.observation); f.loseWest() }, "True/Succeeded True/LastKnown files"},
		"a class that has gone": {func(f *facts) { setStatus(&f.policy, f.observation); f.dropClasses() }, "True/Succeeded True/NoPeerClasses"},
		"no classes, and then no answer": {
			func(f *facts) { f.dropClasses(); setStatus(&f.policy, f.observation); f.loseWest() }, "True/Succeeded True/LastKnown",
		},
		"taken over during an outage": {
			func(f *facts) {
				f.policy.Status.Async.PeerClasses = []ramen.PeerClass{{StorageClassName: "old"}}
				f.loseWest()
			},
			"True/Succeeded True/LastKnown old",
		},
		"both Metro and Regional":               {func(f *facts) { f.share("block") }, conflict + "block files"},
		"beside an older Regional policy":       {beside("a", "5m", 1, "east", "west"), ok},
		"beside an older Metro policy":          {beside("z", "0m", 1, "east", "north"), conflict + "files"},
		"beside a newer Metro policy":           {beside("a", "", 20, "east", "north"), ok},
		"beside a Metro policy elsewhere":       {beside("a", "", 1, "south", "north"), ok},
		"as old as a Metro policy named before": {beside("a", "", 10, "east", "north"), conflict + "files"},
		"as old as a Metro policy named after":  {beside("z", "", 10, "east", "north"), ok},
		"found to be Metro beside an older policy": {
			func(f *facts) { f.dropClasses(); f.share("block"); beside("a", "5m", 1, "west", "north")(f) }, conflict + "block",
		},
		"with a network mapping": {
			func(f *facts) { f.policy.Spec.NetworkMappingRef = &corev1.LocalObjectReference{Name: "map"} },
			"True/Succeeded True/Succeeded False/NotImplemented files",
		},
		"without it again": {func(f *facts) { invalid("", "").Set(&f.policy.Status.Conditions, wire.ConditionSpecImplemented, 0) }, ok},
	} {
		t.Run(name, func(t *testing.T) {
			f := regional()
			tt.arrange(f)
			setStatus(&f.policy, f.observation)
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
