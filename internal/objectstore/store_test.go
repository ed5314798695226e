package objectstore

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
)

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func s3Error(status int, code string) http.HandlerFunc {
	return answering(status, fmt.Sprintf("<Error><Code>%s</Code><Message>key %s, signed with %s</Message></Error>",
		code, testKeys.ID, testKeys.Secret))
}

// listsMissingBucketAsEmpty tells the truth only to a HEAD request.
func listsMissingBucketAsEmpty(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodHead {
		w.WriteHeader(http.StatusNotFound)

		return
	}

	fmt.Fprint(w, "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>")
}

func TestProbeTellsFailuresApart(t *testing.T) {
	for name, test := range map[string]struct {
		server http.Handler
		want   Reason
	}{
		"missing bucket":                 {standInS3(), BucketMissing},
		"missing bucket listed as empty": {http.HandlerFunc(listsMissingBucketAsEmpty), BucketMissing},
		"unknown key":                    {s3Error(http.StatusForbidden, "InvalidAccessKeyId"), KeysRefused},
		"wrong secret":                   {s3Error(http.StatusForbidden, "SignatureDoesNotMatch"), KeysRefused},
		"key echoed as the code":         {s3Error(http.StatusForbidden, string(testKeys.ID)), KeysRefused},
		"skewed clock":                   {s3Error(http.StatusForbidden, "RequestTimeTooSkewed"), StoreError},
		"server error":                   {s3Error(http.StatusInternalServerError, "InternalError"), StoreError},
		"gateway's error page":           {answering(http.StatusBadGateway, "<html>"+string(testKeys.Secret)), StoreError},
		"a web page":                     {answering(http.StatusOK, "welcome"), Unreachable},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := open(t, profileOf(serve(t, test.server), "bucket"), testKeys)
			wantFailure(t, store.Probe(t.Context()), test.want)

			_, err := store.List(t.Context(), "shop/")
			wantFailure(t, err, test.want)
		})
	}
}

func TestProbeOfAStoreThatHangsOrIsDown(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	store := open(t, profileOf(server.URL, "bucket"), testKeys)

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()

	wantFailure(t, store.Probe(ctx), Timeout)

	server.Close()

	first, second := store.Probe(t.Context()), store.Probe(t.Context())
	wantFailure(t, first, Unreachable)

	if first.Error() != second.Error() {
		t.Errorf("one fault reads in two ways, which would rewrite the condition: %q and %q", first, second)
	}
}

func TestProbeHonoursCACertificates(t *testing.T) {
	backend := standInS3()
	newBucket(t, serve(t, backend), "bucket")
	server := httptest.NewUnstartedServer(backend)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)

	server.StartTLS()
	defer server.Close()

	// An endpoint without a scheme means https.
	profile := profileOf(strings.TrimPrefix(server.URL, "https://"), "bucket")
	wantFailure(t, open(t, profile, testKeys).Probe(t.Context()), CertificateUntrusted)

	profile.CACertificates = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	must(t, open(t, profile, testKeys).Probe(t.Context()))
}

func TestNewRefusesABadProfile(t *testing.T) {
	for name, profile := range map[string]ramen.S3StoreProfile{
		"no bucket":       profileOf("http://127.0.0.1", ""),
		"no endpoint":     profileOf("", "bucket"),
		"another scheme":  profileOf("ftp://127.0.0.1", "bucket"),
		"a query":         profileOf("http://127.0.0.1?s3", "bucket"),
		"keys in the URL": profileOf(fmt.Sprintf("http://%s:%s@127.0.0.1", testKeys.ID, testKeys.Secret), "bucket"),
		"no certificate":  {S3Bucket: "bucket", S3CompatibleEndpoint: "127.0.0.1", CACertificates: []byte("text")},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := New(profile, testKeys)
			wantFailure(t, err, InvalidProfile)
		})
	}
}

func gzipped(t *testing.T, text string) string {
	t.Helper()

	var out bytes.Buffer

	writer := gzip.NewWriter(&out)
	_, err := writer.Write([]byte(text))
	must(t, errors.Join(err, writer.Close()))

	return out.String()
}

func TestReadVRG(t *testing.T) { testReadVRG(t, serve(t, standInS3())) }

func testReadVRG(t *testing.T, endpoint string) {
	store := newBucket(t, endpoint, "vrgs")
	put(t, store, "shop/web/v1alpha1.VolumeReplicationGroup/a", gzipped(t, `{"spec":{"replicationState":"primary","newer":1}}`))
	put(t, store, "shop/plain/v1alpha1.VolumeReplicationGroup/a", `{}`)
	put(t, store, "shop/huge/v1alpha1.VolumeReplicationGroup/a", gzipped(t, strings.Repeat(" ", maxVRGBytes)+"{}"))

	vrg, err := store.ReadVRG(t.Context(), "shop", "web")
	if err != nil || vrg.Spec.ReplicationState != ramen.Primary {
		t.Errorf("got %+v, %v, want the stored primary", vrg, err)
	}

	if _, err := store.ReadVRG(t.Context(), "shop", "other"); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v for a VRG that was never stored, want ErrNotFound", err)
	}

	for _, name := range []string{"plain", "huge"} {
		_, err = store.ReadVRG(t.Context(), "shop", name)
		wantFailure(t, err, StoreError)
	}

	// A missing bucket must not pass for proof that there is no VRG.
	_, err = open(t, profileOf(endpoint, "nowhere"), testKeys).ReadVRG(t.Context(), "shop", "web")
	wantFailure(t, err, BucketMissing)
}
