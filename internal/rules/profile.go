package rules

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"net/url"
	"strings"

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
	faults := p.endpointFaults()

	if strings.TrimSpace(p.S3Bucket) == "" {
		faults = append(faults, p.fault(profileIncomplete, "s3Bucket", "has no s3Bucket"))
	} else if err := ramenconfig.CheckBucket(p.S3StoreProfile); err != nil {
		faults = append(faults, p.fault(profileIncomplete, "s3Bucket", "is unusable: %s", err).onlyForDrlatchHub())
	}

	if len(p.CACertificates) > 0 && !x509.NewCertPool().AppendCertsFromPEM(p.CACertificates) {
		faults = append(faults, p.fault(caInvalid, "caCertificates",
			"has no certificate in caCertificates: give `base64 -w0 ca.pem`, encoded once"))
	}

	return faults
}

func (p profile) endpointFaults() []Finding {
	const key = "s3CompatibleEndpoint"

	unusable := p.fault(profileIncomplete, key, "has the endpoint %s: write https://HOST or https://HOST:PORT",
		quoteEndpoint(p.S3CompatibleEndpoint))

	// This is how Ramen reads an endpoint, on the managed clusters too. Unlike drlatch's hub, it needs the scheme.
	endpoint, err := url.ParseRequestURI(p.S3CompatibleEndpoint)
	if err != nil || !ramenconfig.Dialable(endpoint) {
		return []Finding{unusable}
	}

	var faults []Finding

	if _, err := ramenconfig.EndpointOf(p.S3StoreProfile); err != nil {
		faults = append(faults, unusable.onlyForDrlatchHub())
	}

	if endpoint.Scheme == "http" {
		faults = append(faults, p.fault(plainHTTP, key, "uses plain http"))
	}

	return faults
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

	key := c.secretOf(p)
	secret := j.inventory.entries[key]
	about := func(fault Finding) []Finding { return []Finding{fault.about(p.S3ProfileName, key.path())} }

	switch _, elsewhere := ramenconfig.SecretOf(p.S3StoreProfile, c.key.Namespace); {
	case elsewhere != nil && c.key.Name == wire.HubConfigMap:
		return about(p.fault(secretElsewhere, refKey, "names %s: move it to the namespace %s", key, Quote(c.key.Namespace)).onlyForDrlatchHub())
	case secret != nil && secret.secretErr != nil:
		return about(p.fault(SecretMissing, refKey, "is unusable: %s", plain(secret.secretErr.Error())))
	case secret == nil && key.Namespace == j.inventory.ramenNamespace:
		// Secrets are read in Ramen's namespace alone, so one elsewhere is unknown rather than absent.
		return about(p.fault(SecretMissing, refKey, "names %s, which is not there yet", key))
	default:
		return nil
	}
}

func (c *config) secretOf(p profile) Key {
	return Key{KindSecret, cmp.Or(p.S3SecretRef.Namespace, c.key.Namespace), p.S3SecretRef.Name}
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
