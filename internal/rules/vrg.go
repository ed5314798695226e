package rules

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/peerclass"
)

var (
	replicationState = define("replication-state", Refused,
		"Ramen knows only primary and secondary, in lower case, and stops processing a VRG in any other state.")
	vrgProfileUnknown = defineContextual("vrg-profile-unknown", Warned,
		"The VRG cannot store what a recovery needs until the profile arrives.")
)

// vrg is the part of a VolumeReplicationGroup that rules read. Ramen's own type would decode the status of every PVC,
// which few writes need, and one malformed field would make the whole object unreadable.
type vrg struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		step

		PVCSelector json.RawMessage `json:"pvcSelector"`
		S3Profiles  []string        `json:"s3Profiles"`
		Sync        json.RawMessage `json:"sync"`
		Async       json.RawMessage `json:"async"`
		VolSync     struct {
			Disabled bool              `json:"disabled"`
			RDSpec   []json.RawMessage `json:"rdSpec"`
		} `json:"volSync"`
	} `json:"spec"`

	raw         []byte
	err         error
	sync, async block
}

// step holds the fields that the hub changes during a failover or a relocation, apart from rdSpec.
type step struct {
	ReplicationState    ramen.ReplicationState `json:"replicationState"`
	Action              ramen.VRGAction        `json:"action"`
	PrepareForFinalSync bool                   `json:"prepareForFinalSync"`
	RunFinalSync        bool                   `json:"runFinalSync"`
}

// block is spec.sync or spec.async.
type block struct {
	peerclass.List

	present bool
	field   string
	// last is the index of each StorageClass's last entry, which is the one that the cluster follows.
	last map[string]int
}

func decodeVRG(raw []byte) *vrg {
	v := &vrg{}
	err := decodePart(WithoutStatus(raw), v)
	v.raw, v.err = raw, err
	v.sync = v.decodeBlock(v.Spec.Sync, "spec.sync", true)
	v.async = v.decodeBlock(v.Spec.Async, "spec.async", false)

	return v
}

func (v *vrg) decodeBlock(raw []byte, field string, sync bool) block {
	var content ramen.VRGSyncSpec

	if raw != nil {
		if err := decodePart(raw, &content); v.err == nil {
			v.err = err
		}
	}

	b := block{
		List:    peerclass.List{Sync: sync, Entries: content.PeerClasses},
		present: bytes.HasPrefix(raw, []byte("{")),
		field:   field,
		last:    make(map[string]int, len(content.PeerClasses)),
	}

	for index, entry := range b.Entries {
		if entry.StorageClassName != "" {
			b.last[entry.StorageClassName] = index
		}
	}

	return b
}

// scheme returns the scheme that a StorageClass has in the block.
func (b block) scheme(class string) (peerclass.Scheme, bool) {
	index, found := b.last[class]
	if !found {
		return peerclass.Scheme{}, false
	}

	return b.Scheme(b.Entries[index]), true
}

// classes returns each StorageClass once, in the order of the entries that count.
func (b block) classes() []string {
	classes := make([]string, 0, len(b.last))

	for index, entry := range b.Entries {
		if last, found := b.last[entry.StorageClassName]; found && last == index {
			classes = append(classes, entry.StorageClassName)
		}
	}

	return classes
}

func (b block) entryField(index int) string {
	return fmt.Sprintf("%s.peerClasses[%d]", b.field, index)
}

// followedList returns the peerClasses that the cluster follows: the async ones, if the VRG has both blocks.
func (v *vrg) followedList() peerclass.List {
	if v.async.present {
		return v.async.List
	}

	return v.sync.List
}

func (v *vrg) forcesVolSync() bool {
	return peerclass.ForcesVolSync(v.Metadata.Annotations)
}

// protectedPVC is how the dr-cluster operator says that it protects a PVC.
type protectedPVC struct {
	Name      string    `json:"name"`
	Class     string    `json:"storageClassName"`
	ByVolSync bool      `json:"protectedByVolSync"`
	Classless classless `json:"conditions"`
}

