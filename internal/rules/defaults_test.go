package rules_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/test/seeded"
	"github.com/drlatch/drlatch/test/writes"
)

func TestDefaults(t *testing.T) {
	profiles := func(names string) string { return "spec: {s3Profiles: " + names + "}" }
	prefer := func(name string) string { return writes.Annotate(wire.AnnotationDefaultProfile, name) }

	cluster, vrg := writes.DRCluster("north", "spec: {s3ProfileName: ''}"), writes.VRG(profiles("null"), "spec: {future: 1}")
	several, one := writes.Config(writes.BothProfiles), writes.Config(writes.Profiles(writes.Profile("only", "")))
	hub := slices.Clip(writes.SoundHub())
	second := append(writes.SoundHub(), writes.DRPolicy("metadata: {name: second}"))
	override := writes.Annotate(wire.AnnotationOverride, "planned")
	forced, passedOn := writes.Work(vrg.With(writes.Force)), writes.Work(vrg.With(writes.Force, override))
	allowed := of(writes.DRPC("shop", writes.Force, override))

	for _, test := range []struct {
		row

		// want is nil for an object that must be left alone.
		want writes.Object
	}{
		{row{name: "the only profile", after: cluster, context: of(one), says: `set to "only", the only profile`},
			cluster.With("spec: {s3ProfileName: only}")},
		{row{name: "no spec", after: cluster.With("spec: null"), context: of(one)}, cluster.With("spec: {s3ProfileName: only}")},
		{row{name: "the annotation", after: vrg, context: of(several.With(prefer("west"))), says: "annotation"}, vrg.With(profiles("[west]"))},
		{row{name: "an empty list", after: vrg.With(profiles("[]")), context: of(one.With(writes.OnCluster))}, vrg.With(profiles("[only]"))},
		{row{name: "a VRG takes the cluster's config", after: vrg, context: of(several, one.With(writes.OnCluster))},
			vrg.With(profiles("[only]"))},
		{row{name: "a DRCluster takes the hub's", after: cluster, context: of(several, one.With(writes.OnCluster)),
			refused: "profile-ambiguous"}, nil},
		{row{name: "several", after: vrg, context: of(several), refused: "profile-ambiguous", says: `has "east", "west"`}, nil},
		{row{name: "a wrong annotation", after: cluster, context: of(one.With(prefer("gone"))), refused: "profile-ambiguous"}, nil},
		{row{name: "no config", after: vrg, warned: "profile-no-default"}, nil},
		{row{name: "an unreadable config", after: vrg, context: of(writes.Config("a: [")), warned: "profile-no-default"}, nil},
		{row{name: "a given value", after: writes.VRG(), context: of(one)}, nil},
		{row{name: "an update", before: vrg, after: vrg, context: of(one)}, nil},
		{row{name: "a DRCluster, applied again", before: cluster.With("spec: {s3ProfileName: east}"), after: cluster, context: of(one)},
			cluster.With("spec: {s3ProfileName: east}")},
		{row{name: "a VRG, applied again", before: vrg.With(profiles("[east]")), after: vrg.With(profiles("[]"))}, vrg.With(profiles("[east]"))},
		{row{name: "a work, applied again", before: writes.Work(vrg.With(profiles("[east]"))), after: writes.Work(vrg)},
			writes.Work(vrg.With(profiles("[east]")))},
		{row{name: "a hub's VRG, emptied", before: vrg.With(writes.Delivered, profiles("[east]")), after: vrg.With(writes.Delivered)}, nil},
		{row{name: "the work agent", after: vrg, context: of(one), user: writes.Agent}, nil},
		{row{name: "another klusterlet's agent", after: vrg, context: of(one), user: "system:serviceaccount:edge:edge-work-sa"}, nil},

		{row{name: "a work", after: writes.Work(writes.VRG().Named("a", "b"), vrg), context: hub, says: `DRPolicy "regional"`},
			writes.Work(writes.VRG().Named("a", "b"), vrg.With(profiles("[east, west]")))},
		{row{name: "one shared store", after: writes.Work(vrg), context: append(hub, writes.DRCluster("west", "spec: {s3ProfileName: east}"))},
			writes.Work(vrg.With(profiles("[east]")))},
		{row{name: "a retired peer", after: writes.Work(vrg), context: append(hub, writes.DRCluster("west", deleting))},
			writes.Work(vrg.With(profiles("[east]")))},
		{row{name: "two policies", after: writes.Work(vrg), context: second, refused: "profile-ambiguous", says: `DRPolicy "second"`}, nil},
		{row{name: "two policies, for the hub", after: writes.Work(vrg), context: second, user: writes.Hub, warned: "profile-ambiguous"}, nil},
		{row{name: "no policy", after: writes.Work(vrg), context: of(one), warned: "profile-no-default"}, nil},
		{row{name: "half a policy", after: writes.Work(vrg), context: of(writes.DRPolicy(), writes.DRCluster("east")),
			warned: "profile-no-default"}, nil},

		{row{name: "a work's override", before: writes.Work(vrg), after: writes.Work(vrg.With(writes.Force)).With(override)},
			writes.Work(vrg.With(writes.Force, override)).With(override)},
		{row{name: "a DRPC's, which Ramen's hub leaves out", before: writes.Work(vrg), after: forced, context: allowed, user: writes.Hub},
			passedOn},
		{row{name: "and then drops", before: passedOn, after: forced, context: allowed, user: writes.Hub}, passedOn},
		{row{name: "a DRPC's, for a user", before: writes.Work(vrg), after: forced, context: allowed}, nil},
		{row{name: "a DRPC's, for another change", before: writes.Work(vrg), after: writes.Work(vrg.With(writes.Force, writes.Flip)),
			context: allowed, user: writes.Hub}, nil},
		{row{name: "a DRPC's, against its word", before: forced, after: writes.Work(vrg), context: allowed, user: writes.Hub}, nil},
		{row{name: "one that nothing needs", before: writes.Work(vrg), after: writes.Work(vrg).With(override)}, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, findings := defaulted(t, writes.Write(test.before, test.after, test.user), writes.Inventory(test.context...))
			test.check(t, findings)

			want := test.want
			if want == nil {
				want = test.after
			}

			if diff := cmp.Diff(want.Unstructured(), got.Unstructured()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAnUpgradeKeepsTheProfiles(t *testing.T) {
	const settings = "future: 1\nmaxConcurrentReconciles: 7\n"

	ownedBy := func(version string) string {
		return "metadata: {ownerReferences: [{kind: ClusterServiceVersion, name: ramen.v" + version + "}]}"
	}
	live := writes.Config(writes.Profiles(writes.Profile("east", "newer: 12345678901234567890")), ownedBy("1"),
		writes.Annotate(wire.AnnotationDefaultProfile, "east"))
	bundle := writes.Config(settings)
	kept := writes.Config(settings+`s3StoreProfiles:
- newer: 12345678901234567890
  s3Bucket: backups
  s3CompatibleEndpoint: https://s3.example
  s3ProfileName: east
  s3SecretRef:
    name: s3
`, writes.Annotate(wire.AnnotationDefaultProfile, "east"))

	for name, test := range map[string]struct {
		after, want writes.Object
		user        string
	}{
		"by OLM":                   {bundle, kept, writes.OLM},
		"under a scoped account":   {bundle.With(ownedBy("2")), kept.With(ownedBy("2")), writes.User},
		"a user's edit":            {bundle.With(ownedBy("1")), bundle.With(ownedBy("1")), writes.User},
		"a bundle that has some":   {writes.Config(writes.BothProfiles), writes.Config(writes.BothProfiles), writes.OLM},
		"a bundle that is damaged": {writes.Config("a: ["), writes.Config("a: ["), writes.OLM},
	} {
		got, _ := defaulted(t, writes.Write(live, test.after, test.user), nil)
		if diff := cmp.Diff(test.want.Unstructured(), got.Unstructured()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func defaulted(t interface{ Fatal(...any) }, write rules.Request, inventory *rules.Inventory) (writes.Object, []rules.Finding) {
	operations, findings := rules.Default(write, inventory)

	encoded, err := json.Marshal(operations)
	if err != nil {
		t.Fatal(err)
	}

	object, err := writes.Object(write.New).Patched(encoded)
	if err != nil {
		t.Fatal(fmt.Errorf("applying %s to %s: %w", encoded, write.New, err))
	}

	return object, findings
}

func TestDefaultingTwiceEqualsDefaultingOnce(t *testing.T) {
	changed := 0

	seeded.Property(func(t *rapid.T) {
		context := append(writes.RandomHub(t), writes.Config(writes.BothProfiles, writes.Annotate(wire.AnnotationDefaultProfile, "east")))
		inventory := writes.Inventory(context...)
		oldWork, newWork := writes.RandomWorks(t)

		for _, write := range []rules.Request{
			writes.Write(nil, writes.RandomObject(t), writes.RandomUser(t)),
			writes.Write(nil, writes.Work(writes.Corrupt(t, writes.VRG("spec: {s3Profiles: []}"))), writes.User),
			writes.Write(oldWork, newWork.With(writes.Annotate(wire.AnnotationOverride, "planned")), writes.User),
		} {
			once, _ := defaulted(t, write, inventory)
			if !cmp.Equal(once.Unstructured(), writes.Object(write.New).Unstructured()) {
				changed++
			}

			write.New = once
			if again, _ := rules.Default(write, inventory); len(again) > 0 {
				t.Fatalf("a second pass over %s gives %v", once, again)
			}
		}
	})(t)

	if changed < 30 {
		t.Errorf("only %d objects got a default, which shows little", changed)
	}
}
