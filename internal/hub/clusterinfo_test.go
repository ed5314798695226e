package hub_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/yaml"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/peerclass"
)

const (
	configView = "east-drcconfig-mcv"
	probeView  = "volumegroupsnapshots.groupsnapshot.storage.k8s.io-crd-mcv"
	processed  = `conditions: [{type: Processed, status: "True", observedGeneration: 2}],`
)

// objects are the cluster's, by the name of their view.
func objects() map[string]string {
	return map[string]string{
		configView: `{metadata: {generation: 2}, spec: {clusterID: id, replicationSchedules: [1h]}, status: {` + processed + `
			storageClasses: [a], volumeSnapshotClasses: [a], volumeGroupSnapshotClasses: [a], volumeReplicationClasses: [a],
			volumeGroupReplicationClasses: [a], networkFenceClasses: [a, other-driver, other-storage]}}`,
		probeView:               `{spec: {versions: [{name: v1, served: true}]}}`,
		"a-sc-mcv":              `{metadata: {labels: {ramendr.openshift.io/storageid: s}}, provisioner: csi}`,
		"a-vsc-mcv":             `{driver: snap}`,
		"a-vgsc-mcv":            `{driver: group-snap}`,
		"a-vrc-mcv":             `{spec: {provisioner: native, parameters: {schedulingInterval: 1h}}}`,
		"a-vgrc-mcv":            `{spec: {provisioner: group}}`,
		"a-nfc-mcv":             `{metadata: {annotations: {ramendr.openshift.io/storageid: "x, s"}}, spec: {provisioner: csi}}`,
		"other-driver-nfc-mcv":  `{metadata: {annotations: {ramendr.openshift.io/storageid: s}}, spec: {provisioner: nfs}}`,
		"other-storage-nfc-mcv": `{metadata: {annotations: {ramendr.openshift.io/storageid: s2}}, spec: {provisioner: csi}}`,
	}
}

func edited(name, from, to string) map[string]string {
	all := objects()
	all[name] = strings.Replace(all[name], from, to, 1)

	return all
}

func without(name string) map[string]string {
	all := objects()
	delete(all, name)

	return all
}

// answer has every view read its object again.
func answer(t *testing.T, s *hub.ManagedClusterInfo, objects map[string]string) {
	t.Helper()

	for i := range s.Views {
		status := &s.Views[i].Status

		object, found := objects[s.Views[i].Name]
		if !found {
			status.Conditions = []metav1.Condition{{Type: "Processing", Status: "False", Reason: "GetResourceFailed", Message: "not found"}}

			continue
		}

		raw, err := yaml.YAMLToJSON([]byte(object))
		if err != nil {
			t.Fatal(err)
		}

		status.Conditions, status.Result.Raw = []metav1.Condition{{Type: "Processing", Status: "True"}}, raw
	}
}

// settled opens and answers views until the site asks for no more.
func settled(t *testing.T, objects map[string]string) *hub.ManagedClusterInfo {
	t.Helper()

	s := &hub.ManagedClusterInfo{Name: "east", Cluster: &clusterv1.ManagedCluster{Status: clusterv1.ManagedClusterStatus{
		Conditions: []metav1.Condition{
			{Type: "ManagedClusterConditionAvailable", Status: "True"}, {Type: "ManagedClusterJoined", Status: "True"},
		},
		ClusterClaims: []clusterv1.ManagedClusterClaim{{Name: "id.k8s.io", Value: "id"}},
	}}}
	for open, _ := s.ViewChanges(false); len(open) > 0; open, _ = s.ViewChanges(false) {
		for _, v := range open {
			if !hub.IsClusterInfoView(v) {
				t.Fatalf("the site would not find its view %s again", v.Name)
			}

			s.Views = append(s.Views, *v)
		}

		answer(t, s, objects)
	}

	return s
}

func viewNamed(s *hub.ManagedClusterInfo, name string) *view.ManagedClusterView {
	return &s.Views[slices.IndexFunc(s.Views, func(v view.ManagedClusterView) bool { return v.Name == name })]
}

