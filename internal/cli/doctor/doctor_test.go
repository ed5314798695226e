package doctor

import (
	"strings"
	"testing"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/google/go-cmp/cmp"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/internal/rules"
)

func TestJudgeCertificate(t *testing.T) {
	now := time.Now().UTC()
	in := func(days int) *metav1.Time { return &metav1.Time{Time: now.AddDate(0, 0, days)} }
	ready := []certmanagerv1.CertificateCondition{{Type: "Ready", Status: "True"}}

	for want, status := range map[string]certmanagerv1.CertificateStatus{
		"ok: drlatch-serving is ready, and expires in 20d":                   {Conditions: ready, NotAfter: in(20), RenewalTime: in(5)},
		"FAILED: drlatch-serving is overdue for renewal, and expires in 10d": {Conditions: ready, NotAfter: in(10), RenewalTime: in(-5)},
		"FAILED: drlatch-serving expired 3d ago":                             {Conditions: ready, NotAfter: in(-3)},
		"FAILED: drlatch-serving has not been issued":                        {},
		"FAILED: drlatch-serving is not ready: no issuer": {
			Conditions: []certmanagerv1.CertificateCondition{{Type: "Ready", Status: "False", Message: "no issuer"}},
		},
	} {
		found := judgeCertificate(&status, now)
		if got := string(found.Outcome) + ": " + found.Detail; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALeaseThatRanOutIsNotHeld(t *testing.T) {
	now := time.Now()
	lease := &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{
		HolderIdentity: new("pod"), LeaseDurationSeconds: new(int32(15)), RenewTime: &metav1.MicroTime{Time: now},
	}}

	if _, held := readiness.LeaseHolder(lease, now.Add(14*time.Second)); !held {
		t.Error("it has a second left")
	}

	if _, held := readiness.LeaseHolder(lease, now.Add(16*time.Second)); held {
		t.Error("it ran out a second ago")
	}
}

func TestReadInstall(t *testing.T) {
	for args, want := range map[string]install{
		"serve": {[]string{"webhooks"}, "ramen-system", true, rules.DefaultOrchestrators(), "drlatch-system"},
		"serve --enable webhooks,dr --from-a-newer-release=1 --ramen-namespace=ops --leader-elect=false --orchestrators=a,b": {
			[]string{"webhooks", "dr"}, "ops", false, []string{"a", "b"}, "drlatch-system",
		},
	} {
		got, err := readInstall(strings.Fields(args))
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(install{})); err != nil || diff != "" {
			t.Errorf("%s: %v %s", args, err, diff)
		}
	}
}
