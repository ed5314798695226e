package objectstore

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/minio/minio-go/v7"
	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/ramenconfig"
)

var testKeys = ramenconfig.Keys{ID: []byte("TestAccessKeyID"), Secret: []byte("TestSecretAccessKey")}

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

// standInS3 is an S3 server in memory, which accepts any keys.
func standInS3() http.Handler { return gofakes3.New(s3mem.New()).Server() }

func serve(t *testing.T, handler http.Handler) string {
	t.Helper()

	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)

	return server.URL
}

// profileOf names a profile after its bucket.
func profileOf(endpoint, bucket string) ramen.S3StoreProfile {
	return ramen.S3StoreProfile{S3ProfileName: bucket, S3Bucket: bucket, S3CompatibleEndpoint: endpoint}
}

func open(t *testing.T, profile ramen.S3StoreProfile, keys ramenconfig.Keys) *Store {
	t.Helper()

	store, err := New(profile, keys)
	must(t, err)
	t.Cleanup(store.Close)

	return store
}

func newBucket(t *testing.T, endpoint, bucket string) *Store {
	t.Helper()
	store := open(t, profileOf(endpoint, bucket), testKeys)
	must(t, store.client.MakeBucket(t.Context(), bucket, minio.MakeBucketOptions{}))

	return store
}

func put(t *testing.T, store *Store, key, content string) {
	t.Helper()
	_, err := store.client.PutObject(t.Context(), store.bucket, key, strings.NewReader(content), int64(len(content)),
		minio.PutObjectOptions{DisableContentSha256: true})
	must(t, err)
}

func list(t *testing.T, store *Store, prefix string) Listing {
	t.Helper()
	listing, err := store.List(t.Context(), prefix)
	must(t, err)

	return listing
}

func contents(t *testing.T, store *Store) map[string]string {
	t.Helper()

	all := map[string]string{}

	for key := range list(t, store, "").objects {
		object, err := store.client.GetObject(t.Context(), store.bucket, key, minio.GetObjectOptions{})
		must(t, err)
		content, err := io.ReadAll(object)
		must(t, errors.Join(err, object.Close()))

		all[key] = string(content)
	}

	return all
}

// wantFailure also holds every failure to the promise that it quotes no key.
func wantFailure(t *testing.T, err error, reason Reason) {
	t.Helper()

	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Reason != reason {
		t.Fatalf("got %#v, want a failure for reason %s", err, reason)
	}

	for _, key := range [][]byte{testKeys.ID, testKeys.Secret} {
		if strings.Contains(err.Error(), string(key)) {
			t.Errorf("the error quotes a key: %v", err)
		}
	}
}
