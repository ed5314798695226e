package webhooks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/rules"
)

// reviewTimeout is shorter than the webhooks' own timeout, at which a write would be admitted unreviewed.
const reviewTimeout = 2 * time.Second

// applyOverride overrules the refusals that the write gives a reason for. An error says why the override does not count.
func (g *Guard) applyOverride(ctx context.Context, request admission.Request, findings []rules.Finding) error {
	if !slices.ContainsFunc(findings, func(f rules.Finding) bool { return f.Override != "" }) {
		return nil
	}

	// An orchestrator carries an override that was given, and reviewed, on the hub.
	if !slices.Contains(g.Orchestrators, request.UserInfo.Username) {
		if err := g.reviewAccess(ctx, request); err != nil {
			return err
		}
	}

	rules.GrantOverride(findings)

	return nil
}

func (g *Guard) reviewAccess(ctx context.Context, request admission.Request) error {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()

	user := request.UserInfo
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   user.Username,
		UID:    user.UID,
		Groups: user.Groups,
		Extra:  map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb:      wire.VerbOverride,
			Group:     request.Resource.Group,
			Version:   request.Resource.Version,
			Resource:  request.Resource.Resource,
			Namespace: request.Namespace,
			Name:      subjectOf(request).Name,
		},
	}}

	for key, value := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(value)
	}

	if err := g.Client.Create(ctx, review, client.DisableReadYourWritesConsistency); err != nil {
		return fmt.Errorf("the access review failed: %w", err)
	}

	if !review.Status.Allowed {
		return fmt.Errorf("RBAC does not grant %s the verb %q on %s (the ClusterRole drlatch-override has it)",
			rules.Quote(user.Username), wire.VerbOverride, request.Resource.Resource)
	}

	return nil
}

// auditAnnotations puts an admitted write's override in the API server's audit log.
func auditAnnotations(findings []rules.Finding) map[string]string {
	overridden := withOutcome(findings, rules.Overridden)
	if len(overridden) == 0 {
		return nil
	}

	return map[string]string{"override": overrideReasons(overridden), "overridden-rules": ruleIDs(overridden)}
}

func overrideReasons(findings []rules.Finding) string {
	return distinct(findings, func(f rules.Finding) string { return rules.Quote(f.Override) })
}

func ruleIDs(findings []rules.Finding) string {
	return distinct(findings, func(f rules.Finding) string { return f.Rule.ID })
}

func distinct(findings []rules.Finding, word func(rules.Finding) string) string {
	var words []string
	for _, finding := range findings {
		words = append(words, word(finding))
	}

	slices.Sort(words)

	return strings.Join(slices.Compact(words), ",")
}

// subjectOf reads the name from the object, as the request has none when a whole collection is deleted.
func subjectOf(request admission.Request) *corev1.ObjectReference {
	raw := request.Object.Raw
	if raw == nil {
		raw = request.OldObject.Raw
	}

	var object metav1.PartialObjectMetadata

	// The API server has checked the metadata.
	_ = json.Unmarshal(rules.WithoutStatus(raw), &object)

	return &corev1.ObjectReference{
		APIVersion:      schema.GroupVersion{Group: request.Kind.Group, Version: request.Kind.Version}.String(),
		Kind:            request.Kind.Kind,
		Namespace:       request.Namespace,
		Name:            object.Name,
		UID:             object.UID,
		ResourceVersion: object.ResourceVersion,
	}
}
