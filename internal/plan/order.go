package plan

import (
	"cmp"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// order is what a DRPC asks for, or what the VRGs show was last asked for.
type order struct {
	action  ramen.DRAction
	cluster string
	dryRun  bool
}

func orderOf(drpc *ramen.DRPlacementControl) order {
	spec := &drpc.Spec
	if spec.Action == ramen.ActionFailover {
		return order{spec.Action, cmp.Or(spec.FailoverCluster, drpc.Annotations[wire.AnnotationSurvivor]), spec.DryRun}
	}

	return order{spec.Action, spec.PreferredCluster, spec.DryRun}
}

func (o order) String() string {
	words := fmt.Sprintf("%s to %q", cmp.Or(o.action, "Deploy"), o.cluster)
	if o.dryRun {
		return words + " as a dry run"
	}

	return words
}

// patch returns the merge patch that makes a DRPC give this order.
func (o order) patch() string {
	action, field := "null", "preferredCluster"
	if o.action != "" {
		action = fmt.Sprintf("%q", o.action)
	}

	if o.action == ramen.ActionFailover {
		field = "failoverCluster"
	}

	return fmt.Sprintf(`{"spec":{"action":%s,%q:%q,"dryRun":%t}}`, action, field, o.cluster, o.dryRun)
}

func (p *planner) command(o order) string {
	return fmt.Sprintf("kubectl patch drpc %s -n %s --type merge -p '%s'", p.DRPC.Name, p.DRPC.Namespace, o.patch())
}

// order returns the DRPC's order, with an empty failoverCluster resolved.
func (p *planner) order() order {
	o := orderOf(p.DRPC)
	if o.action == ramen.ActionFailover && p.DRPC.Spec.FailoverCluster == "" && p.site(o.cluster) == nil {
		o.cluster = p.survivor()
	}

	return o
}

func (p *planner) destination() *Site {
	return p.site(p.order().cluster)
}

// survivor chooses the target of a failover that names none.
func (p *planner) survivor() string {
	home := p.home()
	if home != nil && home.Available && home.Order.Spec.Action == ramen.VRGActionFailover && !p.DRPC.Spec.DryRun {
		// Clearing the field after a failover must not order another.
		return home.Name
	}

	lost := cmp.Or(home,
		p.find(func(s *Site) bool { return !s.Available }),
		p.site(p.DRPC.Annotations[wire.AnnotationLastCluster]))
	if lost == nil || p.peer(lost) == nil {
		return ""
	}

	return p.peer(lost).Name
}

// checkOrder says what is wrong with the order, if anything.
func (p *planner) checkOrder() string {
	spec, field := &p.DRPC.Spec, "preferredCluster"
	if spec.Action == ramen.ActionFailover {
		field = "failoverCluster"
	}

	switch {
	case spec.DryRun && spec.Action != ramen.ActionFailover:
		return "spec.dryRun is for the action Failover alone"
	case p.destination() != nil, spec.Action == "" && (p.deployed() || p.Placement.Current != ""):
		return ""
	default:
		return fmt.Sprintf("spec.%s is %q: set it to %s or %s, the clusters of DRPolicy %s",
			field, p.order().cluster, p.sites[0].Name, p.sites[1].Name, p.Policy.Name)
	}
}
