package move

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
)

var (
	infinitive = map[ramen.DRAction]string{ramen.ActionFailover: "fail over", ramen.ActionRelocate: "relocate"}
	imperative = map[ramen.DRAction]string{ramen.ActionFailover: "Fail over", ramen.ActionRelocate: "Relocate"}
)

func (p *batch) print(s *console.Session) {
	if p.single() {
		p.printOne(s)
	} else {
		p.printTable(s)
	}

	for _, m := range p.Moves {
		if m.GitOps != "" && m.Stage != done && m.Stage != stuck {
			s.Line(console.Caution.Sprintf("%s is applied by %s, which could undo this. Commit to its DRPC's spec:", m.app.Key(), m.GitOps))
			s.Command("  ", "action: "+string(p.Action))
			s.Command("  ", targetField[p.Action]+": "+m.To)

			if m.app.DRPC.Spec.DryRun {
				s.Command("  ", "dryRun: false")
			}
		}
	}
}

func (p *batch) printOne(s *console.Session) {
	m := p.Moves[0]
	if m.Stage == done {
		return
	}

	if m.Stage == ordered {
		s.Linef("%s has already been ordered to %s to %s.", m.app.Key(), infinitive[p.Action], m.To)
	} else {
		s.Line(console.Strong.Sprintf("%s %s from %s to %s.", imperative[p.Action], m.app.Key(), m.From, m.To))
		s.Indented("  ", m.describeLoss(p.Action))
	}

	if earlier := m.app.DRPC.Annotations[wire.AnnotationAfter]; earlier != "" {
		s.Indented("  ", console.Plain.Sprintf("It starts after those of these that are moving too, or are left on a lost cluster: %s", earlier))
	}

	for _, risk := range m.Risks {
		s.Indented("  ", console.Bad.Sprintf("It may not succeed: %s.", risk))
	}

	if p.Action == ramen.ActionFailover && m.app.NeedsFence() && m.To != m.app.Home {
		s.Indented("  ", console.Caution.Sprintf("The hub will wait until %s is fenced, which cuts all its workloads off from storage:", m.From))
		s.Command("    ", s.Fence(m.From, ramen.ClusterFenceStateFenced))
	}
}

func (m *move) describeLoss(action ramen.DRAction) console.Text {
	switch {
	case m.CallsOff != "":
		return console.Caution.Sprintf("%s. It loses %s.", m.CallsOff, m.Loses)
	case m.Loses == everything && m.app.Empty():
		return console.Bad.Text("It loses the data of any PVC that it has: none is protected.")
	case action == ramen.ActionRelocate:
		return console.Plain.Sprintf("It loses nothing, and is down from its final sync until it starts on %s.", m.To)
	case m.Loses == nothing:
		return console.Plain.Text("It loses nothing.")
	case m.Loses == everything && (m.LastSync != nil || m.app.Metro):
		return console.Bad.Sprintf("It loses %s.", m.Loses)
	case m.LastSync == nil:
		return console.Bad.Sprintf("It loses %s: no sync is on record.", m.Loses)
	default:
		return console.Caution.Sprintf("It loses up to %s of writes: all since the sync at %s.", m.Loses, m.LastSync.UTC().Format(time.RFC3339))
	}
}

func (p *batch) printTable(s *console.Session) {
	if len(p.Moves) == 0 {
		return
	}

	rows := make([]console.Row, len(p.Moves))

	for i, m := range p.Moves {
		risks := m.Risks
		if p.Action == ramen.ActionFailover && !p.Fence && m.app.NeedsFence() {
			risks = append(slices.Clone(risks), "it will wait until "+m.From+" is fenced")
		}

		loses, note := m.Loses, console.Bad.Text(strings.Join(risks, "; "))

		switch m.Stage {
		case stuck:
			loses, note = "", console.Bad.Sprintf("skipped: %s", m.Note)
		case held:
			note = console.Caution.Sprintf("not ready yet: %s", m.Note)
		case ordered, done:
			note = console.Plain.Sprintf("already %s", m.Stage)
		}

		rows[i] = console.Row{Cells: console.Cells(m.Namespace, m.Name, m.To, loses), Note: note}
	}

	p.printInWaves(s, []string{"NAMESPACE", "NAME", "TO", "LOSES"}, rows)

	if p.Fence {
		s.Line(console.Caution.Sprintf("Fence %s first, which cuts all its workloads off from storage.", p.Site))
	}

	if n := p.count(planned) + p.count(held); n > 0 {
		s.Line(console.Strong.Sprintf("%s %s from %s.", imperative[p.Action], console.Count(n, "application"), p.source()))
	}
}

