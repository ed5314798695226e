package standin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type replicatedPolicy struct {
	Spec struct {
		RemediationAction string `json:"remediationAction"`
		Templates         []struct {
			Definition configurationPolicy `json:"objectDefinition"`
		} `json:"policy-templates"`
	} `json:"spec"`
	Status struct {
		Compliant string           `json:"compliant,omitempty"`
		Details   []templateStatus `json:"details,omitempty"`
	} `json:"status"`
}

type configurationPolicy struct {
	Metadata named `json:"metadata"`
	Spec     struct {
		RemediationAction   string           `json:"remediationAction"`
		PruneObjectBehavior string           `json:"pruneObjectBehavior"`
		Objects             []objectTemplate `json:"object-templates"`
	} `json:"spec"`
}

type objectTemplate struct {
	ComplianceType string         `json:"complianceType"`
	Definition     map[string]any `json:"objectDefinition"`
}

type templateStatus struct {
	TemplateMeta named             `json:"templateMeta"`
	Compliant    string            `json:"compliant"`
	History      []complianceEvent `json:"history"`
}

type complianceEvent struct {
	LastTimestamp metav1.Time `json:"lastTimestamp"`
	Message       string      `json:"message"`
}

// prunable is an object that a policy keeps on the cluster, and whether it goes when the policy lets go of it.
type prunable struct {
	ref
	created  bool
	behavior string
}

// policyAgent stands in for the managed cluster's half of OCM's governance: it enforces ConfigurationPolicies.
type policyAgent struct{ site *Site }

func startPolicyAgent(c *crew, s *Site) error {
	if !s.hub.serves(policyKind) {
		return nil
	}

	q := c.loop("policy agent", policyAgent{s}.reconcile)
	s.enforced.requeue(q)

	return errors.Join(
		c.watch(s.hub, object(policyKind), func(_, policy client.Object) {
			if policy.GetNamespace() == s.name {
				q.Add(client.ObjectKeyFromObject(policy))
			}
		}),
		c.watch(s.managed, &corev1.Secret{}, func(_, secret client.Object) { policyAgent{s}.enqueueNaming(c.ctx, q, secret.GetName()) }))
}

// enqueueNaming queues the policies that have a name anywhere in their spec, be it in an object or in a template.
func (a policyAgent) enqueueNaming(ctx context.Context, q queue, name string) {
	policies := listOf(policyKind)

	_ = a.site.hub.cache.List(ctx, policies, client.InNamespace(a.site.name), client.UnsafeDisableDeepCopy) // It fails only when stopping.
	for i := range policies.Items {
		if policy := &policies.Items[i]; strings.Contains(fmt.Sprint(policy.Object["spec"]), name) {
			q.Add(client.ObjectKeyFromObject(policy))
		}
	}
}

func (a policyAgent) reconcile(ctx context.Context, key client.ObjectKey) error {
	obj := object(policyKind)
	if err := a.site.hub.cache.Get(ctx, key, obj); apierrors.IsNotFound(err) {
		return a.prune(ctx, key, nil)
	} else if err != nil {
		return err
	}

	var policy replicatedPolicy
	if err := decode(obj, &policy); err != nil {
		return err
	}

	pass := &enforcement{managed: a.site.managed, earlier: a.site.enforced.get(key)}

	var (
		errs    []error
		details []templateStatus
	)

	for _, template := range policy.Spec.Templates {
		config := template.Definition
		config.Spec.RemediationAction = cmp.Or(policy.Spec.RemediationAction, config.Spec.RemediationAction)

		var err error
		if failure := obj.GetAnnotations()[hubTemplateErrorAnnotation]; failure != "" {
			err = errors.New("failed to resolve the hub templates: " + failure)
		} else {
			err = pass.evaluate(ctx, config)
		}

		errs, details = append(errs, err), append(details, recorded(policy.Status.Details, config.Metadata, err))
	}

	violation := errors.Join(errs...)

	policy.Status.Compliant, policy.Status.Details = compliant, details
	if violation != nil {
		policy.Status.Compliant = nonCompliant

		a.site.enforced.set(key, pass.withEarlier())
	} else if err := a.prune(ctx, key, pass.kept); err != nil {
		return err
	}

	return errors.Join(violation, writeStatus(ctx, a.site.hub, obj, &policy.Status))
}

