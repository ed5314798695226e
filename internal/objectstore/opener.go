package objectstore

import (
	"context"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// Opener finds stores by the name of their profile.
type Opener struct {
	Config *hub.ConfigCache
}

// Open prepares a profile's store without contacting it.
func (o Opener) Open(ctx context.Context, profileName string) (*Store, error) {
	config, err := o.Config.Get(ctx)
	if err != nil {
		return nil, &Error{Reason: wire.ReasonConfigUnreadable, Message: err.Error()}
	}

	profile, exists := config.Profile(profileName)
	if !exists {
		return nil, &Error{Reason: wire.ReasonProfileMissing, Message: fmt.Sprintf("the hub's RamenConfig has no S3 profile %q", profileName)}
	}

	_, keys, err := o.Secret(ctx, profile)
	if err != nil {
		return nil, err
	}

	return New(profile, keys)
}

// Secret returns a profile's secret and its keys. A secret that is missing, malformed or in another namespace is
// an *Error.
func (o Opener) Secret(ctx context.Context, profile ramen.S3StoreProfile) (*corev1.Secret, ramenconfig.Keys, error) {
	unusable := func(err error) (*corev1.Secret, ramenconfig.Keys, error) {
		return nil, ramenconfig.Keys{}, &Error{Reason: wire.ReasonSecretUnusable, Message: err.Error()}
	}

	name, err := ramenconfig.SecretOf(profile, o.Config.Namespace)
	if err != nil {
		return unusable(err)
	}

	secret, err := kube.GetOrNil[corev1.Secret](ctx, o.Config.Reader, o.Config.Namespace, name)
	if err != nil {
		return nil, ramenconfig.Keys{}, fmt.Errorf("reading secret %s/%s: %w", o.Config.Namespace, name, err)
	}

	if secret == nil {
		return unusable(fmt.Errorf("secret %s/%s of S3 profile %q does not exist", o.Config.Namespace, name, profile.S3ProfileName))
	}

	keys, err := ramenconfig.KeysOf(secret)
	if err != nil {
		return unusable(err)
	}

	return secret, keys, nil
}
