package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
)

// mountSecrets does the kubelet's work for the pod's Secret volumes: it waits for each Secret, lays it out under
// the operator's folder at its mount path, and keeps it current.
func (o *Operator) mountSecrets(ctx context.Context) error {
	for _, mount := range o.container().VolumeMounts {
		for _, volume := range o.pod.Volumes {
			if volume.Name != mount.Name || volume.Secret == nil {
				continue
			}

			v := &secretVolume{reader: o.cluster, name: volume.Secret.SecretName, dir: filepath.Join(o.dir, mount.MountPath)}
			if err := Wait(ctx, func() error { return v.sync(ctx) }); err != nil {
				return fmt.Errorf("mounting Secret %s: %w", v.name, err)
			}

			o.cluster.sandbox.run("volume "+volume.Name, v.follow)
		}
	}

	return nil
}

type secretVolume struct {
	reader    client.Reader
	name, dir string
	version   string
}

func (v *secretVolume) follow(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(500 * time.Millisecond):
			_ = v.sync(ctx) // Like the kubelet, keep the last content while the Secret cannot be read.
		}
	}
}

// sync uses the kubelet's layout, in which one rename of the link "..data" changes every file at once.
func (v *secretVolume) sync(ctx context.Context) error {
	secret := &corev1.Secret{}
	if err := v.reader.Get(ctx, client.ObjectKey{Namespace: wire.Namespace, Name: v.name}, secret); err != nil {
		return err
	}

	if secret.ResourceVersion == v.version {
		return nil
	}

	content := ".." + secret.ResourceVersion
	if err := os.MkdirAll(filepath.Join(v.dir, content), 0o700); err != nil {
		return err
	}

	for key, value := range secret.Data {
		if err := os.WriteFile(filepath.Join(v.dir, content, key), value, 0o600); err != nil {
			return err
		}

		if err := os.Symlink(filepath.Join("..data", key), filepath.Join(v.dir, key)); err != nil && !os.IsExist(err) {
			return err
		}
	}

	if err := os.Symlink(content, filepath.Join(v.dir, "..next")); err != nil {
		return err
	}

	if err := os.Rename(filepath.Join(v.dir, "..next"), filepath.Join(v.dir, "..data")); err != nil {
		return err
	}

	previous := v.version
	v.version = secret.ResourceVersion

	if previous == "" {
		return nil
	}

	return os.RemoveAll(filepath.Join(v.dir, ".."+previous))
}
