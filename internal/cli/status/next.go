package status

import (
	"cmp"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
)

// step is the command most worth running next.
type step struct {
	Why     string `json:"why"`
	Command string `json:"command"`
}

func nextStep(s *console.Session, app *readiness.Application) step {
	drlatch := func(why, verb string, flags ...string) step {
		return step{why, s.Drlatch(append([]string{verb, app.Name, "-n", app.Namespace}, flags...)...)}
	}
	homeDown := app.Cluster(app.Home) != nil && !app.Cluster(app.Home).Available

	switch {
	case app.Drill && !homeDown:
		return step{"To end the drill", s.Drlatch("drill", "end", app.Name, "-n", app.Namespace)}
	case app.LeftOut != "", app.CanFailOver && !homeDown && app.Fault() != "":
		return describe(s, app)
	case app.NeedsFence() && app.Progression == ramen.ProgressionWaitForFencing:
		return step{"To fence " + app.Home + ", which cuts all its workloads off from storage", s.Fence(app.Home, ramen.ClusterFenceStateFenced)}
	case app.CanFailOver && homeDown && app.NeedsFence():
		return step{"If " + app.Home + " is lost, fence it and move everything", s.Drlatch("failover", "--all-from", app.Home)}
	case app.CanFailOver && homeDown:
		return drlatch("If "+app.Home+" is lost", "failover")
	case app.CanFailOver && app.NeedsReprotect:
		return drlatch("To take the scheme that the policy now offers", "reprotect")
	case app.CanFailOver:
		return drlatch("To see what a failover would lose", "failover", "--dry-run")
	}

	switch reason := app.Obstacles[0].Reason; {
	case reason == readiness.FailoverUnderWay:
		return drlatch("To follow the failover", "failover", "--wait")
	case reason != readiness.StaleIdentifiers && reason != readiness.SchemeMismatch:
		return investigate(s, app)
	case homeDown:
		return drlatch("Reprotecting needs both clusters. To see the risk of failing over as it is", "failover", "--dry-run")
	default:
		return drlatch("To take what the policy offers now", "reprotect")
	}
}

// investigate points at the object that knows most about the first obstacle.
func investigate(s *console.Session, app *readiness.Application) step {
	peer := app.Cluster(app.Peer)

	switch reason := app.Obstacles[0].Reason; {
	case reason == readiness.NoHubOperator:
		return step{"To see why no operator runs", s.Drlatch("doctor")}
	case reason == readiness.WorkNotApplied:
		cluster := app.Cluster(app.Obstacles[0].Cluster)

		return step{"To see what the work agent reports", s.Kubectl("describe", "manifestwork", cluster.WorkName, "-n", cluster.Cluster)}
	case reason == plan.TargetUnavailable:
		return step{"To see why the hub does not hear from " + app.Peer, s.Kubectl("describe", "managedcluster", app.Peer)}
	case reason == plan.TargetFenced:
		return step{"Once no old workload is left running on " + app.Peer + ", unfence it", s.Fence(app.Peer, ramen.ClusterFenceStateUnfenced)}
	case reason == plan.WorkRefused && peer.WorkName != "":
		return step{"To read the refusal", s.Kubectl("describe", "manifestwork", peer.WorkName, "-n", app.Peer)}
	case reason == plan.TargetUnknown && peer.ViewName != "":
		return step{"To see the view's last answer", s.Kubectl("describe", "managedclusterview", peer.ViewName, "-n", app.Peer)}
	case reason == plan.PlacementUnusable:
		return step{"To see the placement", s.Kubectl("describe", cmp.Or(app.DRPC.Spec.PlacementRef.Kind, "Placement"),
			app.DRPC.Spec.PlacementRef.Name, "-n", app.Namespace)}
	case reason == plan.PolicyMissing:
		return step{"To list the policies that exist", s.Kubectl("get", "drpolicies")}
	case reason == readiness.ClassNotOffered || reason == readiness.PVCUnprotected:
		return step{"To see the classes that both clusters can replicate", s.Kubectl("describe", "drpolicy", app.Policy)}
	case reason == readiness.NoStoreReachable:
		return step{"To see each cluster's stores", s.Drlatch("status", clustersWord)}
	default:
		return describe(s, app)
	}
}

func describe(s *console.Session, app *readiness.Application) step {
	return step{"To read the hub's conditions and events", s.Kubectl("describe", "drpc", app.Name, "-n", app.Namespace)}
}
