package standin

import (
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestASkipDuringASyncBringsAnother(t *testing.T) {
	site, claim := &Site{}, client.ObjectKey{Namespace: "shop", Name: "data"}
	started := time.Now().Add(-time.Second)

	site.SkipToNextSync("shop")

	if reported := site.synced(claim, started); !site.syncIsDue(claim, reported) {
		t.Error("the sync that was running used up the skip")
	}

	if reported := site.synced(claim, time.Now()); site.syncIsDue(claim, reported) {
		t.Error("a sync is still due after one that began later")
	}
}
