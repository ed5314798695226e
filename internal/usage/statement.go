package usage

import (
	"cmp"
	"slices"

	"github.com/drlatch/drlatch/api/cns"
)

// Statement explains a namespace's snapshot usage.
type Statement struct {
	Namespace string   `json:"namespace"`
	Lines     []Line   `json:"usages"`
	Budgets   []Budget `json:"quotas"`
}

// Line is one snapshot usage beside the volumes that are charged to it.
type Line struct {
	Account

	Name string `json:"name"`
	// Missing means that the volumes have something to record, and the usage does not exist.
	Missing bool `json:"missing,omitempty"`
	// Unchecked means that the volumes could not be read, so that Recomputed and Drift say nothing.
	Unchecked bool `json:"unchecked,omitempty"`
	// Recorded is the usage's own figure, as it is spelled there.
	Recorded   cns.Quantity `json:"recorded,omitempty"`
	Recomputed int64        `json:"recomputedBytes"`
	Drift      Drift        `json:"drift"`
	Volumes    []Charge     `json:"volumes"`
}

// Charge is one volume's part in a Line.
type Charge struct {
	Size

	Volume string `json:"name"`
	// PVC is empty if no PersistentVolume ties the volume to one.
	PVC string `json:"pvc,omitempty"`
}

// StatementOf draws up a namespace's statement from its usages and quotas, and the volumes of any namespace.
func StatementOf(namespace string, volumes []cns.VolumeInfo, usages []cns.StoragePolicyUsage, quotas []cns.StoragePolicyQuota) Statement {
	charged := map[Account][]cns.VolumeInfo{}

	for i := range volumes {
		if account, ok := ChargedTo(&volumes[i]); ok && account.Namespace == namespace {
			charged[account] = append(charged[account], volumes[i])
		}
	}

	lines, recorded := []Line{}, map[Account]bool{}

	for i := range usages {
		if account, ok := RecordedBy(&usages[i]); ok {
			line, total := lineOf(account, charged[account])
			line.Name, line.Recorded, line.Drift = usages[i].Name, usages[i].Status.QuotaUsage.Used, total.DriftOf(&usages[i])
			lines, recorded[account] = append(lines, line), true
		}
	}

	for account, volumes := range charged {
		if line, total := lineOf(account, volumes); !recorded[account] && !total.Empty() {
			line.Name, line.Missing = account.UsageName(), true
			lines = append(lines, line)
		}
	}

	slices.SortFunc(lines, func(a, b Line) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Policy, b.Policy)) })

	return Statement{Namespace: namespace, Lines: lines, Budgets: Budgets(quotas, usages)}
}

// lineOf lists the volumes largest first.
func lineOf(account Account, volumes []cns.VolumeInfo) (Line, Total) {
	total := Sum(volumes)

	line := Line{Account: account, Recomputed: total.Bytes, Volumes: make([]Charge, len(volumes))}
	for i := range volumes {
		line.Volumes[i] = Charge{Size: SizeOf(&volumes[i]), Volume: volumes[i].Name}
	}

	slices.SortFunc(line.Volumes, func(a, b Charge) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Volume, b.Volume)) })

	return line, total
}
