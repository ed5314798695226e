package rules

import (
	"errors"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/internal/yamlfile"
)

var (
	configUnreadable = define("config-unreadable", Refused, "Ramen reads this text on every reconcile, so every workload would stall.")
	configDeleted    = defineContextual("config-deleted", Refused, "Ramen would start again from its defaults, with no S3 profiles.")
	volSyncDisabled  = defineContextual("volsync-disabled", Refused, "Their VolSync volumes would stop replicating.")
	unknownKey       = define("unknown-key", Warned, "Ramen ignores a key that it does not know, and takes the default.")
	textIgnored      = define("text-ignored", Warned, "Ramen reads the first document alone, and the last of a repeated key.")
	configNamespace  = define("config-namespace", Warned, "drlatch's hub would send no config to the managed clusters.")
)

var ruleOfFault = map[ramenconfig.FaultKind]*Rule{
	ramenconfig.ProfileTwice:      profileTwice,
	ramenconfig.ProfileIncomplete: profileIncomplete,
	ramenconfig.StoreUnsupported:  profileIncomplete,
	ramenconfig.CAInvalid:         caInvalid,
	ramenconfig.PlainHTTP:         plainHTTP,
	ramenconfig.SecretUnnamed:     SecretMissing,
	ramenconfig.SecretElsewhere:   secretElsewhere,
	ramenconfig.NamespaceInvalid:  configNamespace,
	ramenconfig.KeyUnknown:        unknownKey,
	ramenconfig.TextIgnored:       textIgnored,
}

const configField = "data[" + wire.ConfigKey + "]"

// config is the parsed content of a RamenConfig's ConfigMap.
type config struct {
	Config *ramen.RamenConfig
	// parsed is nil for a text that is empty or cannot be read.
	parsed *ramenconfig.Config

	key Key
	// err says why the text cannot be read. A text with no settings is read as the defaults, as Ramen reads it.
	err            error
	empty          bool
	defaultProfile string
	// profiles are the names of the S3 profiles, each once. index maps a name to its first entry in s3StoreProfiles.
	profiles []string
	index    map[string]int
}

func readConfig(configMap *corev1.ConfigMap) *config {
	c := &config{
		key:            Key{KindConfigMap, configMap.Namespace, configMap.Name},
		defaultProfile: configMap.Annotations[wire.AnnotationDefaultProfile],
		index:          map[string]int{},
	}

	c.parsed, c.err = ramenconfig.Parse(configMap.Data[wire.ConfigKey])
	if c.err != nil {
		c.Config = ramenconfig.Defaults()
	} else {
		c.Config = c.parsed.RamenConfig
	}

	if errors.Is(c.err, ramenconfig.ErrEmpty) {
		c.empty, c.err = true, nil
	}

	if c.empty && configMap.BinaryData[wire.ConfigKey] != nil {
		c.err = &yamlfile.Error{Cause: "it is under binaryData, where kubectl puts a file that is not UTF-8: save the file as UTF-8"}
	}

	for index, profile := range c.Config.S3StoreProfiles {
		if _, seen := c.index[profile.S3ProfileName]; !seen && profile.S3ProfileName != "" {
			c.index[profile.S3ProfileName] = index
			c.profiles = append(c.profiles, profile.S3ProfileName)
		}
	}

	return c
}

// has reports whether a profile can be used. NoS3 always can, even where there is no config.
func (c *config) has(profile string) bool {
	if c == nil || profile == wire.NoS3 {
		return profile == wire.NoS3
	}

	_, found := c.index[profile]

	return found
}

// describeProfiles says, for a message, which profiles there are to choose from.
func (c *config) describeProfiles() string {
	switch {
	case c == nil:
		return "there is no RamenConfig"
	case c.err != nil:
		return c.key.String() + " cannot be read"
	case len(c.profiles) == 0:
		return c.key.String() + " has no profiles"
	default:
		return c.key.String() + " has " + listOf(c.profiles, Quote)
	}
}

func (val validator) configMap() []Finding {
	before, after, faults := decodeBoth[corev1.ConfigMap](val.Request)

	switch {
	case after == nil && Judges(Key{KindConfigMap, before.Namespace, before.Name}):
		faults = val.configDeletion(readConfig(before))
	case after == nil || !Judges(Key{KindConfigMap, after.Namespace, after.Name}):
		return nil
	case faults != nil:
	case before == nil:
		faults = val.configChange(nil, readConfig(after))
	case before.Data[wire.ConfigKey] != after.Data[wire.ConfigKey]:
		faults = val.configChange(readConfig(before), readConfig(after))
	}

	// Neither a hub, its work agent nor OLM could act on a refusal, or give an override.
	switch {
	case val.UserInfo.actsForHub():
		return downgradeToWarning(faults, "the hub decides what this config holds")
	case val.isUpgrade(before, after):
		return downgradeToWarning(faults, "a refusal would fail Ramen's upgrade")
	default:
		return faults
	}
}

