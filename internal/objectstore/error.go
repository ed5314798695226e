package objectstore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/minio/minio-go/v7"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/drlatch/drlatch/api/wire"
)

// Reason says what kind of repair an Error needs. Reasons are also those of the S3Reachable condition.
type Reason string

// The reasons for an Error.
const (
	InvalidProfile       Reason = wire.ReasonInvalidProfile
	BucketMissing        Reason = wire.ReasonBucketMissing
	KeysRefused          Reason = wire.ReasonKeysRefused
	CertificateUntrusted Reason = wire.ReasonCertificateUntrusted
	Timeout              Reason = wire.ReasonStoreTimeout
	Unreachable          Reason = wire.ReasonStoreUnreachable
	StoreError           Reason = wire.ReasonStoreError
)

// Error is why a store could not be used. Its message holds no key, and nothing that varies from one attempt to
// the next (a port, a request ID), so it can stand in a condition without rewriting it on each attempt.
type Error struct {
	Reason  Reason
	Message string

	// busy is whether the store asked for fewer requests.
	busy bool
}

func (e *Error) Error() string { return e.Message }

func (s *Store) fail(reason Reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Message: fmt.Sprintf("S3 profile %q: ", s.profile) + fmt.Sprintf(format, args...)}
}

func (s *Store) missingBucket() error {
	return s.fail(BucketMissing, "bucket %q does not exist at %s", s.bucket, s.client.EndpointURL().Host)
}

// explain turns the client's error into an Error. It does not wrap it, so no caller can print the server's text.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}

	if answer, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return s.explainAnswer(answer)
	}

	host := s.client.EndpointURL().Host
	netErr, isNet := errors.AsType[net.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)

	_, unresolved := errors.AsType[*net.DNSError](err)
	switch {
	case untrusted:
		return s.fail(CertificateUntrusted, "the certificate of %s is not trusted: check its names and dates, "+
			"and put its CA in the profile's caCertificates", host)
	case errors.Is(err, context.DeadlineExceeded), isNet && netErr.Timeout():
		return s.fail(Timeout, "%s did not answer in time", host)
	case unresolved:
		return s.fail(Unreachable, "the name of %s does not resolve", host)
	case errors.Is(err, syscall.ECONNREFUSED):
		return s.fail(Unreachable, "%s refuses connections", host)
	}

	return s.fail(Unreachable, "the connection to %s failed, or it does not speak S3 over %s", host, s.client.EndpointURL().Scheme)
}

func (s *Store) explainAnswer(answer minio.ErrorResponse) error {
	host := s.client.EndpointURL().Host
	code := s.quotableCode(answer)

	refused := answer.StatusCode == http.StatusForbidden || answer.StatusCode == http.StatusUnauthorized
	switch {
	case answer.Code == minio.NoSuchBucket:
		return s.missingBucket()
	case refused && answer.Code != "RequestTimeTooSkewed":
		return s.fail(KeysRefused, "%s refuses the keys for bucket %q (%s)", host, s.bucket, code)
	}

	failure := s.fail(StoreError, "%s answered %s", host, code)
	failure.busy = answer.StatusCode == http.StatusServiceUnavailable || answer.StatusCode == http.StatusTooManyRequests

	return failure
}

// busyBackoff waits for about two seconds in all.
var busyBackoff = wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 6}

// retryWhileBusy repeats a call that the store answers with SlowDown. Stores do that now and then in normal use, and starting
// a whole copy again each time would take hours. The client's own retries cannot repeat a streamed upload, and would also
// wait several times over for a store that is dead.
func retryWhileBusy(call func() error) error {
	return retry.OnError(busyBackoff, func(err error) bool {
		failure, ok := errors.AsType[*Error](err)

		return ok && failure.busy
	}, call)
}

var errorCode = regexp.MustCompile(`^[A-Za-z]{1,40}$`)

// quotableCode is the one piece of a server's text that we repeat, and only if it looks like a code.
func (s *Store) quotableCode(answer minio.ErrorResponse) string {
	echoesKey := strings.Contains(answer.Code, string(s.keys.ID)) || strings.Contains(answer.Code, string(s.keys.Secret))
	if echoesKey || !errorCode.MatchString(answer.Code) {
		return fmt.Sprintf("HTTP %d", answer.StatusCode)
	}

	return answer.Code
}
