package conformance_test

import (
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
)

// A tier that waits for its turn has promoted volumes and no workload. They must keep their data for as long as that takes.
func (all scenarios) addStartOrder() {
	const annotate = `{"metadata":{"annotations":{%q:%q}}}`

	waitForTurn := func(k kind, move func(*app, *sandbox.Cluster)) func(*scenario) {
		return func(s *scenario) {
			db, a := s.protect(native, east), s.protect(k, east)
			db.edit(annotate, wire.AnnotationReadyWhen, "Deployment/never")
			a.edit(annotate, wire.AnnotationAfter, db.key.String())

			db.failOver(west)
			db.awaitWorkload(west)
			move(a, west)
			a.awaitProgression(wire.ProgressionWaitOnStartOrder)
			a.letTheHubAct()

			if running := sb.Volumes.Running(a.namespace, west.Name); len(running) > 0 {
				a.Fatalf("it writes to %q on west before its turn", running)
			}

			db.edit(annotate, wire.AnnotationReadyWhen, "")
			a.settleOn(west)
		}
	}

	all["waiting for its turn/relocation/mixed"] = waitForTurn(mixed, (*app).relocate)
	all["waiting for its turn/failover/discovered"] = waitForTurn(discovered, (*app).failOver)
}
