package storageusage

import (
	"cmp"
	"math"
	"strconv"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/usage"
)

func printOne(out *console.Printer, one statement) {
	if len(one.Lines) == 0 {
		out.Linef("Namespace %s has no snapshot usage.", one.Namespace)
	}

	for i := range one.Lines {
		out.Tree(lineTree(&one.Lines[i]))
	}

	printBudgets(out, one.Budgets, false)
	printLeftOut(out, one)
}

func printAll(out *console.Printer, statements []statement) {
	if len(statements) == 0 {
		out.Linef("No namespace has snapshot usage.")

		return
	}

	var (
		rows    []console.Row
		budgets []usage.Budget
	)

	for _, one := range statements {
		budgets = append(budgets, one.Budgets...)

		for i := range one.Lines {
			line := &one.Lines[i]
			recorded, recomputed := figures(line)
			cells := console.Cells(one.Namespace, line.Name, recorded, recomputed)
			rows = append(rows, console.Row{Cells: cells, Note: console.Bad.Text(fault(line))})
		}
	}

	out.Table([]string{"NAMESPACE", "SNAPSHOT USAGE", "RECORDED", "RECOMPUTED"}, rows)
	printBudgets(out, budgets, true)
	printLeftOut(out, statements[0])
}

func printLeftOut(out *console.Printer, one statement) {
	if one.LeftOut != "" {
		out.Blank()
		out.Line(console.Caution.Text(one.LeftOut))
	}
}

func printBudgets(out *console.Printer, budgets []usage.Budget, withNamespace bool) {
	if len(budgets) == 0 {
		return
	}

	first := 1
	if withNamespace {
		first = 0
	}

	rows := make([]console.Row, len(budgets))

	for i, budget := range budgets {
		unit := unitOf(budget.Used)
		used := unit.spell(budget.Used) + ", no limit"

		if budget.Limit != nil {
			unit = unitOf(*budget.Limit)
			used = unit.spell(budget.Used) + " of " + unit.spell(*budget.Limit)
		}

		rows[i].Cells = console.Cells(budget.Namespace, budget.Quota, used, unit.spell(budget.Reserved))[first:]
	}

	out.Blank()
	out.Table([]string{"NAMESPACE", "QUOTA (ALL KINDS)", "USED", "RESERVED"}[first:], rows)
}

// unit is a power of 1024. Sizes that are read side by side are spelled in the same one.
type unit int

var suffixes = []string{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}

func unitOf(bytes int64) unit {
	var u unit
	for ; bytes >= 1024; bytes /= 1024 {
		u++
	}

	return u
}

// spell rounds to two decimals, but never to zero.
func (u unit) spell(bytes int64) string {
	switch rounded := math.Round(float64(bytes)/math.Pow(1024, float64(u))*100) / 100; {
	case bytes == 0:
		return "0"
	case rounded == 0:
		return "<0.01" + suffixes[u]
	default:
		return strconv.FormatFloat(rounded, 'f', -1, 64) + suffixes[u]
	}
}

func unitOfLine(line *usage.Line) unit {
	recorded, _ := line.Recorded.Bytes()

	return unitOf(max(recorded, line.Recomputed))
}

// figures are empty where there is none to give.
func figures(line *usage.Line) (recorded, recomputed string) {
	recorded = string(line.Recorded)
	if bytes, readable := line.Recorded.Bytes(); readable {
		recorded = unitOfLine(line).spell(bytes)
	}

	if !line.Unchecked {
		recomputed = unitOfLine(line).spell(line.Recomputed)
	}

	return recorded, recomputed
}

func fault(line *usage.Line) string {
	switch drift := line.Drift.Bytes; {
	case line.Missing:
		return "missing"
	case drift > 0:
		return unitOfLine(line).spell(drift) + " too high"
	case drift < 0:
		return unitOfLine(line).spell(-drift) + " too low"
	case line.Drift.Flag:
		return "its annotation is out of date"
	default:
		return ""
	}
}

func lineTitle(line *usage.Line) console.Text {
	recorded, recomputed := figures(line)
	title := console.Strong.Sprintf("%s: recorded %s", line.Name, cmp.Or(recorded, "nothing"))

	switch {
	case line.Missing:
		return console.Bad.Sprintf("%s of policy %q: missing, recomputed %s", line.Name, line.Policy, recomputed)
	case line.Drift.Bytes != 0:
		return console.Bad.Sprintf("%s, recomputed %s (%s)", title.Words, recomputed, fault(line))
	case !line.Unchecked:
		title.Words += ", recomputed " + recomputed
	}

	return title
}

func lineTree(line *usage.Line) console.Node {
	root := lineTitle(line).WithChildren()
	add := func(text console.Text) { root.Children = append(root.Children, text.WithChildren()) }

	if line.Drift.Flag {
		add(console.Bad.Sprintf("annotation %s is out of date", cns.AnnotationMissingSnapshotCapacity))
	}

	var empty int

	for _, charge := range line.Volumes {
		switch name, size := cmp.Or(charge.PVC, "volume "+charge.Volume), unitOfLine(line).spell(charge.Bytes); {
		case charge.Unknown:
			add(console.Caution.Sprintf("%s: unknown, counted as %s", name, size))
		case charge.Bytes > 0:
			add(console.Plain.Sprintf("%s: %s", name, size))
		default:
			empty++
		}
	}

	if empty > 0 {
		add(console.Plain.Sprintf("%s without snapshots", console.Count(empty, "volume")))
	}

	return root
}
