package rules

import (
	"slices"
	"strings"
)

const serviceAccountPrefix = "system:serviceaccount:"

// DefaultOrchestrators returns the usernames of Ramen's hub operator (in both
// of its usual namespaces), OCM's work agent and drlatch.
func DefaultOrchestrators() []string {
	return []string{
		serviceAccountPrefix + "ramen-system:ramen-hub-operator",
		serviceAccountPrefix + "openshift-operators:ramen-hub-operator",
		serviceAccountPrefix + "open-cluster-management-agent:klusterlet-work-sa",
		serviceAccountPrefix + "drlatch-system:drlatch",
	}
}

// collectors delete what belonged to an owner, a namespace or a managed cluster that is going away.
var collectors = []string{
	serviceAccountPrefix + "kube-system:generic-garbage-collector",
	serviceAccountPrefix + "kube-system:namespace-controller",
	// Both of the above have this name where they run without service accounts of their own.
	"system:kube-controller-manager",
	serviceAccountPrefix + "open-cluster-management-hub:registration-controller-sa",
}

// UserInfo is what the rules need to know about who sent a write. The zero value
// is any ordinary user, cluster administrators included.
type UserInfo struct {
	// Name is empty where there is no request, as in `drlatch check`.
	Name string
	// Orchestrator is set for the programs that carry out failovers.
	Orchestrator bool
	// WorkAgent is set for OCM's work agent, whatever its klusterlet is called.
	WorkAgent bool
	// Collector is set for the controllers that clean up after a deletion. Refusing one would hang that deletion.
	Collector bool
	// OLM is set for the Operator Lifecycle Manager, whose namespace differs between OpenShift and Kubernetes.
	OLM bool
}

// Identify classifies a username. Orchestrators are matched exactly.
func Identify(username string, orchestrators []string) UserInfo {
	serviceAccount := strings.HasPrefix(username, serviceAccountPrefix)

	return UserInfo{
		Name:         username,
		Orchestrator: slices.Contains(orchestrators, username),
		WorkAgent:    serviceAccount && strings.HasSuffix(username, "-work-sa"),
		Collector:    slices.Contains(collectors, username),
		OLM:          serviceAccount && strings.HasSuffix(username, ":olm-operator-serviceaccount"),
	}
}

// actsForHub reports whether the write is a hub's own, or delivers what a hub wants.
func (u UserInfo) actsForHub() bool {
	return u.Orchestrator || u.WorkAgent
}
