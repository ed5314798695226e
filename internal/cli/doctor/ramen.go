package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ramenconfig"
	"github.com/drlatch/drlatch/internal/rules"
)

// These checks are of what surrounds drlatch: Ramen's own objects, OCM's work agent and the hub's backups.

func (e *examination) ramenConfig(ctx context.Context) (finding, error) {
	watched := e.install.ramenNamespace

	for _, configName := range []string{wire.HubConfigMap, wire.ClusterConfigMap} {
		found, err := e.NamespacesWith(ctx, "v1", "ConfigMap", configName)

		switch {
		case err != nil:
			return finding{}, err
		case slices.Contains(found, watched):
			return passed.because("%s is in %s", configName, watched), nil
		case len(found) > 0:
			return failed.because("drlatch looks in %s, but %s is in %s", watched, configName, strings.Join(found, " and ")).
				fix("Tell the chart, which an overlay has to give way to:", e.helmSet("ramenNamespace="+found[0])), nil
		}
	}

	return warned.because("no namespace holds one yet; drlatch looks in %s", watched), nil
}

func (e *examination) helmSet(value string) string {
	return e.Helm("upgrade", name, "charts/drlatch", "--namespace", e.Namespace, "--reuse-values", "--set-string", value)
}

// workAgent goes by the ServiceAccounts. A hosted klusterlet runs elsewhere, but has one here, under a name of its own.
func (e *examination) workAgent(ctx context.Context) (finding, error) {
	if managed, err := kube.Serves(e.Client, &ramen.VolumeReplicationGroup{}); !managed {
		return finding{}, err
	}

	accounts := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccountList"}}
	if err := e.Client.List(ctx, &accounts); err != nil {
		return finding{}, err
	}

	var untrusted []string

	for _, account := range accounts.Items {
		username := "system:serviceaccount:" + account.Namespace + ":" + account.Name

		switch user := rules.Identify(username, e.install.orchestrators); {
		case user.WorkAgent && user.Orchestrator:
			return passed.because("%s is an orchestrator", username), nil
		case user.WorkAgent:
			untrusted = append(untrusted, username)
		}
	}

	if len(untrusted) == 0 {
		return failed.because("this cluster has no ServiceAccount of OCM's work agent, so no hub can deliver a VRG here").
			fix("Register the cluster with its hub, and run doctor again.", ""), nil
	}

	// Helm replaces a list whole, so the value repeats the users that it has now.
	extra := slices.DeleteFunc(slices.Clone(e.install.orchestrators), func(user string) bool {
		return slices.Contains(rules.DefaultOrchestrators(), user)
	})

	return failed.because("%s is no orchestrator, so the guard could refuse a write that a failover needs", untrusted[0]).
		fix("Trust it:", e.helmSet("webhooks.extraOrchestrators={"+strings.Join(append(extra, untrusted[0]), ",")+"}")), nil
}

// backups looks for the label without which ACM leaves a Secret or a ConfigMap out. It finds the rest by their API groups.
func (e *examination) backups(ctx context.Context) (finding, error) {
	namespace := e.install.ramenNamespace

	configMap, err := kube.GetOrNil[corev1.ConfigMap](ctx, e.Client, namespace, wire.HubConfigMap)
	if configMap == nil {
		return finding{}, err
	}

	// The parser's own words could quote a key that was pasted into the text, and this output goes into support cases.
	config, _ := ramenconfig.Parse(configMap.Data[wire.ConfigKey])
	if config == nil {
		return failed.because("%s cannot be read, so its secrets are not known", wire.HubConfigMap).
			fix("See what is wrong with it:", e.Drlatch("check", "--cluster")), nil
	}

	needed := map[string]client.Object{"configmap/" + configMap.Name: configMap}

	for _, profile := range config.S3StoreProfiles {
		if profile.S3SecretRef.Name == "" {
			continue
		}

		secret, err := kube.GetOrNil[corev1.Secret](ctx, e.Client, namespace, profile.S3SecretRef.Name)
		if err != nil {
			return finding{}, err
		}

		if secret != nil {
			needed["secret/"+secret.Name] = secret
		}
	}

	maps.DeleteFunc(needed, func(_ string, object client.Object) bool {
		_, labelled := object.GetLabels()[wire.LabelBackup]

		return labelled && object.GetLabels()[wire.LabelNoBackup] != wire.True
	})

	if len(needed) == 0 {
		return passed.because("Ramen's config and its S3 secrets are labelled for the hub's backups"), nil
	}

	left := slices.Sorted(maps.Keys(needed))
	label := slices.Concat([]string{"label", "-n", namespace, "--overwrite"}, left,
		[]string{wire.LabelBackup + "=" + wire.LabelBackupValue, wire.LabelNoBackup + "-"})

	return failed.because("ACM's backups would leave out %s, and a recovered hub needs them", strings.Join(left, ", ")).
		fix("Label them:", e.Kubectl(label...)), nil
}

func (e *examination) drills(ctx context.Context) (finding, error) {
	crd, err := kube.GetOrNil[apiextensionsv1.CustomResourceDefinition](ctx, e.Client, "", "drplacementcontrols."+ramen.GroupVersion.Group)
	if crd == nil {
		return finding{}, err
	}

	if _, known := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["dryRun"]; !known {
		return warned.because("the DRPC's CRD has no spec.dryRun: a test failover that is ordered with kubectl would be a real one").
			fix("Order none until Ramen is at 4.22, or drlatch's own CRDs are installed.", ""), nil
	}

	if !e.install.runs(dr) {
		return finding{}, nil
	}

	if served, err := kube.Serves(e.Client, &v1alpha1.DRRecord{}); !served {
		return warned.because("the CRD of DRRecord is missing, so no action is recorded and no drill can run").
			fix("Install it:", e.Kubectl("apply", "--server-side", "-f", "config/crd/drlatch.io_drrecords.yaml")), err
	}

	return passed.because("test failovers and their records are served"), nil
}
