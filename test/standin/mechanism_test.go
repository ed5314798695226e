package standin

import (
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestMechanismTable(t *testing.T) {
	storage := Storage{Name: "block", StorageID: "a", ReplicationID: "mirror", Snapshots: true, MaintenanceMode: true}.Objects()

	class, err := runtime.DefaultUnstructuredConverter.ToUnstructured(storage[0])
	if err != nil {
		t.Fatal(err)
	}

	all := classes{
		storageClassKind.Kind:     {{Object: class}},
		snapshotClassKind.Kind:    {storage[1].(*unstructured.Unstructured)},
		replicationClassKind.Kind: {storage[2].(*unstructured.Unstructured)},
	}
	peer := func(storageID, replicationID string) ramen.PeerClass {
		return ramen.PeerClass{StorageClassName: "block", StorageID: []string{storageID}, ReplicationID: replicationID}
	}

	type list = []ramen.PeerClass

	for name, tc := range map[string]struct {
		list                      list
		sync, override, noVolSync bool
		want                      string
	}{
		"sync":                  {sync: true, list: list{peer("a", "")}, want: "neither"},
		"sync lacks the class":  {sync: true, list: list{{StorageClassName: "other"}}, want: errNoPeerClass.Error()},
		"empty list":            {want: "mirror Failover"},
		"empty list, override":  {override: true, want: "VolSync"},
		"native":                {list: list{peer("a", "mirror")}, want: "mirror Failover"},
		"native, override":      {list: list{peer("a", "mirror")}, override: true, want: "VolSync"},
		"last entry wins":       {list: list{peer("a", "mirror"), peer("a", "")}, want: "VolSync"},
		"stale replication ID":  {list: list{peer("a", "old")}, want: "no VolumeReplicationClass"},
		"stale storage ID":      {list: list{peer("b", "mirror")}, want: "not among"},
		"VolSync disabled":      {list: list{peer("a", "")}, noVolSync: true, want: "disabled"},
		"offloaded, unlabelled": {list: list{{StorageClassName: "block", StorageID: []string{"a"}, Offloaded: true}}, want: "disagree"},
	} {
		vrg := &ramen.VolumeReplicationGroup{}

		vrg.Spec.VolSync.Disabled = tc.noVolSync
		if tc.sync {
			vrg.Spec.Sync = &ramen.VRGSyncSpec{PeerClasses: tc.list}
		} else {
			vrg.Spec.Async = &ramen.VRGAsyncSpec{SchedulingInterval: "5m", PeerClasses: tc.list}
		}

		if tc.override {
			vrg.Annotations = map[string]string{useVolSyncAnnotation: "true"}
		}

		got := "neither"

		switch entry, err := protection(vrg, Claim("app", "data", "block"), all); {
		case err != nil:
			got = err.Error()
		case entry.ProtectedByVolSync:
			got = "VolSync"
		case entry.ReplicationID.ID != "":
			got = entry.ReplicationID.ID + " " + string(entry.ReplicationID.Modes[0])
		}

		if !strings.Contains(got, tc.want) {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
