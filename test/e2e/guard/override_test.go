package guard

import (
	"errors"
	"strings"
	"testing"
	"time"

	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/writes"
)

func reason(text string) string { return writes.Annotate(wire.AnnotationOverride, text) }

func TestOverride(t *testing.T) {
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1\n"

	bind := func(role, group string) writes.Object {
		return writes.Parse(rbac + "kind: ClusterRoleBinding\nmetadata: {name: " + group + "}\nroleRef: {kind: ClusterRole, name: " + role +
			"}\nsubjects: [{kind: Group, name: " + group + "}]")
	}

	given(t, bind("editor", "editors"), bind("drlatch-override", "on-call"), writes.Parse(rbac+`kind: ClusterRole
metadata: {name: editor}
rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, update, delete]}]`))
	given(t, writes.SoundHub()...)
	given(t, writes.VRG(), writes.Work(writes.VRG()))

	editor, onCall := inGroups(t, "bob", "editors"), inGroups(t, "carol", "editors", "on-call")
	flipped := writes.VRG(writes.Flip, reason("ticket 42"))
	start := time.Now()

	t.Run("needs the verb", func(t *testing.T) {
		var got verdict

		sandbox.Eventually(t, func() error {
			got = editor.update(t.Context(), flipped)

			return got.is("scheme-changed", "")
		})

		if !strings.Contains(got.err.Error(), `RBAC does not grant "bob" the verb "override" on volumereplicationgroups`) {
			t.Errorf("the refusal does not say why: %v", got.err)
		}
	})

	t.Run("a refusal leaves an event", func(t *testing.T) {
		awaitEvent(t, "shop", wire.ReasonWriteRefused, `"bob" was refused by scheme-changed: spec.async.peerClasses[1]`)
	})

	t.Run("counts once, and leaves an event", func(t *testing.T) {
		sandbox.Eventually(t, func() error { return onCall.update(t.Context(), flipped).is("", "scheme-changed") })
		sandbox.Must(t, onCall.update(t.Context(), writes.VRG(reason("ticket 42"))).is("scheme-changed", ""))
		awaitEvent(t, "shop", wire.ReasonOverridden, `"carol" overrode scheme-changed: "ticket 42"`)
	})

	t.Run("is set beforehand for a delete", func(t *testing.T) {
		sandbox.Must(t, onCall.remove(t.Context(), writes.DRPolicy()).is("policy-in-use", ""))
		sandbox.Must(t, editor.update(t.Context(), writes.DRPolicy(reason("decommissioned"))).err)
		sandbox.Must(t, editor.remove(t.Context(), writes.DRPolicy()).is("policy-in-use", ""))
		sandbox.Must(t, onCall.remove(t.Context(), writes.DRPolicy()).is("", "policy-in-use"))
		awaitEvent(t, "default", wire.ReasonOverridden, `"carol" overrode policy-in-use: "decommissioned"`)
	})

	t.Run("travels from a work to the managed cluster", func(t *testing.T) {
		onHub := onCall.update(t.Context(), writes.Work(writes.VRG(writes.Async(writes.FastNative))).With(reason("ticket 43")))
		sandbox.Must(t, onHub.is("", "entry-dropped"))

		manifests, _, _ := unstructured.NestedSlice(onHub.object.Object, "spec", "workload", "manifests")
		delivered, _ := manifests[1].(map[string]any)
		manifest, err := (&unstructured.Unstructured{Object: delivered}).MarshalJSON()
		sandbox.Must(t, err)

		// The agent has no grant.
		sandbox.Must(t, inGroups(t, writes.Agent, "editors").update(t.Context(), manifest).is("", "entry-dropped"))
	})

	t.Run("travels from a DRPC through Ramen's own hub", func(t *testing.T) {
		vrg := writes.VRG(writes.Async(writes.FastNative))
		ramenHub, forced := inGroups(t, writes.Hub, "editors"), writes.Work(vrg.With(writes.Force))

		sandbox.Must(t, ramenHub.update(t.Context(), forced).is("mechanism-switched", ""))
		sandbox.Must(t, onCall.update(t.Context(), writes.DRPC("shop", writes.Force, reason("ticket 44"))).err)
		sandbox.Eventually(t, func() error { return ramenHub.update(t.Context(), forced).is("", "mechanism-switched") })
		awaitEvent(t, "east", wire.ReasonOverridden, `"`+writes.Hub+`" overrode mechanism-switched: "ticket 44"`)
	})

	requests, err := sb.Hub.Requests(start)
	sandbox.Must(t, err)

	for _, request := range requests {
		if resource := request.Object.Resource; resource != "" && resource != "subjectaccessreviews" && resource != "events" &&
			request.Verb != "watch" && request.Verb != "list" {
			t.Errorf("admission called the API server: %s", request)
		}
	}
}

func awaitEvent(t *testing.T, namespace, reason, note string) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		var events eventsv1.EventList

		sandbox.Must(t, sb.Hub.List(t.Context(), &events, client.InNamespace(namespace)))

		for _, event := range events.Items {
			if event.Reason == reason && strings.HasPrefix(event.Note, note) {
				return nil
			}
		}

		return errors.New("no event says " + note)
	})
}
