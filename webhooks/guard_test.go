package webhooks

import (
	stdcmp "cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	admissionv1 "k8s.io/api/admission/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/test/writes"
)

// authorizer grants every access review, or fails it with err.
type authorizer struct {
	client.Writer

	err     error
	reviews int
}

func (a *authorizer) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	a.reviews++

	if review, ok := object.(*authorizationv1.SubjectAccessReview); ok {
		review.Status.Allowed = a.err == nil
	}

	return a.err
}

func newGuard() *Guard {
	inventory := writes.Inventory(writes.SoundHub()...)

	return &Guard{
		Orchestrators: rules.DefaultOrchestrators(),
		Inventory:     func(string) *rules.Inventory { return inventory },
		Client:        &authorizer{},
		Recorder:      &events.FakeRecorder{},
	}
}

func validate(t *testing.T, guard *Guard, review writes.Object) *admissionv1.AdmissionResponse {
	t.Helper()

	response, err := writes.Post(t.Context(), Serve(guard.Validate), review)
	if err != nil {
		t.Fatal(err)
	}

	return response
}

const dryRun = "request: {dryRun: true}"

var overridden = writes.VRG(writes.Flip, writes.Annotate(wire.AnnotationOverride, "ticket\n42"))

func TestAnOverrideIsRecorded(t *testing.T) {
	guard, recorder := newGuard(), events.NewFakeRecorder(2)
	guard.Recorder = recorder
	review := writes.Review(writes.VRG(), overridden, writes.User)

	validate(t, guard, review.With(dryRun))

	response := validate(t, guard, review)
	want := map[string]string{"override": `"ticket\n42"`, "overridden-rules": "scheme-changed"}

	if diff := cmp.Diff(want, response.AuditAnnotations); diff != "" {
		t.Error(diff)
	}

	if !response.Allowed || len(recorder.Events) != 1 {
		t.Errorf("allowed: %t, with %d events; want one, and none for the dry run", response.Allowed, len(recorder.Events))
	}
}

func TestOnlyAUsersOverrideIsReviewed(t *testing.T) {
	for name, test := range map[string]struct {
		after   writes.Object
		user    string
		reviews int
		allowed bool
	}{
		"a failed review grants nothing": {overridden, writes.User, 1, false},
		"an orchestrator's":              {overridden, writes.Agent, 0, true},
		"no override":                    {writes.VRG(writes.Flip), writes.User, 0, false},
		"nothing to overrule":            {overridden.With(writes.Async(writes.FastNative, writes.FilesVolSync)), writes.User, 0, true},
	} {
		guard, broken := newGuard(), &authorizer{err: errors.New("timeout")}
		guard.Client = broken

		response := validate(t, guard, writes.Review(writes.VRG(), test.after, test.user))
		if response.Allowed != test.allowed || broken.reviews != test.reviews {
			t.Errorf("%s: allowed: %t, after %d reviews", name, response.Allowed, broken.reviews)
		}
	}
}

func TestARefusalWaitsForTheCache(t *testing.T) {
	guard := newGuard()
	caches := []*rules.Inventory{
		writes.Inventory(writes.Config(writes.Profiles(writes.Profile("east", "")))),
		writes.Inventory(writes.Config(writes.BothProfiles)),
	}
	guard.Inventory = func(string) (next *rules.Inventory) {
		next, caches = caches[0], caches[1:]

		return next
	}

	east := writes.DRCluster("east")
	if response := validate(t, guard, writes.Review(east, east.With("spec: {s3ProfileName: west}"), writes.User)); !response.Allowed {
		t.Errorf("refused from a cache that was behind: %s", response.Result.Message)
	}
}

func TestWarnOnlyAdmitsWhatTheDefaultsWouldRefuse(t *testing.T) {
	guard := newGuard()
	guard.WarnOnly = true

	response, err := writes.Post(t.Context(), Serve(guard.Default), writes.Review(nil, writes.VRG("spec: {s3Profiles: []}"), writes.User))
	if err != nil || !response.Allowed || response.Patch != nil || !strings.HasPrefix(response.Warnings[0], "would be refused: ") {
		t.Errorf("got %+v, %v", response, err)
	}
}