// classless is whether a PVC's conditions say that its class has no entry.
type classless bool

// UnmarshalJSON decodes the conditions only if they mention the reason, because they are most of a large VRG's status.
func (c *classless) UnmarshalJSON(raw []byte) error {
	type condition struct {
		Reason string `json:"reason"`
	}

	const reason = wire.ReasonPeerClassNotFound

	*c = classless(bytes.Contains(raw, []byte(reason)) && slices.Contains(*decodeLenient[[]condition](raw), condition{reason}))

	return nil
}

// vrgStatus is what the dr-cluster operator says of a VRG.
type vrgStatus struct {
	ObservedGeneration int64 `json:"observedGeneration"`
	// ProtectedPVCs leaves out the PVCs that are listed only to say that their class has no entry.
	ProtectedPVCs []protectedPVC `json:"protectedPVCs"`

	// reported is false until the operator has looked at the VRG, and for a VRG in a work or a file.
	reported bool
}

func (v *vrg) status() vrgStatus {
	var object struct {
		Status vrgStatus `json:"status"`
	}

	// As much as decodes is better than nothing.
	_ = decodePart(v.raw, &object)

	status := object.Status
	status.reported = status.ObservedGeneration > 0 || len(status.ProtectedPVCs) > 0
	status.ProtectedPVCs = slices.DeleteFunc(status.ProtectedPVCs, func(pvc protectedPVC) bool { return bool(pvc.Classless) })

	return status
}

func (v *vrg) key() Key {
	return Key{Kind: KindVRG, Namespace: v.Metadata.Namespace, Name: v.Metadata.Name}
}

func (val validator) liveVRG() []Finding {
	if val.New == nil {
		return val.vrgDeletion(decodeVRG(val.Old))
	}

	after := decodeVRG(val.New)
	faults := append(after.faults(), val.unknownProfiles(after)...)

	if val.Old == nil {
		return faults
	}

	before := decodeVRG(val.Old)
	faults = onlyNew(faults, append(before.faults(), val.unknownProfiles(before)...))

	changes := liveLatch(before, after, val.UserInfo)
	if before.managedByHub() && !val.UserInfo.actsForHub() && !slices.ContainsFunc(changes, Finding.refused) {
		changes = append(changes, irreversibleEdit(before, after, val.remedyFor(before, metadata{}))...)
	}

	return append(combine(val.withReprotect(changes, before, metadata{}), faults), val.protectionChanges(before, after, metadata{})...)
}

// faults returns what is wrong with a VRG whatever its earlier version and the other objects are.
func (v *vrg) faults() []Finding {
	faults := slices.Concat(v.sync.ambiguities(), v.async.ambiguities())

	if v.err != nil {
		faults = append(faults, malformedBy[ramen.VolumeReplicationGroup](v.raw, v.err))
	}

	state := v.Spec.ReplicationState
	if state == ramen.Primary || state == ramen.Secondary {
		return faults
	}

	advice := `write "primary" or "secondary"`
	if meant := ramen.ReplicationState(strings.ToLower(strings.TrimSpace(string(state)))); meant == ramen.Primary || meant == ramen.Secondary {
		advice = "write " + Quote(string(meant))
	}

	return append(faults, replicationState.at("spec.replicationState", "%s is not a state: %s", Quote(string(state)), advice).
		about(string(state)))
}

func (val validator) unknownProfiles(v *vrg) []Finding {
	config := val.inventory.config(wire.ClusterConfigMap, wire.HubConfigMap)
	if config != nil && config.err != nil {
		return nil
	}

	var faults []Finding

	for index, name := range v.Spec.S3Profiles {
		if !config.has(name) {
			faults = append(faults, vrgProfileUnknown.at(fmt.Sprintf("spec.s3Profiles[%d]", index),
				"S3 profile %s is unknown on this cluster: %s", Quote(name), config.describeProfiles()).about(name))
		}
	}

	return faults
}
