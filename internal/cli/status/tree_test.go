package status

import (
	"fmt"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/test/standin/upstream"
)

func TestAnIdentifierThatDiffersIsNamed(t *testing.T) {
	for identifier, c := range map[string]struct {
		change      func(*ramen.PeerClass)
		canFailOver bool
	}{
		"clusterIDs":    {func(entry *ramen.PeerClass) { entry.ClusterIDs = []string{"rebuilt", "west"} }, true},
		"replicationID": {func(entry *ramen.PeerClass) { entry.ReplicationID = "another" }, false},
	} {
		hub := upstream.Hub("shop")
		c.change(&hub.Policies[0].Status.Async.PeerClasses[0])

		app := hub.Applications()[0]
		if shown := fmt.Sprint(tree(app)); !strings.Contains(shown, identifier) || app.CanFailOver != c.canFailOver {
			t.Errorf("%s: can fail over is %t, and status shows %s", identifier, app.CanFailOver, shown)
		}
	}
}
