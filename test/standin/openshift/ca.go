// Package openshift holds stand-ins for three parts of OpenShift: the service CA, the injection of the trusted CA bundle,
// and OLM's hold on an operator's Deployment. They do what OpenShift documents, and no more.
package openshift

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// CA signs serving certificates.
type CA struct {
	key         *ecdsa.PrivateKey
	certificate *x509.Certificate
}

// NewCA returns a self-signed CA.
func NewCA() *CA {
	key := newKey()
	certificate, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "stand-in CA"}, key)
	utilruntime.Must(err)

	return &CA{key, certificate}
}

// Bundle returns the CA's certificate in PEM.
func (ca *CA) Bundle() []byte {
	return encode(ca.certificate.Raw)
}

// Secret returns a TLS Secret with a new key, and a certificate for a Service in the same namespace.
func (ca *CA) Secret(namespace, name, service string, lifetime time.Duration) *corev1.Secret {
	key, host := newKey(), service+"."+namespace+".svc"
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, DNSNames: []string{host},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}

	signed, err := x509.CreateCertificate(rand.Reader, template, ca.certificate, key.Public(), ca.key)
	utilruntime.Must(err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	utilruntime.Must(err)

	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Type:       corev1.SecretTypeTLS,
		Data:       map[string][]byte{corev1.TLSCertKey: encode(signed), corev1.TLSPrivateKeyKey: keyPEM},
	}
}

func newKey() *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	utilruntime.Must(err)

	return key
}

func encode(certificate []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: certificate})
}
