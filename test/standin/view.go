package standin

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/standin/agents"
)

// withheldPoll is how often a view that is withheld is tried again.
const withheldPoll = time.Second

var viewKind = schema.GroupVersionKind{Group: "view.open-cluster-management.io", Version: "v1beta1", Kind: "ManagedClusterView"}

type viewScope struct {
	Group     string `json:"apiGroup"`
	Version   string `json:"version"`
	Kind      string `json:"kind"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Interval  int32  `json:"updateIntervalSeconds"`
}

type viewStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	Result     map[string]any     `json:"result,omitempty"`
}

// viewAgent stands in for the add-on that answers ManagedClusterViews. With Options.Paced it polls as the real one
// does. Otherwise it reads when the object changes, or in the next round if Options.ViewInterval is set.
type viewAgent struct {
	site  *Site
	crew  *crew
	queue queue
	// budget is nil unless the agent is paced.
	budget flowcontrol.RateLimiter
	// answered holds each view as it was after its last answer.
	answered ledger[*unstructured.Unstructured]

	mu      sync.Mutex
	watched map[schema.GroupVersionKind]bool
	targets map[client.ObjectKey]ref
}

func startViewAgent(c *crew, s *Site) error {
	a := &viewAgent{site: s, crew: c, watched: map[schema.GroupVersionKind]bool{}, targets: map[client.ObjectKey]ref{}}
	a.queue = c.loop("view agent", a.reconcile)

	if s.paced {
		a.budget = agents.NewViewBudget()
	}

	return c.watch(s.hub, metadataOf(viewKind), func(old, view client.Object) {
		if view.GetNamespace() == s.name && (s.paced || specChanged(old, view)) {
			a.queue.Add(client.ObjectKeyFromObject(view))
		}
	})
}

func (a *viewAgent) reconcile(ctx context.Context, key client.ObjectKey) error {
	if a.site.frozenViews.hits(key, a.queue) {
		return nil
	}

	obj, err := a.get(ctx, key)
	if err != nil {
		a.answered.entries.Delete(key)

		return client.IgnoreNotFound(err)
	}

	var view struct {
		Spec struct {
			Scope viewScope `json:"scope"`
		} `json:"spec"`
		Status viewStatus `json:"status"`
	}
	if err := decode(obj, &view); err != nil {
		return err
	}

	if a.site.paced {
		read, again := agents.ViewSchedule(view.Spec.Scope.Interval, view.Status.Conditions)
		defer a.queue.AddAfter(key, again)

		if !read {
			return nil
		}

		a.budget.Accept()
	}

	result, reason, readErr := a.read(ctx, key, view.Spec.Scope)
	if readErr == nil && a.site.withholds(result) {
		a.queue.AddAfter(key, withheldPoll)

		return nil
	}

	message := "Watching resources successfully"

	switch {
	case readErr == nil:
		view.Status.Result = result.Object // A failure leaves the old result in place.
	case reason == "GetResourceFailed":
		message = "failed to get resource with err: " + readErr.Error()
	default:
		message = readErr.Error()
	}

	meta.SetStatusCondition(&view.Status.Conditions, condition("Processing", readErr == nil, reason, message))

	if err := writeStatus(ctx, a.site.hub, obj, &view.Status); err != nil {
		return err
	}

	a.answered.set(key, obj)

	if apierrors.IsNotFound(readErr) || a.site.paced {
		return nil // The watch, or the next poll, tells when the object appears.
	}

	return readErr
}

// get spares the hub the read of a view that nobody has written since its last answer.
func (a *viewAgent) get(ctx context.Context, key client.ObjectKey) (*unstructured.Unstructured, error) {
	last, current := a.answered.get(key), metadataOf(viewKind)
	if last != nil && a.site.hub.cache.Get(ctx, key, current) == nil && current.ResourceVersion == last.GetResourceVersion() {
		return last.DeepCopy(), nil
	}

	obj := object(viewKind)

	return obj, a.site.hub.Get(ctx, key, obj)
}

func (a *viewAgent) read(ctx context.Context, view client.ObjectKey, scope viewScope) (*unstructured.Unstructured, string, error) {
	target, reason, err := a.resolve(scope)
	if err != nil {
		return nil, reason, err
	}

	if a.site.failingViews.hits(view, a.queue) {
		return nil, "GetResourceFailed", context.DeadlineExceeded
	}

	if err := a.follow(view, target); err != nil {
		return nil, "GetResourceFailed", err
	}

	result := target.object()
	if err := a.site.managed.Get(ctx, target.key, result); err != nil {
		return nil, "GetResourceFailed", err
	}

	return result, "GetResourceProcessing", nil
}

func (a *viewAgent) resolve(scope viewScope) (target ref, reason string, err error) {
	mapper := a.site.managed.RESTMapper()

	target.gvk = schema.GroupVersionKind{Group: scope.Group, Version: scope.Version, Kind: scope.Kind}
	switch {
	case scope.Name == "":
		return target, "ResourceNameInvalid", errors.New("the resource name is empty")
	case scope.Resource != "":
		target.gvk, err = mapper.KindFor(schema.ParseGroupResource(scope.Resource).WithVersion(""))
		if err != nil {
			return target, "ResourceTypeInvalid", err
		}
	case scope.Kind == "" || scope.Version == "":
		return target, "ResourceTypeInvalid", errors.New("the resource type is incomplete")
	}

	if target.gvk.GroupKind() == (schema.GroupKind{Kind: "Secret"}) {
		return target, "ResourceTypeInvalid", errors.New("viewing secrets is not allowed")
	}

	mapping, err := mapper.RESTMapping(target.gvk.GroupKind(), target.gvk.Version)
	if err != nil {
		return target, "ResourceGVKInvalid", err
	}

	target.key.Name = scope.Name
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		target.key.Namespace = scope.Namespace
	}

	return target, "", nil
}

// follow has a view answered again whenever its target changes.
func (a *viewAgent) follow(view client.ObjectKey, target ref) error {
	a.mu.Lock()
	defer a.mu.Unlock()

	a.targets[view] = target
	if a.watched[target.gvk] || a.site.paced {
		return nil
	}

	err := a.crew.watch(a.site.managed, metadataOf(target.gvk), func(_, obj client.Object) {
		a.refresh(ref{target.gvk, client.ObjectKeyFromObject(obj)})
	})
	a.watched[target.gvk] = err == nil

	return err
}

func (s *Site) untilNextViewRound() time.Duration {
	if s.viewInterval == 0 {
		return 0
	}

	return time.Until(time.Now().Truncate(s.viewInterval).Add(s.viewInterval))
}

func (a *viewAgent) refresh(changed ref) {
	a.mu.Lock()
	defer a.mu.Unlock()

	for view, target := range a.targets {
		if target == changed {
			a.queue.AddAfter(view, a.site.untilNextViewRound())
		}
	}
}
