package ramenconfig

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drlatch/drlatch/api/wire"
)

// FaultKind is one way in which a config that can be read is wrong.
type FaultKind string

// The kinds with which Ramen fails too, or uses another store than the one meant.
const (
	ProfileTwice      FaultKind = "ProfileTwice"
	ProfileIncomplete FaultKind = "ProfileIncomplete"
	CAInvalid         FaultKind = "CAInvalid"
)

// The kinds that Ramen's own hub accepts.
const (
	// TextIgnored is a repeated key, or a second document.
	TextIgnored      FaultKind = "TextIgnored"
	KeyUnknown       FaultKind = "KeyUnknown"
	PlainHTTP        FaultKind = "PlainHTTP"
	SecretUnnamed    FaultKind = "SecretUnnamed"
	SecretElsewhere  FaultKind = "SecretElsewhere"
	NamespaceInvalid FaultKind = "NamespaceInvalid"
	// StoreUnsupported is an endpoint or a bucket name that drlatch's S3 client does not take.
	StoreUnsupported FaultKind = "StoreUnsupported"
)

// Fault is one thing that is wrong with a config.
type Fault struct {
	Kind FaultKind
	// Profile is the name of the S3 profile at fault, if any, and Key the key. With Kind they identify the fault,
	// wherever in the text it stands.
	Profile, Key string
	Line         int
	// Message is one line, with the config's own text quoted and cut short, and no password.
	Message string
	// Unusable says that the controllers refuse the profile or, for NamespaceInvalid, to ship the config.
	Unusable bool
}

const endpointKey = "s3CompatibleEndpoint"

