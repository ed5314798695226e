package guard

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/writes"
)

// try is a dry run of `kubectl apply`, for objects that a file gives whole.
func (w *writer) try(ctx context.Context, object writes.Object) verdict {
	if updated := w.update(ctx, object, client.DryRunAll); !apierrors.IsNotFound(updated.err) {
		return updated
	}

	return w.create(ctx, object, client.DryRunAll)
}

// drlatchCheck runs the command against the cluster, and returns what it printed and its exit code.
func drlatchCheck(t *testing.T, args ...string) (string, int) {
	t.Helper()

	output, err := sb.Hub.Command(t.Context(), sb.Binary, append([]string{"check", "--cluster"}, args...)...).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return string(output), exit.ExitCode()
	}

	sandbox.Must(t, err)

	return string(output), 0
}

// The rules have their tables. This shows that each hook is called, and that each kind of context reaches both it and check.
func TestContextComesFromTheCluster(t *testing.T) {
	profiles := []string{writes.Profile("east", ""), writes.Profile("west", ""), writes.Profile("live", ""), writes.Profile("sent", "")}
	without := func(i int) writes.Object {
		return writes.Config(writes.Profiles(append(profiles[:i:i], profiles[i+1:]...)...))
	}

	given(t, writes.Secret(), writes.Config(writes.Profiles(profiles...)))
	given(t, writes.SoundHub()[2:]...)
	given(t, writes.VRG("spec: {s3Profiles: [live]}"), writes.Work(writes.VRG("spec: {s3Profiles: [sent]}")), writes.HourlyClassView("east"),
		writes.Parse("{apiVersion: apps.open-cluster-management.io/v1, kind: PlacementRule, spec: {}}").Named("shop", "rule"))

	admin := as(t, writes.User)

	for _, test := range []struct {
		object          writes.Object
		refused, warned string
	}{
		{without(0), "profile-dropped", ""},
		{without(2), "profile-dropped", ""},
		{without(3), "profile-dropped", ""},
		{writes.Config(writes.Profiles(append(profiles, writes.Profile("new", "s3SecretRef: {name: gone}"))...)), "", "secret-missing"},
		{writes.Config("a: [", writes.OnCluster), "config-unreadable", ""},
		{writes.DRCluster("east", "spec: {s3ProfileName: gone}"), "cluster-profile-missing", ""},
		{writes.DRPolicy("metadata: {name: hourly}", "spec: {schedulingInterval: 60m}"), "", "interval-spelling"},
		{writes.DRPC("shop", "spec: {action: Failover, failoverCluster: north}"), "target-outside-policy", ""},
		{writes.DRPC("shop", "metadata: {name: again}"), "placement-taken", "pvcs-shared"},
		{writes.DRPC("shop", "metadata: {name: old}", "spec: {placementRef: {kind: PlacementRule, name: rule}}",
			writes.Annotate(wire.AnnotationAppNamespace, "old")), "", "scheduling-on"},
		{writes.VRG("spec: {replicationState: Primary, s3Profiles: [gone]}"), "replication-state", "vrg-profile-unknown"},
		{writes.Work(writes.VRG("spec: {pvcSelector: 3, s3Profiles: [sent]}")), "malformed", ""},
		{writes.Work(), "vrg-removed", ""},
		{writes.Placement("shop", writes.Annotate(wire.AnnotationSchedulingDisabled, "false")), "scheduling-resumed", ""},
	} {
		sandbox.Eventually(t, func() error { return admin.try(t.Context(), test.object).is(test.refused, test.warned) })

		output, code := drlatchCheck(t, writeFile(t, "object.json", test.object))
		warned := test.warned == "" || strings.Contains(output, "["+test.warned+"]")

		if code != min(len(test.refused), 1) || rulesIn(output) != test.refused || !warned {
			t.Errorf("check exits with %d for %s, and prints:\n%s", code, test.object, output)
		}
	}

	sandbox.Must(t, admin.remove(t.Context(), writes.DRPolicy(), client.DryRunAll).is("policy-in-use", ""))
	sandbox.Must(t, admin.remove(t.Context(), writes.DRCluster("east"), client.DryRunAll).is("", "cluster-referenced"))

	err := admin.DeleteAllOf(t.Context(), &corev1.ConfigMap{}, client.InNamespace(sandbox.RamenNamespace), client.DryRunAll)
	sandbox.Must(t, verdict{err: err}.is("config-deleted", ""))

	// The file lacks the list that the hub has added since, and kubectl apply would leave that alone.
	partial := writeFile(t, "vrg.json", writes.VRG("spec: {s3Profiles: null, async: {peerClasses: null}}"))
	if output, code := drlatchCheck(t, partial); code != 0 {
		t.Errorf("check exits with %d, and prints:\n%s", code, output)
	}
}

