package ramenconfig_test

import (
	"testing"

	"github.com/minio/minio-go/v7/pkg/s3utils"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/test/seeded"
)

func TestEndpointOf(t *testing.T) {
	for text, want := range map[string]string{
		"https://s3.example/":        "https://s3.example",
		"http://[::1]:9000":          "http://[::1]:9000",
		"s3.example:9000":            "https://s3.example:9000",
		"":                           "",
		"s3://bucket":                "",
		"https://s3.example/bucket":  "",
		"https://s3.example?a=b":     "",
		"https://me:pw@s3.example":   "",
		"https://s3.example:90000":   "",
		"https://https://s3.example": "",
	} {
		var got string

		endpoint, err := ramenconfig.EndpointOf(ramen.S3StoreProfile{S3CompatibleEndpoint: text})
		if err == nil {
			got = endpoint.Scheme + "://" + endpoint.Host
		}

		if got != want {
			t.Errorf("%q: got %q (%v), want %q", text, got, err, want)
		}
	}
}

func TestCheckBucketAgreesWithTheS3Client(t *testing.T) {
	seeded.Property(func(t *rapid.T) {
		for range 50 {
			name := rapid.StringMatching(`[aZ1._:/ -]{0,5}|[a1]{61,65}|(\d\.){2,4}\d`).Draw(t, "name")

			ours, theirs := ramenconfig.CheckBucket(ramen.S3StoreProfile{S3Bucket: name}), s3utils.CheckValidBucketName(name)
			if (ours == nil) != (theirs == nil) {
				t.Fatalf("%q: CheckBucket says %v, and the client %v", name, ours, theirs)
			}
		}
	})(t)
}