func (val validator) configChange(before, after *config) []Finding {
	if after.err != nil {
		fault := configUnreadable.at(configField, "%s", Plain(after.err.Error()))
		if cause, ok := errors.AsType[*yamlfile.Error](after.err); ok {
			fault.Message, fault.Line = Plain(cause.Cause), cause.Line
		}

		if before != nil && before.err != nil {
			return downgradeToWarning([]Finding{fault}, "it could not be read before either")
		}

		return []Finding{fault}
	}

	faults := val.configFaults(after)
	if before != nil && before.err == nil {
		faults = slices.Concat(onlyNew(faults, val.configFaults(before)), val.profileChanges(before, after), val.volSyncChange(before, after))
	}

	return after.locate(faults)
}

// inConfig returns a finding at a path of the configuration's own text.
func (r *Rule) inConfig(path, format string, args ...any) Finding {
	finding := r.at(configField, format, args...)
	finding.innerPath = path

	return finding
}

func (c *config) locate(faults []Finding) []Finding {
	if len(faults) == 0 || c.empty {
		return faults
	}

	for i := range faults[:min(len(faults), maxPerRule)] {
		if faults[i].Line == 0 {
			faults[i].Line = c.parsed.Line(faults[i].innerPath)
		}
	}

	return faults
}

func (val validator) configFaults(c *config) []Finding {
	if c.empty {
		return []Finding{configUnreadable.at(configField, "it is missing or empty, so there are no S3 profiles").asWarning()}
	}

	var findings []Finding

	for _, fault := range c.parsed.Validate(c.key.Namespace) {
		finding := ruleOfFault[fault.Kind].at(configField, "%s", fault.Message).about(fault.Profile, fault.Key, string(fault.Kind))
		finding.Line = fault.Line

		switch fault.Kind {
		case ramenconfig.StoreUnsupported, ramenconfig.SecretElsewhere, ramenconfig.NamespaceInvalid:
			// No hub reads a managed cluster's config.
			if c.key.Name == wire.HubConfigMap {
				findings = append(findings, finding.onlyForDrlatchHub())
			}
		default:
			findings = append(findings, finding)
		}
	}

	return append(findings, val.secretFaults(c)...)
}

func (val validator) volSyncChange(before, after *config) []Finding {
	if before.Config.VolSync.Disabled || !after.Config.VolSync.Disabled {
		return nil
	}

	users := val.dependants(after, usesVolSync, "")
	if len(users) == 0 {
		return nil
	}

	return []Finding{volSyncDisabled.inConfig("volSync.disabled", "it would be disabled for %s, whose VRGs list a class that uses VolSync",
		listOf(users, Key.String)).
		withRemedy(disableEach("Disable DR for those workloads first.", users))}
}

func (val validator) configDeletion(c *config) []Finding {
	if val.routineDeletion(metadataOf(val.Old)) {
		return nil
	}

	var (
		faults []Finding
		all    []Key
	)

	for _, profile := range c.profiles {
		if users := val.dependants(c, usesProfile, profile); len(users) > 0 {
			faults = append(faults, configDeleted.at("", "its S3 profile %s is in use by %s", Quote(profile), listOf(users, Key.String)))
			all = append(all, users...)
		}
	}

	steps := disableEach("To change the config, edit it in place. To remove Ramen, first disable DR for every workload, and then\n"+
		"delete the DRPolicies and the DRClusters.", all)
	for i := range faults {
		faults[i].Remedy = steps
	}

	return faults
}

// dependants returns the objects with a link that rely on this config. A DRPC stands for its ManifestWorks, which are
// not the user's to edit or delete.
func (val validator) dependants(c *config, relation relation, to string) []Key {
	// If Ramen's namespace has this ConfigMap, one of the same name elsewhere is a copy that nothing reads.
	inUse := Key{KindConfigMap, val.inventory.ramenNamespace, c.key.Name}
	if c.key != inUse && val.inventory.entries[inUse] != nil {
		return nil
	}

	var keys []Key

	for _, user := range val.inventory.find(relation, to) {
		switch {
		case c.key.Name != wire.HubConfigMap && user.Kind != KindVRG:
		case user.vrg != nil:
			keys = append(keys, user.vrg.drpc)
		default:
			keys = append(keys, user.Key)
		}
	}

	slices.SortFunc(keys, Key.Compare)

	return slices.Compact(keys)
}
