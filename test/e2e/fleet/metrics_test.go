package fleet_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/drlatch/drlatch/test/sandbox"
)

func tokenOf(t *testing.T, serviceAccount string) string {
	t.Helper()

	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "drlatch-system", Name: serviceAccount}}
	request := &authenticationv1.TokenRequest{}
	must(t, hub.SubResource("token").Create(t.Context(), account, request))

	return request.Status.Token
}

func scrapeStatus(t *testing.T, token string) int {
	t.Helper()

	httpClient, err := rest.HTTPClientFor(&rest.Config{BearerToken: token, TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
	must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+operator.Replicas()[0].MetricsAddress+"/metrics", nil)
	must(t, err)
	response, err := httpClient.Do(request)
	must(t, err)

	defer response.Body.Close()

	return response.StatusCode
}

func TestOnlyTheShippedScraperReadsMetrics(t *testing.T) {
	monitor, err := os.ReadFile(filepath.Join(sb.Root, "config/prometheus/monitor.yaml"))
	must(t, err)

	for manifest := range strings.SplitSeq(string(monitor), "---\n") {
		// The sandbox has no Prometheus Operator.
		if object := parse(t, manifest); object.GetKind() != "ServiceMonitor" {
			create(t, hub, object)
		}
	}

	create(t, hub, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "drlatch-system", Name: "bystander"}})

	must(t, equal(http.StatusUnauthorized, scrapeStatus(t, "")))
	must(t, equal(http.StatusForbidden, scrapeStatus(t, tokenOf(t, "bystander"))))
	must(t, equal(http.StatusOK, scrapeStatus(t, tokenOf(t, "drlatch-scraper"))))
}

func metricIs(t *testing.T, want float64, name string, labels ...string) func() error {
	return func() error {
		got, err := operator.Metric(t.Context(), name, labels...)

		return errors.Join(err, equal(want, got))
	}
}

func TestSeriesGoWithTheirObject(t *testing.T) {
	policy := withPolicy(t, "measured", "5m", sandbox.VolSyncStorage("measured"))
	app := protect(t, sandbox.App{Name: "measured", Class: "measured", Policy: "measured"})
	cluster := sandbox.DRCluster("measured-site", "no-such-profile")
	create(t, hub, cluster)

	const named = `obj_name="measured"`
	eventually(t, metricIs(t, 1, "ramen_workload_protection_status", named, `obj_namespace="measured"`))
	eventually(t, metricIs(t, 300, "ramen_policy_schedule_interval_seconds", `policyname="measured"`))
	eventually(t, metricIs(t, 0, "ramen_invalid_cidrs_detected", `obj_name="measured-site"`))
	eventually(t, metricIs(t, 1, "drlatch_s3_store_unreachable", `obj_name="measured-site"`))
	eventually(t, metricIs(t, 0, "drlatch_s3_profiles_undelivered", `obj_name="east"`))
	eventually(t, metricIs(t, 0, "drlatch_scheme_latched", named))
	must(t, sandbox.AddStorage(t.Context(), sandbox.NativeStorage("measured"), east, west))
	eventually(t, metricIs(t, 1, "drlatch_scheme_latched", named))

	remove(t, hub, app.DRPC())
	remove(t, hub, policy)
	remove(t, hub, cluster)
	eventually(t, func() error {
		text, err := operator.Metrics(t.Context())
		for line := range strings.Lines(text) {
			if strings.Contains(line, `"measured`) {
				return fmt.Errorf("a series outlives its object: %s", line)
			}
		}

		return err
	})
}
