package clusterplan

import (
	"fmt"
	"slices"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

// Delivery is everything that a cluster's work wire.ClusterWork, its S3 secrets and its S3 conditions follow from. The
// controller sends the Secrets, adds the cluster's answers, and then asks for the Next writes.
type Delivery struct {
	Now            time.Time
	Name           string
	RamenNamespace string
	// DRCluster is nil once it is gone.
	DRCluster *ramen.DRCluster
	// InPolicy is whether any DRPolicy lists the cluster.
	InPolicy bool
	Needs    []ramenconfig.Need

	// Config is the hub's, or nil with the reason in ConfigError.
	Config      *ramenconfig.Config
	ConfigError error
	// Work is the work wire.ClusterWork, and Shipped the config in it, if any.
	Work    Work
	Shipped *ramenconfig.Config

	// OLM is whether the cluster serves Subscriptions. HubSubscriptions are those in Ramen's namespace on the hub.
	OLM              view.Presence
	HubSubscriptions []Subscription

	// SecretFaults say, by profile, why a secret on the hub cannot be sent.
	SecretFaults map[string]Fault
	// Sent are the secrets that have been sent, and whether the cluster has confirmed their current content.
	Sent map[types.NamespacedName]bool
	// Held are all the S3 secrets that a work or a Policy delivers to the cluster, needed or not.
	Held []HeldSecret
	// WriteError joins the failures of the writes that this reconcile has already tried.
	WriteError error

	// Probe is the latest check of the store of ProfileToProbe.
	Probe Probe
	// Migrations are those of the cluster's applications that are changing their profiles.
	Migrations []MigrationStatus
}

// Fault is something that only an administrator can mend, as a condition's reason and message.
type Fault struct{ Reason, Message string }

// HeldSecret is a secret that is being delivered to a cluster.
type HeldSecret struct {
	Target types.NamespacedName
	// Confirmed is whether the cluster has said that it has the secret.
	Confirmed bool
}

// ProfileSecret says where on a cluster a profile's secret belongs.
type ProfileSecret struct {
	Profile ramen.S3StoreProfile
	// Operator is the secret that the dr-cluster operator reads. Velero is the same keys in Velero's format, and has no
	// namespace if Velero needs none.
	Operator, Velero types.NamespacedName
}

// DeliveryPlan is what to write for a cluster, in the order of its fields.
type DeliveryPlan struct {
	Work workv1.ManifestWorkSpec
	// Withdraw are the secrets to take back from the cluster.
	Withdraw []types.NamespacedName
	// Usable are the needed profiles that the cluster has confirmed, with their secrets.
	Usable []string
	// Conditions are all of the DRCluster's, and Warnings those of them that report a new fault.
	Conditions, Warnings []metav1.Condition
	// VolSyncAddOn is whether OCM is to install VolSync on the cluster.
	VolSyncAddOn bool
	// RecheckAfter is when the plan changes by time alone, or zero.
	RecheckAfter time.Duration
}

// shortfall is how far a cluster is from holding what it needs.
type shortfall struct {
	faults []Fault
	// pending and pendingVelero name what has been sent and not confirmed.
	pending, pendingVelero []string
}

// Secrets returns the secrets to send.
func (d *Delivery) Secrets() []ProfileSecret {
	if !d.shipsConfig() || !d.Config.DrClusterOperator.S3SecretDistributionEnabled {
		return nil
	}

	return d.neededSecrets()
}

// Next adds everything that the cluster needs at once. It removes in two steps, each only when the cluster has confirmed
// all else: first the profiles that nothing needs, and then the secrets that no profile names.
func (d *Delivery) Next() (DeliveryPlan, error) {
	var (
		plan  DeliveryPlan
		short shortfall
		err   error
	)

	if d.shipsConfig() {
		short, err = d.planConfig(&plan)
	} else {
		plan.Work = d.clusterWork("")
		if d.Config != nil {
			plan.Usable = d.neededProfiles()
		}
	}

	plan.VolSyncAddOn = d.installsOperator() && d.DRCluster.DeletionTimestamp == nil
	plan.Conditions, plan.Warnings = d.conditions(short)
	d.dropOldChange(&plan)

	return plan, err
}

// shipsConfig waits for the cluster's first use. A hub that is being restored has its DRClusters before its policies, and
// must not hand a running cluster a config with no profiles.
func (d *Delivery) shipsConfig() bool {
	inUse := d.InPolicy || len(d.Needs) > 0 || d.Shipped != nil

	return inUse && d.Config != nil && ramenconfig.ShipsProfiles(d.Config.RamenConfig)
}

func (d *Delivery) planConfig(plan *DeliveryPlan) (shortfall, error) {
	needed := d.neededProfiles()
	usable, short := d.checkSecrets()

	config, err := d.Config.ForCluster(d.RamenNamespace, ramenconfig.Union(needed, d.Shipped.ProfileNames()), d.Shipped)
	if err != nil {
		return short, err
	}

	if d.configConfirmed(config) {
		plan.Usable = usable
	} else {
		short.pending = append(short.pending, fmt.Sprintf("ConfigMap %s with profiles %q%s", wire.ClusterConfigMap, needed, d.configRefusal()))
	}

	switch {
	case len(short.faults)+len(short.pending) > 0 || d.WriteError != nil || d.awaitsVelero(short):
	case len(d.Shipped.ProfileNames()) > len(needed):
		config, err = d.Config.ForCluster(d.RamenNamespace, needed, d.Shipped)
	default:
		plan.Withdraw = d.unneededSecrets()
	}

	plan.Work = d.clusterWork(config)

	return short, err
}

// checkSecrets returns the needed profiles whose secrets the dr-cluster operator has. A profile that lacks something does
// not hold up the others.
func (d *Delivery) checkSecrets() (usable []string, short shortfall) {
	await := func(pending []string, secret types.NamespacedName) []string {
		if text := "secret " + secret.String(); !d.Sent[secret] && !slices.Contains(pending, text) {
			return append(pending, text)
		}

		return pending
	}

	for _, need := range d.Needs {
		profile, exists := d.Config.Profile(need.Profile)
		fault, faulty := d.SecretFaults[need.Profile]

		switch secret := d.secretOf(profile); {
		case !exists:
			fault = missingProfile(need.Profile)
			fault.Message += ", which " + describeNeed(need)
			short.faults = append(short.faults, fault)
		case !d.Config.DrClusterOperator.S3SecretDistributionEnabled:
			usable = append(usable, need.Profile)
		case faulty:
			short.faults = append(short.faults, fault)
		default:
			short.pending = await(short.pending, secret.Operator)
			if secret.Velero.Namespace != "" {
				short.pendingVelero = await(short.pendingVelero, secret.Velero)
			}

			if d.Sent[secret.Operator] {
				usable = append(usable, need.Profile)
			}
		}
	}

	return usable, short
}

// awaitsVelero waits only for a cluster that is known to have Velero. One without it never confirms a secret in Velero's
// namespace, and would keep its old keys for ever.
func (d *Delivery) awaitsVelero(short shortfall) bool {
	return len(short.pendingVelero) > 0 && slices.ContainsFunc(d.Held, func(held HeldSecret) bool {
		return held.Confirmed && held.Target.Namespace == d.Config.KubeObjectProtection.VeleroNamespaceName
	})
}

// unneededSecrets spares a needed secret even with distribution turned off: the administrator takes over what is there.
func (d *Delivery) unneededSecrets() []types.NamespacedName {
	var unneeded []types.NamespacedName

	needed := d.neededSecrets()

	for _, held := range d.Held {
		if !slices.ContainsFunc(needed, func(s ProfileSecret) bool { return held.Target == s.Operator || held.Target == s.Velero }) {
			unneeded = append(unneeded, held.Target)
		}
	}

	return unneeded
}

func (d *Delivery) neededProfiles() []string {
	names := make([]string, len(d.Needs))
	for i, need := range d.Needs {
		names[i] = need.Profile
	}

	return names
}

func (d *Delivery) neededSecrets() []ProfileSecret {
	var secrets []ProfileSecret

	for _, need := range d.Needs {
		if profile, exists := d.Config.Profile(need.Profile); exists {
			secrets = append(secrets, d.secretOf(profile))
		}
	}

	return secrets
}

func (d *Delivery) secretOf(profile ramen.S3StoreProfile) ProfileSecret {
	name, veleroNamespace := profile.S3SecretRef.Name, ramenconfig.VeleroNamespace(d.Config.RamenConfig, profile)

	return ProfileSecret{
		Profile:  profile,
		Operator: types.NamespacedName{Namespace: d.operatorNamespace(), Name: name},
		Velero:   types.NamespacedName{Namespace: veleroNamespace, Name: wire.VeleroSecretName(name)},
	}
}

func (d *Delivery) operatorNamespace() string {
	return ramenconfig.OperatorNamespace(d.Config.RamenConfig, d.RamenNamespace)
}

func missingProfile(name string) Fault {
	return Fault{Reason: wire.ReasonProfileMissing, Message: fmt.Sprintf("ConfigMap %s has no S3 profile %q", wire.HubConfigMap, name)}
}

func describeNeed(need ramenconfig.Need) string {
	if len(need.Policies) > 0 {
		return "DRPolicy " + need.Policies[0] + " needs"
	}

	return "VRG " + need.VRGs[0] + " still names"
}
