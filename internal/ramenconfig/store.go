package ramenconfig

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
)

// EndpointOf returns the address at which drlatch reaches a profile's store. With no scheme it is https. The error
// does not quote the endpoint, which may hold a password.
func EndpointOf(profile ramen.S3StoreProfile) (*url.URL, error) {
	text := profile.S3CompatibleEndpoint
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}

	endpoint, err := url.Parse(text)
	if err != nil || !Dialable(endpoint) || endpoint.User != nil || endpoint.RawQuery != "" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("s3CompatibleEndpoint is not of the form https://HOST[:PORT]")
	}

	return endpoint, nil
}

// Dialable reports whether any S3 client could connect to an endpoint. Ramen's also takes one with a path.
func Dialable(endpoint *url.URL) bool {
	_, badPort := strconv.ParseUint(cmp.Or(endpoint.Port(), "443"), 10, 16)

	// A scheme that is written twice parses as a host with an empty port, and a path.
	return (endpoint.Scheme == "https" || endpoint.Scheme == "http") && endpoint.Hostname() != "" && badPort == nil &&
		!strings.HasSuffix(endpoint.Host, ":")
}

var (
	bucketName = regexp.MustCompile(`^[[:alnum:]][[:alnum:]._:-]{1,61}[[:alnum:]]$`)
	// reservedBucketName matches an IPv4 address, and a dot beside a dot or a dash.
	reservedBucketName = regexp.MustCompile(`^\d+(\.\d+){3}$|\.\.|\.-|-\.`)
)

// CheckBucket returns an error unless drlatch's S3 client accepts the name of the profile's bucket.
func CheckBucket(profile ramen.S3StoreProfile) error {
	if name := profile.S3Bucket; !bucketName.MatchString(name) || reservedBucketName.MatchString(name) {
		return fmt.Errorf("s3Bucket %.70q is not a bucket name", name)
	}

	return nil
}
