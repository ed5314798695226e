package objectstore

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

var authorization = regexp.MustCompile(`Credential=[^/]+/(.+?), ?SignedHeaders=(.+?), ?Signature=(.+)`)

// signedAsSent checks a request's AWS Signature Version 4 against the path that it arrived with.
func signedAsSent(r *http.Request) bool {
	parts := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if parts == nil {
		return false
	}

	scope, signedHeaders, signature := parts[1], parts[2], parts[3]

	canonical := []string{r.Method, r.URL.EscapedPath(), strings.ReplaceAll(r.URL.Query().Encode(), "+", "%20")}
	for name := range strings.SplitSeq(signedHeaders, ";") {
		value := r.Header.Get(name)
		if name == "host" {
			value = r.Host
		}

		canonical = append(canonical, name+":"+value)
	}

	canonical = append(canonical, "", signedHeaders, r.Header.Get("X-Amz-Content-Sha256"))
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", r.Header.Get("X-Amz-Date"), scope,
		sha256.Sum256([]byte(strings.Join(canonical, "\n"))))

	key := []byte("AWS4" + string(testKeys.Secret))
	for _, text := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		key = mac.Sum(nil)
	}

	return fmt.Sprintf("%x", key) == signature
}

func TestAnEndpointWithAPath(t *testing.T) {
	backend := http.StripPrefix("/gateway/s3", standInS3())
	endpoint := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if signedAsSent(r) {
			backend.ServeHTTP(w, r)
		} else {
			s3Error(http.StatusForbidden, "SignatureDoesNotMatch")(w, r)
		}
	})) + "/gateway/s3/"

	old, target := newBucket(t, endpoint, "old"), newBucket(t, endpoint, "new")
	must(t, target.Probe(t.Context()))
	fillTests["copies one application, once"](t, old, nil, target)
}
