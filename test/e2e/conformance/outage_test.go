package conformance_test

import (
	"fmt"
	"testing"

	"github.com/drlatch/drlatch/test/sandbox"
)

// East dies under every scenario at once, and comes back.
func testOutage(t *testing.T) {
	restoreSitesAfter(t)

	all := scenarios{}
	all.forEachKind("failover from the dead site", func(s *scenario, k kind) {
		a := s.protect(k, east)
		s.together(east.CutOff)
		a.failOver(west)
		a.awaitWorkload(west)
		s.together(east.Restore)
		a.settleOn(west)
	})

	for i, at := range steps {
		for j, k := range kinds {
			if soak || j == (i+3)%len(kinds) {
				all["a relocation outlasts its target's death/"+at.name+"/"+k.name] = func(s *scenario) {
					a := s.protect(k, west)
					resume := a.relocateUntil(at, east)
					s.together(east.CutOff)
					resume()
					// Only a reconcile that has seen the outage says either.
					a.awaitMessage("east: the cluster is not available", "To call the relocation off")
					a.letTheHubAct()
					s.together(east.Restore)
					a.settleOn(east)
				}
			}

			if soak || j == i {
				all["a relocation to a dead target is called off/"+at.name+"/"+k.name] = func(s *scenario) {
					a := s.protect(k, west)
					resume := a.relocateUntil(at, east)
					s.together(east.CutOff)
					a.relocate(west)
					resume()
					a.letTheHubAct()
					s.together(east.Restore)
					a.settleByAdvice()
				}
			}
		}
	}

	for _, k := range []kind{volSync, mixed} {
		all["a relocation to a dead target is given up by the runbook/"+k.name] = func(s *scenario) {
			a := s.protect(k, west)
			resume := a.relocateUntil(syncing, east)
			s.together(east.CutOff)
			resume()
			a.followAdvice() // It calls the relocation off.
			a.followAdvice() // It asks to resume on west.
			a.rebindByRunbook(west)
			a.awaitWorkload(west)
			s.together(east.Restore)
			a.settleOn(west)
		}
	}

	all.addPausedDestinations()
	all.run(t)
}

// rebindByRunbook runs the runbook's own script for each PVC.
func (a *app) rebindByRunbook(on *sandbox.Cluster) {
	a.Helper()

	for _, name := range a.claimNames() {
		// On Ramen 4.21 the PVC belongs to the ReplicationSource, which the script deletes. Any owner may be gone by then.
		a.shell(on, fmt.Sprintf(`kubectl patch pvc %s -n %s --type merge -p '{"metadata":{"ownerReferences":
			[{"apiVersion":"v1","kind":"ConfigMap","name":"gone","uid":"0"}]}}'`, name, a.namespace))
		a.runRunbook(on, "ns=shop pvc=data", fmt.Sprintf("ns=%s pvc=%s", a.namespace, name))
	}
}
