package ramenconfig_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/test/seeded"
)

func TestStepsOfAChange(t *testing.T) {
	type names = []string

	for name, test := range map[string]struct {
		change ramenconfig.Change
		want   []ramenconfig.Step
	}{
		"no change, in any order": {change: ramenconfig.Change{Current: names{"b", "a"}, Wanted: names{"a", "b"}}},
		"a retired site":          {change: ramenconfig.Change{Current: names{"a", "b"}, Wanted: names{"a"}, Retired: names{"b"}}},
		"a new store": {
			change: ramenconfig.Change{Current: names{"old", "peer"}, Wanted: names{"new", "peer"}},
			want: []ramenconfig.Step{
				{Targets: names{"new"}, Sources: names{"old", "peer"}, Filling: names{"new"}, Profiles: names{"old", "peer", "new"}},
				{AwaitUploads: true, Targets: names{"new"}, Sources: names{"old", "peer"}, Profiles: names{"old", "peer", "new"}},
				{Profiles: names{"peer", "new"}},
			},
		},
		"a store that a failover has skipped": {
			change: ramenconfig.Change{Current: names{"west"}, Wanted: names{"east", "west"}},
			want: []ramenconfig.Step{
				{Targets: names{"east"}, Sources: names{"west"}, Filling: names{"east"}, Profiles: names{"west", "east"}},
				{AwaitUploads: true, Targets: names{"east"}, Sources: names{"west"}, Profiles: names{"west", "east"}},
			},
		},
		"the peer's store": {
			change: ramenconfig.Change{Current: names{"old", "peer"}, Wanted: names{"peer", "peer"}},
			want:   []ramenconfig.Step{{Profiles: names{"peer"}}},
		},
		"called off half way": {
			change: ramenconfig.Change{Current: names{"new", "old"}, Wanted: names{"old"}, Filling: names{"new"}},
			want:   []ramenconfig.Step{{Filling: names{"new"}, Profiles: names{"old"}}, {Profiles: names{"old"}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []ramenconfig.Step
			for change := test.change; !change.Done() && len(got) < 10; {
				step := change.Next()
				got, change.Filling, change.Current = append(got, step), step.Filling, step.Profiles
			}

			if diff := cmp.Diff(test.want, got, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

// uploader models an application whose operator uploads each object once, to the profiles that it last saw.
type uploader struct {
	change  ramenconfig.Change
	running []string
	objects int
	stores  map[string]map[int]bool
}

func (u *uploader) upload() {
	u.objects++
	for _, profile := range u.running {
		u.stores[profile][u.objects] = true
	}
}

// step does the first parts of the next step, as a crash would, and may see an upload after the copy.
func (u *uploader) step(parts int, upload bool) {
	step := u.change.Next()
	if step.AwaitUploads && slices.ContainsFunc(step.Targets, func(target string) bool { return !slices.Contains(u.running, target) }) {
		return
	}

	for _, target := range step.Targets {
		for _, source := range step.Sources {
			for object := range u.stores[source] {
				u.stores[target][object] = true
			}
		}
	}

	if upload {
		u.upload()
	}

	if parts > 1 {
		u.change.Filling = step.Filling
	}

	if parts > 2 {
		u.change.Current = step.Profiles
	}
}

func TestAChangeLosesNoObjectWhateverInterruptsIt(t *testing.T) {
	profiles := rapid.SliceOfN(anyProfile.Filter(func(name string) bool { return name != wire.NoS3 }), 2, 2)

	seeded.Check(t, func(t *rapid.T) {
		first := profiles.Draw(t, "first")
		u := &uploader{
			change:  ramenconfig.Change{Current: first, Wanted: first},
			running: first,
			stores:  map[string]map[int]bool{"a": {}, "b": {}, "c": {}, "d": {}},
		}

		t.Repeat(map[string]func(*rapid.T){
			"edit a DRCluster": func(t *rapid.T) { u.change.Wanted = profiles.Draw(t, "wanted") },
			"apply the work":   func(*rapid.T) { u.running = u.change.Current },
			"upload":           func(*rapid.T) { u.upload() },
			"step":             func(t *rapid.T) { u.step(rapid.IntRange(1, 3).Draw(t, "parts"), rapid.Bool().Draw(t, "upload")) },
			"": func(t *rapid.T) {
				if slices.Contains(u.change.Filling, u.change.Current[0]) {
					t.Fatalf("a restore would begin with a store that is being filled: %+v", u.change)
				}
			},
		})

		for range 5 {
			u.running = u.change.Current
			u.step(3, true)
		}

		if !u.change.Done() {
			t.Fatalf("it did not settle: %+v", u.change)
		}

		for _, profile := range u.change.Wanted {
			if len(u.stores[profile]) != u.objects {
				t.Fatalf("store %s has %d of %d objects", profile, len(u.stores[profile]), u.objects)
			}
		}
	})
}
