package rules

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/api/wire"
)

const harmOfNoStore = "Without its store, a VRG cannot save or restore the objects that a recovery needs."

var (
	profileTwice      = define("profile-twice", Refused, "Ramen takes the first and ignores the other.")
	profileIncomplete = define("profile-incomplete", Refused, harmOfNoStore)
	caInvalid         = define("ca-invalid", Refused, "Backups to the store would fail on an untrusted certificate.")
	profileDropped    = defineContextual("profile-dropped", Refused, harmOfNoStore)
	plainHTTP         = define("plain-http", Warned, "What is stored, Secrets included, crosses the network unencrypted.")
	caRemoved         = define("ca-removed", Warned, "A store with a private CA is no longer trusted.")
	storeChanged      = defineContextual("store-changed", Warned,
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

func (j validator) profileFaults(c *config) []Finding {
	var faults []Finding

	for index := range c.Config.S3StoreProfiles {
		p := c.profileAt(index)

		switch first, named := c.index[p.S3ProfileName]; {
		case !named:
			faults = append(faults, p.fault(profileIncomplete, "s3ProfileName", "has no s3ProfileName"))
		case first != index:
			faults = append(faults, p.fault(profileTwice, "s3ProfileName", "is named twice: rename or remove one"))
		case p.S3ProfileName == wire.NoS3:
			continue
		}

		faults = append(append(faults, p.storeFaults()...), j.secretFaults(c, p)...)
	}

	return faults
}

func (p profile) storeFaults() []Finding {
	const endpointKey = "s3CompatibleEndpoint"

	var faults []Finding

	if strings.TrimSpace(p.S3Bucket) == "" {
		faults = append(faults, p.fault(profileIncomplete, "s3Bucket", "has no s3Bucket"))
	}

	switch scheme := endpointScheme(p.S3CompatibleEndpoint); scheme {
	case "https":
	case "http":
		faults = append(faults, p.fault(plainHTTP, endpointKey, "uses plain http"))
	default:
		faults = append(faults, p.fault(profileIncomplete, endpointKey, "has the endpoint %s: write https://HOST or https://HOST:PORT",
			quoteEndpoint(p.S3CompatibleEndpoint)))
	}

	if len(p.CACertificates) > 0 && !x509.NewCertPool().AppendCertsFromPEM(p.CACertificates) {
		faults = append(faults, p.fault(caInvalid, "caCertificates",
			"has no certificate in caCertificates: give `base64 -w0 ca.pem`, encoded once"))
	}

	return faults
}

// endpointScheme is empty for an endpoint that cannot be dialled.
func endpointScheme(endpoint string) string {
	parsed, err := url.ParseRequestURI(endpoint)
	if err != nil || parsed.Hostname() == "" || strings.ContainsAny(endpoint, " \t") || strings.Count(endpoint, "://") > 1 {
		return ""
	}

	if _, err := strconv.ParseUint(cmp.Or(parsed.Port(), "443"), 10, 16); err != nil {
		return ""
	}

	return parsed.Scheme
}

// quoteEndpoint leaves out what may be a password.
func quoteEndpoint(endpoint string) string {
	if at := strings.LastIndex(endpoint, "@"); at >= 0 {
		endpoint = "..." + endpoint[at:]
	}

	return Quote(endpoint)
}

func (j validator) secretFaults(c *config, p profile) []Finding {
	const refKey = "s3SecretRef"

	if p.S3SecretRef.Name == "" {
		return []Finding{p.fault(SecretMissing, refKey, "has no s3SecretRef.name")}
	}

	key := Key{KindSecret, cmp.Or(p.S3SecretRef.Namespace, c.key.Namespace), p.S3SecretRef.Name}
	secret := j.inventory.entries[key]

	var faults []Finding

	// Secrets are read in Ramen's namespace alone, so one elsewhere is unknown rather than absent.
	if secret == nil && key.Namespace == j.inventory.ramenNamespace {
		faults = append(faults, p.fault(SecretMissing, refKey, "names %s, which is not there yet", key).about(p.S3ProfileName, key.Name))
	}

	for _, name := range s3Keys {
		if secret != nil && !slices.Contains(secret.secretKeys, name) {
			faults = append(faults, p.fault(SecretMissing, refKey, "names %s, which has no %s", key, name).about(p.S3ProfileName, key.Name, name))
		}
	}

	return faults
}

func (j validator) profileChanges(before, after *config) []Finding {
	var faults []Finding

	for _, name := range before.profiles {
		users := j.dependants(after, usesProfile, name)

		index, kept := after.index[name]
		if kept {
			faults = append(faults, after.profileAt(index).changesFrom(before.profileAt(before.index[name]), len(users) > 0)...)
		} else if len(users) > 0 && name != wire.NoS3 {
			faults = append(faults, profileDropped.inConfig("s3StoreProfiles", "S3 profile %s would be dropped, and is in use by %s: "+
				"move them to another profile first", Quote(name), listOf(users, (*entry).String)))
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
			quoteEndpoint(old.S3CompatibleEndpoint), quoteEndpoint(p.S3CompatibleEndpoint)))
	}

	return faults
}
