package kube

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/internal/bounded"
)

// maxReportBytes keeps a message that quotes a cluster or a user far below what the API server would refuse.
const maxReportBytes = 2048

// Report is what a condition says.
type Report struct {
	Status  metav1.ConditionStatus
	Reason  string
	Message string
}

// Set records the report as a condition that was evaluated at the generation.
func (r Report) Set(conditions *[]metav1.Condition, conditionType string, generation int64) {
	r.Message = bounded.Text(maxReportBytes, r.Message)
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: conditionType, Status: r.Status, Reason: r.Reason, Message: r.Message, ObservedGeneration: generation,
	})
}
