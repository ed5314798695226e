package rules

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
)

var vrgRemoved = define("vrg-removed", Refused,
	"OCM deletes a VRG that leaves its work, which ends replication and, on older Ramen, deletes the PVCs.")

const manifestsField = "spec.workload.manifests"

// work is the part of a ManifestWork that rules read.
type work struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Workload struct {
			Manifests []json.RawMessage `json:"manifests"`
		} `json:"workload"`
	} `json:"spec"`
}

// manifest is a VRG in a work.
type manifest struct {
	*vrg

	index int
}

func (w *work) vrgs() []manifest {
	if w == nil {
		return nil
	}

	var vrgs []manifest

	for index, raw := range w.Spec.Workload.Manifests {
		var kind metav1.TypeMeta

		// A manifest without a kind is no VRG, and the API server refuses it.
		_ = wire.Decode(raw, &kind)

		if kind.Kind == KindVRG && strings.HasPrefix(kind.APIVersion, ramen.GroupVersion.Group+"/") {
			vrgs = append(vrgs, manifest{decodeVRG(raw), index})
		}
	}

	return vrgs
}

// inWork rewrites the fields of findings about the VRG as paths in its ManifestWork.
func (m manifest) inWork(findings []Finding) []Finding {
	for i := range findings {
		findings[i].Field = strings.TrimSuffix(fmt.Sprintf("%s[%d].%s", manifestsField, m.index, findings[i].Field), ".")
		findings[i].subject = m.Metadata.Namespace + "/" + m.Metadata.Name + "/" + findings[i].subject
	}

	return findings
}

func (val validator) work() []Finding {
	before, after, faults := decodeBoth[work](val.Request)
	if after == nil {
		return val.workDeletion(before)
	}

	olds, news := before.vrgs(), after.vrgs()
	faults = append(faults, onlyNew(manifestFaults(news), manifestFaults(olds))...)

	var findings []Finding

	latched, kept := byKey(olds), byKey(news)

	for _, m := range news {
		if previous, found := m.predecessor(latched, kept); found {
			changes := val.withReprotect(latch(previous.vrg, m.vrg, val.UserInfo), previous.vrg, before.Metadata)
			changes = append(changes, val.protectionChanges(previous.vrg, m.vrg, before.Metadata)...)
			findings = append(findings, m.inWork(markOverridable(changes, previous.Metadata.Annotations, m.Metadata.Annotations))...)
		}
	}

	for _, m := range olds {
		if kept[m.key()] == nil {
			removal := vrgRemoved.at(manifestsField, "%s would be removed or renamed", m.key())
			findings = append(findings, removal.withRemedy(val.remedyFor(m.vrg, before.Metadata).disable()))
		}
	}

	return combine(findings, faults)
}

func byKey(vrgs []manifest) map[Key][]manifest {
	groups := make(map[Key][]manifest, len(vrgs))
	for _, m := range vrgs {
		groups[m.key()] = append(groups[m.key()], m)
	}

	return groups
}

// predecessor returns the old VRG that a manifest replaces. If a work lists one VRG twice, the work agent applies both
// and the last wins, so an earlier copy is judged only if this write brings it.
func (m manifest) predecessor(before, after map[Key][]manifest) (manifest, bool) {
	olds, news := before[m.key()], after[m.key()]
	if len(olds) == 0 || m != news[len(news)-1] && slices.ContainsFunc(olds, m.latchesLike) {
		return manifest{}, false
	}

	return olds[len(olds)-1], true
}

func (m manifest) latchesLike(other manifest) bool {
	return reflect.DeepEqual(m.sync, other.sync) && reflect.DeepEqual(m.async, other.async) &&
		m.Spec.VolSync.Disabled == other.Spec.VolSync.Disabled && m.forcesVolSync() == other.forcesVolSync()
}

func manifestFaults(vrgs []manifest) []Finding {
	var faults []Finding

	for _, m := range vrgs {
		// No schema has checked a manifest inside a work, so the fields that rules do not read are decoded too.
		if m.err == nil {
			m.err = wire.Decode(m.raw, &ramen.VolumeReplicationGroup{})
		}

		faults = append(faults, m.inWork(m.faults())...)
	}

	return faults
}
