package rules_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/test/seeded"
	"github.com/drlatch/drlatch/test/writes"
)

func TestEdits(t *testing.T) {
	for _, edit := range writes.Edits() {
		for _, inWork := range []bool{false, true} {
			before, after, user := edit.Objects(inWork)
			row{name: fmt.Sprintf("%s/work=%t", edit.Name, inWork), before: before, after: after, user: user,
				refused: edit.Refused, warned: edit.Warned}.run(t, nil)
		}
	}
}

func TestWorks(t *testing.T) {
	vrg, other := writes.VRG(), writes.VRG().Named("shop", "other")
	unlisted := writes.VRG(writes.Async())

	run(t, nil, []row{
		{name: "a flip in the second VRG", before: writes.Work(other, vrg), after: writes.Work(other, vrg.With(writes.Flip)),
			refused: "scheme-changed", says: "spec.workload.manifests[2].spec.async.peerClasses[1]"},
		{name: "a flip while moving", before: writes.Work(other, vrg), after: writes.Work(vrg.With(writes.Flip), other),
			refused: "scheme-changed"},
		{name: "moving", before: writes.Work(other, vrg), after: writes.Work(vrg, writes.Secret(), other)},
		{name: "adding a VRG", before: writes.Work(vrg), after: writes.Work(other.With(writes.Flip), vrg)},
		{name: "a rival copy ahead", before: writes.Work(vrg), after: writes.Work(vrg.With(writes.Flip), vrg), refused: "scheme-changed"},
		{name: "removing", before: writes.Work(other, vrg), after: writes.Work(other), refused: "vrg-removed", says: `"shop/shop"`},
		{name: "renaming", before: writes.Work(vrg), after: writes.Work(other), refused: "vrg-removed"},
		{name: "another namespace", before: writes.Work(vrg), after: writes.Work(vrg.Named("else", "shop")), refused: "vrg-removed"},
		{name: "another group", before: writes.Work(vrg), after: writes.Work(vrg.With("apiVersion: example.com/v1")), refused: "vrg-removed"},
		{name: "the hub removes a secondary", before: writes.Work(vrg.With(writes.Demote)), after: writes.Work(), user: writes.Hub,
			refused: "vrg-removed"},
		{name: "a key in another case", before: writes.Work(vrg), refused: "entry-dropped",
			after: writes.Work(vrg.With(writes.NoAsync,
				strings.Replace(writes.Async(writes.FastNative, writes.FilesVolSync), "async", "Async", 1)))},
		{name: "forcing VolSync, with nothing to go by", before: writes.Work(unlisted), after: writes.Work(unlisted.With(writes.Force)),
			warned: "mechanism-switched"},
		{name: "a malformed manifest", after: writes.Work(vrg.With("spec: {async: {peerClasses: many}}")), refused: "malformed",
			says: "manifests[1]"},
		{name: "repairing one", before: writes.Work(vrg.With("spec: {async: 3}")), after: writes.Work(vrg)},
		{name: "editing beside one", before: writes.Work(vrg.With("spec: 3")), after: writes.Work(vrg.With("spec: 3"), other)},
		{name: "a flip under cover of one", before: writes.Work(vrg.With("spec: {pvcSelector: 3}")), after: writes.Work(vrg.With(writes.Flip)),
			refused: "scheme-changed"},
	})
}

func TestVRGs(t *testing.T) {
	wrong := writes.VRG("spec: {replicationState: Primary, s3Profiles: [gone]}")
	stalled := writes.VRG(writes.Async(),
		"status: {protectedPVCs: [{name: a, storageClassName: files, conditions: [{reason: PeerClassNotFound}]}]}")

	run(t, []writes.Object{writes.Config(writes.BothProfiles, writes.OnCluster)}, []row{
		{name: "a capital", after: writes.VRG("spec: {replicationState: Primary}"), refused: "replication-state", says: `write "primary"`},
		{name: "no state", before: writes.VRG(), after: writes.VRG("spec: {replicationState: ''}"), refused: "replication-state"},
		{name: "a state in a work", after: writes.Work(wrong), user: writes.Hub, refused: "replication-state"},
		{name: "an unknown profile", after: writes.VRG("spec: {s3Profiles: [east, gone]}"), warned: "vrg-profile-unknown",
			says: `has "east", "west"`},
		{name: "old faults", before: wrong, after: wrong.With("metadata: {labels: {a: b}}")},
		{name: "deleting", before: wrong, warned: "vrg-deleted"},
		{name: "a PVC that waits for its class", before: stalled, after: stalled.With(writes.Async(writes.FilesVolSync))},
	})
}

