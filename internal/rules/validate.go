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
	// Manifest is the file whose application turns Old into New. Only `drlatch check` knows it.
	Manifest []byte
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

		KindPlacement:     validator.placement,
		KindPlacementRule: validator.placement,
		KindSecret:        validator.secret,
	}[write.Kind]
	if validate == nil || write.Old == nil && write.New == nil {
		return nil
	}

	return evaluate(write, inventory, validate)
}

// validator holds a request, and the other objects that rules compare it with.
type validator struct {
	Request

	inventory *Inventory
}

// unlessRestored admits an update by which Velero restores a backup over an older one, as on a passive hub. Each restore
// puts its own name in a label.
func (val validator) unlessRestored(findings []Finding) []Finding {
	if len(findings) == 0 || val.Old == nil || val.New == nil {
		return findings
	}

	if restore := metadataOf(val.New).Labels[wire.LabelRestored]; restore != "" && restore != metadataOf(val.Old).Labels[wire.LabelRestored] {
		return downgradeToWarning(findings, "a backup is being restored")
	}

	return findings
}

func evaluate(write Request, inventory *Inventory, ask func(validator) []Finding) []Finding {
	known := inventory != nil
	if !known {
		inventory = &Inventory{}
	}

	inventory.lock.RLock()
	defer inventory.lock.RUnlock()

	findings := slices.DeleteFunc(ask(validator{write, inventory}), func(f Finding) bool { return !known && f.Rule.Contextual })
	if !slices.ContainsFunc(findings, Finding.refused) {
		return findings
	}

	// A deletion carries no new object, so its override is the annotation that was set beforehand.
	if write.New == nil {
		return markOverridable(findings, nil, metadataOf(write.Old).Annotations)
	}

	return markOverridable(findings, metadataOf(write.Old).Annotations, metadataOf(write.New).Annotations)
}
