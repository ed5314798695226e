package doctor

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/conditions"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/internal/readiness"
)

// takeover asks the plan what it would write first, so the list cannot differ from what the hub would do.
func (e *examination) takeover(ctx context.Context) ([]finding, error) {
	hub, err := readiness.Read(ctx, e.Client, "")
	if err != nil {
		return nil, err
	}

	namespace, err := e.RamenNamespace(ctx)
	if err != nil {
		return nil, err
	}

	sources, err := readiness.ReadSources(ctx, e.Client, namespace)
	if err != nil {
		return nil, err
	}

	var findings []finding

	for _, cluster := range hub.Clusters(sources) {
		findings = append(findings, named("Cluster "+cluster.Name, clusterChanges(&cluster, sources.Config))...)
	}

	unchanged := 0

	for _, app := range hub.Applications() {
		next, err := app.Next(ctx, sources.Config)
		if err != nil {
			return nil, err
		}

		changes := applicationChanges(app, next)
		if len(changes) == 0 {
			unchanged++
		}

		findings = append(findings, named("Application "+app.Key().String(), changes)...)
	}

	findings = append(findings, named("Every cluster", []finding{passed.because("a view of the VRG's CRD is opened, and a peerClass " +
		"that an older operator would take for another scheme is no longer offered")})...)

	findings = append(findings, named("Applications", []finding{passed.because("%d of %d keep their VRGs and their placement as they are. "+
		"Each DRPC gains drlatch's annotations and conditions, and its namespace and recipe are set to outlive their works",
		unchanged, len(hub.DRPCs))})...)

	stop, err := e.stopUpstream(ctx, namespace)

	return append(findings, named("Ramen's hub operator", stop)...), err
}

func named(check string, findings []finding) []finding {
	for i := range findings {
		findings[i].Check = check
	}

	return findings
}

func clusterChanges(cluster *readiness.Cluster, config *ramen.RamenConfig) []finding {
	if !ramenconfig.ShipsProfiles(config) {
		return []finding{passed.because("its operator's config is left to you, as it is now")}
	}

	changes := []finding{passed.because("its operator's config is written again, with Ramen's defaults spelled out")}

	for _, profile := range cluster.Profiles {
		switch needed := len(profile.Policies)+len(profile.VRGs) > 0; {
		case !needed:
			changes = append(changes, warned.because("S3 profile %q and its secret are withdrawn: no policy or VRG needs them there",
				profile.Profile).fix("A VRG that no DRPC manages would lose that store.", ""))
		case profile.Delivery == readiness.Missing:
			changes = append(changes, warned.because("S3 profile %q is sent, which it needs and lacks", profile.Profile))
		}
	}

	return changes
}

func applicationChanges(app *readiness.Application, next plan.Plan) []finding {
	var changes []finding

	if app.WaitingFor != "" {
		changes = append(changes, warned.because("it is waiting for %s", app.WaitingFor).fix("drlatch goes on from there.", ""))
	}

	for _, step := range next.Steps {
		switch cluster := app.Cluster(step.Cluster); {
		case step.Op == plan.SetPlacementDecision:
			changes = append(changes, warned.because("drlatch would %s, as %q", step.Op, step.Decision.Current))
		case step.Op == plan.Ensure && cluster != nil:
			if fields := differingFields(cluster.DesiredVRG(), step.VRG); len(fields) > 0 {
				changes = append(changes, warned.because("drlatch would %s on %s, in %s", step.Op, step.Cluster, strings.Join(fields, ", ")))
			}
		case step.VRG != nil || step.Op == plan.Remove:
			changes = append(changes, warned.because("drlatch would %s on %s", step.Op, step.Cluster))
		}
	}

	for _, conditionType := range []string{wire.ConditionSpecImplemented, wire.ConditionPeerClassesCurrent} {
		if condition := conditions.Find(next.Status.Conditions, conditionType); condition.Status == metav1.ConditionFalse {
			changes = append(changes, warned.because("%s", condition.Message).fix("More:", "drlatch explain "+condition.Reason))
		}
	}

	if available := meta.FindStatusCondition(next.Status.Conditions, ramen.ConditionAvailable); available != nil &&
		(available.Reason == wire.ReasonError || next.Status.Phase == ramen.WaitForUser) {
		changes = append(changes, failed.because("drlatch would not act on it: %s", available.Message))
	}

	return changes
}

// differingFields names the fields of the spec that an update changes.
func differingFields(before, after *ramen.VolumeReplicationGroup) []string {
	fieldsOf := func(vrg *ramen.VolumeReplicationGroup) (fields map[string]any) {
		fields = map[string]any{}

		if vrg != nil {
			text, _ := json.Marshal(vrg.Spec)
			_ = json.Unmarshal(text, &fields)
		}

		return fields
	}

	was, now, differing := fieldsOf(before), fieldsOf(after), sets.New[string]()

	for field := range sets.KeySet(was).Union(sets.KeySet(now)) {
		if !reflect.DeepEqual(was[field], now[field]) {
			differing.Insert("spec." + field)
		}
	}

	return sets.List(differing)
}
