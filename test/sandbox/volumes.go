package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// mountVolumes does the kubelet's work for the pod's Secret and ConfigMap volumes: it waits for each, lays it out under
// the operator's folder at its mount path, and keeps it current.
func (o *Operator) mountVolumes(ctx context.Context) error {
	for _, mount := range o.container().VolumeMounts {
		for _, volume := range o.pod.Volumes {
			if volume.Name != mount.Name {
				continue
			}

			v := &podVolume{reader: o.cluster, namespace: o.namespace, source: volume.VolumeSource, dir: filepath.Join(o.dir, mount.MountPath)}
			if err := Wait(ctx, func() error { return v.sync(ctx) }); err != nil {
				return fmt.Errorf("mounting volume %s: %w", volume.Name, err)
			}

			o.cluster.sandbox.run("volume "+volume.Name, v.follow)
		}
	}

	return nil
}

type podVolume struct {
	reader         client.Reader
	source         corev1.VolumeSource
	namespace, dir string
	version        string
}

// read returns the volume's files, and the resourceVersion that they have.
func (v *podVolume) read(ctx context.Context) (map[string][]byte, string, error) {
	if v.source.Secret != nil {
		secret := &corev1.Secret{}
		err := v.reader.Get(ctx, client.ObjectKey{Namespace: v.namespace, Name: v.source.Secret.SecretName}, secret)

		return secret.Data, secret.ResourceVersion, err
	}

	configMap, files := &corev1.ConfigMap{}, map[string][]byte{}
	if err := v.reader.Get(ctx, client.ObjectKey{Namespace: v.namespace, Name: v.source.ConfigMap.Name}, configMap); err != nil {
		return nil, "", err
	}

	for _, item := range v.source.ConfigMap.Items {
		text, found := configMap.Data[item.Key]
		if !found {
			return nil, "", fmt.Errorf("ConfigMap %s has no key %s", configMap.Name, item.Key)
		}

		files[item.Path] = []byte(text)
	}

	return files, configMap.ResourceVersion, nil
}

func (v *podVolume) follow(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(500 * time.Millisecond):
			_ = v.sync(ctx) // Like the kubelet, keep the last content while the object cannot be read.
		}
	}
}

// sync uses the kubelet's layout, in which one rename of the link "..data" changes every file at once.
func (v *podVolume) sync(ctx context.Context) error {
	files, version, err := v.read(ctx)
	if err != nil || version == v.version {
		return err
	}

	content := ".." + version
	if err := os.MkdirAll(filepath.Join(v.dir, content), 0o700); err != nil {
		return err
	}

	for key, value := range files {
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
	v.version = version

	if previous == "" {
		return nil
	}

	return os.RemoveAll(filepath.Join(v.dir, ".."+previous))
}
