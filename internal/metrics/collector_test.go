package metrics_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/metrics"
)

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()

	data, err := os.ReadFile(path)
	must(t, err)

	return string(data)
}

func sampleHub(t *testing.T) *fake.ClientBuilder {
	t.Helper()

	scheme := kube.NewScheme()
	builder := fake.NewClientBuilder().WithScheme(scheme)

	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	for document := range strings.SplitSeq(read(t, "testdata/hub.yaml"), "---\n") {
		object, _, err := decoder.Decode([]byte("apiVersion: ramendr.openshift.io/v1alpha1\n"+document), nil, nil)
		must(t, err)
		builder.WithRuntimeObjects(object)
	}

	return builder
}

// scrape returns the series, a line each.
func scrape(hub client.Reader) (string, error) {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(&metrics.Collector{Cache: hub})
	families, err := registry.Gather()

	var text, series strings.Builder
	for _, family := range families {
		_, written := expfmt.MetricFamilyToText(&text, family)
		err = errors.Join(err, written)
	}

	for line := range strings.Lines(text.String()) {
		if !strings.HasPrefix(line, "#") {
			series.WriteString(line)
		}
	}

	return series.String(), err
}

func TestSeriesFollowTheObjects(t *testing.T) {
	got, err := scrape(sampleHub(t).Build())
	must(t, err)

	const app, cluster = `obj_namespace="apps",obj_type="DRPlacementControl"`, `obj_type="DRCluster"`

	want := strings.NewReplacer("APP", app, "CLUSTER", cluster).Replace(read(t, "testdata/hub.prom"))
	if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnUnreadableCacheFailsTheScrape(t *testing.T) {
	hub := sampleHub(t).WithInterceptorFuncs(interceptor.Funcs{
		List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
			return errors.New("not synced")
		},
	}).Build()
	if series, err := scrape(hub); err == nil || series != "" {
		t.Errorf("got %q, %v; want no series and an error", series, err)
	}
}
