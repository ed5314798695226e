package rules

import (
	"slices"
	"time"

	"github.com/drlatch/drlatch/api/wire"
)

// Write is one request to change an object.
type Write struct {
	Kind string
	// Old and New are JSON. Old is nil for a create, and New for a delete.
	Old, New []byte
	Writer   Writer
	Now      time.Time
}

// Validate returns the faults that a write would add. A nil inventory stands for one that is not known yet, and leaves
// the contextual rules out.
func Validate(write Write, inventory *Inventory) []Finding {
	validate := map[string]func(judge) []Finding{
		KindVRG:       judge.liveVRG,
		KindWork:      judge.work,
		KindConfigMap: judge.configMap,
		KindDRCluster: judge.drCluster,
		KindDRPolicy:  judge.drPolicy,
		KindDRPC:      judge.drpc,
	}[write.Kind]
	if validate == nil || write.Old == nil && write.New == nil {
		return nil
	}

	return consult(write, inventory, validate)
}

// judge is a write in its context.
type judge struct {
	Write

	inventory *Inventory
}

func consult(write Write, inventory *Inventory, ask func(judge) []Finding) []Finding {
	known := inventory != nil
	if !known {
		inventory = &Inventory{}
	}

	inventory.lock.RLock()
	defer inventory.lock.RUnlock()

	findings := slices.DeleteFunc(ask(judge{write, inventory}), func(f Finding) bool { return !known && f.Rule.Contextual })
	if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Outcome == Refused }) {
		return findings
	}

	// A delete carries no object, so its override is the one that was set beforehand.
	if write.New == nil {
		return offerOverride(findings, nil, annotationsOf(write.Old))
	}

	return offerOverride(findings, annotationsOf(write.Old), annotationsOf(write.New))
}

func annotationsOf(raw []byte) map[string]string {
	var object struct {
		Metadata metadata `json:"metadata"`
	}

	// What does not decode has been reported.
	_ = wire.Decode(withoutStatus(raw), &object)

	return object.Metadata.Annotations
}
