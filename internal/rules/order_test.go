package rules_test

import (
	"encoding/json"
	"fmt"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/test/writes"
)

func TestStartOrder(t *testing.T) {
	after := func(name, earlier string) writes.Object {
		return writes.DRPC(name, writes.Annotate(wire.AnnotationAfter, earlier))
	}
	db := writes.DRPC("db")

	run(t, append(writes.SoundHub(), db, after("api", "db/db"), after("web", "api/api")), []row{
		{name: "a chain", before: writes.DRPC("web"), after: after("web", "api/api,db/db")},
		{name: "a cycle", before: db, after: after("db", "web/web"), refused: "order-cycle", says: "makes a cycle of"},
		{name: "itself", before: db, after: after("db", "db"), refused: "order-cycle"},
		{name: "a cycle that was there", before: after("db", "web/web"), after: after("db", "web/web").With(`{spec: {preferredCluster: west}}`)},
		{name: "a missing name", before: db, after: after("db", "vault/vault"), warned: "order-name-missing", says: "vault/vault"},
		{name: "no name", before: db, after: after("db", "a b"), refused: "order-malformed", says: "NAMESPACE/NAME"},
		{
			name: "a kind that has no readiness", before: db, after: db.With(writes.Annotate(wire.AnnotationReadyWhen, "Job/load")),
			refused: "order-malformed", says: "Job/load",
		},
	})
}

func TestWhoOrderedIsStamped(t *testing.T) {
	const failover = `{spec: {action: Failover, failoverCluster: west}}`

	stamp := func(user string, generation int) string {
		return writes.Annotate(wire.AnnotationOrderedBy,
			fmt.Sprintf(`{"user":%q,"time":"2026-01-01T00:00:00Z","generation":%d}`, user, generation))
	}
	idle := writes.DRPC("shop", `{metadata: {generation: 3}}`)
	ordered, unseen := idle.With(failover, stamp("ada", 3)), idle.With(failover, stamp("ada", 2))

	for name, test := range map[string]struct {
		before, after writes.Object
		// generation is the DRPC's once the write is stored, and want is empty for no valid stamp.
		generation int64
		want       string
	}{
		"an order":                        {idle, idle.With(failover), 4, "bob"},
		"an order under another's name":   {idle, idle.With(failover, stamp("ada", 4)), 4, "bob"},
		"a test that is made real":        {ordered.With(`{spec: {dryRun: true}}`), ordered, 4, "bob"},
		"a confirmation":                  {unseen, unseen.With(writes.Annotate(wire.AnnotationPausedOrder, wire.Confirmed)), 3, "bob"},
		"an edit that is no order":        {ordered, ordered.With(`{spec: {preferredCluster: west}}`), 4, "ada"},
		"an edit of the stamp":            {ordered, ordered.With(stamp("eve", 3)), 3, "ada"},
		"removing the stamp":              {ordered, idle.With(failover), 3, "ada"},
		"claiming an order that was lost": {unseen, unseen.With(stamp("eve", 3)), 3, ""},
		"an edit after a lost order":      {unseen, unseen.With(`{spec: {preferredCluster: west}}`), 4, ""},
		"a stamp out of a backup":         {nil, ordered, 3, ""},
	} {
		operations, _ := rules.Default(writes.Write(test.before, test.after, "bob"), nil)
		patch, _ := json.Marshal(operations)

		stored, err := test.after.Patched(patch)
		if len(operations) == 0 {
			stored, err = test.after, nil
		}

		var drpc ramen.DRPlacementControl
		if err != nil || json.Unmarshal(stored, &drpc) != nil {
			t.Fatalf("%s: %v: %s", name, err, stored)
		}

		drpc.Generation = test.generation

		got := ""
		if found := plan.StampOf(&drpc); found != nil {
			got = found.User
		}

		if got != test.want {
			t.Errorf("%s: ordered by %q, want %q", name, got, test.want)
		}
	}
}
