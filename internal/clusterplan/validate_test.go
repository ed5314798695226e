package clusterplan

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/internal/conditions"
)

// validCluster has joined the hub and applied an earlier generation of its works, and its store answers.
func validCluster() *Cluster {
	applied := func() Work {
		return Work{ManifestWork: &workv1.ManifestWork{
			ObjectMeta: metav1.ObjectMeta{Generation: 2},
			Status:     workv1.ManifestWorkStatus{Conditions: []metav1.Condition{{Type: "Applied", Status: yes, ObservedGeneration: 1}}},
		}}
	}
	seen := &Cluster{
		Now: now, DRCluster: eastCluster(""), ID: "id", ConfigError: errors.New("down"), ClusterWork: applied(), ConfigWork: applied(),
	}
	seen.DRCluster.Status.Conditions = []metav1.Condition{{Type: "S3Reachable", Status: yes}}

	return seen
}

func TestValidated(t *testing.T) {
	set := func(c *Cluster, condition metav1.Condition) {
		conditions.Set(&c.DRCluster.Status.Conditions, c.DRCluster.Generation, now, condition)
	}
	missed := conditions.False("CIDRsValidated", "DetectedCIDRsUnconfigured", "missed")

	for name, tt := range map[string]struct {
		arrange func(*Cluster)
		want    string
	}{
		"down, with a change pending": {func(*Cluster) {}, "True Succeeded"},
		"not joined":                  {func(c *Cluster) { c.IDError = errors.New("no claim") }, "False DRClusterConfigInProgress no claim"},
		"no roles":                    {func(c *Cluster) { c.ClusterWork = Work{} }, "False DrClustersDeployStatusCheckFailed"},
		"a refused config": {
			func(c *Cluster) { c.ConfigWork.Status.Conditions[0].Status, c.ConfigWork.ApplyError = no, "denied" },
			"False DRClusterConfigInProgress ManifestWork drcconfig-mw is not applied: denied",
		},
		"a malformed CIDR, in the guard's words": {
			func(c *Cluster) { c.DRCluster.Spec.CIDRs = []string{"10.0.0.0/8", "192.0.2.1"} },
			`False ValidationFailed spec.cidrs[1]: "192.0.2.1" is not a CIDR: for that one address, write 192.0.2.1/32`,
		},
		"a dead store": {func(c *Cluster) { set(c, conditions.False("S3Reachable", "Timeout", "slow")) }, "False s3ConnectionFailed slow"},
		"no store":     {func(c *Cluster) { c.DRCluster.Status.Conditions, c.DRCluster.Spec.S3ProfileName = nil, "NoS3" }, "True"},
		"not probed":   {func(c *Cluster) { c.DRCluster.Status.Conditions = nil }, "Unknown Initializing"},
		"valid from earlier, in the words of Ramen's hub": {func(c *Cluster) {
			c.DRCluster.Status.Conditions = nil
			set(c, conditions.True("Validated", "Succeeded", "Validated the cluster"))
		}, "True Succeeded Validated the cluster"},
		"a verdict on the CIDRs outlasts the view": {func(c *Cluster) { set(c, missed) }, "False ValidationFailed missed"},
		"but not an edit":                          {func(c *Cluster) { set(c, missed); c.DRCluster.Generation++ }, "True"},
	} {
		t.Run(name, func(t *testing.T) {
			seen := validCluster()
			tt.arrange(seen)

			validated := meta.FindStatusCondition(seen.Next().Status.Conditions, "Validated")
			if got := fmt.Sprint(validated.Status, " ", validated.Reason, " ", validated.Message); !strings.HasPrefix(got, tt.want) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestTheClusterConfigIsSentOnlyWhenItChanges(t *testing.T) {
	for name, tt := range map[string]struct {
		sent *ramen.DRClusterConfigSpec
		want string
	}{
		"none yet":                 {nil, "id [1h 5m]"},
		"in the order of Ramen's":  {&ramen.DRClusterConfigSpec{ClusterID: "id", ReplicationSchedules: []string{"5m", "1h"}}, ""},
		"an interval is missing":   {&ramen.DRClusterConfigSpec{ClusterID: "id", ReplicationSchedules: []string{"5m"}}, "id [1h 5m]"},
		"the cluster is a new one": {&ramen.DRClusterConfigSpec{ClusterID: "old", ReplicationSchedules: []string{"1h", "5m"}}, "id [1h 5m]"},
	} {
		seen := validCluster()
		seen.Policies = []ramen.DRPolicy{
			policyOf("a", "5m", 1), policyOf("b", "1h", 1), policyOf("c", "5m", 1), policyOf("metro", "", 1), policyOf("deleted", "2h", 1),
		}

		seen.Policies[4].DeletionTimestamp = &metav1.Time{}
		if tt.sent != nil {
			seen.DesiredConfig = &ramen.DRClusterConfig{Spec: *tt.sent}
		}

		got := ""

		for _, work := range seen.Next().Send {
			spec := work.Object.(*ramen.DRClusterConfig).Spec
			got = fmt.Sprint(spec.ClusterID, " ", spec.ReplicationSchedules)
		}

		if got != tt.want {
			t.Errorf("%s: sent %q, want %q", name, got, tt.want)
		}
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
