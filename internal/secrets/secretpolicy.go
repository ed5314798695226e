package secrets

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/hub"
)

const (
	mustHave    = "musthave"
	mustNotHave = "mustnothave"
	enforce     = "enforce"
)

// Cache indexes.
const (
	// byDelivery and byRemoval find policies by the "namespace/name" of the secret that they deliver or remove.
	byDelivery = "delivers"
	byRemoval  = "removes"
	// byCluster finds removals, and PlacementRules, by their clusters.
	byCluster = "cluster"
)

// secretPolicy is what a Policy says about one secret.
type secretPolicy struct {
	// config is the name of the embedded ConfigurationPolicy.
	config     string
	compliance string
	target     client.ObjectKey
	templates  map[string]string
	// volSync is whether the secret is a VolSync key, and not an S3 secret.
	volSync bool
}

type configurationPolicy struct {
	metav1.TypeMeta `json:",inline"`

	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		RemediationAction string           `json:"remediationAction"`
		Severity          string           `json:"severity"`
		ObjectTemplates   []objectTemplate `json:"object-templates"`
	} `json:"spec"`
}

type objectTemplate struct {
	ComplianceType   string         `json:"complianceType"`
	ObjectDefinition secretTemplate `json:"objectDefinition"`
}

// secretTemplate is a Secret whose values are templates, which corev1.Secret would encode as base64.
type secretTemplate struct {
	metav1.TypeMeta `json:",inline"`

	Metadata metav1.ObjectMeta `json:"metadata"`
	Data     map[string]string `json:"data,omitempty"`
}

// spec never sets pruneObjectBehavior. With it, a cluster would lose its keys whenever it lost sight of the
// Policy: under a hub that is being restored, say, which is just when it needs them.
func (o secretPolicy) spec() (governance.PolicySpec, error) {
	config := configurationPolicy{
		TypeMeta: metav1.TypeMeta{APIVersion: governance.PolicyVersion.String(), Kind: "ConfigurationPolicy"},
		Metadata: metav1.ObjectMeta{Name: o.config},
	}
	config.Spec.RemediationAction, config.Spec.Severity = enforce, "high"
	config.Spec.ObjectTemplates = []objectTemplate{{
		ComplianceType: o.compliance,
		ObjectDefinition: secretTemplate{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			Metadata: metav1.ObjectMeta{Namespace: o.target.Namespace, Name: o.target.Name},
			Data:     o.templates,
		},
	}}
	raw, err := json.Marshal(config)

	return governance.PolicySpec{
		RemediationAction: enforce,
		Templates:         []governance.PolicyTemplate{{ObjectDefinition: runtime.RawExtension{Raw: raw}}},
	}, err
}

// secretPolicyOf recognises a Policy of ours or of Ramen's hub by its shape, since older ones carry no label. Anyone
// else's, and the copies that OCM keeps in each cluster's namespace, give the zero value.
func secretPolicyOf(policy *governance.Policy) secretPolicy {
	var config configurationPolicy
	if policy.Labels[wire.LabelRootPolicy] != "" || len(policy.Spec.Templates) != 1 ||
		json.Unmarshal(policy.Spec.Templates[0].ObjectDefinition.Raw, &config) != nil || len(config.Spec.ObjectTemplates) != 1 {
		return secretPolicy{}
	}

	template := config.Spec.ObjectTemplates[0]
	secret := template.ObjectDefinition
	found := secretPolicy{
		config:     config.Metadata.Name,
		compliance: strings.ToLower(template.ComplianceType),
		target:     client.ObjectKey{Namespace: secret.Metadata.Namespace, Name: secret.Metadata.Name},
		templates:  secret.Data,
	}
	// Ramen's hub leaves no other sign of what a Policy is for than the name of its ConfigurationPolicy.
	found.volSync = found.config == volSyncConfigName(found.target)
	if secret.Kind != "Secret" || found.config != configPrefix+policy.Name && !found.volSync {
		return secretPolicy{}
	}

	return found
}

func policyIndexes() []hub.Index {
	return []hub.Index{
		hub.NewIndex(&governance.Policy{}, byDelivery, targetIf(mustHave)),
		hub.NewIndex(&governance.Policy{}, byRemoval, targetIf(mustNotHave)),
		hub.NewIndex(&governance.Policy{}, byCluster, clusterOfRemoval),
		hub.NewIndex(&governance.PlacementRule{}, byCluster, clustersOf),
	}
}

func targetIf(compliance string) func(*governance.Policy) []string {
	return func(policy *governance.Policy) []string {
		if found := secretPolicyOf(policy); found.compliance == compliance {
			return []string{found.target.String()}
		}

		return nil
	}
}

func clusterOfRemoval(policy *governance.Policy) []string {
	if secretPolicyOf(policy).compliance != mustNotHave {
		return nil
	}

	return []string{policy.Annotations[wire.AnnotationDRClusterName]}
}
