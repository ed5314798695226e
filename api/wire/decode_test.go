package wire_test

import (
	"fmt"
	"reflect"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/drlatch/drlatch/api/wire"
)

func TestDecodeAgreesWithKubernetes(t *testing.T) {
	for name, raw := range map[string]string{
		"sound": `{"kind":"VolumeReplicationGroup","metadata":{"generation":9007199254740993,"creationTimestamp":"2026-03-01T12:00:00Z"},
			"spec":{"async":{"peerClasses":[{"storageClassName":"é\u003c"}]},"kubeObjectProtection":{"captureInterval":"5m"}},
			"status":{"protectedPVCs":[{"resources":{"requests":{"storage":"1Gi"}},"storageID":{"id":"a"}}]}}`,
		"nulls":         `{"metadata":{"creationTimestamp":null,"labels":null},"spec":{"async":null,"s3Profiles":[null]}}`,
		"empties":       `{"metadata":{"labels":{}},"spec":{"sync":{},"s3Profiles":[]}}`,
		"other case":    `{"Spec":{"action":"Failover"},"spec":{"ReplicationState":"primary","replication_state":"primary"}}`,
		"wrong type":    `{"spec":{"s3Profiles":3,"action":"Failover"}}`,
		"a bad time":    `{"metadata":{"creationTimestamp":"noon"}}`,
		"invalid UTF-8": "{\"metadata\":{\"name\":\"a\xff\"}}",
		"cut short":     `{"kind":"VolumeReplicationGroup","spec":{`,
		"nothing":       ``,
	} {
		var got, want ramen.VolumeReplicationGroup

		gotErr, wantErr := wire.Decode([]byte(raw), &got), json.Unmarshal([]byte(raw), &want)
		if !reflect.DeepEqual(got, want) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
			t.Errorf("%s: got %+v, %v; want %+v, %v", name, got, gotErr, want, wantErr)
		}
	}
}
