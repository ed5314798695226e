package conformance_test

import (
	"testing"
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
					if command := a.advice(); command != "" {
						a.follow(command)
						a.letTheHubAct()
					}
					s.together(east.Restore)
					a.settleByAdvice()
				}
			}
		}
	}
	all.run(t)
}
