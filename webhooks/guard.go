// Package webhooks answers admission requests: decode, gather, call the rules, answer.
package webhooks

import (
	"context"
	"net/http"
	"slices"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/drlatch/drlatch/internal/rules"
)

const (
	// maxWarnings is more than the API server relays to a client.
	maxWarnings = 50

	// cacheLag is how long a watch may take to deliver a write.
	cacheLag = 250 * time.Millisecond
)

// Guard holds the two admission handlers.
type Guard struct {
	// Orchestrators are the usernames of the programs that carry out failovers.
	Orchestrators []string
	// WarnOnly turns every refusal into a warning.
	WarnOnly bool

	// Inventory returns the context for a write to a kind, or nil while that is not known.
	Inventory func(kind string) *rules.Inventory
	// Patience is how long to wait for the context to catch up before a refusal that depends on it.
	Patience time.Duration
	// Client creates access reviews, which are admission's only API calls.
	Client   client.Writer
	Recorder events.EventRecorder

	limiter recordLimiter
}

// Validate judges a write.
func (g *Guard) Validate(ctx context.Context, request admission.Request) admission.Response {
	write := g.write(request)
	findings := g.retryAfterCacheLag(ctx, func() []rules.Finding { return rules.Validate(write, g.Inventory(write.Kind)) })

	return g.answer(ctx, request, findings)
}

// Default completes a write.
func (g *Guard) Default(ctx context.Context, request admission.Request) admission.Response {
	var patch []jsonpatch.Operation

	write := g.write(request)
	findings := g.retryAfterCacheLag(ctx, func() (findings []rules.Finding) {
		patch, findings = rules.Default(write, g.Inventory(write.Kind))

		return findings
	})

	response := g.answer(ctx, request, findings)
	if response.Allowed {
		response.Patches = patch
	}

	return response
}

func (g *Guard) write(request admission.Request) rules.Request {
	return rules.Request{
		Kind:     request.Kind.Kind,
		Old:      request.OldObject.Raw,
		New:      request.Object.Raw,
		UserInfo: rules.Identify(request.UserInfo.Username, g.Orchestrators),
		Now:      time.Now(),
	}
}

// retryAfterCacheLag runs the rules again if a stale cache may explain their findings.
// `kubectl apply -f` sends a profile and the DRCluster that names it back to back,
// and the second can get here before the watch has brought the first.
func (g *Guard) retryAfterCacheLag(ctx context.Context, ask func() []rules.Finding) []rules.Finding {
	findings := ask()
	if !slices.ContainsFunc(findings, rules.Finding.NeedsFreshContext) {
		return findings
	}

	select {
	case <-ctx.Done():
		return findings
	case <-time.After(g.Patience):
		return ask()
	}
}

func (g *Guard) answer(ctx context.Context, request admission.Request, findings []rules.Finding) admission.Response {
	response := admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Allowed: true}}
	if len(findings) == 0 {
		return response
	}

	subject := subjectOf(request)
	overrideFault := g.applyOverride(ctx, request, findings)

	for i := range findings {
		if findings[i].Outcome == rules.Refused && g.WarnOnly {
			findings[i].Outcome = rules.Unenforced
		}

		if findings[i].Outcome != rules.Refused && len(response.Warnings) < maxWarnings {
			response.Warnings = append(response.Warnings, findings[i].Warning(keyOf(subject)))
		}
	}

	if refusals := withOutcome(findings, rules.Refused); len(refusals) > 0 {
		response.Allowed, response.Result = false, forbidden(refusals, overrideFault)
	} else {
		response.AuditAnnotations = auditAnnotations(findings)
	}

	if !ptr.Deref(request.DryRun, false) {
		count(findings)
		g.record(ctx, request, subject, findings)
	}

	return response
}

func withOutcome(findings []rules.Finding, outcome rules.Outcome) []rules.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f rules.Finding) bool { return f.Outcome != outcome })
}

func keyOf(object *corev1.ObjectReference) rules.Key {
	return rules.Key{Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
}

// forbidden is the one status whose message kubectl prints whole in edit, apply and patch alike.
func forbidden(refusals []rules.Finding, overrideFault error) *metav1.Status {
	message := rules.Refusal(refusals)
	if overrideFault != nil {
		message += "\nThe override in this write does not count: " + overrideFault.Error()
	}

	return &metav1.Status{Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: message}
}
