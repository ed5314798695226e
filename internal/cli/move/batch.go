package move

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/cli/gitops"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/internal/tiers"
)

// batch is all that one command will do.
type batch struct {
	Action ramen.DRAction `json:"action"`
	// Site is the cluster being emptied, if the applications were chosen by that.
	Site string `json:"site,omitempty"`
	// Fence means that Site is fenced first.
	Fence bool    `json:"fence,omitempty"`
	Moves []*move `json:"moves"`

	selection readiness.Selection
	// hubStopped means that no operator was running at the end of the wait.
	hubStopped bool
	// goal is the progress bar's word for a move that is done, unless that is "moved".
	goal string
}

// single reports whether the user has named one application.
func (p *batch) single() bool {
	return p.selection.Name != ""
}

// emptiesSite reports whether nothing that is protected is meant to stay on Site.
func (p *batch) emptiesSite() bool {
	return p.Site != "" && (p.selection.Labels == nil || p.selection.Labels.Empty())
}

// stage is how far a move has got.
type stage string

const (
	// held means that a failback waits for the application to be ready.
	held    stage = "held"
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
	// GitOps names the tool that would undo the order, unless it is committed too.
	GitOps string `json:"gitOps,omitempty"`
	// Wave counts from 1, in the order in which the workloads start.
	Wave  int   `json:"wave,omitempty"`
	Stage stage `json:"stage"`
	// Note says why the move is stuck, or what it is waiting for.
	Note string `json:"note,omitempty"`

	app *readiness.Application
}

func planOne(action ramen.DRAction, app *readiness.Application, to string) (*batch, error) {
	m := planTo(action, app, to)
	if m.Stage == stuck {
		return nil, fmt.Errorf("%s cannot %s: %s", app.Key(), infinitive[action], m.Note)
	}

	return &batch{Action: action, Moves: []*move{m}, selection: readiness.One(app.Key())}, nil
}

func planEach(action ramen.DRAction, hub *readiness.Hub, selection readiness.Selection, to string) *batch {
	p := &batch{Action: action, selection: selection}
	for _, app := range hub.Select(selection) {
		p.Moves = append(p.Moves, planTo(action, app, to))
	}

	return p
}

// planTo decides a move to the cluster that the user has named, if any.
func planTo(action ramen.DRAction, app *readiness.Application, to string) *move {
	if to != "" && len(app.Clusters) > 0 && app.Cluster(to) == nil {
		note := fmt.Sprintf("cluster %q is not in DRPolicy %s: choose from %s", to, app.Policy, strings.Join(app.DRPolicy.Spec.DRClusters, ", "))

		return &move{Namespace: app.Namespace, Name: app.Name, From: app.Home, To: to, Stage: stuck, Note: note, app: app}
	}

	return planMove(action, app, cmp.Or(to, defaultTarget(action, app)), to != "")
}

// defaultTarget keeps to the action that is under way, so that repeating a command never turns it round.
func defaultTarget(action ramen.DRAction, app *readiness.Application) string {
	if app.UnderWay(action) {
		return cmp.Or(plan.Destination(app.DRPC), app.Peer)
	}

	return app.Peer
}

func planSite(action ramen.DRAction, hub *readiness.Hub, selection readiness.Selection, site string) (*batch, error) {
	p := &batch{Action: action, Site: site, Moves: []*move{}, selection: selection}

	for _, app := range hub.Select(selection) {
		// An application in the middle of an action depends on both its clusters, and one with no known home may too.
		if app.Home != site && (app.Cluster(site) == nil || app.Home != "" && !inAction(app)) {
			continue
		}

		m := planMove(action, app, app.Other(site), false)
		p.Moves = append(p.Moves, m)

		// A fence would also cut off the applications that -l leaves on the site.
		p.Fence = p.Fence || p.emptiesSite() && action == ramen.ActionFailover && m.Stage != stuck && app.Metro && !app.Cluster(site).Fenced
	}

	return p, p.requireCluster(hub, site)
}

// requireCluster keeps a mistyped cluster from passing for one that has nothing to move.
func (p *batch) requireCluster(hub *readiness.Hub, name string) error {
	known := make([]string, len(hub.DRClusters))
	for i := range hub.DRClusters {
		known[i] = hub.DRClusters[i].Name
	}

	if len(p.Moves) == 0 && !slices.Contains(known, name) {
		return fmt.Errorf("there is no DRCluster %q: this hub has [%s]", name, strings.Join(known, ", "))
	}

	return nil
}

func inAction(app *readiness.Application) bool {
	return app.UnderWay(ramen.ActionFailover) || app.UnderWay(ramen.ActionRelocate)
}