// bucketName is what the S3 client takes: the rules of S3, with the capitals, underscores and colons of older stores.
var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:-]{1,61}[A-Za-z0-9]$`)

// notBucketName matches an IP address, and a dot beside a dot or a hyphen.
var notBucketName = regexp.MustCompile(`^(\d+\.){3}\d+$|\.\.|\.-|-\.`)

// Validate returns every fault of a config whose ConfigMap is in ramenNamespace.
func (c *Config) Validate(ramenNamespace string) []Fault {
	var faults []Fault

	for index, profile := range c.S3StoreProfiles {
		for _, fault := range c.entryFaults(index, profile, ramenNamespace) {
			fault.Line = c.Line(fmt.Sprintf("%s[%d].%s", profilesKey, index, fault.Key))
			faults = append(faults, fault)
		}
	}

	for _, ignored := range c.outline.Ignored {
		faults = append(faults, Fault{Kind: TextIgnored, Key: ignored.Cause, Line: ignored.Line, Message: ignored.Cause})
	}

	return append(append(faults, c.NamespaceFaults()...), c.keyFaults()...)
}

// Refusal returns the first of the faults that is Unusable, or nil.
func Refusal(faults []Fault) error {
	for _, fault := range faults {
		if fault.Unusable {
			return errors.New(fault.Message)
		}
	}

	return nil
}

// NamespaceFaults is the part of Validate that keeps a config from being shipped. It keeps a slip out of a cluster's
// work, from which a Namespace is never removed.
func (c *Config) NamespaceFaults() []Fault {
	var faults []Fault

	for _, setting := range []struct{ key, value string }{
		{"drClusterOperator.namespaceName", c.DrClusterOperator.NamespaceName},
		{"kubeObjectProtection.veleroNamespaceName", c.KubeObjectProtection.VeleroNamespaceName},
		{"ramenOpsNamespace", c.RamenOpsNamespace},
	} {
		if setting.value != "" && len(validation.IsDNS1123Label(setting.value)) > 0 {
			faults = append(faults, Fault{
				Kind: NamespaceInvalid, Key: setting.key, Line: c.Line(setting.key), Unusable: true,
				Message: fmt.Sprintf("%s is %.70q, which cannot name a namespace", setting.key, setting.value),
			})
		}
	}

	return faults
}

// profileFaults collects the faults of one profile.
type profileFaults struct {
	name   string
	faults []Fault
}

func (p *profileFaults) add(kind FaultKind, key, format string, args ...any) {
	p.faults = append(p.faults, Fault{
		Kind: kind, Profile: p.name, Key: key, Message: fmt.Sprintf("S3 profile %.100q %s", p.name, fmt.Sprintf(format, args...)),
	})
}

func (p *profileFaults) addUnusable(kind FaultKind, key, format string, args ...any) {
	p.add(kind, key, format, args...)
	p.faults[len(p.faults)-1].Unusable = true
}

func (c *Config) entryFaults(index int, profile ramen.S3StoreProfile, ramenNamespace string) []Fault {
	p := profileFaults{name: profile.S3ProfileName}

	switch {
	case p.name == "":
		p.add(ProfileIncomplete, "s3ProfileName", "has no s3ProfileName")
	case c.profiles[p.name] != index:
		p.add(ProfileTwice, "s3ProfileName", "is named twice: rename or remove one")
	case p.name == wire.NoS3:
		return nil
	}

	return append(append(p.faults, StoreFaults(profile)...), secretFaults(profile, ramenNamespace)...)
}

// StoreFaults is the part of Validate that concerns the way to one profile's bucket. Its faults have no lines.
func StoreFaults(profile ramen.S3StoreProfile) []Fault {
	p := profileFaults{name: profile.S3ProfileName}

	if strings.TrimSpace(profile.S3Bucket) == "" {
		p.addUnusable(ProfileIncomplete, "s3Bucket", "has no s3Bucket")
	} else if !bucketName.MatchString(profile.S3Bucket) || notBucketName.MatchString(profile.S3Bucket) {
		p.addUnusable(StoreUnsupported, "s3Bucket", "has the s3Bucket %.100q, which is not a bucket name", profile.S3Bucket)
	}

	const wanted = "has the endpoint %s: write https://HOST or https://HOST:PORT"

	endpoint, quoted := Endpoint(profile), QuoteEndpoint(profile.S3CompatibleEndpoint)
	hasScheme := strings.Contains(profile.S3CompatibleEndpoint, "://")
	plain := endpoint != nil && endpoint.User == nil && endpoint.RawQuery == ""

	switch {
	case endpoint == nil, !hasScheme && (!plain || strings.Trim(endpoint.Path, "/") != ""):
		p.addUnusable(ProfileIncomplete, endpointKey, wanted, quoted)
	case !hasScheme:
		// The hub can reach such a store, and Ramen on a managed cluster refuses most of them.
		p.add(ProfileIncomplete, endpointKey, wanted, quoted)
	case !plain:
		p.addUnusable(StoreUnsupported, endpointKey, wanted+", with no query or user", quoted)
	}

	if endpoint != nil && endpoint.Scheme == "http" {
		p.add(PlainHTTP, endpointKey, "uses plain http")
	}

	if len(profile.CACertificates) > 0 && !x509.NewCertPool().AppendCertsFromPEM(profile.CACertificates) {
		p.addUnusable(CAInvalid, "caCertificates", "has no certificate in caCertificates: give `base64 -w0 ca.pem`, encoded once")
	}

	return p.faults
}

// secretFaults refuses a reference to another namespace: following it would let whoever edits the config send any
// secret on the hub to a managed cluster.
func secretFaults(profile ramen.S3StoreProfile, ramenNamespace string) []Fault {
	p := profileFaults{name: profile.S3ProfileName}

	switch ref := profile.S3SecretRef; {
	case ref.Name == "":
		p.addUnusable(SecretUnnamed, "s3SecretRef", "has no s3SecretRef.name")
	case ref.Namespace != "" && ref.Namespace != ramenNamespace:
		p.addUnusable(SecretElsewhere, "s3SecretRef", "names a secret in namespace %.70q, and only secrets in %q are read",
			ref.Namespace, ramenNamespace)
	}

	return p.faults
}

// Endpoint returns the address of a profile's store, or nil if it cannot be dialled. With no scheme it is https.
func Endpoint(profile ramen.S3StoreProfile) *url.URL {
	text := profile.S3CompatibleEndpoint
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}

	endpoint, err := url.ParseRequestURI(text)
	if err != nil || endpoint.Hostname() == "" || strings.ContainsAny(text, " \t") || strings.Count(text, "://") > 1 {
		return nil
	}

	_, err = strconv.ParseUint(cmp.Or(endpoint.Port(), "443"), 10, 16)
	if err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" {
		return nil
	}

	return endpoint
}

// QuoteEndpoint makes an endpoint safe to print. It leaves out what may be a password or a token.
func QuoteEndpoint(endpoint string) string {
	if at := strings.LastIndex(endpoint, "@"); at >= 0 {
		endpoint = "..." + endpoint[at:]
	}

	if address, _, hasQuery := strings.Cut(endpoint, "?"); hasQuery {
		endpoint = address + "?..."
	}

	return fmt.Sprintf("%.100q", endpoint)
}
