package rules_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"testing"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/writes"
)

func certificate(t *testing.T) string {
	t.Helper()

	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}

	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// withWest returns the hub's config with more fields in its second profile, which is on line 3.
func withWest(fields string) writes.Object {
	return writes.Config(writes.Profiles(writes.Profile("east", ""), writes.Profile("west", fields)))
}

func TestConfigText(t *testing.T) {
	const unreadable, incomplete = "config-unreadable", "profile-incomplete"

	sound, ca := writes.Config(writes.BothProfiles), certificate(t)
	more := func(text string) writes.Object { return writes.Config(writes.BothProfiles + text) }
	endpoint := func(url string) writes.Object { return withWest("s3CompatibleEndpoint: '" + url + "'") }

	run(t, of(writes.Secret()), []row{
		{name: "sound", after: withWest("caCertificates: " + ca + ", s3CompatibleEndpoint: 'https://[::1]:9000/'")},
		{name: "another ConfigMap", after: writes.Config("a: [").Named("default", "other")},
		{name: "broken YAML", before: sound, after: more("volSync:\n  disabled: true\n bad: 1\n"), refused: unreadable, says: "line 6"},
		{name: "broken on a managed cluster", after: writes.Config("a: [", writes.OnCluster), refused: unreadable},
		{name: "a wrong type", after: more("volSync: {disabled: 'no'}"), refused: unreadable,
			says: "line 4: volSync.disabled must be true or false"},
		{name: "broken before too", before: writes.Config("a: ["), after: writes.Config("b: ["), warned: unreadable},
		{name: "a label on a broken one", before: writes.Config("a: ["), after: writes.Config("a: [", "metadata: {labels: {a: b}}")},
		{name: "repaired", before: writes.Config("a: ["), after: sound},
		{name: "no text yet", after: sound.With("data: null"), warned: unreadable},
		{name: "UTF-16", after: sound.With("data: null", "binaryData: {"+wire.ConfigKey+": //5hAA==}"), refused: unreadable, says: "UTF-8"},
		{name: "named twice", after: withWest("s3ProfileName: east"), refused: "profile-twice", says: "line 3"},
		{name: "no name", after: withWest("s3ProfileName: null"), refused: incomplete},
		{name: "no bucket", before: sound, after: withWest("s3Bucket: ' '"), refused: incomplete},
		{name: "no endpoint", after: endpoint(""), refused: incomplete},
		{name: "no scheme", after: endpoint("s3.example:9000"), refused: incomplete},
		{name: "another scheme", after: endpoint("s3://bucket"), refused: incomplete},
		{name: "two schemes", after: endpoint("https://https://s3.example"), refused: incomplete},
		{name: "no host", after: endpoint("https://"), refused: incomplete},
		{name: "no such port", after: endpoint("https://s3.example:90000"), refused: incomplete},
		{name: "a password", after: endpoint("ftp://me:hunter2@s3.example"), refused: incomplete, says: `endpoint "...@s3.example"`},
		{name: "an old fault, moved", before: withWest("s3Bucket: ''"),
			after: writes.Config(writes.Profiles(writes.Profile("west", "s3Bucket: ''"), writes.Profile("east", "")))},
		{name: "plain http", after: endpoint("http://s3.example"), warned: "plain-http"},
		{name: "a CA that is none", after: withWest("caCertificates: aGVsbG8="), refused: "ca-invalid"},
		{name: "a CA encoded twice", after: withWest("caCertificates: " + base64.StdEncoding.EncodeToString([]byte(ca))), refused: "ca-invalid"},
		{name: "a CA not encoded", after: withWest("caCertificates: '-----BEGIN CERTIFICATE-----'"), refused: unreadable,
			says: "line 3: s3StoreProfiles[1].caCertificates must be base64"},
		{name: "a CA that went away", before: withWest("caCertificates: " + ca), after: sound, warned: "ca-removed"},
		{name: "a typo", after: more("volsinc: {}"), warned: "unknown-key", says: `line 4: unknown key "volsinc": did you mean "volSync"?`},
		{name: "a short name", after: withWest("region: eu"), warned: "unknown-key", says: `did you mean "s3Region"?`},
		{name: "a key in another case", after: more("volsync: {Disabled: false}")},
		{name: "a missing secret", after: withWest("s3SecretRef: {name: gone}"), warned: "secret-missing", says: `"ramen-system/gone"`},
		{name: "no secret named", after: withWest("s3SecretRef: null"), warned: "secret-missing"},
		{name: "a secret elsewhere", after: withWest("s3SecretRef: {name: s3, namespace: elsewhere}"), warned: "secret-elsewhere"},
		{name: "on a managed cluster", after: withWest("s3SecretRef: {name: s3, namespace: elsewhere}").With(writes.OnCluster)},
		{name: "a key with a line break", after: sound, context: of(writes.Secret("data: {AWS_ACCESS_KEY_ID: aWQK}")),
			warned: "secret-missing", says: "line break"},
		{name: "a placeholder for a key", after: sound, context: of(writes.Secret("data: {AWS_ACCESS_KEY_ID: '${ID}'}"))},
		{name: "an endpoint with a path", after: endpoint("https://s3.example/dr")},
		{name: "an endpoint with a query", after: endpoint("https://s3.example?dr"), warned: incomplete, says: "drlatch's hub refuses"},
		{name: "from a query to no host", before: endpoint("https://s3.example?dr"), after: endpoint("https://"), refused: incomplete},
		{name: "no bucket's name", after: withWest("s3Bucket: a/b"), warned: incomplete},
		{name: "a missing key", after: sound, context: of(writes.Secret("data: {AWS_ACCESS_KEY_ID: ''}")),
			warned: "secret-missing", says: "has no AWS_ACCESS_KEY_ID"},
	})
}

