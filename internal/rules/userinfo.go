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

// UserInfo is what the rules need to know about who sent a write. The zero value
// is any ordinary user, cluster administrators included.
type UserInfo struct {
	// Orchestrator is set for the programs that carry out failovers.
	Orchestrator bool
	// WorkAgent is set for OCM's work agent, whatever its klusterlet is called.
	WorkAgent bool
	// NamespaceController is set for the controller that empties a deleted namespace.
	NamespaceController bool
}

// Identify classifies a username. Orchestrators are matched exactly.
func Identify(username string, orchestrators []string) UserInfo {
	return UserInfo{
		Orchestrator:        slices.Contains(orchestrators, username),
		WorkAgent:           strings.HasPrefix(username, serviceAccountPrefix) && strings.HasSuffix(username, "-work-sa"),
		NamespaceController: username == serviceAccountPrefix+"kube-system:namespace-controller",
	}
}