func TestRefusalListsEveryViolationOnce(t *testing.T) {
	before := writes.Work(writes.VRG(writes.Async(writes.FastNative, writes.FilesVolSync, "{storageClassName: old}"))).
		With(writes.Annotate(wire.AnnotationDRPCName, "store"), writes.Annotate(wire.AnnotationDRPCNamespace, "gitops"))
	after := writes.Work(writes.VRG(writes.Async(writes.FastVolSync, writes.FilesNative), "spec: {replicationState: Primary}"))
	message := rules.Refusal(rules.Validate(writes.Write(before, after, ""), nil))

	for _, want := range []string{
		`peerClasses[0]: StorageClass "fast" would change from async native VolumeReplication to async VolSync with snapshots`,
		`peerClasses[1]: StorageClass "files" would change from async VolSync with snapshots to async native VolumeReplication`,
		`StorageClass "old" would lose its entry`, `"Primary" is not a state`, "drlatch explain scheme-changed",
		"drlatch reprotect store -n gitops", "kubectl -n gitops delete drpc store",
	} {
		if strings.Count(message, want) != 1 {
			t.Errorf("want %q once in:\n%s", want, message)
		}
	}
}

// protection is the test's own reading of how a cluster protects each class of a VRG.
func protection(t *rapid.T, object writes.Object) map[string]string {
	var vrg ramen.VolumeReplicationGroup
	if err := json.Unmarshal(object, &vrg); err != nil {
		t.Fatal(err)
	}

	var entries []ramen.PeerClass

	async := vrg.Spec.Async != nil
	if async {
		entries = vrg.Spec.Async.PeerClasses
	} else if vrg.Spec.Sync != nil {
		entries = vrg.Spec.Sync.PeerClasses
	}

	schemes := map[string]string{}

	for _, entry := range entries {
		native := entry.ReplicationID != ""
		volSync := async && !entry.Offloaded && (!native || vrg.Annotations[wire.AnnotationUseVolSync] == "true")
		schemes[entry.StorageClassName] = fmt.Sprint(async, native, entry.Offloaded, entry.Global, entry.Grouping, volSync)
	}

	delete(schemes, "")

	return schemes
}

func TestNoAdmittedEditsByAUserChangeAScheme(t *testing.T) {
	admitted := 0

	seeded.Property(func(t *rapid.T) {
		wrap := func(vrg writes.Object) writes.Object { return vrg }

		inWork := rapid.Bool().Draw(t, "in a work")
		if inWork {
			wrap = func(vrg writes.Object) writes.Object { return writes.Work(vrg) }
		}

		vrg := writes.RandomVRG(t)
		first := protection(t, vrg)

		for range 20 {
			next := writes.RandomEdit(t, vrg)
			if writes.RuleIDs(rules.Validate(writes.Write(wrap(vrg), wrap(next), writes.User), nil), rules.Refused) != nil {
				continue
			}

			now := protection(t, next)
			for _, class := range slices.Sorted(maps.Keys(first)) {
				// The status shows that no PVC has the class "new", so a user may take its entry out of a live VRG.
				unused := class == "new" && now[class] == "" && !inWork && strings.Contains(vrg.String(), "protectedPVCs")
				if now[class] != first[class] && !unused {
					t.Fatalf("class %s went from %q to %q:\n%s\n%s", class, first[class], now[class], vrg, next)
				}
			}

			vrg, first = next, now
			admitted++
		}
	})(t)

	if admitted < 500 {
		t.Errorf("only %d edits were admitted, which shows little", admitted)
	}
}