// recorded adds an evaluation to a template's history, newest first, if it says something new.
func recorded(details []templateStatus, template named, violation error) templateStatus {
	status := templateStatus{TemplateMeta: template, Compliant: compliant}

	message := "Compliant; notification - all objects are as specified"
	if violation != nil {
		status.Compliant, message = nonCompliant, "NonCompliant; violation - "+violation.Error()
	}

	if i := slices.IndexFunc(details, func(d templateStatus) bool { return d.TemplateMeta == template }); i >= 0 {
		status.History = details[i].History
	}

	if len(status.History) == 0 || status.History[0].Message != message {
		status.History = append([]complianceEvent{{metav1.Now(), message}}, status.History[:min(9, len(status.History))]...)
	}

	return status
}

// prune deletes what a policy no longer keeps, if its pruneObjectBehavior said so. The default leaves it behind.
func (a policyAgent) prune(ctx context.Context, key client.ObjectKey, kept []prunable) error {
	for _, old := range a.site.enforced.get(key) {
		goes := old.behavior == "DeleteAll" || old.behavior == "DeleteIfCreated" && old.created
		if goes && !slices.ContainsFunc(kept, old.same) {
			if err := a.site.managed.Delete(ctx, old.object()); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}

	a.site.enforced.set(key, kept)

	return nil
}

func (p prunable) same(other prunable) bool { return p.ref == other.ref }

// enforcement is one pass over a policy.
type enforcement struct {
	managed       client.Client
	earlier, kept []prunable
}

func (e *enforcement) withEarlier() []prunable {
	all := slices.Clone(e.kept)
	for _, old := range e.earlier {
		if !slices.ContainsFunc(all, old.same) {
			all = append(all, old)
		}
	}

	return all
}

func (e *enforcement) evaluate(ctx context.Context, config configurationPolicy) error {
	var errs []error

	for _, template := range config.Spec.Objects {
		resolved, err := managedTemplates(ctx, e.managed).resolve(template.Definition)
		if err == nil {
			want := &unstructured.Unstructured{Object: resolved.(map[string]any)}
			err = e.comply(ctx, config, strings.ToLower(template.ComplianceType), want)
		}

		errs = append(errs, err)
	}

	return errors.Join(errs...)
}

func (e *enforcement) comply(ctx context.Context, config configurationPolicy, compliance string, want *unstructured.Unstructured) error {
	target := prunable{ref: refTo(want), behavior: config.Spec.PruneObjectBehavior}
	live := target.object()

	err := e.managed.Get(ctx, target.key, live)
	if client.IgnoreNotFound(err) != nil {
		return err
	}

	exists, next := err == nil, live.DeepCopy()
	if compliance == "mustonlyhave" {
		next = overwritten(live, want, live.GetOwnerReferences())
	}

	overlay(next.Object, want.Object)

	var remedy func() error

	switch {
	case compliance == "mustnothave":
		if exists {
			remedy = func() error { return client.IgnoreNotFound(e.managed.Delete(ctx, live)) }
		}
	case !exists:
		remedy = func() error { return e.managed.Create(ctx, next) }
	case !equality.Semantic.DeepEqual(live, next):
		remedy = func() error { return e.managed.Update(ctx, next) }
	}

	enforces := strings.EqualFold(config.Spec.RemediationAction, "enforce")
	if enforces && compliance != "mustnothave" {
		target.created = !exists || slices.ContainsFunc(e.earlier, func(p prunable) bool { return p.same(target) && p.created })
		e.kept = append(e.kept, target)
	}

	switch {
	case remedy == nil:
		return nil
	case enforces:
		return remedy()
	default:
		return fmt.Errorf("%s %s is not as specified", target.gvk.Kind, target.key)
	}
}

// overlay is musthave: it sets the fields that want has and leaves the others.
func overlay(fields, want map[string]any) {
	for name, value := range want {
		inner, isMap := value.(map[string]any)
		if existing, both := fields[name].(map[string]any); isMap && both {
			overlay(existing, inner)
		} else if value != nil {
			fields[name] = value
		}
	}
}
