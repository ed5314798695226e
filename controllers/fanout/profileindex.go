package fanout

import (
	"sync"

	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// profileIndex knows which profiles the VRGs on each cluster name, by their works and by their views: a running VRG
// keeps a profile for a while after its work has dropped it.
//
// A thousand VRGs change all the time, and the set of their profiles hardly ever does. So each event updates its
// own entry, and wakes the cluster only if that set has changed. The watches' first events fill it before any
// reconcile runs, so it holds nothing that a restart would lose.
type profileIndex struct {
	mu       sync.Mutex
	clusters map[string]*refCounts
}

type refCounts struct {
	entries map[source][]ramenconfig.VRGProfiles
	// uses counts the entries that name each profile.
	uses map[string]int
}

// source is a work or a view in a cluster's namespace.
type source struct {
	view bool
	name string
}

func sourceOf(object client.Object) source {
	_, isView := object.(*view.ManagedClusterView)

	return source{view: isView, name: object.GetName()}
}

func newProfileIndex() *profileIndex {
	return &profileIndex{clusters: map[string]*refCounts{}}
}

// record replaces what one work or view says, and reports whether the cluster's set of profiles changed.
func (l *profileIndex) record(cluster string, from source, vrgs []ramenconfig.VRGProfiles) bool {
	l.mu.Lock()
	defer l.mu.Unlock()

	a := l.clusters[cluster]
	if a == nil {
		a = &refCounts{entries: map[source][]ramenconfig.VRGProfiles{}, uses: map[string]int{}}
		l.clusters[cluster] = a
	}

	// Counting the new before the old means that a profile in both never touches zero.
	changed := false

	for _, profile := range profilesIn(vrgs) {
		a.uses[profile]++
		changed = changed || a.uses[profile] == 1
	}

	for _, profile := range profilesIn(a.entries[from]) {
		a.uses[profile]--
		if a.uses[profile] == 0 {
			delete(a.uses, profile)

			changed = true
		}
	}

	a.entries[from] = vrgs
	if len(vrgs) == 0 {
		delete(a.entries, from)
	}

	if len(a.entries) == 0 {
		delete(l.clusters, cluster)
	}

	return changed
}

func (l *profileIndex) vrgs(cluster string) []ramenconfig.VRGProfiles {
	l.mu.Lock()
	defer l.mu.Unlock()

	var all []ramenconfig.VRGProfiles

	if a := l.clusters[cluster]; a != nil {
		for _, vrgs := range a.entries {
			all = append(all, vrgs...)
		}
	}

	return all
}

func profilesIn(vrgs []ramenconfig.VRGProfiles) []string {
	var profiles []string
	for _, vrg := range vrgs {
		profiles = append(profiles, vrg.Profiles...)
	}

	return profiles
}

// vrgOutline is all that is decoded of a VRG. The rest can be large, or malformed, and is not needed here.
type vrgOutline struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		S3Profiles []string `json:"s3Profiles"`
	} `json:"spec"`
}

func (v vrgOutline) profiles() []ramenconfig.VRGProfiles {
	if v.Kind != wire.KindVRG {
		return nil
	}

	return []ramenconfig.VRGProfiles{{VRG: v.Metadata.Namespace + "/" + v.Metadata.Name, Profiles: v.Spec.S3Profiles}}
}

// vrgsOf returns the VRGs in a work, or the VRG that a view last showed, which may exist until the view shows it absent.
func vrgsOf(object client.Object) []ramenconfig.VRGProfiles {
	var raws [][]byte

	switch object := object.(type) {
	case *workv1.ManifestWork:
		for _, manifest := range object.Spec.Workload.Manifests {
			raws = append(raws, manifest.Raw)
		}
	case *view.ManagedClusterView:
		if object.Spec.Scope.Kind != wire.KindVRG {
			return nil
		}

		if vrg, presence := view.Read[vrgOutline](object, true); presence == view.Present {
			return vrg.profiles()
		} else if presence == view.Unknown {
			raws = append(raws, object.Status.Result.Raw)
		}
	}

	var vrgs []ramenconfig.VRGProfiles

	for _, raw := range raws {
		var vrg vrgOutline
		if wire.Decode(raw, &vrg) == nil {
			vrgs = append(vrgs, vrg.profiles()...)
		}
	}

	return vrgs
}
