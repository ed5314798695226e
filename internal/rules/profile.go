package rules

import (
	"cmp"
	"fmt"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

const harmOfNoStore = "Without its store, a VRG cannot save or restore the objects that a recovery needs."

var (
	profileTwice      = define("profile-twice", Refused, "Ramen takes the first and ignores the other.")
	profileIncomplete = define("profile-incomplete", Refused, harmOfNoStore)
	caInvalid         = define("ca-invalid", Refused, "Backups to the store would fail on an untrusted certificate.")
	profileDropped    = defineContextual("profile-dropped", Refused, harmOfNoStore)
	plainHTTP         = define("plain-http", Warned, "What is stored, Secrets included, crosses the network unencrypted.")
	caRemoved         = define("ca-removed", Warned, "A store with a private CA is no longer trusted.")
	secretElsewhere   = define("secret-elsewhere", Warned,
		"drlatch's hub reads secrets in Ramen's namespace alone, so the profile would reach no managed cluster.")
	storeChanged = defineContextual("store-changed", Warned,
		"Ramen does not upload unchanged PVs again, so a new store is empty when a recovery needs it.")
)

// SecretMissing is the one rule that reads Secrets, which a user of `drlatch check` may not be allowed to.
var SecretMissing = defineContextual("secret-missing", Warned, harmOfNoStore)

var s3Keys = []string{wire.KeyAccessKeyID, wire.KeySecretAccessKey}

// profile is one entry of s3StoreProfiles.
type profile struct {
	ramen.S3StoreProfile

	index int
}

func (c *config) profileAt(index int) profile {
	return profile{c.Config.S3StoreProfiles[index], index}
}

func (p profile) fault(rule *Rule, key, format string, args ...any) Finding {
	return rule.inConfig(fmt.Sprintf("s3StoreProfiles[%d].%s", p.index, key), "S3 profile %s %s",
		Quote(p.S3ProfileName), fmt.Sprintf(format, args...)).about(p.S3ProfileName, key)
}

// secretFaults looks at the secrets that the profiles name. What is wrong with a reference itself is Validate's to say.
func (val validator) secretFaults(c *config) []Finding {
	var faults []Finding

	for index := range c.Config.S3StoreProfiles {
		p := c.profileAt(index)
		key := c.secretOf(p)
		add := func(format string, args ...any) {
			faults = append(faults, p.fault(SecretMissing, "s3SecretRef", format, args...).about(p.S3ProfileName, key.path()))
		}

		switch secret := val.inventory.entries[key]; {
		case p.S3ProfileName == wire.NoS3 || key.Name == "":
		case key.Namespace != c.key.Namespace && c.key.Name == wire.HubConfigMap:
		case secret != nil && secret.secretErr != nil:
			add("is unusable: %s", Plain(secret.secretErr.Error()))
		case secret == nil && key.Namespace == val.inventory.ramenNamespace:
			// Secrets are read in Ramen's namespace alone, so one elsewhere is unknown rather than absent.
			add("names %s, which is not there yet", key)
		}
	}

	return faults
}

func (c *config) secretOf(p profile) Key {
	return Key{KindSecret, cmp.Or(p.S3SecretRef.Namespace, c.key.Namespace), p.S3SecretRef.Name}
}

func (val validator) profileChanges(before, after *config) []Finding {
	var faults []Finding

	for _, name := range before.profiles {
		users := val.dependants(after, usesProfile, name)

		index, kept := after.index[name]
		if kept {
			faults = append(faults, after.profileAt(index).changesFrom(before.profileAt(before.index[name]), len(users) > 0)...)
		} else if len(users) > 0 && name != wire.NoS3 {
			faults = append(faults, profileDropped.inConfig("s3StoreProfiles", "S3 profile %s would be dropped, and is in use by %s: "+
				"first change each DRCluster's s3ProfileName, and wait for the VRGs to follow", Quote(name), listOf(users, Key.String)))
		}
	}

	return faults
}

func (p profile) changesFrom(old profile, inUse bool) []Finding {
	var faults []Finding

	if len(old.CACertificates) > 0 && len(p.CACertificates) == 0 {
		faults = append(faults, p.fault(caRemoved, "caCertificates", "loses its caCertificates"))
	}

	if inUse && p.S3Bucket != old.S3Bucket {
		faults = append(faults, p.fault(storeChanged, "s3Bucket", "is in use, and moves from bucket %s to %s: nothing is copied",
			Quote(old.S3Bucket), Quote(p.S3Bucket)))
	}

	if inUse && p.S3CompatibleEndpoint != old.S3CompatibleEndpoint {
		faults = append(faults, p.fault(storeChanged, "s3CompatibleEndpoint", "is in use, and moves from %s to %s: nothing is copied",
			ramenconfig.QuoteEndpoint(old.S3CompatibleEndpoint), ramenconfig.QuoteEndpoint(p.S3CompatibleEndpoint)))
	}

	return faults
}
