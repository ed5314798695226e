package doctor

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	certmanagermeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/duration"
	certutil "k8s.io/client-go/util/cert"

	"github.com/drlatch/drlatch/internal/kube"
)

const (
	// servingName names the Certificate and its Secret.
	servingName = "drlatch-serving"
	// renewalGrace is far longer than a working cert-manager takes.
	renewalGrace = time.Hour
	expiryNotice = 14 * 24 * time.Hour

	reinstall = "Apply drlatch's overlay or chart again."
)

// issuer is who keeps the serving certificate and the injected CA current.
type issuer struct {
	// annotation asks the issuer to fill in a webhook configuration's caBundle.
	annotation string
	// mendSecret and mendBundle say what to do when either is wrong.
	mendSecret, mendBundle string
}

var (
	certManager = issuer{certmanagerv1.WantInjectAnnotation, "Mend the Certificate first.", "Check that cert-manager's cainjector is " +
		"running, and that both webhook configurations have the annotation " + certmanagerv1.WantInjectAnnotation + "."}
	serviceCA = issuer{"service.beta.openshift.io/inject-cabundle",
		"Check that OpenShift's service-ca operator is running. It issues a new Secret once the old one is deleted.",
		"Check that OpenShift's service-ca operator is running. " + reinstall}
	ownSecret = issuer{"", "Put a new certificate and its key into that Secret. The replicas load them without a restart.",
		"Give the chart the CA that signed the certificate, with --set-file certificates.caBundle=ca.crt."}
)

// issuerOf goes by the webhook configuration. Where that has been deleted, as for a bypass, the Secret alone is judged.
func issuerOf(validating *admissionv1.ValidatingWebhookConfiguration) issuer {
	for _, known := range []issuer{certManager, serviceCA} {
		if validating != nil && validating.Annotations[known.annotation] != "" {
			return known
		}
	}

	return ownSecret
}

func (e *examination) certificate(ctx context.Context) (finding, error) {
	validating, err := kube.GetOrNil[admissionv1.ValidatingWebhookConfiguration](ctx, e.Client, "", name)
	if err != nil {
		return finding{}, err
	}

	by := issuerOf(validating)
	if by == certManager {
		return e.issuedCertificate(ctx)
	}

	secret, err := kube.GetOrNil[corev1.Secret](ctx, e.Client, e.Namespace, e.servingSecret)
	if err != nil {
		return finding{}, err
	}

	found := failed.because("there is no Secret %s/%s", e.Namespace, e.servingSecret)
	if secret != nil {
		found = judgeSecret(secret, time.Now())
	}

	if found.Outcome != passed {
		found = found.fix(by.mendSecret, "")
	}

	return found, nil
}

func judgeSecret(secret *corev1.Secret, now time.Time) finding {
	chain, err := certutil.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	if err != nil {
		return failed.because("Secret %s has no certificate in %s", secret.Name, corev1.TLSCertKey)
	}

	switch left := chain[0].NotAfter.Sub(now); {
	case left <= 0:
		return failed.because("%s expired %s ago", secret.Name, duration.HumanDuration(-left))
	case left < expiryNotice:
		return warned.because("%s expires in %s", secret.Name, duration.HumanDuration(left))
	default:
		return passed.because("%s is ready, and expires in %s", secret.Name, duration.HumanDuration(left))
	}
}

func (e *examination) issuedCertificate(ctx context.Context) (finding, error) {
	certificate, err := kube.GetOrNil[certmanagerv1.Certificate](ctx, e.Client, e.Namespace, servingName)

	switch {
	case meta.IsNoMatchError(err):
		return failed.because("the cluster does not serve cert-manager's CRDs").
			fix("Install cert-manager, or give the chart another certificates.source. "+reinstall, ""), nil
	case err != nil:
		return finding{}, err
	case certificate == nil:
		return failed.because("there is no Certificate %s/%s", e.Namespace, servingName).fix(reinstall, ""), nil
	}

	found := judgeCertificate(&certificate.Status, time.Now())
	if found.Outcome != passed {
		found = found.fix("Check that cert-manager is running, and read its events:",
			e.Kubectl("describe", "certificates.cert-manager.io", servingName, "-n", e.Namespace))
	}

	return found, nil
}

// judgeCertificate goes by the dates as well as the condition, which a stopped cert-manager leaves True.
func judgeCertificate(status *certmanagerv1.CertificateStatus, now time.Time) finding {
	for _, condition := range status.Conditions {
		if condition.Type == certmanagerv1.CertificateConditionReady && condition.Status != certmanagermeta.ConditionTrue {
			return failed.because("%s is not ready: %s", servingName, condition.Message)
		}
	}

	if status.NotAfter == nil {
		return failed.because("%s has not been issued", servingName)
	}

	left := status.NotAfter.Sub(now)

	switch {
	case left <= 0:
		return failed.because("%s expired %s ago", servingName, duration.HumanDuration(-left))
	case status.RenewalTime != nil && now.Sub(status.RenewalTime.Time) > renewalGrace:
		return failed.because("%s is overdue for renewal, and expires in %s", servingName, duration.HumanDuration(left))
	default:
		return passed.because("%s is ready, and expires in %s", servingName, duration.HumanDuration(left))
	}
}

func (e *examination) injectedCA(ctx context.Context) (finding, error) {
	validating, err := kube.GetOrNil[admissionv1.ValidatingWebhookConfiguration](ctx, e.Client, "", name)
	if err != nil {
		return finding{}, err
	}

	mutating, err := kube.GetOrNil[admissionv1.MutatingWebhookConfiguration](ctx, e.Client, "", name)
	if err != nil {
		return finding{}, err
	}

	if validating == nil || mutating == nil {
		return failed.because("a webhook configuration is missing, so the guard is bypassed").fix(reinstall, ""), nil
	}

	by := issuerOf(validating)

	secret, err := kube.GetOrNil[corev1.Secret](ctx, e.Client, e.Namespace, e.servingSecret)
	if err != nil {
		return finding{}, err
	}

	if secret == nil {
		return failed.because("there is no Secret %s/%s", e.Namespace, e.servingSecret).fix(by.mendSecret, ""), nil
	}

	var faults []error

	trust := func(webhook string, config admissionv1.WebhookClientConfig) {
		if err := trusts(config, secret.Data[corev1.TLSCertKey]); err != nil {
			faults = append(faults, fmt.Errorf("%s cannot trust drlatch: %w", webhook, err))
		}
	}

	for i := range validating.Webhooks {
		trust(validating.Webhooks[i].Name, validating.Webhooks[i].ClientConfig)
	}

	for i := range mutating.Webhooks {
		trust(mutating.Webhooks[i].Name, mutating.Webhooks[i].ClientConfig)
	}

	if len(faults) > 0 {
		return failed.because("%v", faults[0]).fix(by.mendBundle, ""), nil
	}

	return passed.because("every webhook trusts the serving certificate"), nil
}

// trusts verifies the serving certificate as the API server does.
func trusts(config admissionv1.WebhookClientConfig, servingPEM []byte) error {
	roots, err := certutil.NewPoolFromBytes(config.CABundle)
	if err != nil {
		return errors.New("its caBundle holds no certificate")
	}

	chain, err := certutil.ParseCertsPEM(servingPEM)
	if err != nil {
		return fmt.Errorf("the Secret's %s: %w", corev1.TLSCertKey, err)
	}

	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}

	if service := config.Service; service != nil {
		options.DNSName = service.Name + "." + service.Namespace + ".svc"
	}

	_, err = chain[0].Verify(options)

	return err
}
