package ramenconfig_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7/pkg/s3utils"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/test/seeded"
)

const soundConfig = `s3StoreProfiles:
- &east
  s3ProfileName: east
  s3Bucket: ramen
  s3CompatibleEndpoint: https://s3.example.com
  s3SecretRef: {name: s3}
`

func TestValidate(t *testing.T) {
	endpoint := func(text string) string { return strings.Replace(soundConfig, "https://s3.example.com", text, 1) }

	for _, test := range []struct{ text, want, message string }{
		{soundConfig, "", ""},
		{soundConfig + "- {<<: *east, s3ProfileName: west}\n- {s3ProfileName: NoS3}", "", ""},
		{endpoint("https://[::1]:9000/"), "", ""},
		{soundConfig + "- *east", "ProfileTwice at 3", `"east" is named twice`},
		{soundConfig + "- {<<: *east, s3ProfileName: ''}", "ProfileIncomplete at 7", "has no s3ProfileName"},
		{strings.Replace(soundConfig, "ramen", "' '", 1), "unusable ProfileIncomplete at 4", "has no s3Bucket"},
		{strings.Replace(soundConfig, "ramen", "a/b", 1), "unusable StoreUnsupported at 4", "not a bucket name"},
		{endpoint("http://s3"), "PlainHTTP at 5", "plain http"},
		{endpoint("s3.example.com:9000"), "ProfileIncomplete at 5", "write https://HOST"},
		{endpoint("s3.example.com/ramen"), "unusable ProfileIncomplete at 5", "write https://HOST"},
		{endpoint("ftp://s3"), "unusable ProfileIncomplete at 5", "write https://HOST"},
		{endpoint("https://s3:99999"), "unusable ProfileIncomplete at 5", "write https://HOST"},
		{endpoint("s3/ramen"), "unusable ProfileIncomplete at 5", "write https://HOST"},
		{endpoint("https://me:hunter2@s3"), "unusable StoreUnsupported at 5", `"...@s3"`},
		{endpoint("https://s3?token=hunter2"), "unusable StoreUnsupported at 5", `"https://s3?..."`},
		{soundConfig + "  caCertificates: aGk=", "unusable CAInvalid at 7", "encoded once"},
		{strings.Replace(soundConfig, "name: s3", "", 1), "unusable SecretUnnamed at 6", "no s3SecretRef.name"},
		{strings.Replace(soundConfig, "name: s3", "name: s3, namespace: shop", 1), "unusable SecretElsewhere at 6", `"shop"`},
		{soundConfig + "ramenOpsNamespace: ramen_ops", "unusable NamespaceInvalid at 7", "ramenOpsNamespace"},
		{"drClusterOperator:\n  namespaceName: DR System", "unusable NamespaceInvalid at 2", "namespaceName"},
		{"kubeObjectProtection: {veleroNamespaceName: '{{x}}'}", "unusable NamespaceInvalid at 1", "veleroNamespaceName"},
		{soundConfig + "  s3Regoin: eu", "KeyUnknown at 7", `did you mean "s3Region"?`},
		{soundConfig + "  endpoint: x", "KeyUnknown at 7", `did you mean "s3CompatibleEndpoint"?`},
		{soundConfig + "future: {a: 1}", "KeyUnknown at 7", `unknown key "future"`},
		{soundConfig + "  s3Bucket: other", "TextIgnored at 7", `duplicate key "s3Bucket"`},
		{"VolSync: {}\nvolSync: {}", "TextIgnored at 2", `does not tell from "VolSync"`},
		{soundConfig + "---\nvolSync: {}", "TextIgnored at 8", "is not read"},
	} {
		var got, messages string

		faults := parse(t, test.text).Validate("ramen-system")
		for _, fault := range faults {
			got += fmt.Sprintf("%s at %d", fault.Kind, fault.Line)
			messages += fault.Message
		}

		if ramenconfig.Refusal(faults) != nil {
			got = "unusable " + got
		}

		if got != test.want || !strings.Contains(messages, test.message) || strings.Contains(messages, "hunter2") {
			t.Errorf("%s\ngot %s: %s\nwant %s: %s", test.text, got, messages, test.want, test.message)
		}
	}
}

func TestBucketNamesAreThoseOfTheS3Client(t *testing.T) {
	seeded.Property(func(t *rapid.T) {
		bucket := rapid.StringMatching(`[aZ1._:/ -]{0,6}|1\.2\.3\.[4a]|a{62,64}`).Draw(t, "bucket")
		faults := ramenconfig.StoreFaults(ramen.S3StoreProfile{S3Bucket: bucket, S3CompatibleEndpoint: "https://s3"})

		if err := s3utils.CheckValidBucketName(bucket); (err == nil) != (len(faults) == 0) {
			t.Errorf("%q: the client says %v, and the faults are %v", bucket, err, faults)
		}
	})(t)
}