// planMove decides one move. Named means that the user chose the target.
func planMove(action ramen.DRAction, app *readiness.Application, to string, named bool) *move {
	m := &move{
		Namespace: app.Namespace, Name: app.Name, From: cmp.Or(app.Other(to), app.Home), To: to,
		Loses: loss(action, app, to), LastSync: app.LastSync, GitOps: gitops.Tool(app.DRPC), Stage: planned, app: app,
	}

	switch {
	case to != "" && app.UnderWay(action) && to == defaultTarget(action, app):
		m.Stage, m.Note = ordered, "waiting for "+app.WaitingFor
	case to != "" && to == app.Home && !inAction(app) && !app.Assessment.Unconfirmed:
		m.Stage = done
	case app.UnderWay(ramen.ActionRelocate) && plan.FinalSyncBegun(app.DRPC) && to != "" && to != plan.Destination(app.DRPC):
		m.weighCallOff(action, named)
	case action == ramen.ActionFailover:
		m.weighFailover(named)
	default:
		m.weighRelocation(named)
	}

	if m.Stage == planned {
		for _, risk := range app.RisksTo(to) {
			m.Risks = append(m.Risks, risk.Message)
		}
	}

	return m
}

const allTheSame = " (name a cluster with --to to order it all the same)"

// weighFailover lets no ill health veto a failover. But an order to a cluster that cannot take it would lie in wait
// until that cluster came back, so it is given only if the user names the cluster.
func (m *move) weighFailover(named bool) {
	for _, obstacle := range m.app.ObstaclesTo(m.To) {
		switch reason := obstacle.Reason; {
		case reason == plan.Disabling || reason == plan.PolicyMissing || reason == plan.NotDeployed:
			m.Stage, m.Note = stuck, obstacle.Message
		case reason == plan.NoCopy:
			m.Risks = append(m.Risks, obstacle.Message+", so the hub will wait for a sync")
		case reason == plan.LeftoverRestore:
			m.Risks = append(m.Risks, obstacle.Message+", so the hub will wait until it is deleted: the DRPC gives the command")
		case reason == readiness.NoHubOperator:
			m.Risks = append(m.Risks, obstacle.Message)
		case !named && m.Stage != stuck && (reason == plan.PlacementUnusable || !m.app.Cluster(m.To).CanHost()):
			m.Stage, m.Note = stuck, obstacle.Message+allTheSame
		default:
			m.Risks = append(m.Risks, obstacle.Message)
		}
	}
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

	if outcome.Status != metav1.ConditionTrue && !m.app.Cluster(m.From).Available {
		m.Risks = append(m.Risks, m.From+" is not available, so the hub will hold the application and give the way out")
	}
}

// weighRelocation refuses at any obstacle that would leave the workload down: a relocation stops it first. An
// application may really have no PVC, and an order can wait for the operator, so the user may insist on those two.
func (m *move) weighRelocation(named bool) {
	for _, obstacle := range m.app.ObstaclesTo(m.To) {
		switch {
		case obstacle.Reason != readiness.NoPVCs && obstacle.Reason != readiness.NoHubOperator:
			m.Stage, m.Note = stuck, obstacle.Message

			return
		case named:
			m.Risks = append(m.Risks, obstacle.Message)
		default:
			m.Stage, m.Note = stuck, obstacle.Message+allTheSame
		}
	}

	if source := m.app.Cluster(m.From); source != nil && !source.CanHost() {
		m.Stage, m.Note = stuck, m.From+" is down, fenced or retired, so there can be no final sync; a failover needs none"
	}
}

const nothing, everything = "nothing", "possibly everything"

func loss(action ramen.DRAction, app *readiness.Application, to string) string {
	switch {
	case to == app.Home && !app.UnderWay(ramen.ActionFailover):
		return nothing
	case app.Empty() || action == ramen.ActionFailover && app.MayLackData(to):
		return everything
	case action == ramen.ActionRelocate || app.Metro:
		return nothing
	case app.LastSync == nil:
		return everything
	default:
		return "the last " + duration.HumanDuration(app.SyncAge)
	}
}

// order returns the start order among the applications that are still to arrive.
func (p *batch) order() tiers.Order {
	var drpcs []*ramen.DRPlacementControl

	for _, m := range p.Moves {
		if m.Stage != done && m.Stage != stuck {
			drpcs = append(drpcs, m.app.DRPC)
		}
	}

	return tiers.Among(drpcs)
}

func (p *batch) sortIntoWaves() {
	waves := p.order().Waves()
	for _, m := range p.Moves {
		m.Wave = waves[m.app.Key()]
	}

	slices.SortStableFunc(p.Moves, func(a, b *move) int { return cmp.Compare(a.Wave, b.Wave) })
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

// confirm asks only if the plan changes anything.
func (p *batch) confirm(ctx context.Context, s *console.Session, change *console.Change) error {
	if !p.Fence && p.count(planned)+p.count(held) == 0 {
		return nil
	}

	return change.Confirm(ctx, s)
}
