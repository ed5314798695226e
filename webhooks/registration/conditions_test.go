package main

import (
	"context"
	"fmt"
	"slices"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/test/seeded"
	"github.com/drlatch/drlatch/test/writes"
)

// router evaluates the matchConditions with the API server's own code and cost limits.
type router map[string]matchconditions.Matcher

func newRouter(t testing.TB) router {
	t.Helper()

	compiler := plugincel.NewConditionCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	matchers := router{}

	for _, hook := range hooks(t) {
		condition := []plugincel.ExpressionAccessor{(*matchconditions.MatchCondition)(&hook.MatchConditions[0])}
		// Under Fail, an evaluation error is reported rather than taken for false.
		matchers[hook.Name] = matchconditions.NewMatcher(
			compiler.CompileCondition(condition, plugincel.OptionalVariableDeclarations{}, environment.StoredExpressions),
			new(registrationv1.Fail), "webhook", "validating", hook.Name)
	}

	return matchers
}

type failer interface {
	Fatalf(format string, args ...any)
}

func attributes(t failer, before, after writes.Object, username string) *admission.VersionedAttributes {
	var oldObject runtime.Object

	object, operation := after.Unstructured(), admission.Create
	if before != nil {
		oldObject, operation = before.Unstructured(), admission.Update
	}

	kind := object.GroupVersionKind()

	versioned, err := admission.NewVersionedAttributes(admission.NewAttributesRecord(object, oldObject, kind, object.GetNamespace(),
		object.GetName(), schema.GroupVersionResource{}, "", operation, nil, false, &user.DefaultInfo{Name: username}), kind, nil)
	if err != nil {
		t.Fatalf("%v", err)
	}

	return versioned
}

func (r router) calls(t failer, hook string, before, after writes.Object, username string) bool {
	result := r[hook+".drlatch.io"].Match(context.Background(), attributes(t, before, after, username), nil, nil)
	if result.Error != nil {
		t.Fatalf("%s: %.200v ... %s", hook, result.Error, result.Error.Error()[max(0, len(result.Error.Error())-200):])
	}

	return result.Matches
}

// route says which of a kind's two validating hooks an update reaches. It is never both, which would judge it twice.
func (r router) route(t failer, before, after writes.Object, username string) (closed, open bool) {
	kind := map[string]string{rules.KindVRG: "vrg", rules.KindWork: "work"}[after.Key().Kind]

	closed, open = r.calls(t, kind+".latch", before, after, username), r.calls(t, kind+".rules", before, after, username)
	if closed && open {
		t.Fatalf("both hooks are called")
	}

	return closed, open
}

func TestExactlyTheRefusedEditsFailClosed(t *testing.T) {
	r := newRouter(t)

	for _, edit := range writes.Edits() {
		for _, inWork := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/work=%t", edit.Name, inWork), func(t *testing.T) {
				before, after, username := edit.Objects(inWork)

				closed, open := r.route(t, before, after, username)
				if closed != (edit.Refused != "") || edit.Warned != "" && !open {
					t.Errorf("fails closed: %t, fails open: %t; want refusal %q, warning %q", closed, open, edit.Refused, edit.Warned)
				}
			})
		}
	}
}

func TestConditionsNeverSkipARefusalAndNeverFail(t *testing.T) {
	r := newRouter(t)

	check := func(t *rapid.T, before, after writes.Object) {
		username := writes.RandomUser(t)
		if closed, _ := r.route(t, before, after, username); !closed && writes.LatchRefuses(before, after, username) {
			t.Fatalf("the latch refuses a write that does not fail closed:\n%s\n%s", before, after)
		}
	}

	t.Run("live", seeded.Property(func(t *rapid.T) {
		for range 5 {
			before := writes.RandomVRG(t)
			check(t, before, writes.RandomEdit(t, before))
		}
	}))
	t.Run("in a work", seeded.Property(func(t *rapid.T) {
		for range 5 {
			before, after := writes.RandomWorks(t)
			check(t, before, after)
		}
	}))
}

