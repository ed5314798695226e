package writes

import (
	"fmt"
	"strings"
)

// Classes returns the entries of n classes, every other one native.
func Classes(n int) []string {
	entries := make([]string, n)
	for i := range entries {
		entries[i] = fmt.Sprintf("{storageClassName: class-%d, replicationID: %q, storageID: [east-%[1]d, west-%[1]d], clusterIDs: [e, w]}",
			i, strings.Repeat("r", i%2))
	}

	return entries
}

// PVCs is the patch that gives a VRG the status of n PVCs on Classes(classes), as the dr-cluster operator reports them.
func PVCs(n, classes int) string {
	condition := func(kind, reason, message string) string {
		return fmt.Sprintf(`{"type":%q,"status":"True","observedGeneration":1,"lastTransitionTime":"2026-03-01T12:00:00Z",`+
			`"reason":%q,"message":%q}`, kind, reason, message)
	}

	conditions := condition("DataReady", "Ready", "PVC in the VolumeReplicationGroup is ready for use") + "," +
		condition("ClusterDataProtected", "Uploaded", "Done uploading PV/PVC cluster data to 2 of 2 S3 profiles")

	pvcs := make([]string, n)
	for i := range pvcs {
		pvcs[i] = fmt.Sprintf(`{"name":"data-%d","namespace":"shop","storageClassName":"class-%d","protectedByVolSync":%t,`+
			`"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"labels":{"app":"shop"},`+
			`"lastSyncTime":"2026-03-01T12:00:00Z","conditions":[%s]}`, i, i%classes, i%classes%2 == 0, conditions)
	}

	return `{"status":{"protectedPVCs":[` + strings.Join(pvcs, ",") + "]}}"
}
