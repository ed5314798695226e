// Package objectstore talks to the S3 stores that RamenConfig's profiles name. It proves that a store works,
// reads the VRG that a primary keeps there, and copies an application's objects to a new store.
//
// Every call here can take seconds, so none belongs in admission or on a reconcile worker. Every error is a
// *Error in our own words, because a server's answer may quote the access key.
package objectstore

import (
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/ramenconfig"
)

const (
	// answerTimeout bounds each step of a request, so that a store that hangs frees its caller.
	answerTimeout = 10 * time.Second
	// maxVRGBytes is far above the 1.5 MiB that etcd stores, and stops a gzip bomb.
	maxVRGBytes = 32 << 20
	// defaultRegion spares the client a location query, which many stores do not answer.
	defaultRegion = "us-east-1"
)

// ErrNotFound means that the store answered, and does not hold the object.
var ErrNotFound = errors.New("object not found")

// Store is the bucket of one S3 profile.
type Store struct {
	profile   string
	bucket    string
	keys      ramenconfig.Keys
	client    *minio.Client
	transport *http.Transport
}

// New prepares a store without contacting it.
func New(profile ramen.S3StoreProfile, keys ramenconfig.Keys) (*Store, error) {
	s := &Store{profile: profile.S3ProfileName, bucket: profile.S3Bucket, keys: keys}
	if err := ramenconfig.Refusal(ramenconfig.StoreFaults(profile)); err != nil {
		return nil, &Error{Reason: InvalidProfile, Message: err.Error()}
	}

	endpoint := ramenconfig.Endpoint(profile)
	s.transport = newTransport(profile.CACertificates)

	region := cmp.Or(profile.S3Region, defaultRegion)

	var transport http.RoundTripper = s.transport
	if path := strings.TrimRight(endpoint.Path, "/"); path != "" {
		transport = pathPrefix{next: s.transport, path: path, region: region, keys: keys}
	}

	var err error

	s.client, err = minio.New(endpoint.Host, &minio.Options{
		Creds:        credentials.NewStaticV4(string(keys.ID), string(keys.Secret), ""),
		Secure:       endpoint.Scheme == "https",
		Transport:    transport,
		Region:       region,
		BucketLookup: minio.BucketLookupPath,
		MaxRetries:   1, // Callers retry, with a backoff that holds up nobody.
	})
	if err != nil {
		return nil, s.fail(InvalidProfile, "s3CompatibleEndpoint has no valid host")
	}

	s.client.SetS3EnableDualstack(false)

	return s, nil
}

func newTransport(caCertificates []byte) *http.Transport {
	config := &tls.Config{MinVersion: tls.VersionTLS12}

	if len(caCertificates) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}

		roots.AppendCertsFromPEM(caCertificates)
		config.RootCAs = roots
	}

	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: answerTimeout}).DialContext,
		TLSClientConfig:       config,
		TLSHandshakeTimeout:   answerTimeout,
		ResponseHeaderTimeout: answerTimeout,
		IdleConnTimeout:       answerTimeout,
		DisableCompression:    true, // A copy must be the stored bytes, whatever their Content-Encoding.
	}
}

// Close drops the store's idle connections now. Otherwise they go after a few seconds.
func (s *Store) Close() {
	s.transport.CloseIdleConnections()
}

// Probe returns nil if the bucket exists and the keys may list it.
func (s *Store) Probe(ctx context.Context) error {
	return retryWhileBusy(func() error { return s.probe(ctx) })
}

func (s *Store) probe(ctx context.Context) error {
	// Listing comes first: the answer to a HEAD request has no body to say what was wrong.
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{MaxKeys: 1, Recursive: true}) {
		return s.explain(object.Err)
	}

	return s.confirmEmpty(ctx)
}

// confirmEmpty checks a listing that gave nothing. Some stores list a missing bucket as empty, and the client
// ends a listing in silence when its context does.
func (s *Store) confirmEmpty(ctx context.Context) error {
	exists, err := s.client.BucketExists(ctx, s.bucket)
	switch {
	case minio.ToErrorResponse(err).StatusCode == http.StatusForbidden:
		return nil // These keys may list but not ask: the listing is all there is to go by.
	case err != nil:
		return s.explain(err)
	case !exists:
		return s.missingBucket()
	}

	return nil
}

// capturesFolder, under a VRG's Prefix, holds Velero's backups. The dr-cluster operator deletes the old ones itself.
const capturesFolder = "kube-objects/"

// Prefix is where the dr-cluster operator keeps everything of one VRG.
func Prefix(namespace, name string) string {
	return namespace + "/" + name + "/"
}

// PVCKey is where the dr-cluster operator keeps a natively replicated PVC, given as "namespace/name".
func PVCKey(prefix, pvc string) string {
	return prefix + "v1.PersistentVolumeClaim/" + pvc
}

// ReadVRG returns the VRG, status included, that a primary last uploaded, or ErrNotFound.
func (s *Store) ReadVRG(ctx context.Context, namespace, name string) (*ramen.VolumeReplicationGroup, error) {
	key := Prefix(namespace, name) + "v1alpha1.VolumeReplicationGroup/a"

	body, _, _, err := minio.Core{Client: s.client}.GetObject(ctx, s.bucket, key, minio.GetObjectOptions{})
	if isMissingObject(err) {
		if err := s.confirmEmpty(ctx); err != nil {
			return nil, err
		}

		return nil, fmt.Errorf("S3 profile %q: %s: %w", s.profile, key, ErrNotFound)
	}

	if err != nil {
		return nil, s.explain(err)
	}

	defer func() { _ = body.Close() }()

	vrg := &ramen.VolumeReplicationGroup{}

	unzipped, err := gzip.NewReader(body)
	if err == nil {
		err = json.NewDecoder(io.LimitReader(unzipped, maxVRGBytes)).Decode(vrg)
	}

	switch {
	case err != nil && ctx.Err() != nil:
		return nil, s.explain(ctx.Err())
	case err != nil:
		return nil, s.fail(StoreError, "%s is not a VRG in gzipped JSON of at most %d MiB", key, maxVRGBytes>>20)
	}

	return vrg, nil
}

func isMissingObject(err error) bool {
	return minio.ToErrorResponse(err).Code == minio.NoSuchKey
}
