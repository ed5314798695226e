package guard

import (
	"context"
	"crypto/tls"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	certmanagermeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/writes"
)

func TestNoRequestFailsThroughARenewalAndARollout(t *testing.T) {
	restartAfterwards(t)
	given(t, writes.VRG())

	_, err := operator.AddReplica(t.Context())
	sandbox.Must(t, err)

	var (
		traffic  sync.WaitGroup
		answered atomic.Int64
	)

	running, stop := context.WithCancel(t.Context())

	defer traffic.Wait()
	defer stop()

	// These writes fail closed, so anything but the guard's own refusal is a request that it did not answer.
	for range 3 {
		user := as(t, writes.User)

		traffic.Go(func() {
			for running.Err() == nil {
				if err := user.update(t.Context(), writes.VRG(writes.Flip)).is("scheme-changed", ""); err != nil {
					t.Errorf("after %d answers: %v", answered.Load(), err)

					return
				}

				answered.Add(1)
			}
		})
	}

	flows := func() {
		enough := answered.Load() + 30

		sandbox.Eventually(t, func() error {
			if answered.Load() < enough && !t.Failed() {
				return errors.New("the traffic has stalled")
			}

			return nil
		})
	}

	flows()
	renew(t)
	flows()

	for _, old := range operator.Replicas() {
		_, err := operator.AddReplica(t.Context())
		sandbox.Must(t, err)
		sandbox.Must(t, old.Stop(t.Context()))
		flows()
	}

	t.Logf("%d requests answered", answered.Load())
}

// renew does what `cmctl renew` does, and waits until every replica serves the new certificate.
func renew(t *testing.T) {
	t.Helper()

	old := servedSerial(t, operator.Replicas()[0])

	var certificate certmanagerv1.Certificate

	sandbox.Must(t, sb.Hub.Get(t.Context(), client.ObjectKey{Namespace: wire.Namespace, Name: "drlatch-serving"}, &certificate))
	certificate.Status.Conditions = append(certificate.Status.Conditions, certmanagerv1.CertificateCondition{
		Type:               certmanagerv1.CertificateConditionIssuing,
		Status:             certmanagermeta.ConditionTrue,
		Reason:             "ManuallyTriggered",
		LastTransitionTime: new(metav1.Now()),
	})
	sandbox.Must(t, sb.Hub.Status().Update(t.Context(), &certificate))

	for _, replica := range operator.Replicas() {
		sandbox.Eventually(t, func() error {
			if servedSerial(t, replica) == old {
				return errors.New("the old certificate is still served")
			}

			return nil
		})
	}
}

func servedSerial(t *testing.T, replica *sandbox.Replica) string {
	t.Helper()

	// The API server does the verifying. This only looks.
	dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}}

	conn, err := dialer.DialContext(t.Context(), "tcp", replica.WebhookAddress)
	sandbox.Must(t, err)

	defer conn.Close()

	secure, _ := conn.(*tls.Conn)

	return secure.ConnectionState().PeerCertificates[0].SerialNumber.String()
}
