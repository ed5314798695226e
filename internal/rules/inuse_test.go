package rules_test

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/test/seeded"
	"github.com/drlatch/drlatch/test/writes"
)

func TestOnlyAClassInUseHoldsUpTheAgent(t *testing.T) {
	const dropped, changed = "entry-dropped", "scheme-changed"

	with := func(entry string) writes.Object {
		return writes.VRG(writes.Delivered, writes.Protecting, writes.Async(writes.FastNative, writes.FilesVolSync, entry))
	}
	hubs, edited := writes.VRG(writes.Delivered, writes.Protecting), with("{storageClassName: new}")
	native := with("{storageClassName: new, replicationID: r3}")
	unlisted := hubs.With(writes.Async())

	run(t, nil, []row{
		{name: "a user adds an unused class", before: hubs, after: edited},
		{name: "the agent drops it", before: edited, after: hubs, user: writes.Agent, warned: dropped},
		{name: "a hosted agent drops it", before: edited, after: hubs, user: hostedAgent, warned: dropped},
		{name: "the agent drops it before any report", before: edited.With("status: null"), after: hubs, user: writes.Agent, warned: dropped},
		{name: "the agent brings another scheme for it", before: edited, after: native, user: writes.Agent, warned: changed},
		{name: "the user drops it", before: edited, after: hubs, warned: dropped},
		{name: "the user drops it from a secondary", before: edited.With(writes.Demote), after: hubs.With(writes.Demote), refused: dropped},
		{name: "the user changes its scheme", before: edited, after: native, refused: changed},
		{name: "the agent drops a class in use", before: hubs, after: hubs.With(writes.Async(writes.FastNative)), user: writes.Agent,
			refused: dropped},
		{name: "the agent changes a class in use", before: edited, after: hubs.With(writes.Flip), user: writes.Agent,
			refused: changed, warned: dropped},
		{name: "a first list by hand", before: unlisted, after: hubs, refused: "edit-irreversible"},
		{name: "a first list from the hub", before: unlisted, after: hubs, user: writes.Agent},
	})
}

// delivered is the live VRG after the agent's write: the spec is replaced, annotations merge, and the status stays.
func delivered(live, manifest writes.Object) writes.Object {
	object, wanted := live.Unstructured(), manifest.Unstructured()
	object.Object["spec"] = wanted.Object["spec"]

	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	maps.Copy(annotations, wanted.GetAnnotations())
	object.SetAnnotations(annotations)

	raw, _ := object.MarshalJSON()

	return raw
}

func TestAfterAnyAdmittedEditsTheAgentIsRefusedNoStepOfAnyAction(t *testing.T) {
	keep := writes.Annotate(wire.AnnotationDoNotDeletePVC, wire.True)

	// Each step is a patch to the hub's manifest. Every action starts with a routine update, which no role change covers.
	actions := map[string][]string{
		"a resync":    {"{}"},
		"a new class": {writes.Async(writes.FastNative, writes.FilesVolSync, "{storageClassName: new, replicationID: r3}")},
		"disabling":   {keep},
		"a failover":  {"spec: {s3Profiles: [NoS3, NoS3]}", "spec: {replicationState: secondary, action: Failover}", writes.Promote},
		"a relocation": {"{}", "spec: {prepareForFinalSync: true}", "spec: {prepareForFinalSync: null, runFinalSync: true}",
			"spec: {runFinalSync: null, replicationState: secondary, action: Relocate}", keep},
	}

	refusals := func(before, after writes.Object, user string) []string {
		return writes.RuleIDs(rules.Validate(writes.Write(before, after, user), nil), rules.Refused)
	}
	admitted := 0

	seeded.Property(func(t *rapid.T) {
		manifest := writes.VRG(writes.Annotate(wire.AnnotationUseVolSync, ""), rapid.SampledFrom([]string{
			"{}", "{}", writes.Async(), writes.Disable,
		}).Draw(t, "the hub's VRG"))
		live := manifest.With(writes.Delivered, rapid.SampledFrom([]string{writes.Protecting, "status: {observedGeneration: 1}"}).Draw(t, "PVCs"))

		for range rapid.IntRange(1, 8).Draw(t, "edits") {
			if next := writes.RandomEdit(t, live); refusals(live, next, writes.User) == nil {
				live = next
				admitted++
			}
		}

		for name, steps := range actions {
			vrg, wanted := live, manifest

			for _, step := range steps {
				wanted = wanted.With(step)

				next := delivered(vrg, wanted)
				if refused := refusals(vrg, next, writes.Agent); refused != nil {
					t.Fatalf("in %s, %v refuses the agent's write from\n%s\nto\n%s", name, refused, vrg, next)
				}

				vrg = next
			}

			if refused := refusals(vrg, nil, writes.Agent); refused != nil {
				t.Fatalf("after %s, %v refuses the agent's deletion", name, refused)
			}
		}
	})(t)

	if admitted < 100 {
		t.Errorf("only %d edits were admitted, which shows little", admitted)
	}
}