// A failover's writes must not wait out the timeout of a hook that hangs, even one that fails open.
func TestRoutineWritesCallNoHook(t *testing.T) {
	r := newRouter(t)
	primary, secondary := writes.VRG(), writes.VRG(writes.Demote)
	finalized := "metadata: {finalizers: [example.com/hold]}"

	for name, write := range map[string]struct {
		hooks         []string
		before, after writes.Object
	}{
		"a new work":          {[]string{"work.rules", "work.defaults"}, nil, writes.Work(primary)},
		"a work's role":       {[]string{"work.latch", "work.rules", "work.defaults"}, writes.Work(primary), writes.Work(secondary)},
		"a work's finalizer":  {[]string{"work.latch", "work.rules"}, writes.Work(primary).With(finalized), writes.Work(primary)},
		"a work with no VRG":  {[]string{"work.latch", "work.rules"}, writes.Work(), writes.Work(writes.Secret())},
		"a work with no spec": {[]string{"work.latch", "work.rules"}, writes.Work().With("spec: null"), writes.Work()},
		"a VRG's role":        {[]string{"vrg.latch", "vrg.rules"}, primary, secondary},
		"a VRG with no spec":  {[]string{"vrg.latch", "vrg.rules"}, primary.With("spec: null", finalized), primary.With("spec: null")},
		"a DRPC's finalizer":  {[]string{"hub.rules"}, writes.DRPC("shop", finalized), writes.DRPC("shop")},
		"another ConfigMap":   {[]string{"config.rules"}, nil, writes.Config("").Named("default", "other")},
		"a given profile":     {[]string{"profiles.defaults"}, nil, writes.DRCluster("east")},
	} {
		for _, hook := range write.hooks {
			if r.calls(t, hook, write.before, write.after, writes.Hub) {
				t.Errorf("%s calls %s", name, hook)
			}
		}
	}
}

func TestTheAgentUndoesAnUnusedClassWithTheWebhookDown(t *testing.T) {
	r := newRouter(t)
	hubs := writes.VRG(writes.Protecting)
	edited := hubs.With(writes.Async(writes.FastNative, writes.FilesVolSync, "{storageClassName: new}"))

	if closed, _ := r.route(t, edited, hubs, writes.Agent); closed {
		t.Error("dropping the unused class fails closed")
	}

	if closed, _ := r.route(t, edited, hubs.With(writes.Flip), writes.Agent); !closed {
		t.Error("changing a class in use does not fail closed")
	}
}

func TestLargeObjectsStayWithinTheCostLimit(t *testing.T) {
	r := newRouter(t)
	list := func(n int) string { return writes.Async(writes.Classes(n)...) }
	both := func(n int) writes.Object { return writes.VRG(list(n), writes.Sync(writes.Classes(n)...)) }
	copies := func(n int, vrg writes.Object) (vrgs []writes.Object) {
		for i := range n {
			vrgs = append(vrgs, vrg.Named("shop", fmt.Sprint(i)))
		}

		return vrgs
	}

	reversed := writes.Classes(100)
	slices.Reverse(reversed)

	reordered := writes.VRG(writes.Async(reversed...), writes.Sync(reversed...))
	unlisted := func(pvcs int) writes.Object { return writes.VRG(writes.Async(), writes.PVCs(pvcs, 100)) }
	// As many manifests as fit in OCM's 512,000 bytes.
	padding := slices.Repeat([]writes.Object{[]byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}`)}, 9000)

	for name, write := range map[string]struct {
		before, after writes.Object
		closed        bool
	}{
		"reordering at the limit":    {both(100), reordered, false},
		"four VRGs at the limit":     {writes.Work(copies(4, both(100))...), writes.Work(copies(4, reordered)...), false},
		"a first list at the limit":  {unlisted(2000), unlisted(2000).With(list(100)), false},
		"a first list past it":       {unlisted(2001), unlisted(2001).With(list(100)), true},
		"a new class past the limit": {writes.VRG(list(1000)), writes.VRG(list(1001)), true},
		"a role past the limit":      {both(1000), both(1000).With(writes.Demote), false},
		"the roles of 500 VRGs":      {writes.Work(copies(500, writes.VRG())...), writes.Work(copies(500, writes.VRG(writes.Demote))...), false},
		"a full list and 500 PVCs":   {both(100).With(writes.PVCs(500, 100)), reordered.With(writes.PVCs(500, 100)), false},
		"a new class in a full work": {writes.Work(append(padding, both(99))...),
			writes.Work(append(padding, both(99).With(list(100)))...), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			for _, user := range []string{writes.User, writes.Agent} {
				if closed, _ := r.route(t, write.before, write.after, user); closed != write.closed {
					t.Errorf("for %s, fails closed: %t, want %t", user, closed, write.closed)
				}
			}
		})
	}
}

func BenchmarkConditions(b *testing.B) {
	r := newRouter(b)

	for name, after := range map[string]writes.Object{
		"role":  writes.VRG(writes.Demote),
		"class": writes.VRG(writes.Async(writes.FastNative, writes.FilesVolSync, "{storageClassName: new}")),
	} {
		request := attributes(b, writes.Work(writes.VRG()), writes.Work(after), writes.Hub)

		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, hook := range []string{"work.defaults", "work.latch", "work.rules"} {
					r[hook+".drlatch.io"].Match(b.Context(), request, nil, nil)
				}
			}
		})
	}
}
