package usage

import (
	"cmp"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/usage"
)

func printStatement(out *console.Printer, statement usage.Statement) {
	if len(statement.Lines) == 0 {
		out.Linef("Namespace %s has no snapshot usage.", statement.Namespace)
	}

	for i := range statement.Lines {
		out.Tree(lineTree(&statement.Lines[i]))
	}

	if len(statement.Budgets) == 0 {
		return
	}

	rows := make([]console.Row, len(statement.Budgets))
	for i, budget := range statement.Budgets {
		limit := console.Plain.Text("none")
		if budget.Limit != nil {
			limit = size(*budget.Limit)
		}

		rows[i].Cells = []console.Text{console.Plain.Text(budget.Quota), size(budget.Used), size(budget.Reserved), limit}
	}

	out.Blank()
	out.Table([]string{"QUOTA (ALL KINDS)", "USED", "RESERVED", "LIMIT"}, rows)
}

func size(bytes int64) console.Text {
	return console.Plain.Text(string(cns.QuantityOf(bytes)))
}

func lineTree(line *usage.Line) console.Node {
	title := console.Strong.Sprintf("%s: recorded %s, recomputed %s",
		line.Name, cmp.Or(line.Recorded, "nothing"), cns.QuantityOf(line.Recomputed))

	switch {
	case line.Missing:
		title = console.Bad.Sprintf("%s of policy %q: missing, recomputed %s", line.Name, line.Policy, cns.QuantityOf(line.Recomputed))
	case line.Drift.Bytes > 0:
		title = console.Bad.Sprintf("%s (%s too high)", title.Words, cns.QuantityOf(line.Drift.Bytes))
	case line.Drift.Bytes < 0:
		title = console.Bad.Sprintf("%s (%s too low)", title.Words, cns.QuantityOf(-line.Drift.Bytes))
	}

	root := title.WithChildren()
	add := func(text console.Text) { root.Children = append(root.Children, text.WithChildren()) }

	if line.Drift.Flag {
		add(console.Bad.Sprintf("annotation %s is out of date", cns.AnnotationMissingSnapshotCapacity))
	}

	var empty int

	for _, charge := range line.Volumes {
		switch {
		case charge.Unknown:
			add(console.Caution.Sprintf("%s: unknown, counted as %s", charge.Volume, cns.QuantityOf(charge.Bytes)))
		case charge.Bytes > 0:
			add(console.Plain.Sprintf("%s: %s", charge.Volume, cns.QuantityOf(charge.Bytes)))
		default:
			empty++
		}
	}

	if empty > 0 {
		add(console.Plain.Sprintf("%s without snapshots", console.Count(empty, "volume")))
	}

	return root
}
