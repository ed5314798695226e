package clusterplan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/test/seeded"
)

type failer interface{ Fatal(...any) }

// hubConfig has the profiles a, b and c, each with a secret of the same name.
func hubConfig(t failer, settings string) *ramenconfig.Config {
	config, err := ramenconfig.Parse(settings + `
s3StoreProfiles:
- {s3ProfileName: a, s3SecretRef: {name: a}}
- {s3ProfileName: b, s3SecretRef: {name: b}}
- {s3ProfileName: c, s3SecretRef: {name: c}}`)
	must(t, err)

	return config
}

func operatorSecret(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: wire.DefaultRamenNamespace, Name: name}
}

// deliveryWorld is a hub and one cluster, whose agents apply the work and each secret in their own time.
type deliveryWorld struct {
	Delivery

	// secrets are those that the hub delivers, and whether the cluster has them. A withdrawn one goes at once.
	secrets map[types.NamespacedName]bool
	// running are the profiles in the ConfigMap on the cluster.
	running []string
}

func newDeliveryWorld(t failer, needs ...string) *deliveryWorld {
	w := &deliveryWorld{secrets: map[types.NamespacedName]bool{}, Delivery: Delivery{
		Now: now, Name: "east", RamenNamespace: wire.DefaultRamenNamespace, InPolicy: true, Config: hubConfig(t, ""),
		DRCluster: &ramen.DRCluster{Spec: ramen.DRClusterSpec{S3ProfileName: "a"}},
	}}
	w.need(needs...)
	w.settle(t)

	return w
}

func (w *deliveryWorld) need(profiles ...string) {
	w.Needs = nil
	for _, profile := range ramenconfig.Union(profiles) {
		w.Needs = append(w.Needs, ramenconfig.Need{Profile: profile, Policies: []string{"hourly"}})
	}
}

// plan sends the secrets, as the controller does, and asks for the other writes.
func (w *deliveryWorld) plan(t failer) DeliveryPlan {
	w.Held, w.Sent = nil, map[types.NamespacedName]bool{}
	for _, target := range slices.SortedFunc(maps.Keys(w.secrets), func(a, b types.NamespacedName) int {
		return strings.Compare(a.String(), b.String())
	}) {
		w.Held = append(w.Held, HeldSecret{Target: target, Confirmed: w.secrets[target]})
	}

	for _, secret := range w.Secrets() {
		if _, faulty := w.SecretFaults[secret.Profile.S3ProfileName]; !faulty {
			for _, target := range []types.NamespacedName{secret.Operator, secret.Velero} {
				w.Sent[target] = w.secrets[target]
				w.secrets[target] = w.Sent[target]
			}
		}
	}

	plan, err := w.Next()
	must(t, err)

	return plan
}

func (w *deliveryWorld) writeWork(spec workv1.ManifestWorkSpec) {
	if w.Work.ManifestWork == nil || !equality.Semantic.DeepEqual(w.Work.Spec, spec) {
		w.Work = Work{ManifestWork: &workv1.ManifestWork{Spec: spec}}
		w.Shipped = ramenconfig.Shipped(w.Work.ManifestWork)
	}
}

func (w *deliveryWorld) write(plan DeliveryPlan) {
	w.writeWork(plan.Work)

	for _, target := range plan.Withdraw {
		delete(w.secrets, target)
	}

	w.DRCluster.Status.Conditions = plan.Conditions
}

func (w *deliveryWorld) applyWork() { w.Work.Applied, w.running = true, w.Shipped.ProfileNames() }

func (w *deliveryWorld) applySecrets(namespaces ...string) {
	for target := range w.secrets {
		w.secrets[target] = w.secrets[target] || slices.Contains(namespaces, target.Namespace)
	}
}

func (w *deliveryWorld) settle(t failer) {
	for range 3 {
		w.write(w.plan(t))
		w.applyWork()
		w.applySecrets(wire.DefaultRamenNamespace, "velero")
	}
}