// printInWaves prints a row for each move, and its wave if there are several.
func (p *batch) printInWaves(s *console.Session, headings []string, rows []console.Row) {
	if p.Moves[len(p.Moves)-1].Wave > 1 {
		headings = slices.Insert(headings, 0, "WAVE")

		for i, m := range p.Moves {
			rows[i].Cells = slices.Insert(rows[i].Cells, 0, console.Plain.Text(strings.TrimPrefix(strconv.Itoa(m.Wave), "0")))
		}
	}

	s.Table(headings, rows)
	s.Blank()
}

func (p *batch) source() string {
	if p.Site != "" || slices.ContainsFunc(p.Moves, func(m *move) bool { return m.From != p.Moves[0].From }) {
		return cmp.Or(p.Site, "their clusters")
	}

	return p.Moves[0].From
}

// afterwards says what becomes of the orders once the command has stopped waiting.
func (p *batch) afterwards() string {
	if p.hubStopped {
		return "nothing will happen until a hub operator runs"
	}

	if p.count(held) > 0 {
		return "those that are held have no order yet, so run this again"
	}

	return "the hub carries on"
}

// summarize says how the plan ended, and returns an error if any move fell short. waitErr is why the wait was cut off.
func (p *batch) summarize(s *console.Session, waited bool, waitErr error) error {
	if p.single() {
		return p.summarizeOne(s, waitErr)
	}

	stragglers := p.printStragglers(s, waited)
	if stragglers == 0 {
		switch n := p.count(ordered); {
		case n > 0:
			s.Linef("Ordered %s to %s.", console.Count(n, "application"), infinitive[p.Action])
		case p.emptiesSite():
			s.Line(console.Good.Sprintf("No protected application is left on %s.", p.Site))
		default:
			s.Line(console.Good.Sprintf("%s arrived.", console.Count(len(p.Moves), "application")))
		}

		return s.Err()
	}

	err := fmt.Errorf("%d of %s did not leave %s", stragglers, console.Count(len(p.Moves), "application"), p.source())
	if waitErr != nil {
		return fmt.Errorf("%w: %w; %s", waitErr, err, p.afterwards())
	}

	return err
}

// printStragglers lists the moves that fell short, and returns how many they are.
func (p *batch) printStragglers(s *console.Session, waited bool) int {
	var rows []console.Row

	for _, m := range p.Moves {
		if m.Stage != done && (waited || m.Stage != ordered) {
			cells := append(console.Cells(m.Namespace, m.Name), console.Bad.Text(string(m.Stage)))
			rows = append(rows, console.Row{Cells: cells, Note: console.Plain.Text(m.Note)})
		}
	}

	if len(rows) > 0 {
		s.Blank()
		s.Table([]string{"NAMESPACE", "STRAGGLER", "STATE"}, rows)
	}

	return len(rows)
}

func (p *batch) summarizeOne(s *console.Session, waitErr error) error {
	switch m := p.Moves[0]; {
	case m.Stage == stuck:
		return fmt.Errorf("%s: %s", m.app.Key(), m.Note)
	case waitErr != nil:
		return fmt.Errorf("%w: %s is %s; %s", waitErr, m.app.Key(), m.Note, p.afterwards())
	case m.Stage == done:
		s.Line(console.Good.Sprintf("%s runs on %s.", m.app.Key(), m.To))
	default:
		s.Linef("Ordered. To follow it:")
		s.Command("  ", s.Drlatch("status", m.Name, "-n", m.Namespace))
	}

	return s.Err()
}
