package ramenconfig

import (
	"bytes"
	"cmp"
	"fmt"
	"unicode"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/drlatch/drlatch/api/wire"
)

// Keys are all that is ever taken from an S3 secret.
type Keys struct {
	ID, Secret []byte
}

// SecretOf returns the name of a profile's secret, which must be in Ramen's namespace.
func SecretOf(profile ramen.S3StoreProfile, ramenNamespace string) (string, error) {
	if err := Refusal(secretFaults(profile, ramenNamespace)); err != nil {
		return "", err
	}

	return profile.S3SecretRef.Name, nil
}

// KeysOf returns the two keys of an S3 secret. Its errors never quote them.
func KeysOf(secret *corev1.Secret) (Keys, error) {
	for _, key := range []string{wire.KeyAccessKeyID, wire.KeySecretAccessKey} {
		switch value := secret.Data[key]; {
		case len(value) == 0:
			return Keys{}, fmt.Errorf("secret %s/%s has no %s", secret.Namespace, secret.Name, key)
		case bytes.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) }):
			// The dr-cluster operator uses the bytes as they are, so trimming here would only hide the fault.
			return Keys{}, fmt.Errorf("%s in secret %s/%s holds a line break or another invisible character "+
				"(`echo` adds one, `echo -n` does not)", key, secret.Namespace, secret.Name)
		}
	}

	return Keys{ID: secret.Data[wire.KeyAccessKeyID], Secret: secret.Data[wire.KeySecretAccessKey]}, nil
}

// OperatorNamespace is where the dr-cluster operator runs, and so where its config and S3 secrets go.
func OperatorNamespace(config *ramen.RamenConfig, ramenNamespace string) string {
	return cmp.Or(config.DrClusterOperator.NamespaceName, ramenNamespace)
}

// VeleroNamespace is where a profile's secret goes in Velero's form. It is empty if Velero needs none from us:
// kube object protection is off, or the profile points Velero at a secret of the administrator's own.
func VeleroNamespace(config *ramen.RamenConfig, profile ramen.S3StoreProfile) string {
	own := profile.VeleroNamespaceSecretKeyRef
	if config.KubeObjectProtection.Disabled || own != nil && own.Name != wire.VeleroSecretName(profile.S3SecretRef.Name) {
		return ""
	}

	return config.KubeObjectProtection.VeleroNamespaceName
}

// ShipsProfiles reports whether the hub manages the config on managed clusters.
func ShipsProfiles(config *ramen.RamenConfig) bool {
	return config.DrClusterOperator.DeploymentAutomationEnabled || config.DrClusterOperator.S3SecretDistributionEnabled
}