func TestDelivery(t *testing.T) {
	// arrive lets the cluster confirm what it is sent for profile b, where a was needed before.
	arrive := func(w *deliveryWorld, namespaces ...string) {
		w.need("b")
		w.write(w.plan(t))
		w.applyWork()
		w.applySecrets(namespaces...)
	}
	both := func(w *deliveryWorld) { arrive(w, wire.DefaultRamenNamespace, "velero") }

	for name, tt := range map[string]struct {
		arrange func(*deliveryWorld)
		want    string
		says    string
	}{
		"at rest":                 {func(*deliveryWorld) {}, "ship [a] withdraw [] usable [a] Delivered", `holds profiles ["a"]`},
		"the new is added first":  {func(w *deliveryWorld) { w.need("b") }, "ship [a b] withdraw [] usable [] DeliveryPending", "ramen-system/b"},
		"its secret has not come": {func(w *deliveryWorld) { arrive(w) }, "ship [a b] withdraw [] usable [] DeliveryPending", "ramen-system/b"},
		"Velero is waited for": {
			func(w *deliveryWorld) { arrive(w, wire.DefaultRamenNamespace) },
			"ship [a b] withdraw [] usable [b] DeliveredWithoutVelero", "velero/vb",
		},
		"but not where there is none": {
			func(w *deliveryWorld) {
				w.secrets[types.NamespacedName{Namespace: "velero", Name: "va"}] = false
				arrive(w, wire.DefaultRamenNamespace)
			}, "ship [b] withdraw [] usable [b] DeliveredWithoutVelero", "",
		},
		"then the old profile goes": {both, "ship [b] withdraw [] usable [b] Delivered", ""},
		"its secrets wait for that": {
			func(w *deliveryWorld) { both(w); both(w); w.Work.Applied = false }, "ship [b] withdraw [] usable [] DeliveryPending", "",
		},
		"and then they go": {
			func(w *deliveryWorld) { both(w); both(w) }, "ship [b] withdraw [ramen-system/a velero/va] usable [b] Delivered", "",
		},
		"a write has failed": {
			func(w *deliveryWorld) { both(w); w.WriteError = errors.New("forbidden") },
			"ship [a b] withdraw [] usable [b] DeliveryFailed", "forbidden",
		},
		"a secret is unusable": {
			func(w *deliveryWorld) {
				both(w)
				w.SecretFaults = map[string]Fault{"b": {"SecretUnusable", "it has no key"}}
			},
			"ship [a b] withdraw [] usable [] SecretUnusable", "it has no key",
		},
		"a profile is missing": {
			func(w *deliveryWorld) { w.need("z") }, "ship [a] withdraw [] usable [] ProfileMissing", `"z", which DRPolicy hourly needs`,
		},
		"the config is unreadable": {
			func(w *deliveryWorld) { w.need(); w.Config, w.ConfigError = nil, errors.New("line 3") },
			"ship [a] withdraw [] usable [] ConfigUnreadable", "line 3",
		},
		"distribution is off": {
			func(w *deliveryWorld) {
				w.need("b")
				w.Config = hubConfig(t, "drClusterOperator: {deploymentAutomationEnabled: false, s3SecretDistributionEnabled: false}")
			}, "ship [a] withdraw [] usable [b] DistributionOff", "",
		},
		"a hub that is being restored has no policy yet": {
			func(w *deliveryWorld) { w.need(); w.InPolicy, w.Work, w.Shipped = false, Work{}, nil }, "no config withdraw [] usable [] Delivered", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newDeliveryWorld(t, "a")
			tt.arrange(w)
			plan := w.plan(t)

			got := "no config"
			if shipped := ramenconfig.Shipped(&workv1.ManifestWork{Spec: plan.Work}); shipped != nil {
				got = fmt.Sprint("ship ", shipped.ProfileNames())
			}

			delivered := meta.FindStatusCondition(plan.Conditions, wire.ConditionS3ProfilesDelivered)

			got = fmt.Sprint(got, " withdraw ", plan.Withdraw, " usable ", plan.Usable, " ", delivered.Reason)
			if got != tt.want || !strings.Contains(delivered.Message, tt.says) {
				t.Errorf("got %q with %q, want %q with %q", got, delivered.Message, tt.want, tt.says)
			}
		})
	}
}

