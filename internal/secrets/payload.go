package secrets

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

const (
	// The prefixes that Ramen's hub gives the objects around the Policy of an S3 secret.
	configPrefix  = "cfg-policy-"
	rulePrefix    = "plrule-"
	bindingPrefix = "plbinding-"
	// volSyncConfigPrefix is the one that it gives the ConfigurationPolicy of a VolSync key.
	volSyncConfigPrefix = "rmn-"

	// maxPolicyName bounds a Policy's name and namespace together: joined by a dot, they become a label's value.
	maxPolicyName = 62

	veleroFormat = "[default]\n  aws_access_key_id = %s\n  aws_secret_access_key = %s\n"
)

// Payload is a secret that is ready to travel by either transport.
type Payload struct {
	// Target is the Secret on the managed cluster.
	Target client.ObjectKey

	// data is what a work carries.
	data map[string][]byte
	// templates are what a Policy carries in its place.
	templates map[string]string
	// revision changes with the hub's secret, which makes OCM resolve the templates again.
	revision string
	// policy is the name that Ramen's hub gives the Policy.
	policy client.ObjectKey
	// owner is the DRPC of a VolSync key. An S3 secret has none.
	owner metav1.Object
}

// S3Payload is an S3 secret as the dr-cluster operator reads it.
func S3Payload(secret *corev1.Secret, keys ramenconfig.Keys, operatorNamespace string) Payload {
	return Payload{
		Target: client.ObjectKey{Namespace: operatorNamespace, Name: secret.Name},
		data:   map[string][]byte{wire.KeyAccessKeyID: keys.ID, wire.KeySecretAccessKey: keys.Secret},
		templates: map[string]string{
			wire.KeyAccessKeyID:     hubTemplate(secret, wire.KeyAccessKeyID),
			wire.KeySecretAccessKey: hubTemplate(secret, wire.KeySecretAccessKey),
		},
		revision: secret.ResourceVersion,
		policy:   client.ObjectKeyFromObject(secret),
	}
}

// Velero returns an S3 secret as Velero reads it. Its template runs on the managed cluster, over the delivered
// secret: the hub encrypts a key only when a template passes it on unchanged.
func (p Payload) Velero(veleroNamespace string) Payload {
	lookup := func(key string) string {
		return fmt.Sprintf(`((lookup "v1" "Secret" %q %q).data.%s | base64dec)`, p.Target.Namespace, p.Target.Name, key)
	}
	name := wire.VeleroSecretName(p.Target.Name)

	return Payload{
		Target: client.ObjectKey{Namespace: veleroNamespace, Name: name},
		data: map[string][]byte{
			wire.KeyVelero: fmt.Appendf(nil, veleroFormat, p.data[wire.KeyAccessKeyID], p.data[wire.KeySecretAccessKey]),
		},
		templates: map[string]string{
			wire.KeyVelero: fmt.Sprintf("{{ (printf %q %s %s) | base64enc }}",
				veleroFormat, lookup(wire.KeyAccessKeyID), lookup(wire.KeySecretAccessKey)),
		},
		revision: p.revision,
		policy:   client.ObjectKey{Namespace: p.policy.Namespace, Name: name},
	}
}

func hubTemplate(secret *corev1.Secret, key string) string {
	return fmt.Sprintf("{{hub fromSecret %q %q %q hub}}", secret.Namespace, secret.Name, key)
}

// configName names the ConfigurationPolicy inside the payload's Policy.
func (p Payload) configName(policy string) string {
	if p.owner != nil {
		return volSyncConfigName(p.Target)
	}

	return configPrefix + policy
}

func volSyncConfigName(target client.ObjectKey) string {
	return volSyncConfigPrefix + target.Namespace + "-" + target.Name
}

// hashedPolicyName is a name of our own, cut to what fits beside the namespace.
func hashedPolicyName(namespace, prefix string, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "/")))
	name := prefix + hex.EncodeToString(sum[:8])
	excess := len(namespace) + len(name) - maxPolicyName

	return strings.TrimLeft(name[min(max(excess, 0), len(name)-1):], "-")
}

func parseTarget(text string) (client.ObjectKey, bool) {
	namespace, name, ok := strings.Cut(text, "/")

	return client.ObjectKey{Namespace: namespace, Name: name}, ok
}
