package guard

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/writes"
)

// accident is a write to one of accidentHub's objects, and the rule that must catch it. With no patch it is a deletion.
type accident struct {
	object          writes.Object
	patch           string
	refused, warned string
}

func accidentHub(t *testing.T) []accident {
	t.Helper()

	drpc := writes.DRPC("shop", writes.Annotate(wire.AnnotationLastCluster, "east"), writes.Annotate(wire.AnnotationAppNamespace, "shop"),
		"spec: {action: Failover, failoverCluster: west, dryRun: true}")
	own := writes.VRG("spec: {s3Profiles: [east]}")
	managed := own.Named("shop", "managed").With(writes.Annotate(wire.AnnotationDRPCUID, "1"), writes.Async(), writes.Protecting)
	work := writes.Work(own).With(writes.OwnedBy("shop"))

	applied := func(spec string) string {
		return writes.Annotate(corev1.LastAppliedConfigAnnotation, `{"spec":`+spec+`}`)
	}
	relocated := writes.DRPC("moved", "spec: {action: Relocate, preferredCluster: west}", applied(`{"preferredCluster":"west"}`))

	sandbox.Must(t, sb.Hub.EnsureNamespace(t.Context(), "moved"))
	given(t, append(writes.SoundHub()[:6], drpc, own, managed, work, writes.Placement("moved"), relocated)...)

	return []accident{
		{work, "", "work-deleted", ""},
		{managed, "", "vrg-deleted", ""},
		{managed, "spec: {pvcSelector: {matchLabels: {a: b}}}", "selector-changed", ""},
		{managed, "spec: {s3Profiles: []}", "profiles-emptied", ""},
		{managed, writes.Async(writes.FastNative, writes.FilesVolSync), "edit-irreversible", ""},
		{writes.Placement("shop"), "metadata: {annotations: null}", "scheduling-resumed", ""},
		{drpc, writes.Annotate(wire.AnnotationAppNamespace, "other"), "app-namespace-changed", ""},
		{relocated, "spec: {preferredCluster: east}\n" + applied(`{"preferredCluster":"east"}`), "manifest-stale", ""},
		{own, "", "", "vrg-deleted"},
		{own, "spec: {s3Profiles: [NoS3]}", "", "profiles-emptied"},
		{writes.Placement("shop"), "", "", "placement-deleted"},
		{drpc, "", "", "drpc-deleted"},
		{drpc, "spec: {dryRun: null}", "", "dry-run-made-real"},
		{writes.Secret(), "", "", "secret-deleted"},
	}
}

// try makes the write as a dry run, after more patches.
func (a accident) try(t *testing.T, user *writer, more ...string) verdict {
	t.Helper()

	if a.patch == "" {
		return user.remove(t.Context(), a.object, client.DryRunAll)
	}

	return user.update(t.Context(), a.object.With(a.patch).With(more...), client.DryRunAll)
}

func TestEverydayAccidents(t *testing.T) {
	restartAfterwards(t)

	accidents, admin := accidentHub(t), as(t, writes.User)

	t.Run("are caught, and a warning names its object", func(t *testing.T) {
		for _, a := range accidents {
			sandbox.Eventually(t, func() error { return a.try(t, admin).is(a.refused, a.warned) })

			if a.warned != "" && !strings.HasPrefix(admin.warnings[0], a.object.Key().String()+": ") {
				t.Errorf("%q does not name %s", admin.warnings[0], a.object.Key())
			}
		}
	})

	t.Run("can be overridden", func(t *testing.T) {
		for _, a := range accidents {
			if a.refused == "" {
				continue
			}

			if a.patch == "" {
				sandbox.Must(t, admin.update(t.Context(), a.object.With(reason("planned"))).err)
			}

			sandbox.Must(t, a.try(t, admin, reason("planned")).is("", a.refused))
			sandbox.Must(t, admin.update(t.Context(), a.object).err)
		}
	})

	t.Run("are only warned about in warn mode", func(t *testing.T) {
		sandbox.Must(t, operator.Restart(t.Context(), "--enforcement=warn"))

		for _, a := range accidents {
			sandbox.Eventually(t, func() error { return a.try(t, admin).is("", a.refused+a.warned) })
		}
	})

	t.Run("pass while the guard is down", func(t *testing.T) {
		sandbox.Must(t, operator.Stop(t.Context()))

		for _, a := range accidents {
			sandbox.Must(t, a.try(t, admin).is("", ""))
		}
	})
}

