package objectstore

import (
	"net/http"

	"github.com/minio/minio-go/v7/pkg/s3utils"
	"github.com/minio/minio-go/v7/pkg/signer"

	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// pathPrefix serves an endpoint with a path, such as https://gateway.example/s3. Ramen's S3 client takes one, and ours
// takes only a host. The signature covers the path, so each request is signed again, as Ramen would have signed it.
type pathPrefix struct {
	next   http.RoundTripper
	path   string
	region string
	keys   ramenconfig.Keys
}

func (p pathPrefix) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Path = p.path + request.URL.Path
	request.URL.RawPath = s3utils.EncodePath(request.URL.Path)

	return p.next.RoundTrip(signer.SignV4(*request, string(p.keys.ID), string(p.keys.Secret), "", p.region))
}
