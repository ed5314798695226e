package move

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
)

// batch is all that one command will do.
type batch struct {
	Action ramen.DRAction `json:"action"`
	// Site is the cluster being emptied, or empty for a plan of one application.
	Site string `json:"site,omitempty"`
	// Fence means that Site is fenced first.
	Fence bool    `json:"fence,omitempty"`
	Moves []*move `json:"moves"`
}

// stage is how far a move has got.
type stage string

const (
	planned stage = "planned"
	ordered stage = "ordered"
	done    stage = "done"
	// stuck means that the move cannot be ordered, or will not happen as it was.
	stuck stage = "stuck"
)

// move is one application's part in a plan.
type move struct {
	Namespace string       `json:"namespace"`
	Name      string       `json:"name"`
	From      string       `json:"from"`
	To        string       `json:"to"`
	Loses     string       `json:"loses"`
	LastSync  *metav1.Time `json:"lastSync,omitempty"`
	Risks     []string     `json:"risks,omitempty"`
	// CallsOff is what the hub will do about the relocation that this move calls off, if there is one.
	CallsOff string `json:"callsOff,omitempty"`
	Stage    stage  `json:"stage"`
	// Note says why the move is stuck, or what it is waiting for.
	Note string `json:"note,omitempty"`

	app *readiness.Application
}

func planOne(action ramen.DRAction, app *readiness.Application, to string) (*batch, error) {
	if to != "" && len(app.Sites) > 0 && app.Site(to) == nil {
		return nil, fmt.Errorf("cluster %q is not in DRPolicy %s: choose from %s",
			to, app.Policy, strings.Join(app.DRPolicy.Spec.DRClusters, ", "))
	}

	m := planMove(action, app, cmp.Or(to, defaultTarget(action, app)), to != "")
	if m.Stage == stuck {
		return nil, fmt.Errorf("%s cannot %s: %s", app.Key(), infinitive[action], m.Note)
	}

	return &batch{Action: action, Moves: []*move{m}}, nil
}

// defaultTarget keeps to the action that is under way, so that repeating a command never turns it round.
func defaultTarget(action ramen.DRAction, app *readiness.Application) string {
	if app.UnderWay(action) {
		return cmp.Or(plan.Destination(app.DRPC), app.Peer)
	}

	return app.Peer
}

func planSite(action ramen.DRAction, hub *readiness.Hub, site string) (*batch, error) {
	var known []string
	for i := range hub.DRClusters {
		known = append(known, hub.DRClusters[i].Name)
	}

	p := &batch{Action: action, Site: site, Moves: []*move{}}

	for _, app := range hub.Applications() {
		// An application in the middle of an action depends on both its clusters, and one with no known home may too.
		if app.Home != site && (app.Site(site) == nil || app.Home != "" && !inAction(app)) {
			continue
		}

		m := planMove(action, app, app.Other(site), false)
		p.Moves = append(p.Moves, m)
		p.Fence = p.Fence || action == ramen.ActionFailover && m.Stage != stuck && app.Metro && !app.Site(site).Fenced
	}

	if len(p.Moves) == 0 && !slices.Contains(known, site) {
		return nil, fmt.Errorf("there is no DRCluster %q: this hub has [%s]", site, strings.Join(known, ", "))
	}

	return p, nil
}

func inAction(app *readiness.Application) bool {
	return app.UnderWay(ramen.ActionFailover) || app.UnderWay(ramen.ActionRelocate)
}

// planMove decides one move. Named means that the user chose the target.
func planMove(action ramen.DRAction, app *readiness.Application, to string, named bool) *move {
	m := &move{
		Namespace: app.Namespace, Name: app.Name, From: cmp.Or(app.Other(to), app.Home), To: to,
		Loses: loss(action, app, to), LastSync: app.LastSync, Stage: planned, app: app,
	}

	switch {
	case to != "" && app.UnderWay(action) && to == defaultTarget(action, app):
		m.Stage, m.Note = ordered, "waiting for "+app.WaitingFor
	case to != "" && to == app.Home && !inAction(app) && !app.Assessment.Unconfirmed:
		m.Stage = done
	case inFinalSync(app) && to != "" && to != plan.Destination(app.DRPC):
		m.weighCallOff(action, named)
	case action == ramen.ActionFailover:
		m.weighFailover(named)
	default:
		m.weighRelocation()
	}

	return m
}

