package objectstore

import (
	"context"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// Opener finds stores by the name of their profile.
type Opener struct {
	Reader client.Reader
	// Namespace is Ramen's, which holds its config and the S3 secrets.
	Namespace string
}

// Open prepares a profile's store without contacting it.
func (o Opener) Open(ctx context.Context, profileName string) (*Store, error) {
	config, err := hub.Config(ctx, o.Reader, o.Namespace)
	if err != nil {
		return nil, &Error{Reason: wire.ReasonConfigUnreadable, Message: err.Error()}
	}
	for _, profile := range config.S3StoreProfiles {
		if profile.S3ProfileName == profileName {
			_, keys, err := o.Secret(ctx, profile)
			if err != nil {
				return nil, err
			}
			return New(profile, keys)
		}
	}
	return nil, MissingProfile(profileName)
}

// MissingProfile is the Error of a profile that the hub's config lacks.
func MissingProfile(name string) *Error {
	return &Error{Reason: wire.ReasonProfileMissing, Message: fmt.Sprintf("ConfigMap %s has no S3 profile %q", wire.HubConfigMap, name)}
}

// Secret returns a profile's secret and its keys. A secret that is missing, malformed or in another namespace is
// an *Error.
func (o Opener) Secret(ctx context.Context, profile ramen.S3StoreProfile) (*corev1.Secret, ramenconfig.Keys, error) {
	unusable := func(err error) (*corev1.Secret, ramenconfig.Keys, error) {
		return nil, ramenconfig.Keys{}, &Error{Reason: wire.ReasonSecretUnusable, Message: err.Error()}
	}
	name, err := ramenconfig.SecretOf(profile, o.Namespace)
	if err != nil {
		return unusable(err)
	}
	secret, err := kube.GetOrNil[corev1.Secret](ctx, o.Reader, o.Namespace, name)
	if err != nil {
		return nil, ramenconfig.Keys{}, fmt.Errorf("reading secret %s/%s: %w", o.Namespace, name, err)
	}
	if secret == nil {
		return unusable(fmt.Errorf("secret %s/%s of S3 profile %q does not exist", o.Namespace, name, profile.S3ProfileName))
	}
	keys, err := ramenconfig.KeysOf(secret)
	if err != nil {
		return unusable(err)
	}
	return secret, keys, nil
}
