package unprotected

import (
	"fmt"

	"github.com/drlatch/drlatch/internal/cli/console"
)

// reason is why a PVC is not protected.
type reason string

const (
	noDRPC      reason = "NoDRPC"
	notSelected reason = "NotSelected"
	noPeerClass reason = "NoPeerClass"
	// notReplicated is a PVC that its DRPC selects, and that its VRG has not taken up or is stalled on.
	notReplicated reason = "NotReplicated"
)

var inWords = map[reason]string{
	noDRPC: "no DRPC", notSelected: "not selected", noPeerClass: "class has no peer", notReplicated: "not replicated",
}

type report struct {
	Items []namespace `json:"items"`
	// The totals count PVCs.
	Unprotected int `json:"unprotected"`
	Protected   int `json:"protected"`
	Excused     int `json:"excused"`
}

// namespace is one that has unprotected PVCs on a cluster.
type namespace struct {
	Cluster string `json:"cluster"`
	Name    string `json:"namespace"`
	PVCs    []pvc  `json:"pvcs"`
	Next    []step `json:"next"`
}

type pvc struct {
	Name   string `json:"name"`
	Size   string `json:"size"`
	Class  string `json:"storageClassName"`
	Reason reason `json:"reason"`
}

// step is a remedy, whose commands are run in order.
type step struct {
	Why      string   `json:"why"`
	Commands []string `json:"commands"`
}

func (r *report) print(out *console.Printer) {
	var rows []console.Row

	for _, item := range r.Items {
		for _, claim := range item.PVCs {
			cells := console.Cells(item.Cluster, item.Name, claim.Name, claim.Size, claim.Class, inWords[claim.Reason])
			rows = append(rows, console.Row{Cells: cells})
		}
	}

	if len(rows) > 0 {
		out.Table([]string{"CLUSTER", "NAMESPACE", "PVC", "SIZE", "CLASS", "WHY"}, rows)
		out.Blank()
	}

	for _, item := range r.Items {
		for _, next := range item.Next {
			out.Linef("%s on %s: %s:", item.Name, item.Cluster, next.Why)

			for _, command := range next.Commands {
				out.Command("  ", command)
			}
		}
	}

	total := console.Good.Text("")
	if r.Unprotected > 0 {
		total.Style = console.Caution

		out.Blank()
	}

	total.Words = fmt.Sprintf("%s unprotected, %d protected, %d excused.", console.Count(r.Unprotected, "PVC"), r.Protected, r.Excused)
	out.Line(total)
}
