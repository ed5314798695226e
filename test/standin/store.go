package standin

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	storeTimeout = 2 * time.Second
	claimFolder  = "v1.PersistentVolumeClaim/"
	volumeFolder = "v1.PersistentVolume/"
	vrgObject    = "v1alpha1.VolumeReplicationGroup/a"
)

// store is one VRG's folder in one S3 profile's bucket.
type store struct {
	s3                      *minio.Client
	profile, bucket, folder string
}

type storeFunc func(*store, context.Context) error

// inStore calls use with the profile and keys that this cluster was really given.
func (o *operator) inStore(ctx context.Context, vrg *ramen.VolumeReplicationGroup, name string, use storeFunc) error {
	if name == "NoS3" {
		return nil
	}

	profile, keys, err := o.profile(ctx, name)
	if err != nil {
		return err
	}

	if err := inFolder(ctx, profile, keys, vrg.Namespace+"/"+vrg.Name+"/", use); err != nil {
		return fmt.Errorf("s3 profile %s: %w", name, err)
	}

	return nil
}

func inFolder(ctx context.Context, profile *ramen.S3StoreProfile, keys map[string][]byte, folder string, use storeFunc) error {
	endpoint, err := url.Parse(profile.S3CompatibleEndpoint)
	if err != nil {
		return err
	}

	if host := endpoint.Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return fmt.Errorf("the stand-in reaches only loopback, not %s", host)
	}

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(profile.CACertificates)

	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}
	defer transport.CloseIdleConnections()

	s3, err := minio.New(endpoint.Host, &minio.Options{
		Creds:  credentials.NewStaticV4(string(keys["AWS_ACCESS_KEY_ID"]), string(keys["AWS_SECRET_ACCESS_KEY"]), ""),
		Secure: endpoint.Scheme == "https", Region: cmp.Or(profile.S3Region, "us-east-1"),
		BucketLookup: minio.BucketLookupPath, Transport: transport, MaxRetries: 1,
	})
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()

	err = use(&store{s3, profile.S3ProfileName, profile.S3Bucket, folder}, ctx)
	// Without the addresses, whose ports differ each time, a repeated failure leaves the status unchanged.
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Err
	}

	return err
}

func (o *operator) profile(ctx context.Context, name string) (*ramen.S3StoreProfile, map[string][]byte, error) {
	config, err := o.readConfig(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("s3 profile %s: %w", name, err)
	}

	i := slices.IndexFunc(config.S3StoreProfiles, func(p ramen.S3StoreProfile) bool { return p.S3ProfileName == name })
	if i < 0 {
		return nil, nil, fmt.Errorf("s3 profile %s not found in RamenConfig", name)
	}

	profile := &config.S3StoreProfiles[i]
	key := client.ObjectKey{Namespace: cmp.Or(profile.S3SecretRef.Namespace, o.site.ramenNamespace), Name: profile.S3SecretRef.Name}

	var secret corev1.Secret
	if err := o.site.managed.cache.Get(ctx, key, &secret); err != nil {
		return nil, nil, fmt.Errorf("s3 profile %s: %w", name, err)
	}

	return profile, secret.Data, nil
}

func (o *operator) inEveryStore(ctx context.Context, vrg *ramen.VolumeReplicationGroup, use storeFunc) error {
	var errs []error
	for _, name := range vrg.Spec.S3Profiles {
		errs = append(errs, o.inStore(ctx, vrg, name, use))
	}

	return errors.Join(errs...)
}

// inFirstStore stops at the first store where use succeeds, even if that store is empty.
func (o *operator) inFirstStore(ctx context.Context, vrg *ramen.VolumeReplicationGroup, use storeFunc) error {
	var errs []error

	for _, name := range vrg.Spec.S3Profiles {
		err := o.inStore(ctx, vrg, name, use)
		if err == nil {
			return nil
		}

		errs = append(errs, err)
	}

	return errors.Join(errs...)
}

func (c claim) volumeName() string { return cmp.Or(c.Spec.VolumeName, "pv-"+c.Namespace+"-"+c.Name) }

// putClaim stores a PVC and its PV. Where volumes hold no data, that is the PV that a provisioner would have made.
func (o *operator) putClaim(ctx context.Context, s *store, c claim) error {
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: c.volumeName()},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: c.Spec.Resources.Requests, AccessModes: c.Spec.AccessModes, StorageClassName: *c.entry.StorageClassName,
			ClaimRef: &corev1.ObjectReference{Namespace: c.Namespace, Name: c.Name},
		},
	}

	if o.site.data != nil {
		var live corev1.PersistentVolume
		if err := o.Get(ctx, client.ObjectKeyFromObject(volume), &live); err != nil {
			return err
		}

		volume.Annotations, volume.Spec = live.Annotations, live.Spec
	}

	if err := s.put(ctx, volumeFolder+volume.Name, volume); err != nil {
		return err
	}

	return s.put(ctx, claimFolder+c.Namespace+"/"+c.Name, &corev1.PersistentVolumeClaim{ObjectMeta: portable(c.ObjectMeta), Spec: c.Spec})
}

func (s *store) removeClaim(ctx context.Context, c claim) error {
	return errors.Join(s.remove(ctx, s.folder+volumeFolder+c.volumeName()), s.remove(ctx, s.folder+claimFolder+c.Namespace+"/"+c.Name))
}

func (s *store) remove(ctx context.Context, key string) error {
	return s.s3.RemoveObject(ctx, s.bucket, key, minio.RemoveObjectOptions{})
}

func (s *store) put(ctx context.Context, name string, obj runtime.Object) error {
	var body bytes.Buffer

	zipper, _ := gzip.NewWriterLevel(&body, gzip.HuffmanOnly) // The level is valid, and the cheapest to set up.
	if err := errors.Join(json.NewEncoder(zipper).Encode(obj), zipper.Close()); err != nil {
		return err
	}

	_, err := s.s3.PutObject(ctx, s.bucket, s.folder+name, &body, int64(body.Len()), minio.PutObjectOptions{DisableContentSha256: true})

	return err
}

func (s *store) get(ctx context.Context, key string, into runtime.Object) error {
	body, err := s.s3.GetObject(ctx, s.bucket, key, minio.GetObjectOptions{})
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()

	unzipped, err := gzip.NewReader(body)
	if err != nil {
		return err
	}

	return json.NewDecoder(unzipped).Decode(into)
}

func (s *store) each(ctx context.Context, subfolder string, visit func(key string) error) error {
	for item := range s.s3.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: s.folder + subfolder, Recursive: true}) {
		if item.Err != nil {
			return item.Err
		}

		if err := visit(item.Key); err != nil {
			return err
		}
	}

	return ctx.Err()
}

func (s *store) purge(ctx context.Context) error {
	return s.each(ctx, "", func(key string) error { return s.remove(ctx, key) })
}
