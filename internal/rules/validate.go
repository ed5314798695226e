package rules

import (
	"slices"
	"time"

	"github.com/drlatch/drlatch/api/wire"
)

// Request is one request to change an object.
type Request struct {
	Kind string
	// Old and New are JSON. Old is nil for a create, and New for a delete.
	Old, New []byte
	UserInfo UserInfo
	Now      time.Time
}

// Validate returns the faults that a write would add. A nil inventory stands for one that is not known yet, and leaves
// the contextual rules out.
func Validate(write Request, inventory *Inventory) []Finding {
	validate := map[string]func(validator) []Finding{
		KindVRG:       validator.liveVRG,
		KindWork:      validator.work,
		KindConfigMap: validator.configMap,
		KindDRCluster: validator.drCluster,
		KindDRPolicy:  validator.drPolicy,
		KindDRPC:      validator.drpc,
	}[write.Kind]
	if validate == nil || write.Old == nil && write.New == nil {
		return nil
	}

	return evaluate(write, inventory, validate)
}

// validator is a write in its context.
type validator struct {
	Request

	inventory *Inventory
}

func evaluate(write Request, inventory *Inventory, ask func(validator) []Finding) []Finding {
	known := inventory != nil
	if !known {
		inventory = &Inventory{}
	}

	inventory.lock.RLock()
	defer inventory.lock.RUnlock()

	findings := slices.DeleteFunc(ask(validator{write, inventory}), func(f Finding) bool { return !known && f.Rule.Contextual })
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