func TestAClusterNeverLosesAProfileOrASecretTooSoon(t *testing.T) {
	profiles := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 3)

	seeded.Check(t, func(t *rapid.T) {
		w := newDeliveryWorld(t, profiles.Draw(t, "first")...)
		has := func(profile string) bool {
			return slices.Contains(w.running, profile) && w.secrets[operatorSecret(profile)]
		}

		t.Repeat(map[string]func(*rapid.T){
			"edit the policies": func(t *rapid.T) { w.need(profiles.Draw(t, "needs")...) },
			"apply the work":    func(*rapid.T) { w.applyWork() },
			"apply secrets": func(t *rapid.T) {
				w.applySecrets(rapid.SampledFrom([]string{wire.DefaultRamenNamespace, "velero"}).Draw(t, "namespace"))
			},
			"reconcile": func(t *rapid.T) {
				plan, shipped := w.plan(t), w.Shipped.ProfileNames()
				for _, profile := range plan.Usable {
					if !has(profile) {
						t.Fatalf("profile %s is called usable, and the cluster has %v and %v", profile, w.running, w.secrets)
					}
				}

				for _, target := range plan.Withdraw {
					if profile := strings.TrimPrefix(target.Name, "v"); slices.Contains(w.running, profile) {
						t.Fatalf("secret %s is withdrawn while the cluster's config names it", target)
					}
				}

				// A crash can come after any of the writes.
				w.writeWork(plan.Work)

				removes := !containsAll(w.Shipped.ProfileNames(), shipped) || len(plan.Withdraw) > 0
				if removes && slices.ContainsFunc(w.neededProfiles(), func(profile string) bool { return !has(profile) }) {
					t.Fatalf("something is removed, and the cluster needs %v and has %v and %v", w.Needs, w.running, w.secrets)
				}

				plan.Withdraw = plan.Withdraw[:rapid.IntRange(0, len(plan.Withdraw)).Draw(t, "withdrawn")]
				w.write(plan)
			},
		})

		w.settle(t)

		if needed := w.neededProfiles(); !slices.Equal(w.running, needed) || len(w.secrets) != 2*len(needed) {
			t.Fatalf("the cluster needs %v, and settles with %v and %v", needed, w.running, w.secrets)
		}
	})
}

func TestS3Conditions(t *testing.T) {
	const reachable, changing = wire.ConditionS3Reachable, wire.ConditionS3ProfileChanging

	timeout := Probe{Fault: &Fault{"Timeout", "slow"}}
	migrate := func(w *deliveryWorld) {
		w.Migrations = []MigrationStatus{{DRPC: operatorSecret("z"), Message: "starting"}, {DRPC: operatorSecret("m"), Message: "copying"}}
	}

	for name, tt := range map[string]struct {
		arrange       func(*deliveryWorld)
		conditionType string
		want          string
		warns         bool
	}{
		"not probed yet": {func(*deliveryWorld) {}, reachable, "absent", false},
		"probed":         {func(w *deliveryWorld) { w.Probe.Passed = true }, reachable, "True Reachable", false},
		"a new fault":    {func(w *deliveryWorld) { w.Probe = timeout }, reachable, "False Timeout slow", true},
		"the same fault": {func(w *deliveryWorld) { w.Probe = timeout; w.settle(t) }, reachable, "False Timeout slow", false},
		"restarted":      {func(w *deliveryWorld) { w.Probe = timeout; w.settle(t); w.Probe = Probe{} }, reachable, "False Timeout slow", false},
		"no store":       {func(w *deliveryWorld) { w.DRCluster.Spec.S3ProfileName = wire.NoS3 }, reachable, "True NoS3", false},
		"no profile":     {func(w *deliveryWorld) { w.DRCluster.Spec.S3ProfileName = "z" }, reachable, "False ProfileMissing", true},

		"never changed": {func(*deliveryWorld) {}, changing, "absent", false},
		"changing":      {migrate, changing, "True Copying Applications left to move: 2. Among them, ramen-system/m: copying", false},
		"a failure is named first": {
			func(w *deliveryWorld) { migrate(w); w.Migrations[0].Failing = true }, changing,
			"True CopyFailed Applications left to move: 2. Among them, ramen-system/z", true,
		},
		"changed": {func(w *deliveryWorld) { migrate(w); w.settle(t); w.Migrations = nil }, changing, "False ProfileChanged", false},
		"restarted in a change": {func(w *deliveryWorld) {
			migrate(w)
			w.settle(t)
			w.Migrations, w.Needs = nil, append(w.Needs, ramenconfig.Need{Profile: "b", VRGs: []string{"shop/web"}})
		}, changing, "True Copying", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newDeliveryWorld(t, "a")
			tt.arrange(w)

			plan, got := w.plan(t), "absent"
			if condition := meta.FindStatusCondition(plan.Conditions, tt.conditionType); condition != nil {
				got = fmt.Sprint(condition.Status, " ", condition.Reason, " ", condition.Message)
			}

			if !strings.HasPrefix(got, tt.want) || (len(plan.Warnings) > 0) != tt.warns {
				t.Errorf("got %q with the warnings %v, want %q", got, plan.Warnings, tt.want)
			}
		})
	}
}