func TestEveryRuleHasAMetricThatCountsWrites(t *testing.T) {
	admissions.Reset()

	if err := registerMetrics(prometheus.NewRegistry()); err != nil {
		t.Fatal(err)
	}

	series := testutil.CollectAndCount(admissions)

	for _, edit := range writes.Edits() {
		validate(t, newGuard(), writes.Review(edit.Objects(false)))
	}

	if now := testutil.CollectAndCount(admissions); now != series || series < len(rules.All()) {
		t.Errorf("%d series at the start and %d now, for %d rules", series, now, len(rules.All()))
	}

	admissions.Reset()

	twoClasses := writes.Review(writes.VRG(), writes.VRG(writes.Async(writes.FastVolSync, writes.FilesNative)), writes.User)
	validate(t, newGuard(), twoClasses)
	validate(t, newGuard(), twoClasses.With(dryRun))

	if got := testutil.ToFloat64(admissions.WithLabelValues("scheme-changed", "refused")); got != 1 {
		t.Errorf("counted %v refusals, want 1", got)
	}
}

func TestRequestsAtOnceAreEachJudgedByTheirOwnBytes(t *testing.T) {
	guard := newGuard()

	var requests sync.WaitGroup

	for i := range 64 {
		before := writes.VRG(writes.PVCs(i, 1))
		change, admitted := writes.Flip, i%2 == 0

		if admitted {
			change = writes.Demote
		}

		review := writes.Review(before, before.With(change), writes.User)

		requests.Go(func() {
			for range 10 {
				if response, err := writes.Post(t.Context(), Serve(guard.Validate), review); err != nil || response.Allowed != admitted {
					t.Errorf("request %d: got %+v, %v", i, response, err)
				}
			}
		})
	}

	requests.Wait()
}

func TestABodyThatIsNoReviewIsABadRequest(t *testing.T) {
	for _, body := range []string{"", "{}", "[", `{"request":3}`, strings.Repeat(" ", mostBodyBytes) + `{"request":{}}`} {
		_, err := writes.Post(t.Context(), Serve(newGuard().Validate), []byte(body))
		if err == nil || !strings.Contains(err.Error(), "status 400") {
			t.Errorf("%.20q: got %v", body, err)
		}
	}
}

func FuzzHandlers(f *testing.F) {
	kinds := []string{rules.KindVRG, rules.KindWork, rules.KindConfigMap, rules.KindDRCluster, rules.KindDRPolicy, rules.KindDRPC}
	bare := writes.VRG("spec: {s3Profiles: null}", writes.Async(), writes.Protecting)

	for kind, versions := range [][2]writes.Object{
		{bare, overridden},
		{writes.Work(bare), writes.Work(bare.With(writes.Flip)).With(writes.Annotate(wire.AnnotationOverride, "a"))},
		{writes.Config(writes.BothProfiles), writes.Config(writes.Profiles(writes.Profile("east", "caCertificates: aGk=, a: b")))},
		{writes.DRCluster("east"), writes.DRCluster("east", "spec: {cidrs: ['::1'], s3ProfileName: ''}")},
		{writes.DRPolicy(), writes.DRPolicy("spec: {drClusters: [east, east], schedulingInterval: 0m}")},
		{writes.DRPC("shop"), writes.DRPC("shop", writes.Force, "spec: {action: Failover, protectedNamespaces: [shop]}")},
	} {
		for _, write := range [][2]writes.Object{versions, {nil, versions[0]}, {versions[0], nil}, {[]byte("[1]"), []byte(`{"spec":3}`)}} {
			f.Add(uint8(kind), string(write[0]), string(write[1]))
		}
	}

	guard := newGuard()

	f.Fuzz(func(t *testing.T, kind uint8, before, after string) {
		review := fmt.Sprintf(`{"request":{"kind":{"kind":%q},"oldObject":%s,"object":%s}}`,
			kinds[int(kind)%len(kinds)], stdcmp.Or(before, "null"), stdcmp.Or(after, "null"))

		for _, handler := range []http.Handler{Serve(guard.Default), Serve(guard.Validate)} {
			response, err := writes.Post(t.Context(), handler, []byte(review))
			if err != nil {
				return
			}

			// A panic is answered with 500.
			if !response.Allowed && response.Result.Code != http.StatusForbidden {
				t.Fatal(response.Result.Message)
			}

			// The API server drops a warning with a control character.
			if text := strings.Join(response.Warnings, ""); strings.ContainsFunc(text, unicode.IsControl) {
				t.Fatalf("%q", text)
			}
		}
	})
}