func TestConfigInUse(t *testing.T) {
	const dropped, deleted = "profile-dropped", "config-deleted"

	sound, eastOnly := writes.Config(writes.BothProfiles), writes.Config(writes.Profiles(writes.Profile("east", "")))
	disabled := writes.Config(writes.BothProfiles + "volSync: {disabled: true}")
	west, vrg := writes.DRCluster("west"), writes.VRG("spec: {s3Profiles: [west]}")
	namespace := writes.Parse("{apiVersion: v1, kind: Namespace, metadata: {name: ramen-system}}")

	run(t, of(writes.Secret(), sound), []row{
		{name: "dropping an unused profile", before: sound, after: eastOnly},
		{name: "dropping a used one", before: sound, after: eastOnly, context: of(west, writes.Work(vrg), vrg), refused: dropped,
			says: `DRCluster "west", ManifestWork "east/shop-shop-vrg-mw", VolumeReplicationGroup "shop/shop"`},
		{name: "renaming it", before: sound, after: withWest("s3ProfileName: new"), context: of(west), refused: dropped},
		{name: "dropping the whole text", before: sound, after: sound.With("data: null"), context: of(west), refused: dropped,
			warned: "config-unreadable"},
		{name: "a retired cluster's", before: sound, after: eastOnly, context: of(west.With(deleting))},
		{name: "on a managed cluster", before: sound.With(writes.OnCluster), after: eastOnly.With(writes.OnCluster), context: of(vrg),
			refused: dropped},
		{name: "one that only the hub uses", before: sound.With(writes.OnCluster), after: eastOnly.With(writes.OnCluster), context: of(west)},
		{name: "a new bucket", before: sound, after: withWest("s3Bucket: new"), context: of(west), warned: "store-changed"},
		{name: "a new endpoint", before: sound, after: withWest("s3CompatibleEndpoint: 'https://new'"), context: of(vrg),
			warned: "store-changed"},
		{name: "a new bucket, unused", before: sound, after: withWest("s3Bucket: new")},
		{name: "disabling VolSync in use", before: sound, after: disabled, context: of(writes.Work(vrg)), refused: "volsync-disabled"},
		{name: "disabling it under a PVC", before: sound, after: disabled, context: of(vrg.With(writes.Async(), writes.Protecting)),
			refused: "volsync-disabled"},
		{name: "disabling it unused", before: sound, after: disabled, context: of(vrg.With(writes.Flip))},
		{name: "deleting it in use", before: sound, context: of(west), refused: deleted, says: `DRCluster "west"`},
		{name: "deleting it under a DRPC", before: sound, context: of(writes.Work(vrg).With(writes.OwnedBy("shop"))), refused: deleted,
			says: `in use by DRPlacementControl "shop/shop"`},
		{name: "an upgrade that the defaults missed", before: sound, after: writes.Config("a: 1"), context: of(west), user: writes.OLM,
			warned: dropped + ",unknown-key"},
		{name: "deleting it unused", before: sound},
		{name: "deleting a copy", before: sound.Named("backup", wire.HubConfigMap), context: of(west)},
		{name: "teardown", before: sound, context: of(west, namespace.With(deleting))},
		{name: "teardown, ahead of the cache", before: sound, context: of(west), user: "system:serviceaccount:kube-system:namespace-controller"},

		{name: "upstream: rewrites it at start-up", before: withWest("s3Bucket: '', future: 1"), user: writes.Hub,
			after: writes.Config("maxConcurrentReconciles: 50\n" + writes.Profiles(writes.Profile("west", "s3Bucket: ''")))},
		{name: "upstream: ships a faulty one", after: withWest("s3Bucket: ''").With(writes.OnCluster), user: writes.Agent,
			warned: "profile-incomplete"},
		{name: "upstream: ships one without a profile", before: sound.With(writes.OnCluster), after: eastOnly.With(writes.OnCluster),
			context: of(vrg), user: writes.Agent, warned: dropped},
		{name: "upstream: withdraws it", before: sound.With(writes.OnCluster), context: of(vrg), user: writes.Agent, warned: deleted},
	})
}
