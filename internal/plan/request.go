package plan

import (
	"cmp"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

// request is what a DRPC asks for, or what the VRGs show was last asked for.
type request struct {
	action  ramen.DRAction
	cluster string
	dryRun  bool
}

func requestOf(drpc *ramen.DRPlacementControl) request {
	spec := &drpc.Spec
	if spec.Action == ramen.ActionFailover {
		return request{spec.Action, cmp.Or(spec.FailoverCluster, drpc.Annotations[wire.AnnotationSurvivor]), spec.DryRun}
	}

	return request{spec.Action, spec.PreferredCluster, spec.DryRun}
}

// String is stored in the annotation paused-order. A DRPC that an earlier release paused would take any other wording
// for a new action, and carry it out.
func (r request) String() string {
	words := fmt.Sprintf("%s to %q", cmp.Or(r.action, "Deploy"), r.cluster)
	if r.dryRun {
		return words + " as a dry run"
	}

	return words
}

func (r request) inWords() string {
	switch {
	case r.dryRun:
		return fmt.Sprintf("a test failover to %q", r.cluster)
	case r.action == ramen.ActionFailover:
		return fmt.Sprintf("a failover to %q", r.cluster)
	case r.action == ramen.ActionRelocate:
		return fmt.Sprintf("a relocation to %q", r.cluster)
	default:
		return fmt.Sprintf("a first deployment on %q", r.cluster)
	}
}

// patch returns the merge patch that makes a DRPC ask for this.
func (r request) patch() string {
	action, field := "null", "preferredCluster"
	if r.action != "" {
		action = fmt.Sprintf("%q", r.action)
	}

	if r.action == ramen.ActionFailover {
		field = "failoverCluster"
	}

	return fmt.Sprintf(`{"spec":{"action":%s,%q:%q,"dryRun":%t}}`, action, field, r.cluster, r.dryRun)
}

func (p *planner) patchCommand(r request) string {
	return fmt.Sprintf("kubectl patch drpc %s -n %s --type merge -p '%s'", p.DRPC.Name, p.DRPC.Namespace, r.patch())
}

func (p *planner) failoverCommand(target *ClusterState) string {
	return p.patchCommand(request{action: ramen.ActionFailover, cluster: target.Name})
}

func (p *planner) annotateCommand(key, value string) string {
	return fmt.Sprintf("kubectl annotate drpc %s -n %s --overwrite %s=%s", p.DRPC.Name, p.DRPC.Namespace, key, value)
}

// request returns what the DRPC asks for, with an empty failoverCluster or a cleared action resolved.
func (p *planner) request() request {
	r := requestOf(p.DRPC)

	switch back := p.plan.Annotations[wire.AnnotationReturnTo]; {
	case r.action == ramen.ActionFailover && p.DRPC.Spec.FailoverCluster == "" && p.cluster(r.cluster) == nil:
		r.cluster = p.survivor()
	case r.action == "" && back != "":
		r.action, r.cluster = ramen.ActionRelocate, back
	}

	return r
}

func (p *planner) target() *ClusterState {
	return p.cluster(p.request().cluster)
}

// survivor chooses the target of a failover that names none.
func (p *planner) survivor() string {
	primary := p.primaryCluster()
	if primary != nil && primary.Available && primary.DesiredVRG.Spec.Action == ramen.VRGActionFailover && !p.DRPC.Spec.DryRun {
		// Clearing the field after a failover must not start another.
		return primary.Name
	}

	lost := cmp.Or(primary,
		p.find(func(s *ClusterState) bool { return !s.Available }),
		p.cluster(p.DRPC.Annotations[wire.AnnotationLastCluster]))
	if lost == nil || p.peer(lost) == nil {
		return ""
	}

	return p.peer(lost).Name
}

// checkRequest says what is wrong with the request, if anything.
func (p *planner) checkRequest() string {
	spec, field := &p.DRPC.Spec, "preferredCluster"
	if spec.Action == ramen.ActionFailover {
		field = "failoverCluster"
	}

	// Under Metro the request is sound, and cannotDryRun turns it down with the workload left as it is.
	switch err := CheckDryRun(p.DRPC, false); {
	case err != nil:
		return err.Error()
	case p.drillMadeReal() != "":
		return p.drillMadeReal()
	case p.target() != nil, spec.Action == "" && (p.deployed() || p.Placement.Current != ""):
		return ""
	default:
		return fmt.Sprintf("spec.%s is %q: set it to %s or %s, the clusters of DRPolicy %s",
			field, p.request().cluster, p.clusters[0].Name, p.clusters[1].Name, p.Policy.Name)
	}
}
