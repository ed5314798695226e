package rules

import (
	"encoding/json"
	"fmt"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"gomodules.xyz/jsonpatch/v2"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

var (
	profileDefaulted = define("profile-defaulted", Defaulted, "An object with no S3 profile stores nothing for a recovery.")
	profileAmbiguous = defineContextual("profile-ambiguous", Refused,
		"A wrong guess would put what a recovery needs where nobody looks for it.")
	profileNoDefault = defineContextual("profile-no-default", Warned, "An object with no S3 profile stores nothing for a recovery.")
)

// Default returns the JSON patch that completes a write, and findings that say what was chosen and why. It never
// changes a value that is given. A nil inventory stands for one that is not known yet.
func Default(write Request, inventory *Inventory) ([]jsonpatch.Operation, []Finding) {
	// The work agent compares the live object with its manifest, and would undo a default on every resync.
	if write.New == nil || write.UserInfo.WorkAgent || write.UserInfo.Orchestrator && write.Kind != KindWork {
		return nil, nil
	}

	var d defaulter

	findings := evaluate(write, inventory, func(val validator) []Finding {
		d.validator = val

		return d.run()
	})

	return d.patch, findings
}

type defaulter struct {
	validator

	patch []jsonpatch.Operation
}

// choice is a default and the reason for it. With no profiles, its rule says why there is no default.
type choice struct {
	profiles []string
	rule     *Rule
	why      string
}

func (d *defaulter) run() []Finding {
	switch d.Kind {
	case KindWork:
		return d.defaultWork()
	case KindVRG:
		return d.defaultVRG()
	case KindDRCluster:
		return d.defaultDRCluster()
	case KindConfigMap:
		return d.carryProfilesOver()
	case KindDRPC:
		d.annotateDRPC()

		return nil
	default:
		return nil
	}
}

// keep is the default of an update. A file that leaves the field empty got a profile when it was first applied, and
// applying it again must not take that away.
func keep(profiles ...string) choice {
	return choice{profiles, profileDefaulted, "as it was before this write"}
}

func (d *defaulter) defaultDRCluster() []Finding {
	const field = "s3ProfileName"

	before, after, faults := decodeBoth[ramen.DRCluster](d.Request)

	switch {
	case faults != nil || after.Spec.S3ProfileName != "":
		return nil
	case before == nil:
		return d.set("", d.New, field, d.fromConfig(wire.HubConfigMap, wire.ClusterConfigMap))
	case before.Spec.S3ProfileName != "":
		return d.set("", d.New, field, keep(before.Spec.S3ProfileName))
	default:
		return nil
	}
}

func (d *defaulter) defaultVRG() []Finding {
	if !decodeVRG(d.New).namesNoProfile() {
		return nil
	}

	if d.Old == nil {
		return d.set("", d.New, "s3Profiles", d.fromConfig(wire.ClusterConfigMap, wire.HubConfigMap))
	}

	// A hub's VRG was never applied from a file, so emptying its list is an edit, and is judged as one.
	if before := decodeVRG(d.Old); len(before.Spec.S3Profiles) > 0 && !before.managedByHub() {
		return d.set("", d.New, "s3Profiles", keep(before.Spec.S3Profiles...))
	}

	return nil
}

func (v *vrg) namesNoProfile() bool {
	return v.err == nil && len(v.Spec.S3Profiles) == 0
}

func (d *defaulter) defaultWork() []Finding {
	var findings []Finding

	before, after, _ := decodeBoth[work](d.Request)
	olds := byKey(before.vrgs())

	for _, m := range after.vrgs() {
		switch previous := olds[m.key()]; {
		case !m.namesNoProfile():
		case before == nil:
			findings = append(findings, m.inWork(d.set(m.pointer(), m.raw, "s3Profiles", d.fromPolicy(after.Metadata.Namespace)))...)
		case len(previous) > 0 && len(previous[0].Spec.S3Profiles) > 0 && !d.UserInfo.Orchestrator:
			findings = append(findings, m.inWork(d.set(m.pointer(), m.raw, "s3Profiles", keep(previous[0].Spec.S3Profiles...)))...)
		}
	}

	if before != nil {
		d.copyOverrideToVRGs(before, after)
	}

	if d.UserInfo.Orchestrator {
		return downgradeToWarning(findings, "the hub may be rebuilding a lost work")
	}

	return findings
}

func (m manifest) pointer() string {
	return fmt.Sprintf("/%s/%d", strings.ReplaceAll(manifestsField, ".", "/"), m.index)
}

// set patches a default into a field of an object's spec. The JSON pointer locates the object within the request's.
func (d *defaulter) set(pointer string, object []byte, field string, c choice) []Finding {
	if c.rule != profileDefaulted {
		return []Finding{c.rule.at("spec."+field, "it is empty, and %s", c.why)}
	}

	var value any = c.profiles
	if d.Kind == KindDRCluster {
		value = c.profiles[0]
	}

	if decodeLenient[struct {
		Spec map[string]json.RawMessage `json:"spec"`
	}](object).Spec == nil {
		d.add(pointer+"/spec", map[string]any{field: value})
	} else {
		d.add(pointer+"/spec/"+field, value)
	}

	return []Finding{c.rule.at("spec."+field, "set to %s, %s", listOf(c.profiles, Quote), c.why)}
}

func (d *defaulter) add(pointer string, value any) {
	d.patch = append(d.patch, jsonpatch.NewOperation("add", pointer, value))
}

func (d *defaulter) fromConfig(names ...string) choice {
	switch c := d.inventory.config(names...); {
	case c == nil || len(c.profiles) == 0:
		return choice{rule: profileNoDefault, why: c.describeProfiles()}
	case c.defaultProfile != "" && c.has(c.defaultProfile):
		why := fmt.Sprintf("as the annotation %s of %s says", wire.AnnotationDefaultProfile, c.key)

		return choice{[]string{c.defaultProfile}, profileDefaulted, why}
	case c.defaultProfile != "":
		return choice{rule: profileAmbiguous, why: fmt.Sprintf("the annotation %s names %s while %s: correct it, or name a profile here",
			wire.AnnotationDefaultProfile, Quote(c.defaultProfile), c.describeProfiles())}
	case len(c.profiles) == 1:
		return choice{c.profiles, profileDefaulted, "the only profile in " + c.key.String()}
	default:
		return choice{rule: profileAmbiguous, why: c.describeProfiles() +
			": name one here, or in its annotation " + wire.AnnotationDefaultProfile}
	}
}

// fromPolicy gives the list that Ramen's hub would: sorted, without duplicates, and without a retired cluster's.
func (d *defaulter) fromPolicy(cluster string) choice {
	policies := d.inventory.live(listsCluster, cluster)

	switch {
	case len(policies) == 0:
		return choice{rule: profileNoDefault, why: "no DRPolicy lists cluster " + Quote(cluster)}
	case len(policies) > 1:
		why := fmt.Sprintf("cluster %s is in %s: name the profiles here", Quote(cluster), listOf(policies, (*entry).String))

		return choice{rule: profileAmbiguous, why: why}
	}

	var profiles []string

	for _, name := range policies[0].policy.Spec.DRClusters {
		switch member := d.inventory.get(KindDRCluster, name); {
		case member == nil || member.profile == "":
			return choice{rule: profileNoDefault, why: "the profile of DRCluster " + Quote(name) + " is not known yet"}
		case !member.terminating:
			profiles = append(profiles, member.profile)
		}
	}

	if len(profiles) == 0 {
		return choice{rule: profileNoDefault, why: "every cluster of " + policies[0].String() + " is being deleted"}
	}

	why := fmt.Sprintf("the profiles of %s, the only one with this cluster", policies[0])

	return choice{ramenconfig.Union(profiles), profileDefaulted, why}
}
