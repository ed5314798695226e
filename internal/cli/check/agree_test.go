package check

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/tools/events"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/test/seeded"
	"github.com/drlatch/drlatch/test/writes"
	"github.com/drlatch/drlatch/webhooks"
)

// mayOverride grants every access review, as check takes every override at its word.
type mayOverride struct{ client.Writer }

func (mayOverride) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	if review, ok := object.(*authorizationv1.SubjectAccessReview); ok {
		review.Status.Allowed = true
	}

	return nil
}

// admit sends a write through both webhooks as an API server does, and returns all that they said.
func admit(t *rapid.T, hub []writes.Object, before, after writes.Object) (allowed bool, said string) {
	inventory := writes.Inventory(hub...)
	guard := &webhooks.Guard{Inventory: func(string) *rules.Inventory { return inventory }, Client: mayOverride{},
		Recorder: &events.FakeRecorder{}}

	for _, handler := range []admission.HandlerFunc{guard.Default, guard.Validate} {
		response, err := writes.Post(t.Context(), webhooks.Serve(handler), writes.Review(before, after, writes.User))
		if err == nil {
			after, err = after.Patched(response.Patch)
		}

		if err != nil {
			t.Fatal(err)
		}

		said += strings.Join(response.Warnings, "\n") + "\n" + response.Result.Message
		if !response.Allowed {
			return false, said
		}
	}

	return true, said
}

// withoutSchema takes out of check's result what the API server says by itself, with no webhook.
func withoutSchema(findings []finding, code int) ([]finding, int) {
	rest := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool {
		return f.Rule == rules.SchemaInvalid.ID || f.Rule == rules.UnknownField.ID
	})

	if len(rest) < len(findings) && !slices.ContainsFunc(rest, func(f finding) bool { return f.Outcome == rules.Refused }) {
		return rest, 0
	}

	return rest, code
}

func TestAdmissionAndCheckAgree(t *testing.T) {
	inFolder(t, nil)

	verdicts := map[bool]int{}
	agree := func(t *rapid.T) {
		hub, after := writes.RandomHub(t), writes.RandomObject(t)
		proposed := append(slices.Clone(hub), after)

		var before writes.Object

		if index := slices.IndexFunc(hub, func(o writes.Object) bool { return o.Key() == after.Key() }); index >= 0 {
			before, proposed = hub[index], slices.Delete(proposed, index, index+1)

			if rapid.IntRange(0, 3).Draw(t, "a deletion") == 3 {
				after, proposed = nil, proposed[:len(proposed)-1]
			}
		}

		if err := os.WriteFile("old.yaml", []byte(asYAML(hub...)), 0o600); err != nil {
			t.Fatal(err)
		}

		allowed, said := admit(t, hub, before, after)
		r, code := reportOf(t, asYAML(proposed...), "-", "--against", "old.yaml")
		verdicts[allowed]++

		r.Findings, code = withoutSchema(r.Findings, code)

		// Each warning names its rule once, and a refusal has a bullet for each fault.
		if allowed != (code == 0) || len(r.Findings) != strings.Count(said, "(drlatch explain ")+strings.Count(said, "\n* ") {
			t.Fatalf("admission allows: %t, saying %s\ncheck exits with %d, finding %+v", allowed, said, code, r.Findings)
		}

		for _, f := range r.Findings {
			if !strings.Contains(said, f.Message) || !strings.Contains(said, "explain "+f.Rule) {
				t.Fatalf("only check finds %+v\nadmission says %s", f, said)
			}
		}
	}

	seeded.Property(func(t *rapid.T) {
		for range 4 {
			agree(t)
		}
	})(t)

	if verdicts[true] < 50 || verdicts[false] < 50 {
		t.Errorf("%d writes were admitted and %d refused, which shows little", verdicts[true], verdicts[false])
	}
}
