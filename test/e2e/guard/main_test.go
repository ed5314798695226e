// Package guard tests the webhooks as they ship, behind a real API server. The tests share the cluster's one
// RamenConfig and stop the operator, so they run one at a time.
package guard

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/writes"
)

var (
	sb       *sandbox.Sandbox
	operator *sandbox.Operator
)

func TestMain(m *testing.M) {
	os.Exit(sandbox.Main(m, sandbox.Options{}, func(ctx context.Context, s *sandbox.Sandbox) (err error) {
		sb = s

		operator, err = s.Hub.Install(ctx, "guard")
		if err != nil {
			return err
		}

		// Only now, so that the guard has to start without the kind and take it up later.
		if err := s.Hub.InstallCRDs(ctx, rules.KindVRG); err != nil {
			return err
		}

		return s.Hub.EnsureNamespace(ctx, "shop", "east")
	}))
}

// writer is a client that keeps the warnings of its last request.
type writer struct {
	client.Client

	warnings []string
}

func (w *writer) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	w.warnings = append(w.warnings, text)
}

// as returns a cluster administrator of that name.
func as(t *testing.T, user string) *writer {
	t.Helper()

	return inGroups(t, user, "system:masters")
}

func inGroups(t *testing.T, user string, groups ...string) *writer {
	t.Helper()

	w := &writer{}
	config := sb.Hub.ConfigAs(user, groups...)
	config.WarningHandler, config.WarningHandlerWithContext = nil, w

	var err error

	w.Client, err = client.New(config, client.Options{Scheme: sandbox.Scheme, Mapper: sb.Hub.RESTMapper()})
	sandbox.Must(t, err)

	return w
}

// verdict is what a client learns from a write.
type verdict struct {
	err      error
	warnings []string
	object   *unstructured.Unstructured
}

func (w *writer) do(object *unstructured.Unstructured, write func() error) verdict {
	w.warnings = nil
	err := write()

	return verdict{err, w.warnings, object}
}

func (w *writer) create(ctx context.Context, object writes.Object, options ...client.CreateOption) verdict {
	u := object.Unstructured()

	return w.do(u, func() error { return w.Create(ctx, u, options...) })
}

// update replaces the stored object, whatever its version.
func (w *writer) update(ctx context.Context, object writes.Object, options ...client.UpdateOption) verdict {
	u, current := object.Unstructured(), object.Unstructured()
	if err := sb.Hub.Get(ctx, client.ObjectKeyFromObject(u), current); err != nil {
		return verdict{err: err}
	}

	u.SetResourceVersion(current.GetResourceVersion())

	return w.do(u, func() error { return w.Update(ctx, u, options...) })
}

func (w *writer) remove(ctx context.Context, object writes.Object, options ...client.DeleteOption) verdict {
	u := object.Unstructured()

	return w.do(u, func() error { return w.Delete(ctx, u, options...) })
}

var ruleLink = regexp.MustCompile(`(?m)(?:  More: |\()drlatch explain ([a-z-]+)`)

func rulesIn(text string) string {
	var ids []string
	for _, match := range ruleLink.FindAllStringSubmatch(text, -1) {
		ids = append(ids, match[1])
	}

	slices.Sort(ids)

	return strings.Join(slices.Compact(ids), ",")
}

// is compares the rules that refused and warned, each sorted and joined by commas.
func (v verdict) is(refused, warned string) error {
	if (v.err != nil) != (refused != "") || v.err != nil && rulesIn(v.err.Error()) != refused {
		return fmt.Errorf("want refusal by %q, got: %w", refused, v.err)
	}

	if rulesIn(strings.Join(v.warnings, "\n")) != warned {
		return fmt.Errorf("want warnings from %q, got %q", warned, v.warnings)
	}

	return nil
}

func (v verdict) failedClosed() bool {
	return v.err != nil && strings.Contains(v.err.Error(), "failed calling webhook")
}

var serial atomic.Int64

// twins gives two versions of an object one name that nothing else has.
func twins(before, after writes.Object) (writes.Object, writes.Object) {
	name := fmt.Sprintf("metadata: {name: object-%d}", serial.Add(1))

	return before.With(name), after.With(name)
}

// store creates an object, with its status.
func store(ctx context.Context, c client.Client, object writes.Object) error {
	u := object.Unstructured()
	status := u.Object["status"]

	if err := c.Create(ctx, u); err != nil || status == nil {
		return err
	}

	u.Object["status"] = status

	return c.Status().Update(ctx, u)
}

// given stores objects until the test ends.
func given(t *testing.T, objects ...writes.Object) {
	t.Helper()

	admin := as(t, writes.User)

	for _, object := range objects {
		sandbox.Must(t, store(t.Context(), admin, object))
		t.Cleanup(func() {
			ctx := context.WithoutCancel(t.Context())
			sandbox.Eventually(t, func() error { return client.IgnoreNotFound(as(t, writes.Hub).remove(ctx, object).err) })
		})
	}
}

// restartAfterwards gives the next test the operator as it ships, and no VRGs or works.
func restartAfterwards(t *testing.T) {
	t.Helper()
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		sandbox.Must(t, as(t, writes.Agent).DeleteAllOf(ctx, writes.VRG().Unstructured(), client.InNamespace("shop")))
		sandbox.Must(t, as(t, writes.Hub).DeleteAllOf(ctx, writes.Work().Unstructured(), client.InNamespace("east")))
		sandbox.Must(t, operator.Restart(ctx))
	})
}