func TestNamespaceTeardownPasses(t *testing.T) {
	admin := as(t, writes.User)
	config := writes.Config(writes.BothProfiles, "metadata: {namespace: leaving}")

	sandbox.Must(t, sb.Hub.EnsureNamespace(t.Context(), "leaving"))
	sandbox.Must(t, admin.create(t.Context(), config).err)
	given(t, writes.DRCluster("east"))

	sandbox.Eventually(t, func() error { return admin.remove(t.Context(), config, client.DryRunAll).is("config-deleted", "") })
	sandbox.Must(t, admin.remove(t.Context(), writes.Parse("{apiVersion: v1, kind: Namespace, metadata: {name: leaving}}")).err)
	sandbox.Eventually(t, func() error { return admin.remove(t.Context(), config).err })
}

func TestDefaults(t *testing.T) {
	admin := as(t, writes.User)
	bare := writes.VRG("spec: {s3Profiles: null}")
	nameless := writes.DRCluster("north", "spec: {s3ProfileName: null}")

	gets := func(user *writer, object writes.Object, want any, path ...string) {
		t.Helper()
		sandbox.Eventually(t, func() error {
			created := user.create(t.Context(), object, client.DryRunAll)
			fields := created.object.Object

			if manifests, found, _ := unstructured.NestedSlice(fields, "spec", "workload", "manifests"); found {
				fields, _ = manifests[1].(map[string]any)
			}

			if got, _, _ := unstructured.NestedFieldNoCopy(fields, path...); !cmp.Equal(got, want) {
				return fmt.Errorf("%s is %v, want %v (%w)", path, got, want, created.err)
			}

			return created.is("", "profile-defaulted")
		})
	}

	given(t, writes.SoundHub()...)
	sandbox.Eventually(t, func() error { return admin.create(t.Context(), nameless, client.DryRunAll).is("profile-ambiguous", "") })
	gets(admin, writes.Work(bare), []any{"east", "west"}, "spec", "s3Profiles")

	sandbox.Must(t, admin.update(t.Context(), writes.Config(writes.BothProfiles, writes.Annotate(wire.AnnotationDefaultProfile, "west"))).err)
	gets(admin, nameless, "west", "spec", "s3ProfileName")
	gets(admin, bare, []any{"west"}, "spec", "s3Profiles")

	byAgent := as(t, writes.Agent).create(t.Context(), writes.VRG("spec: {s3Profiles: []}"), client.DryRunAll)
	sandbox.Must(t, byAgent.is("", ""))

	if got, _, _ := unstructured.NestedSlice(byAgent.object.Object, "spec", "s3Profiles"); len(got) > 0 {
		t.Errorf("the work agent's VRG was given %v", got)
	}
}

func TestRollingOut(t *testing.T) {
	restartAfterwards(t)
	given(t, writes.SoundHub()...)

	if output, code := drlatchCheck(t); code != 0 || output != "5 objects checked: 0 refusals, 0 warnings\n" {
		t.Errorf("the audit of a sound hub exits with %d, and prints:\n%s", code, output)
	}

	sandbox.Must(t, operator.Restart(t.Context(), "--enforcement=warn"))
	given(t, writes.VRG(), writes.DRCluster("north", "spec: {s3ProfileName: east, cidrs: [10.0.0.1]}"))
	sandbox.Must(t, as(t, writes.User).update(t.Context(), writes.VRG(writes.Flip)).is("", "scheme-changed"))

	awaitEvent(t, "shop", wire.ReasonUnenforced, `"alice" made a write that scheme-changed would refuse: spec.async.peerClasses[1]`)
	sandbox.Eventually(t, func() error {
		if !regexp.MustCompile(`"msg":"Write unenforced".*"username":"alice","rules":"scheme-changed"`).MatchString(operator.Log()) {
			return errors.New("the write is not logged")
		}

		return nil
	})

	var count float64

	sandbox.Eventually(t, func() (err error) {
		count, err = operator.Metric(t.Context(), "drlatch_admission_total", `rule="scheme-changed"`, `outcome="unenforced"`)

		return err
	})

	if count != 1 {
		t.Errorf("the metric is %v, want 1", count)
	}

	if output, code := drlatchCheck(t); code != 1 || !strings.Contains(output, `refused: DRCluster "north": spec.cidrs[0]`) {
		t.Errorf("the audit exits with %d, and prints:\n%s", code, output)
	}
}

func TestStartUpFaultsGetOneClearLine(t *testing.T) {
	for flag, want := range map[string]string{
		"--webhook-cert-dir=" + t.TempDir(): "install cert-manager",
		"--webhook-bind-address=9443":       "is not HOST:PORT",
		"--enforcement=off":                 "choose deny or warn",
	} {
		output, err := sb.Hub.Command(t.Context(), sb.Binary, "serve", flag).CombinedOutput()
		if err == nil || strings.Count(string(output), "\n") != 1 || !strings.Contains(string(output), want) {
			t.Errorf("%s: %v, and it printed:\n%s", flag, err, output)
		}
	}
}
