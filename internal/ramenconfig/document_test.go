package ramenconfig_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

const hubDocument = `# The hub's.
ramenControllerType: dr-hub
leaderElection: {leaderElect: true, resourceName: hub.ramendr.openshift.io}
newerSetting: {limit: 9007199254740993}
drClusterOperator: {namespaceName: dr-system}
s3StoreProfiles:
- {s3ProfileName: west, s3Bucket: w, s3SecretRef: {name: w, namespace: elsewhere}}
- {s3ProfileName: north, s3Bucket: not-needed}
- {s3ProfileName: east, s3Bucket: e, newerField: kept, s3SecretRef: {name: e, namespace: ramen-system}}
`

const clusterDocument = `drClusterOperator:
  namespaceName: dr-system
leaderElection:
  leaderElect: true
  resourceName: dr-cluster.ramendr.openshift.io
newerSetting:
  limit: 9007199254740993
ramenControllerType: dr-cluster
s3StoreProfiles:
- newerField: kept
  s3Bucket: e
  s3ProfileName: east
  s3SecretRef:
    name: e
    namespace: dr-system
- s3Bucket: w
  s3ProfileName: west
  s3SecretRef:
    name: w
    namespace: elsewhere
`

func readDocument(t *testing.T, text string) *ramenconfig.Document {
	t.Helper()
	document, err := ramenconfig.ReadDocument(text)
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func TestForCluster(t *testing.T) {
	for name, test := range map[string]struct{ hub, shipped string }{
		"as written":          {hub: hubDocument},
		"CRLF and a BOM":      {hub: "\ufeff" + strings.ReplaceAll(hubDocument, "\n", "\r\n")},
		"an empty document":   {hub: "---\n---\n" + hubDocument + "---\n"},
		"keys in other case":  {hub: strings.NewReplacer("s3Store", "S3Store", "resourceName", "resourcename").Replace(hubDocument)},
		"a lost profile":      {hub: strings.Replace(hubDocument, "ProfileName: west", "ProfileName: other", 1), shipped: clusterDocument},
		"an outdated profile": {hub: hubDocument, shipped: strings.Replace(clusterDocument, "s3Bucket: w", "s3Bucket: old", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			var shipped *ramenconfig.Document
			if test.shipped != "" {
				shipped = readDocument(t, test.shipped)
			}
			hub := readDocument(t, test.hub)
			for range 2 { // The second round shows that the first left the hub's document alone.
				got, err := hub.ForCluster("ramen-system", []string{"west", "east", "unknown"}, shipped)
				if diff := cmp.Diff(clusterDocument, got); diff != "" || err != nil {
					t.Fatalf("error %v (-want +got):\n%s", err, diff)
				}
			}
		})
	}
}

func TestANamespaceThatCannotExistIsRefused(t *testing.T) {
	for text, key := range map[string]string{
		"drClusterOperator: {namespaceName: DR System}":        "namespaceName",
		"kubeObjectProtection: {veleroNamespaceName: '{{x}}'}": "veleroNamespaceName",
		"ramenOpsNamespace: ramen_ops":                         "ramenOpsNamespace",
	} {
		if _, err := ramenconfig.ReadDocument(text); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s gave %v, want an error that names the key", text, err)
		}
	}
}

func TestAbsentFlagsMeanOn(t *testing.T) {
	for flags, want := range map[string]bool{
		"{}":                                   true,
		"{deploymentAutomationEnabled: false}": true,
		"{s3SecretDistributionEnabled: false}": true,
		"{deploymentAutomationEnabled: false, s3SecretDistributionEnabled: false}": false,
	} {
		if got := ramenconfig.ShipsProfiles(readDocument(t, "drClusterOperator: "+flags).Config); got != want {
			t.Errorf("with %s, profiles are shipped: %t, want %t", flags, got, want)
		}
	}
}

func TestVeleroNamespace(t *testing.T) {
	for text, want := range map[string]string{
		"s3StoreProfiles: [{}]": "velero",
		"s3StoreProfiles: [{}]\nkubeObjectProtection: {veleroNamespaceName: adp}":                "adp",
		"s3StoreProfiles: [{}]\nkubeObjectProtection: {disabled: true}":                          "",
		"s3StoreProfiles: [{s3SecretRef: {name: s}, veleroNamespaceSecretKeyRef: {name: mine}}]": "",
		"s3StoreProfiles: [{s3SecretRef: {name: s}, veleroNamespaceSecretKeyRef: {name: vs}}]":   "velero",
	} {
		config := readDocument(t, text).Config
		if got := ramenconfig.VeleroNamespace(config, config.S3StoreProfiles[0]); got != want {
			t.Errorf("got %q, want %q, for:\n%s", got, want, text)
		}
	}
}

func TestSecretsComeFromRamensNamespaceAlone(t *testing.T) {
	for ref, want := range map[corev1.SecretReference]string{
		{Name: "s"}:                            "s",
		{Name: "s", Namespace: "ramen-system"}: "s",
		{Name: "s", Namespace: "shop"}:         "",
		{}:                                     "",
	} {
		got, err := ramenconfig.SecretOf(ramen.S3StoreProfile{S3SecretRef: ref}, "ramen-system")
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%+v gave %q, %v, want %q", ref, got, err, want)
		}
	}
}

func TestKeysOfNamesTheFaultAndNotTheKey(t *testing.T) {
	for key, want := range map[string]string{
		"":              "has no " + wire.KeySecretAccessKey,
		"hunter2\n":     "line break",
		"hunter2\r\n":   "line break",
		"\ufeffhunter2": "invisible",
	} {
		_, err := ramenconfig.KeysOf(&corev1.Secret{Data: map[string][]byte{
			wire.KeyAccessKeyID: []byte("hunter1"), wire.KeySecretAccessKey: []byte(key),
		}})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q gave %v, want an error that says %q and quotes no key", key, err, want)
		}
	}
}