func TestTheConditionOfAFinishedChangeGoesAfterAnHour(t *testing.T) {
	w := newDeliveryWorld(t, "a")
	w.Migrations = []MigrationStatus{{Message: "copying"}}
	w.settle(t)
	w.Migrations, w.Now = nil, w.Now.Add(2*time.Hour)

	for _, step := range []struct{ wait, recheck time.Duration }{{0, time.Hour}, {59 * time.Minute, time.Minute}, {time.Minute, 0}, {0, 0}} {
		w.Now = w.Now.Add(step.wait)
		plan := w.plan(t)
		w.write(plan)

		if got := meta.FindStatusCondition(plan.Conditions, wire.ConditionS3ProfileChanging); plan.RecheckAfter != step.recheck ||
			(got == nil) != (step.recheck == 0) {
			t.Errorf("%v later: the condition is %+v, to be checked after %v", step.wait, got, plan.RecheckAfter)
		}
	}
}

func TestTheClusterWorkIsRetiredLast(t *testing.T) {
	work := func(name string, annotations map[string]string) []workv1.ManifestWork {
		return []workv1.ManifestWork{{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: annotations}}}
	}
	ours := map[string]string{wire.AnnotationDRClusterName: "east"}

	for name, tt := range map[string]struct {
		retirement Retirement
		// want says whether the work can go at first, once its last spec is written, and once that is applied.
		want string
	}{
		"nothing else is left":      {Retirement{Available: true, Works: work(wire.ClusterWork, ours)}, "[false false true]"},
		"another program's work":    {Retirement{Available: true, Works: work("theirs", nil)}, "[false false true]"},
		"a secret is being removed": {Retirement{Available: true, RemovingSecrets: true}, "[false false false]"},
		"the DRClusterConfig":       {Retirement{Available: true, Works: work(wire.ClusterConfigWork, nil)}, "[false false false]"},
		"a maintenance mode":        {Retirement{Available: true, Works: work("r1-mmode-mw", ours)}, "[false false false]"},
		"the cluster is lost":       {Retirement{Works: work(wire.ClusterConfigWork, nil)}, "[true true true]"},
	} {
		w := newDeliveryWorld(t, "a")

		var got []bool

		for i := range 3 {
			spec, deletable, err := w.RetireWork(tt.retirement)
			must(t, err)

			got = append(got, deletable)

			w.writeWork(spec)

			if i == 1 {
				w.applyWork()
			}
		}

		if fmt.Sprint(got) != tt.want || len(w.running) > 0 {
			t.Errorf("%s: got %v, want %s; the cluster keeps the profiles %v", name, got, tt.want, w.running)
		}
	}
}

func TestARestoredHubRetiresNoSecret(t *testing.T) {
	w := newDeliveryWorld(t, "a")

	w.DRCluster = nil
	if got := w.SecretsToRetire(); !w.Withdraws() || len(got) != 2 {
		t.Errorf("without its DRCluster, a cluster gives back %v", got)
	}

	w.Work = Work{}
	if got := w.SecretsToRetire(); len(got) > 0 {
		t.Errorf("with only its Policies restored, a cluster gives back %v", got)
	}
}

func TestARetiredClusterKeepsTheRoleForFencesOnlyIfItRunsOne(t *testing.T) {
	fence := workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Labels: FenceKind.WorkLabels}}
	for _, works := range [][]workv1.ManifestWork{nil, {fence}} {
		spec, _, err := newDeliveryWorld(t, "a").RetireWork(Retirement{Available: true, Works: works})
		must(t, err)

		kept := slices.ContainsFunc(spec.DeleteOption.SelectivelyOrphan.OrphaningRules, func(rule workv1.OrphaningRule) bool {
			return rule.Name == agentRoleIdentity(fenceRole).name
		})
		if kept != (len(works) > 0) {
			t.Errorf("with %d fences, the role is kept: %t", len(works), kept)
		}
	}
}