func TestInventoryReadsEveryKindOfClass(t *testing.T) {
	want := peerclass.Inventory{
		ClusterID:        "id",
		Storage:          []peerclass.Class{{Name: "a", Provisioner: "csi", Labels: map[string]string{"ramendr.openshift.io/storageid": "s"}}},
		Snapshot:         []peerclass.Class{{Name: "a", Provisioner: "snap"}},
		GroupSnapshot:    []peerclass.Class{{Name: "a", Provisioner: "group-snap"}},
		Replication:      []peerclass.Class{{Name: "a", Provisioner: "native", Interval: "1h"}},
		GroupReplication: []peerclass.Class{{Name: "a", Provisioner: "group"}},
	}

	for name, objects := range map[string]map[string]string{
		"current operator": objects(), "older operator": edited(configView, processed, ""), "a fence class is missing": without("a-nfc-mcv"),
	} {
		got, err := settled(t, objects).Inventory("1h")
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestAnIncompleteAnswerIsUnknownAndPrunesNothing(t *testing.T) {
	cases := map[string]func(*hub.ManagedClusterInfo){
		"unavailable": func(s *hub.ManagedClusterInfo) { s.Cluster.Status.Conditions[0].Status = "Unknown" },
	}
	for _, name := range []string{configView, probeView, "a-sc-mcv", "a-vsc-mcv", "a-vgsc-mcv", "a-vrc-mcv", "a-vgrc-mcv"} {
		cases[name+" unanswered"] = func(s *hub.ManagedClusterInfo) { viewNamed(s, name).Status.Conditions = nil }
		cases[name+" failed"] = func(s *hub.ManagedClusterInfo) { viewNamed(s, name).Status.Conditions[0].Status = "False" }
	}

	for name, objects := range map[string]map[string]string{
		"no config":              without(configView),
		"a listed class is gone": without("a-vrc-mcv"),
		"no status":              {configView: `{spec: {clusterID: id, replicationSchedules: [1h]}}`},
		"initializing":           edited(configView, `"True"`, "Unknown"),
		"failed":                 edited(configView, `"True"`, `"False"`),
		"an old generation":      edited(configView, "generation: 2", "generation: 3"),
		"not told the interval":  edited(configView, "1h", "5m"),
		"another cluster's":      edited(configView, "clusterID: id", "clusterID: old"),
	} {
		cases[name] = func(s *hub.ManagedClusterInfo) { answer(t, s, objects) }
	}

	for name, spoil := range cases {
		s := settled(t, objects())
		spoil(s)

		_, err := s.Inventory("1h")
		if open, prune := s.ViewChanges(false); err == nil || len(open)+len(prune) > 0 {
			t.Errorf("%s: error %v, %d views to open, %d to prune", name, err, len(open), len(prune))
		}
	}
}

func TestViewsFollowTheConfig(t *testing.T) {
	s := settled(t, objects())
	answer(t, s, edited(configView, "storageClasses: [a]", "storageClasses: [b]"))

	open, prune := s.ViewChanges(false)
	if len(open) != 1 || open[0].Name != "b-sc-mcv" || len(prune) != 1 || prune[0].Name != "a-sc-mcv" {
		t.Errorf("open %v, prune %v", open, prune)
	}

	foreign := viewNamed(s, "a-sc-mcv")

	foreign.Labels = nil
	if hub.IsClusterInfoView(foreign) {
		t.Error("another program's view of a class is taken for ours")
	}
}

func TestGroupSnapshotAPI(t *testing.T) {
	const public, openShift = "groupsnapshot.storage.k8s.io/v1", "groupsnapshot.storage.openshift.io/v1beta1"
	for _, tt := range []struct {
		objects map[string]string
		want    string
	}{{objects(), public}, {without(probeView), openShift}, {edited(probeView, "v1", "v1beta1"), openShift}} {
		if scope := viewNamed(settled(t, tt.objects), "a-vgsc-mcv").Spec.Scope; scope.Group+"/"+scope.Version != tt.want {
			t.Errorf("got %+v, want %s", scope, tt.want)
		}
	}
}

func TestFenceClasses(t *testing.T) {
	if got, err := settled(t, without("a-vrc-mcv")).FenceClasses(); err != nil || !slices.Equal(got, []string{"a"}) {
		t.Errorf("got %v, %v; want the one class that covers the storage", got, err)
	}

	for _, name := range []string{configView, "a-sc-mcv", "other-driver-nfc-mcv"} {
		if got, err := settled(t, without(name)).FenceClasses(); err == nil {
			t.Errorf("got %v without %s", got, name)
		}
	}
}
