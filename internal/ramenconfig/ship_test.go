package ramenconfig_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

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

const clusterDocument = `apiVersion: ramendr.openshift.io/v1alpha1
drClusterOperator:
  deploymentAutomationEnabled: true
  namespaceName: dr-system
  s3SecretDistributionEnabled: true
health:
  healthProbeBindAddress: :8081
kind: RamenConfig
kubeObjectProtection:
  veleroNamespaceName: velero
leaderElection:
  leaderElect: true
  resourceName: dr-cluster.ramendr.openshift.io
maxConcurrentReconciles: 50
metrics:
  bindAddress: 0.0.0.0:9289
multiNamespace:
  FeatureEnabled: true
  volsyncSupported: true
newerSetting:
  limit: 9007199254740993
ramenControllerType: dr-cluster
ramenOpsNamespace: ramen-ops
retainNamespaceSCCAcrossPeers: true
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
volSync:
  destinationCopyMethod: Direct
volumeUnprotectionEnabled: true
`

func parse(t *testing.T, text string) *ramenconfig.Config {
	t.Helper()

	document, err := ramenconfig.Parse(text)
	if err != nil {
		t.Fatal(err)
	}

	return document
}

func TestForCluster(t *testing.T) {
	for name, test := range map[string]struct{ hub, shipped string }{
		"as written":          {hub: hubDocument},
		"CRLF and a BOM":      {hub: "\ufeff" + strings.ReplaceAll(hubDocument, "\n", "\r\n")},
		"document markers":    {hub: "---\n" + hubDocument + "---\n"},
		"keys in other case":  {hub: strings.NewReplacer("s3Store", "S3Store", "resourceName", "resourcename").Replace(hubDocument)},
		"a lost profile":      {hub: strings.Replace(hubDocument, "ProfileName: west", "ProfileName: other", 1), shipped: clusterDocument},
		"an outdated profile": {hub: hubDocument, shipped: strings.Replace(clusterDocument, "s3Bucket: w", "s3Bucket: old", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			var shipped *ramenconfig.Config
			if test.shipped != "" {
				shipped = parse(t, test.shipped)
			}

			hub := parse(t, test.hub)
			for range 2 { // The second round shows that the first left the hub's document alone.
				got, err := hub.ForCluster("ramen-system", []string{"west", "east", "unknown"}, shipped)
				if diff := cmp.Diff(clusterDocument, got); diff != "" || err != nil {
					t.Fatalf("error %v (-want +got):\n%s", err, diff)
				}
			}
		})
	}
}

// The dr-cluster operator reads its ConfigMap with no defaults, and must arrive at the hub's own settings.
func TestTheUsersKeysWinOverTheDefaults(t *testing.T) {
	for _, text := range []string{
		"future: 1",
		"volumeUnprotectionEnabled: false\nretainNamespaceSCCAcrossPeers: no\nmaxConcurrentReconciles: 0\nramenOpsNamespace: ''",
		"multiNamespace: {featureEnabled: false}\nVOLSYNC: {DestinationCopyMethod: Snapshot, future: 1}",
		"volSync:\nhealth: {healthProbeBindAddress: null}\nmetrics: {bindAddress: 0}",
		"VolSync: {destinationCopyMethod: Snapshot}\nvolSync: {disabled: true}",
		"volSync: {disabled: true}\nvolSync: {cephFSCSIDriverName: last}",
		"LeaderElection: {leaderElect: false}\nleaderElection: {leaseDuration: 9s}",
	} {
		hub := parse(t, text)

		shipped, err := hub.ForCluster("ramen-system", nil, nil)
		if err != nil {
			t.Fatal(err)
		}

		var got ramen.RamenConfig
		if err := yaml.Unmarshal([]byte(shipped), &got); err != nil {
			t.Fatal(err)
		}

		want := hub.DeepCopy()
		want.RamenControllerType, want.LeaderElection.ResourceName = ramen.DRClusterType, wire.ClusterLease

		if diff := cmp.Diff(want, &got); diff != "" || strings.Count(text, "future: 1") != strings.Count(shipped, "future: 1") {
			t.Errorf("%q is shipped as\n%s\n%s", text, shipped, diff)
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
		if got := ramenconfig.ShipsProfiles(parse(t, "drClusterOperator: "+flags).RamenConfig); got != want {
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
		config := parse(t, text).RamenConfig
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
