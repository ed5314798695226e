package drcluster

import (
	"fmt"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/internal/hub"
)

func TestValidated(t *testing.T) {
	type facts struct {
		*scope
		clusterWork, configWork *workv1.ManifestWork
	}
	applied := func() *workv1.ManifestWork {
		return &workv1.ManifestWork{
			ObjectMeta: metav1.ObjectMeta{Generation: 2},
			Status:     workv1.ManifestWorkStatus{Conditions: []metav1.Condition{{Type: "Applied", Status: yes, ObservedGeneration: 1}}},
		}
	}
	for name, tt := range map[string]struct {
		arrange func(*facts)
		want    string
	}{
		"down, with a change pending": {func(*facts) {}, "True Succeeded"},
		"no ManagedCluster":           {func(f *facts) { f.site.Cluster = nil }, "False DRClusterConfigInProgress there is no"},
		"not joined":                  {func(f *facts) { f.site.Cluster.Status.Conditions = nil }, "False DRClusterConfigInProgress"},
		"no claim":                    {func(f *facts) { f.site.Cluster.Status.ClusterClaims = nil }, "False DRClusterConfigInProgress"},
		"no roles":                    {func(f *facts) { f.clusterWork = nil }, "False DrClustersDeployStatusCheckFailed"},
		"a refused config": {func(f *facts) {
			says(no, "", "denied").Set(&f.configWork.Status.Conditions, "Applied", 2)
		}, "False DRClusterConfigInProgress ManifestWork drcconfig-mw is not applied: denied"},
		"a malformed CIDR":   {func(f *facts) { f.cluster.Spec.CIDRs = []string{"10.0.0.0/33"} }, "False ValidationFailed"},
		"a dead store":       {func(f *facts) { f.report("S3Reachable", says(no, "Timeout", "slow")) }, "False s3ConnectionFailed slow"},
		"no store":           {func(f *facts) { f.status.Conditions, f.cluster.Spec.S3ProfileName = nil, "NoS3" }, "True"},
		"not probed":         {func(f *facts) { f.status.Conditions = nil }, "Unknown Initializing"},
		"valid from earlier": {func(f *facts) { f.status.Conditions = []metav1.Condition{{Type: "Validated", Status: yes}} }, "True"},
		"a verdict on the CIDRs outlasts the view": {func(f *facts) {
			f.report("CIDRsValidated", says(no, "DetectedCIDRsUnconfigured", "missed"))
		}, "False ValidationFailed missed"},
		"but not an edit": {func(f *facts) {
			f.report("CIDRsValidated", says(no, "DetectedCIDRsUnconfigured", "missed"))
			f.cluster.Generation++
		}, "True"},
	} {
		t.Run(name, func(t *testing.T) {
			joined := &clusterv1.ManagedCluster{Status: clusterv1.ManagedClusterStatus{
				Conditions:    []metav1.Condition{{Type: "ManagedClusterJoined", Status: yes}},
				ClusterClaims: []clusterv1.ManagedClusterClaim{{Name: "id.k8s.io", Value: "id"}},
			}}
			f := &facts{&scope{
				cluster: eastCluster(""), site: &hub.ManagedClusterInfo{Name: "east", Cluster: joined},
				status: &ramen.DRClusterStatus{Conditions: []metav1.Condition{{Type: "S3Reachable", Status: yes}}},
			}, applied(), applied()}
			tt.arrange(f)
			f.validateCIDRs()
			report := f.validated(f.clusterWork, f.configWork)
			if got := fmt.Sprint(report.Status, " ", report.Reason, " ", report.Message); !strings.HasPrefix(got, tt.want) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestCoverage(t *testing.T) {
	for _, tt := range []struct{ configured, detected, want string }{
		{"192.0.2.1/32 2001:db8::1/128", "2001:db8::1/128 192.0.2.1/32", "Succeeded"},
		{"192.0.2.0/24", "192.0.2.1/32 192.0.2.2/32", "Succeeded"},
		{"192.0.2.0/25", "192.0.2.0/24", "DetectedCIDRsUnconfigured"},
		{"192.0.2.0/24 203.0.113.0/24", "192.0.2.1/32 198.51.100.1/32", "DetectedCIDRsUnconfigured"},
		{"0.0.0.0/0", "node-1", "DetectedCIDRsUnconfigured"},
		{"192.0.2.0/24 203.0.113.0/24", "192.0.2.1/32", "UndetectedCIDRsFound"},
		{"192.0.2.0/24", "", "UndetectedCIDRsFound"},
	} {
		configured, err := parseCIDRs(strings.Fields(tt.configured))
		got := coverage(configured, []ramen.StorageAccessDetail{{CIDRs: strings.Fields(tt.detected)}})
		if err != nil || got.Reason != tt.want || (got.Status == no) != (tt.want == "DetectedCIDRsUnconfigured") {
			t.Errorf("%+v: got %+v, %v", tt, got, err)
		}
	}
}