// weighFailover lets no ill health veto a failover. But an order to a cluster that cannot take it would lie in wait
// until that cluster came back, so it is given only if the user names the cluster.
func (m *move) weighFailover(named bool) {
	for _, obstacle := range m.app.ObstaclesTo(m.To) {
		switch reason := obstacle.Reason; {
		case reason == plan.Disabling || reason == plan.PolicyMissing || reason == plan.NotDeployed:
			m.Stage, m.Note = stuck, obstacle.Message
		case reason == plan.NoCopy:
			m.Risks = append(m.Risks, obstacle.Message+", so the hub will wait for a sync")
		case !named && m.Stage != stuck && (reason == plan.PlacementUnusable || !m.app.Site(m.To).CanHost()):
			m.Stage, m.Note = stuck, obstacle.Message+" (name a cluster with --to to order it all the same)"
		default:
			m.Risks = append(m.Risks, obstacle.Message)
		}
	}
}

// inFinalSync reports whether a relocation has got far enough that calling it off has consequences.
func inFinalSync(app *readiness.Application) bool {
	return app.UnderWay(ramen.ActionRelocate) && (app.Phase == ramen.Relocating || app.Progression == ramen.ProgressionPreparingFinalSync)
}

// weighCallOff passes on what the hub says it will do. A hub that does not say would end the final sync at once.
func (m *move) weighCallOff(action ramen.DRAction, named bool) {
	outcome := meta.FindStatusCondition(m.app.DRPC.Status.Conditions, wire.ConditionReversible)
	if outcome == nil {
		const harm = "its relocation is in the final sync, and this hub could destroy its volumes if that is called off"

		if action == ramen.ActionFailover && named {
			m.Loses, m.Risks = everything, append(m.Risks, harm)
		} else {
			m.Stage, m.Note = stuck, harm+": let it finish"
		}

		return
	}

	m.CallsOff, m.Loses = outcome.Message, nothing

	if action == ramen.ActionFailover && outcome.Reason == wire.ReasonMustFinish {
		m.Loses = "what is written on " + m.From + " meanwhile"
	}

	if outcome.Status != metav1.ConditionTrue && !m.app.Site(m.From).Available {
		m.Risks = append(m.Risks, m.From+" is not available, so the hub will hold the application and give the way out")
	}
}

// weighRelocation refuses at any obstacle: a relocation stops the workload first, and would leave it down.
func (m *move) weighRelocation() {
	if obstacles := m.app.ObstaclesTo(m.To); len(obstacles) > 0 {
		m.Stage, m.Note = stuck, obstacles[0].Message
	} else if source := m.app.Site(m.From); source != nil && !source.CanHost() {
		m.Stage, m.Note = stuck, m.From+" is down, fenced or retired, so there can be no final sync; a failover needs none"
	}
}

const nothing, everything = "nothing", "possibly everything"

func loss(action ramen.DRAction, app *readiness.Application, to string) string {
	switch {
	case action == ramen.ActionRelocate || app.Metro || app.Empty() || to == app.Home && !app.UnderWay(ramen.ActionFailover):
		return nothing
	case app.LastSync == nil:
		return everything
	default:
		return "the last " + duration.HumanDuration(app.SyncAge)
	}
}

func (p *batch) count(s stage) int {
	var n int

	for _, m := range p.Moves {
		if m.Stage == s {
			n++
		}
	}

	return n
}

func (p *batch) changesAnything() bool {
	return p.Fence || p.count(planned) > 0
}
