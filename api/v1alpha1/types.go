// Package v1alpha1 declares drlatch's own API: the DRRecord.
//
// +kubebuilder:object:generate=true
// +groupName=drlatch.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API of this package.
var GroupVersion = schema.GroupVersion{Group: "drlatch.io", Version: "v1alpha1"}

// AddToScheme registers the record types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &DRRecord{}, &DRRecordList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)

	return nil
}

// Action is what was ordered.
//
// +kubebuilder:validation:Enum=Failover;Relocate;Drill
type Action string

// The actions. A drill is any test failover.
const (
	Failover Action = "Failover"
	Relocate Action = "Relocate"
	Drill    Action = "Drill"
)

// Outcome is how an action ended.
type Outcome string

// The outcomes.
const (
	// CleanupPending means that the workload is placed, and that the old site or the test copy is still to be cleaned up.
	CleanupPending Outcome = "CleanupPending"
	Completed      Outcome = "Completed"
	// CalledOff means that the order was withdrawn or replaced before the workload was placed.
	CalledOff Outcome = "CalledOff"
	// Superseded means that another action began before the clean-up was done.
	Superseded Outcome = "Superseded"
	// Disabled means that the DRPC was deleted first.
	Disabled Outcome = "Disabled"
)

// UnknownUser is the OrderedBy of an order that the guard did not see.
const UnknownUser = "unknown"

// The reasons of a Wait, beside the DRPC's progressions.
const (
	WaitForHub      = "Hub"
	WaitForWorkload = "WorkloadReady"
	// WaitNotRecorded is the time that passed before the hub's operator was last started.
	WaitNotRecorded = "NotRecorded"
)

// DRRecord is the history of one failover, relocation or drill. It has no status, which a backup would not restore.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name=DRPC,type=string,JSONPath=`.spec.drpc`,priority=1
// +kubebuilder:printcolumn:name=Action,type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name=From,type=string,JSONPath=`.spec.from`
// +kubebuilder:printcolumn:name=To,type=string,JSONPath=`.spec.to`
// +kubebuilder:printcolumn:name=By,type=string,JSONPath=`.spec.orderedBy`
// +kubebuilder:printcolumn:name=Up after,type=string,JSONPath=`.spec.recoveryTime`
// +kubebuilder:printcolumn:name=Data age,type=string,JSONPath=`.spec.recoveryPoint`
// +kubebuilder:printcolumn:name=Outcome,type=string,JSONPath=`.spec.outcome`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.spec.ordered`
type DRRecord struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec DRRecordSpec `json:"spec"`
}

// DRRecordSpec is what happened. Its times are whole seconds.
type DRRecordSpec struct {
	// DRPC names the DRPlacementControl in the same namespace, which may be gone.
	DRPC string `json:"drpc"`
	// Labels are the DRPC's. As the record's own, they would have a GitOps tool take it for one of its objects and prune it.
	Labels map[string]string `json:"labels,omitempty"`
	Action Action            `json:"action"`
	// OrderedBy is the user who gave the order, or "unknown".
	OrderedBy string `json:"orderedBy"`
	From      string `json:"from"`
	To        string `json:"to"`
	// SchedulingInterval is the policy's. It is empty where replication is synchronous.
	SchedulingInterval string `json:"schedulingInterval,omitempty"`

	Ordered metav1.Time  `json:"ordered"`
	Placed  *metav1.Time `json:"placed,omitempty"`
	// Up is when the objects in the DRPC's annotation ready-when were ready. Without any, it is Placed.
	Up        *metav1.Time `json:"up,omitempty"`
	CleanedUp *metav1.Time `json:"cleanedUp,omitempty"`
	// LastSync is the last sync that the hub had heard of when it promoted the target.
	LastSync *metav1.Time `json:"lastSync,omitempty"`

	// RecoveryTime runs from Ordered to Up.
	RecoveryTime *metav1.Duration `json:"recoveryTime,omitempty"`
	// RecoveryPoint runs from LastSync to Ordered. It is zero where nothing can be lost, and absent where no sync is known.
	RecoveryPoint *metav1.Duration `json:"recoveryPoint,omitempty"`
	// Waits follow one another from Ordered until the application is up.
	Waits []Wait `json:"waits,omitempty"`
	// Outcome is CleanupPending, and then one of Completed, CalledOff, Superseded and Disabled.
	Outcome Outcome `json:"outcome"`
}

// Wait is one stretch of an action.
type Wait struct {
	// Reason is the DRPC's progression, or one of Hub, WorkloadReady and NotRecorded.
	Reason string `json:"reason"`
	// Message is the hub's last word during the wait.
	Message string          `json:"message,omitempty"`
	Length  metav1.Duration `json:"length"`
}

// DRRecordList is a list of records.
//
// +kubebuilder:object:root=true
type DRRecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DRRecord `json:"items"`
}
