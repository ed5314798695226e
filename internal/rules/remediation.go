package rules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drlatch/drlatch/api/wire"
)

// Tests run every command in this file as it is printed. Commands are indented by four spaces.

// keepPVCs comes before every deletion of a DRPC: older Ramen deletes the PVCs without this annotation.
const keepPVCs = "    kubectl -n {ns} annotate drpc {app} --overwrite " + wire.AnnotationDoNotDeletePVC + "=true &&\n"

const disableCommands = keepPVCs + "    kubectl -n {ns} delete drpc {app}"

// recreateCommands saves the DRPC with the cluster where the workload runs now. Created again as it was first
// written, the DRPC would send the workload back to the cluster that it has left.
const recreateCommands = "    cluster={cluster}\n" + keepPVCs +
	`    kubectl -n {ns} patch drpc {app} --dry-run=client -o yaml --type=merge > {app}-drpc.yaml \
      -p '{"metadata":{"annotations":{annotations}},
           "spec":{{spec}"preferredCluster":"'"${cluster:?}"'","action":null,"failoverCluster":null}}' &&
    kubectl -n {ns} delete drpc {app} &&
    kubectl create -f {app}-drpc.yaml`

// remedy writes the commands for one DRPC.
type remedy struct {
	drpc Key
	// cluster is where the workload runs, or empty if the commands must look that up.
	cluster string
	// guessed says that the DRPC's namespace is taken from its VRG.
	guessed bool
}

// remedyFor finds the DRPC of a VRG. The metadata is that of the VRG's work, if it is in one.
func (val validator) remedyFor(v *vrg, work metadata) remedy {
	owner, certain := ownerOf(v, work)

	// The VRG's own cluster is no guide to where the workload runs: a primary can be left over from before a failover.
	if found := val.inventory.entries[owner]; found != nil {
		return remedy{drpc: owner, cluster: found.drpc.cluster}
	}

	return remedy{drpc: owner, guessed: !certain}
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

func (r remedy) disable() string {
	return r.fill("To disable DR for this workload and keep its PVCs, delete its DRPC. On the hub:\n" + disableCommands)
}

// disableEach follows a sentence with the commands that disable DR for the first few DRPCs among the objects.
func disableEach(sentence string, objects []Key) string {
	drpcs := slices.DeleteFunc(slices.Clone(objects), func(key Key) bool { return key.Kind != KindDRPC })
	slices.SortFunc(drpcs, Key.Compare)
	drpcs = slices.Compact(drpcs)

	lines := []string{sentence + " Delete no ManifestWork or VRG by hand: delete its DRPC."}
	if len(drpcs) > 0 {
		lines = append(lines, "On the hub:")
	}

	for _, drpc := range drpcs[:min(len(drpcs), maxListed)] {
		lines = append(lines, remedy{drpc: drpc}.fill(disableCommands))
	}

	if len(drpcs) > maxListed {
		lines = append(lines, fmt.Sprintf("and likewise for %d more.", len(drpcs)-maxListed))
	}

	return strings.Join(lines, "\n")
}

func (r remedy) reprotect() string {
	return r.fill("To take a new scheme, disable DR for this workload, then enable it again where it runs now. On the hub:\n" +
		"    drlatch reprotect {app} -n {ns}\nor by hand:\n" + recreate(drpcEdit{}))
}

// drpcEdit is a change that only a new DRPC can make. Its values go into a shell command, so the caller validates them.
type drpcEdit struct {
	// annotations have a nil value for each one to remove.
	annotations map[string]*string
	// pvcSelector is a merge patch.
	pvcSelector []byte
}

func (r remedy) reprotectWith(edit drpcEdit) string {
	return r.fill("To make this change, disable DR for this workload, then enable it again where it runs now, with the new value.\n" +
		"The workload keeps running, and is unprotected until its first sync. On the hub:\n" + recreate(edit))
}

func recreate(edit drpcEdit) string {
	// The hub's record of which PVCs have synced would hold up a failover of the new DRPC, which may protect others.
	annotations := map[string]*string{wire.AnnotationVolumes: nil}
	maps.Copy(annotations, edit.annotations)

	// A map of strings always encodes.
	encoded, _ := json.Marshal(annotations)

	var spec string
	if edit.pvcSelector != nil {
		spec = `"pvcSelector":` + string(edit.pvcSelector) + ","
	}

	return strings.NewReplacer("{annotations}", string(encoded), "{spec}", spec).Replace(recreateCommands)
}

func (r remedy) fill(text string) string {
	app, namespace := shellWord(r.drpc.Name, "APP"), shellWord(r.drpc.Namespace, "NAMESPACE")
	lookUp := "$(kubectl -n " + namespace + " get drpc " + app + " \\\n      -o jsonpath='{.metadata.annotations." +
		strings.ReplaceAll(wire.AnnotationLastCluster, ".", `\.`) + "}')"

	if r.guessed {
		text += "\nThe DRPC may be in another namespace than its VRG: see `kubectl get drpc -A`."
	}

	return strings.NewReplacer("{app}", app, "{ns}", namespace, "{cluster}", shellWord(r.cluster, lookUp)).Replace(text)
}

// shellWord keeps anything but a Kubernetes name out of a command that somebody will paste.
func shellWord(name, otherwise string) string {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return otherwise
	}

	return name
}

// withReprotect gives the latch's refusals their way out.
func (val validator) withReprotect(findings []Finding, v *vrg, work metadata) []Finding {
	var steps string

	for i := range findings {
		if findings[i].Outcome != Refused {
			continue
		}

		if steps == "" {
			steps = val.remedyFor(v, work).reprotect()
		}

		findings[i].Remedy = steps
	}

	return findings
}
