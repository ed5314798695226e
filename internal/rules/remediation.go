package rules

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drlatch/drlatch/api/wire"
)

// wayOut disables DR and enables it again. Older Ramen deletes the PVCs without the annotation, and a DRPC made again
// as it was first written would send the workload back to the cluster that it has left.
const wayOut = `To take a new scheme, disable DR for this workload, then enable it again where it runs now. On the hub:
    drlatch reprotect {app} -n {ns}
or by hand:
    kubectl -n {ns} annotate drpc {app} --overwrite ` + wire.AnnotationDoNotDeletePVC + `=true
    cluster={cluster}
    kubectl -n {ns} patch drpc {app} --dry-run=client -o yaml --type=merge > {app}-drpc.yaml \
      -p '{"spec":{"preferredCluster":"'"${cluster:?}"'","action":null,"failoverCluster":null}}' &&
    kubectl -n {ns} delete drpc {app} &&
    kubectl create -f {app}-drpc.yaml`

// withWayOut adds the commands to a latch's refusals. The metadata is that of the VRG's work, if it is in one.
func (j validator) withWayOut(findings []Finding, v *vrg, work metadata) []Finding {
	if len(findings) == 0 {
		return nil
	}

	owner, certain := ownerOf(v, work)

	// The VRG's own cluster is no guide: a primary can be left over from before a failover.
	var home string

	drpc := j.inventory.entries[owner]
	if drpc != nil {
		home = drpc.drpc.cluster
	}

	remedy := reprotectSteps(owner, home)
	if drpc == nil && !certain {
		remedy += "\nThe DRPC may be in another namespace than its VRG: see `kubectl get drpc -A`."
	}

	for i := range findings {
		if findings[i].Outcome == Refused {
			findings[i].Remedy = remedy
		}
	}

	return findings
}

// ownerOf returns a VRG's DRPC. Unless an annotation says, its namespace is a guess, which is wrong for an ApplicationSet.
func ownerOf(v *vrg, work metadata) (owner Key, certain bool) {
	marked := func(key string) string { return cmp.Or(work.Annotations[key], v.Metadata.Annotations[key]) }
	namespace := marked(wire.AnnotationDRPCNamespace)

	return Key{
		Kind:      KindDRPC,
		Namespace: cmp.Or(namespace, v.Metadata.Namespace),
		Name:      cmp.Or(marked(wire.AnnotationDRPCName), v.Metadata.Name),
	}, namespace != ""
}

func reprotectSteps(drpc Key, home string) string {
	app, namespace := shellWord(drpc.Name, "APP"), shellWord(drpc.Namespace, "NAMESPACE")
	lookUp := "$(kubectl -n " + namespace + " get drpc " + app + " \\\n      -o jsonpath='{.metadata.annotations." +
		strings.ReplaceAll(wire.AnnotationLastCluster, ".", `\.`) + "}')"

	return strings.NewReplacer("{app}", app, "{ns}", namespace, "{cluster}", shellWord(home, lookUp)).Replace(wayOut)
}

// shellWord keeps anything but a Kubernetes name out of a command that somebody will paste.
func shellWord(name, otherwise string) string {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return otherwise
	}

	return name
}
