package plan_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
)

var (
	printedPatch      = regexp.MustCompile(`kubectl patch drpc shop -n shop --type merge -p '([^']+)'`)
	printedAnnotation = regexp.MustCompile(`kubectl annotate drpc shop -n shop --overwrite (\S+)=(\S+)`)
)

// message is what the DRPC says that it is waiting for.
func (f *fleet) message() string { return f.drpc.Status.Conditions[0].Message }

// runPrintedPatch runs the first kubectl patch in the DRPC's message.
func (f *fleet) runPrintedPatch() {
	f.t.Helper()

	command := printedPatch.FindStringSubmatch(f.message())
	if command == nil {
		f.t.Fatalf("there is no patch in %q", f.message())
	}

	f.t.Logf("user: %s", command[0])

	patched := &ramen.DRPlacementControl{}

	text, err := json.Marshal(f.drpc)
	if err == nil {
		text, err = jsonpatch.MergePatch(text, []byte(command[1]))
	}

	if err != nil || json.Unmarshal(text, patched) != nil {
		f.t.Fatalf("%s: %v", command[0], err)
	}

	f.drpc.Spec = patched.Spec
	f.drpc.Generation++
}

// runPrintedAnnotation runs the kubectl annotate in the DRPC's message that sets the key.
func (f *fleet) runPrintedAnnotation(key string) {
	f.t.Helper()

	for _, command := range printedAnnotation.FindAllStringSubmatch(f.message(), -1) {
		if command[1] == key {
			f.t.Logf("user: %s", command[0])
			f.drpc.Annotations[key] = command[2]

			return
		}
	}

	f.t.Fatalf("nothing sets %s in %q", key, f.message())
}

// acceptLoss gives up the volumes that the DRPC says a cluster lacks.
func (f *fleet) acceptLoss() {
	f.t.Helper()

	for claim := range f.claims {
		if f.says("shop/" + claim) {
			f.history.givenUp[claim] = true

			// The runbook has the user delete a ReplicationSource that a relocation has left stopped.
			for _, s := range f.sites {
				if s.sources[claim] != nil && s.sources[claim].stopped && s.pvcs[claim] == nil {
					delete(s.sources, claim)
				}
			}
		}
	}

	f.runPrintedAnnotation(wire.AnnotationAcceptLoss)
}

// resumeAsPrinted follows the runbook: it annotates the DRPC, deletes the ReplicationSources, and binds each PVC again.
func (f *fleet) resumeAsPrinted() {
	f.t.Helper()
	f.runPrintedAnnotation(wire.AnnotationResumeOn)
	f.putPVCsBack(f.site(f.drpc.Annotations[wire.AnnotationResumeOn]))
}

func (f *fleet) putPVCsBack(s *site) {
	f.deploy(s)
	clear(s.sources)

	for _, volume := range s.pvcs {
		volume.terminating = false
	}
}

// deleteUndeployedPVCs follows the runbook for a workload that was moved on before its deployer had noticed it, and so
// will never delete its PVCs. It reports whether there were any.
func (f *fleet) deleteUndeployedPVCs() bool {
	found := false

	for _, s := range f.sites {
		leaving := s.live != nil && (s.live.Spec.RunFinalSync || !primary(s.live) && s.live.Spec.Action == ramen.VRGActionRelocate)

		for _, claim := range sorted(s.pvcs) {
			if leaving && f.placement.Decision == (plan.Decision{}) && !s.pvcs[claim].terminating {
				f.t.Logf("user: deletes the PVC %s on %s", claim, s.name)
				s.deletePVC(claim)

				found = true
			}
		}
	}

	return found
}

// deleteBlockingPVCs follows the runbook for a restore that finds another PVC under a volume's name.
func (f *fleet) deleteBlockingPVCs() {
	for _, s := range f.sites {
		for _, claim := range sorted(f.storedPVs) {
			if primary(s.live) && !s.restored && s.blocksRestore(claim) {
				f.t.Logf("user: deletes the PVC %s on %s, and its finalizers", claim, s.name)
				delete(s.pvcs, claim)
			}
		}
	}
}

// createDroppedPVCs follows the runbook for a cluster that is to resume, and lacks a PVC that the application has dropped.
func (f *fleet) createDroppedPVCs(s *site) {
	for _, claim := range sorted(f.history.classes) {
		if f.claims[claim] == "" && f.says("shop/"+claim) {
			f.t.Logf("user: creates an empty PVC %s on %s", claim, s.name)
			s.pvcs[claim] = &pvc{}
		}
	}
}

// withDeployersPaused settles after a change to PVCs that a deployer would undo.
func (f *fleet) withDeployersPaused(change func()) {
	f.site(east).deployerDown, f.site(west).deployerDown = true, true

	change()
	f.settle()

	f.site(east).deployerDown, f.site(west).deployerDown = false, false
}

func (f *fleet) says(words string) bool {
	return len(f.drpc.Status.Conditions) > 0 && strings.Contains(f.message(), words)
}

func containsAll(text string, words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func mustEncode(t tester, v *vrg) []byte {
	encoded, err := json.Marshal(v)
	if err != nil {
		t.Fatalf("%v", err)
	}

	return encoded
}