func TestDetachingAClusterPasses(t *testing.T) {
	admin, work := as(t, writes.User), writes.Work(writes.VRG())
	cluster := writes.Parse("{apiVersion: cluster.open-cluster-management.io/v1, kind: ManagedCluster, metadata: {name: east}, spec: {}}")

	given(t, work, cluster.With("metadata: {finalizers: [example.com/hold]}"))
	sandbox.Eventually(t, func() error { return admin.remove(t.Context(), work, client.DryRunAll).is("work-deleted", "") })
	sandbox.Must(t, admin.remove(t.Context(), cluster).err)
	sandbox.Eventually(t, func() error { return admin.remove(t.Context(), work).is("", "") })
	kubectl(t, "patch", "managedcluster", "east", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
}

func TestOnlyAnS3SecretReachesTheWebhook(t *testing.T) {
	admin := as(t, writes.User)
	s3 := writes.Secret("stringData: {AWS_SECRET_ACCESS_KEY: do-not-log-this}")
	others := []writes.Object{s3.Named("shop", "s3"), writes.Secret("data: {AWS_ACCESS_KEY_ID: null}").Named(sandbox.RamenNamespace, "other")}

	given(t, append(others, s3, writes.Config(writes.BothProfiles))...)
	sandbox.Eventually(t, func() error { return admin.remove(t.Context(), s3, client.DryRunAll).is("", "secret-deleted") })

	// The API server counts its calls to each webhook.
	calls := func() string {
		for line := range strings.Lines(kubectl(t, "get", "--raw", "/metrics")) {
			if strings.HasPrefix(line, "apiserver_admission_webhook_request_total") && strings.Contains(line, `"secret.rules.drlatch.io"`) {
				return line
			}
		}

		return ""
	}
	before := calls()

	for _, other := range others {
		sandbox.Must(t, admin.remove(t.Context(), other).err)
	}

	sandbox.Must(t, admin.update(t.Context(), s3.With("metadata: {labels: {a: b}}")).err)

	if after := calls(); after != before {
		t.Errorf("the calls went from %s to %s", before, after)
	}

	sandbox.Must(t, admin.remove(t.Context(), s3).is("", "secret-deleted"))

	if log := operator.Log(); calls() == before || strings.Contains(log, "do-not-log-this") || strings.Contains(log, "ZG8tbm90LWxvZy10aGlz") {
		t.Error("the call for the S3 secret was not counted, or its key was logged")
	}
}

func TestRamensUpgradeKeepsTheProfiles(t *testing.T) {
	given(t, writes.SoundHub()...)

	bundle := writes.Config("maxConcurrentReconciles: 7\n")

	sandbox.Eventually(t, func() error {
		return as(t, writes.User).update(t.Context(), bundle, client.DryRunAll).is("profile-dropped", "")
	})
	sandbox.Must(t, as(t, writes.OLM).update(t.Context(), bundle).is("", "profiles-carried-over"))

	var stored corev1.ConfigMap

	sandbox.Must(t, sb.Hub.Get(t.Context(), client.ObjectKeyFromObject(bundle.Unstructured()), &stored))

	config, err := ramenconfig.Parse(stored.Data[wire.ConfigKey])
	if err != nil || config.MaxConcurrentReconciles != 7 || strings.Join(config.ProfileNames(), ",") != "east,west" {
		t.Errorf("%v, and the config is:\n%s", err, stored.Data[wire.ConfigKey])
	}
}

func TestApplyingAFileTwiceGivesWhatOnceGave(t *testing.T) {
	given(t, writes.SoundHub()...)
	sandbox.Must(t, as(t, writes.User).update(t.Context(),
		writes.Config(writes.BothProfiles, writes.Annotate(wire.AnnotationDefaultProfile, "west"))).err)

	vrg := writes.VRG("spec: {s3Profiles: []}")

	for _, object := range []writes.Object{writes.DRCluster("north", "spec: {s3ProfileName: ''}"), vrg, writes.Work(vrg)} {
		for _, mode := range []string{"--server-side=false", "--server-side"} {
			file := writeFile(t, "object.json", object)

			sandbox.Eventually(t, func() error {
				output, err := sb.Hub.Kubectl(t.Context(), "create", "--dry-run=server", "-f", file)
				if err == nil && !strings.Contains(output, "profile-defaulted") {
					return errors.New(output)
				}

				return err
			})

			var specs [2]string

			for i := range specs {
				kubectl(t, "apply", mode, "-f", file)
				specs[i] = kubectl(t, "get", "-f", file, "-o", "jsonpath={.metadata.generation} {.spec}")
			}

			if specs[0] != specs[1] || !strings.Contains(specs[0], "west") {
				t.Errorf("%s gave\n%s\nand then\n%s", mode, specs[0], specs[1])
			}

			sandbox.Must(t, as(t, writes.Hub).remove(t.Context(), object).err)
		}
	}
}

func kubectl(t *testing.T, args ...string) string {
	t.Helper()

	output, err := sb.Hub.Kubectl(t.Context(), args...)
	sandbox.Must(t, err)

	return output
}
