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
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const (
	storeTimeout = 2 * time.Second
	claimFolder  = "v1.PersistentVolumeClaim/"
)

// store is one VRG's folder in one S3 profile's bucket.
type store struct {
	s3             *minio.Client
	bucket, folder string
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
	endpoint, err := url.Parse(profile.S3CompatibleEndpoint)
	if err != nil {
		return err
	}
	if host := endpoint.Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return fmt.Errorf("s3 profile %s: the stand-in reaches only loopback, not %s", name, host)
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
	if err := use(&store{s3, profile.S3Bucket, vrg.Namespace + "/" + vrg.Name + "/"}, ctx); err != nil {
		// Without the addresses, whose ports differ each time, a repeated failure leaves the status unchanged.
		if failure, ok := errors.AsType[*net.OpError](err); ok {
			err = failure.Err
		}
		return fmt.Errorf("s3 profile %s: %w", name, err)
	}
	return nil
}

func (o *operator) profile(ctx context.Context, name string) (*ramen.S3StoreProfile, map[string][]byte, error) {
	var configMap corev1.ConfigMap
	if err := o.Get(ctx, client.ObjectKey{Namespace: o.site.ramenNamespace, Name: operatorConfigMapName}, &configMap); err != nil {
		return nil, nil, fmt.Errorf("s3 profile %s: %w", name, err)
	}
	var config ramen.RamenConfig
	if err := yaml.Unmarshal([]byte(configMap.Data["ramen_manager_config.yaml"]), &config); err != nil {
		return nil, nil, fmt.Errorf("reading RamenConfig: %w", err)
	}
	i := slices.IndexFunc(config.S3StoreProfiles, func(p ramen.S3StoreProfile) bool { return p.S3ProfileName == name })
	if i < 0 {
		return nil, nil, fmt.Errorf("s3 profile %s not found in RamenConfig", name)
	}
	profile := &config.S3StoreProfiles[i]
	key := client.ObjectKey{Namespace: cmp.Or(profile.S3SecretRef.Namespace, o.site.ramenNamespace), Name: profile.S3SecretRef.Name}
	var secret corev1.Secret
	if err := o.Get(ctx, key, &secret); err != nil {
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

// storedClaims reads the first store that answers, even if it is empty.
func (o *operator) storedClaims(ctx context.Context, vrg *ramen.VolumeReplicationGroup) ([]*corev1.PersistentVolumeClaim, error) {
	var errs []error
	for _, name := range vrg.Spec.S3Profiles {
		var claims []*corev1.PersistentVolumeClaim
		err := o.inStore(ctx, vrg, name, func(s *store, ctx context.Context) error {
			return s.each(ctx, claimFolder, func(key string) error {
				claims = append(claims, &corev1.PersistentVolumeClaim{})
				return s.get(ctx, key, claims[len(claims)-1])
			})
		})
		if err == nil {
			return claims, nil
		}
		errs = append(errs, err)
	}
	return nil, errors.Join(errs...)
}

// putClaim stores a PVC, and the PV that a provisioner would have bound to it.
func (s *store) putClaim(ctx context.Context, c claim) error {
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(c.Spec.VolumeName, "pv-"+c.Namespace+"-"+c.Name)},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: c.Spec.Resources.Requests, AccessModes: c.Spec.AccessModes, StorageClassName: *c.entry.StorageClassName,
			ClaimRef: &corev1.ObjectReference{Namespace: c.Namespace, Name: c.Name},
		},
	}
	if err := s.put(ctx, "v1.PersistentVolume/"+volume.Name, volume); err != nil {
		return err
	}
	return s.put(ctx, claimFolder+c.Namespace+"/"+c.Name, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Name, Labels: c.Labels}, Spec: c.Spec,
	})
}

func (s *store) put(ctx context.Context, name string, obj client.Object) error {
	var body bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&body, gzip.HuffmanOnly) // The level is valid, and the cheapest to set up.
	if err := errors.Join(json.NewEncoder(zipper).Encode(obj), zipper.Close()); err != nil {
		return err
	}
	_, err := s.s3.PutObject(ctx, s.bucket, s.folder+name, &body, int64(body.Len()), minio.PutObjectOptions{DisableContentSha256: true})
	return err
}

func (s *store) get(ctx context.Context, key string, into client.Object) error {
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
	return s.each(ctx, "", func(key string) error { return s.s3.RemoveObject(ctx, s.bucket, key, minio.RemoveObjectOptions{}) })
}
