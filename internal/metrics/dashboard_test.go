package metrics_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

// dashboardQueries returns the queries of each panel, by its title.
func dashboardQueries(t *testing.T) map[string][]string {
	t.Helper()

	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}

	must(t, json.Unmarshal([]byte(read(t, "../../config/prometheus/dashboard.json")), &dashboard))

	queries := map[string][]string{}

	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries[panel.Title] = append(queries[panel.Title], target.Expr)
		}
	}

	return queries
}

// The documented metrics are held to the exported ones by TestTheDocsListEveryMetricAndTheRulesReadNoOther.
func TestTheDashboardReadsOnlyWhatIsExported(t *testing.T) {
	known := sets.New(metricName.FindAllString(read(t, docsPath), -1)...).Insert("leader_election_master_status")
	selected := regexp.MustCompile(`(\w+)\{`)

	for title, queries := range dashboardQueries(t) {
		for _, match := range selected.FindAllStringSubmatch(strings.Join(queries, " "), -1) {
			if !known.Has(match[1]) {
				t.Errorf("%q reads %s, which nothing exports", title, match[1])
			}
		}
	}
}

// Every query runs over the collector's own series, so that a wrong label or join shows as a wrong count.
func TestEveryPanelShowsTheSampleHub(t *testing.T) {
	scraped, err := scrape(sampleHub(t).Build())
	must(t, err)

	const quota = `{obj_namespace="tenant",obj_name="gold"} `

	scraped += `leader_election_master_status{name="hub.ramendr.openshift.io"} 1
drlatch_admission_total{rule="scheme-changed",outcome="refused"} 0+1
drlatch_quota_used_bytes` + quota + "1\ndrlatch_quota_reserved_bytes" + quota + "1\ndrlatch_quota_limit_bytes" + quota +
		"4\ndrlatch_quota_drift_bytes" + quota + "7\n"

	var inputs, checks []map[string]any

	for line := range strings.Lines(scraped) {
		series, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		inputs = append(inputs, map[string]any{"series": strings.Replace(series, "{", `{job="drlatch",`, 1), "values": value + "x120"})
	}

	sums := map[string]float64{
		"Hub operator": 1, "Applications": 5, "Cannot fail over with current data": 3, "Need reprotect": 1, "What cannot fail over": 0,
		"Sync lag, in intervals": 1, "Recovery times": 42, "Refusals and overrides, per hour": 60, "S3 stores": 1,
		"Quota taken": 0.5, "Snapshot usage drift": 7,
	}

	for title, queries := range dashboardQueries(t) {
		for _, query := range queries {
			checks = append(checks, map[string]any{
				"expr": "round(sum(" + query + "), 0.5)", "eval_time": "2h", "exp_samples": []map[string]any{{"labels": "{}", "value": sums[title]}},
			})
		}
	}

	test := map[string]any{"interval": "1m", "input_series": inputs, "promql_expr_test": checks}
	tests, err := json.Marshal(map[string]any{"tests": []any{test}})
	must(t, err)
	promtool(t, map[string]string{"tests.yaml": string(tests)}, "test", "rules", "tests.yaml")
}
