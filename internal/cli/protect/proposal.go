package protect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/internal/rules"
	"github.com/drlatch/drlatch/internal/semantic"
)

// proposal is the DRPC that would protect an application, and what it would protect.
type proposal struct {
	drpc      *ramen.DRPlacementControl
	policy    *ramen.DRPolicy
	placement *placement
	// namespaces are the workload's, on its cluster.
	namespaces []string
	// pvcs are by cluster. A cluster that the user has no context for has no key.
	pvcs map[string][]corev1.PersistentVolumeClaim
	// exists means that this very DRPC is there already.
	exists bool
}

func (p *proposal) key() client.ObjectKey { return client.ObjectKeyFromObject(p.drpc) }

func (p *proposal) home() string { return p.drpc.Spec.PreferredCluster }

func (p *proposal) discovered() bool { return plan.Discovered(p.drpc) }

func (o *options) propose(ctx context.Context, s *console.Session, name string) (*proposal, error) {
	if faults := validation.IsDNS1123Subdomain(name); len(faults) > 0 {
		return nil, fmt.Errorf("%q cannot name a DRPC: %s", name, faults[0])
	}

	selector, err := ParsePVCSelector(o.pvcSelector)
	if err != nil {
		return nil, err
	}

	policy, err := UsablePolicy(ctx, s.Client, o.policy)
	if err != nil {
		return nil, err
	}

	p := &proposal{policy: policy, drpc: &ramen.DRPlacementControl{
		TypeMeta:   metav1.TypeMeta{APIVersion: ramen.GroupVersion.String(), Kind: rules.KindDRPC},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       ramen.DRPlacementControlSpec{DRPolicyRef: corev1.ObjectReference{Name: policy.Name}, PVCSelector: *selector},
	}}

	if err := o.place(ctx, s, p); err != nil {
		return nil, err
	}

	if err := p.findExisting(ctx, s.Client); err != nil || p.exists {
		return p, err
	}

	if err := o.readPVCs(ctx, s, p); err != nil {
		return nil, err
	}

	p.drpc.Spec.PreferredCluster, err = p.findHome(o.on)
	if err != nil {
		return nil, err
	}

	return p, p.checkPVCs()
}

// ParsePVCSelector reads the flag --pvc-selector.
func ParsePVCSelector(text string) (*metav1.LabelSelector, error) {
	selector, err := metav1.ParseToLabelSelector(text)
	if err != nil {
		return nil, fmt.Errorf("reading --pvc-selector: %w", err)
	}

	return selector, nil
}

// UsablePolicy returns a DRPolicy under which the hub would deploy a new DRPC, or says why it would not.
func UsablePolicy(ctx context.Context, c client.Reader, name string) (*ramen.DRPolicy, error) {
	var policies ramen.DRPolicyList
	if err := c.List(ctx, &policies); err != nil {
		return nil, err
	}

	var names []string

	for i := range policies.Items {
		if policy := &policies.Items[i]; policy.Name == name {
			return policy, CheckPolicy(policy)
		}

		names = append(names, policies.Items[i].Name)
	}

	return nil, fmt.Errorf("there is no DRPolicy %q: choose from [%s]", name, strings.Join(names, ", "))
}

// CheckPolicy returns an error unless the hub would deploy a new DRPC under the policy.
func CheckPolicy(policy *ramen.DRPolicy) error {
	if kube.Deleting(policy) || !meta.IsStatusConditionTrue(policy.Status.Conditions, ramen.DRPolicyValidated) {
		return fmt.Errorf("DRPolicy %s is being deleted or is not validated, so DR cannot be enabled under it", policy.Name)
	}

	return nil
}

// place settles the DRPC's namespace and placement. An application that no placement deploys is a discovered one.
func (o *options) place(ctx context.Context, s *console.Session, p *proposal) (err error) {
	if len(o.namespaces) == 0 {
		p.placement, err = findDeployer(ctx, s.Client, s.Namespace, p.drpc.Name, o.placement)
		if err != nil {
			return err
		}
	}

	if p.placement != nil {
		p.namespaces = []string{p.placement.destination}
	} else if err := o.discover(ctx, s, p); err != nil {
		return err
	}

	p.drpc.Namespace, p.drpc.Spec.PlacementRef = p.placement.object.GetNamespace(), p.placement.ref()

	return nil
}

func (o *options) discover(ctx context.Context, s *console.Session, p *proposal) error {
	namespace, err := s.RamenNamespace(ctx)
	if err != nil {
		return err
	}

	config, err := (&hub.ConfigCache{Reader: s.Client, Namespace: namespace}).Get(ctx)
	if err != nil {
		return fmt.Errorf("no placement deploys to namespace %s, and a discovered application needs Ramen's configuration "+
			"(see --ramen-namespace): %w", s.Namespace, err)
	}

	p.namespaces = o.namespaces
	if len(p.namespaces) == 0 {
		p.namespaces = []string{s.Namespace}
	}

	p.drpc.Namespace = config.RamenOpsNamespace
	p.drpc.Spec.ProtectedNamespaces, p.drpc.Spec.KubeObjectProtection = &p.namespaces, &ramen.KubeObjectProtectionSpec{}

	if err := rules.CheckOpsNamespace(p.drpc, config.RamenConfig); err != nil {
		return err
	}

	p.placement, err = findOrMakePlacement(ctx, s.Client, p.key(), p.drpc.Name)

	return err
}

// findExisting lets the command be repeated, and never changes a DRPC.
func (p *proposal) findExisting(ctx context.Context, c client.Reader) error {
	live, err := readiness.FindDRPC(ctx, c, p.key())
	if live == nil {
		return err
	}

	have, want := &live.Spec, &p.drpc.Spec

	switch {
	case kube.Deleting(live):
		return fmt.Errorf("DR is still being disabled for %s: wait until its DRPC is gone", p.key())
	case have.DRPolicyRef.Name != want.DRPolicyRef.Name || have.PlacementRef.Name != want.PlacementRef.Name ||
		readiness.SelectorText(&have.PVCSelector) != readiness.SelectorText(&want.PVCSelector) ||
		!semantic.Equal(have.ProtectedNamespaces, want.ProtectedNamespaces):
		return fmt.Errorf("DRPC %s exists, with another policy, placement, selector or namespace: "+
			"choose another name, or change that one with reprotect -f", p.key())
	}

	p.exists, want.PreferredCluster = true, have.PreferredCluster
	want.Action, want.FailoverCluster = have.Action, have.FailoverCluster

	return nil
}

// findHome never lets --on overrule a placement: the hub protects a workload where it is placed.
func (p *proposal) findHome(on string) (string, error) {
	var seen []string

	for _, cluster := range p.policy.Spec.DRClusters {
		if len(p.pvcs[cluster]) > 0 {
			seen = append(seen, cluster)
		}
	}

	home := on

	switch decided := p.placement.decided; {
	case decided != "" && on != "" && on != decided:
		return "", fmt.Errorf("%s places it on %s, not on %s", p.placement, decided, on)
	case decided != "":
		home = decided
	case on == "" && len(seen) == 1:
		home = seen[0]
	case on == "":
		return "", errors.New("it is not clear where it runs: name one of " + strings.Join(p.policy.Spec.DRClusters, ", ") + " with --on")
	}

	_, read := p.pvcs[home]

	switch {
	case !slices.Contains(p.policy.Spec.DRClusters, home):
		return "", fmt.Errorf("cluster %q is not in DRPolicy %s, which has %s", home, p.policy.Name, strings.Join(p.policy.Spec.DRClusters, ", "))
	case read && len(seen) == 1 && seen[0] != home:
		return "", fmt.Errorf("it would be protected on %s, but its PVCs are on %s", home, seen[0])
	default:
		return home, nil
	}
}

// try asks the API server and the guard before anything is changed. Their warnings would be about the placement, which
// is not handed over yet.
func (p *proposal) try(ctx context.Context, s *console.Session) error {
	config := rest.CopyConfig(s.Config)
	config.WarningHandler = rest.NoWarnings{}

	quiet, err := client.New(config, client.Options{Scheme: s.Client.Scheme(), Mapper: s.Client.RESTMapper()})
	if err != nil {
		return err
	}

	return quiet.Create(ctx, p.drpc.DeepCopy(), client.DryRunAll)
}

// manifests returns the placement and the DRPC as they belong in Git.
func (p *proposal) manifests(ctx context.Context, c client.Client) ([]*unstructured.Unstructured, error) {
	placement, err := p.placement.manifest(ctx, c)
	if err != nil {
		return nil, err
	}

	drpc, err := runtime.DefaultUnstructuredConverter.ToUnstructured(p.drpc)
	delete(drpc, "status")

	return []*unstructured.Unstructured{placement, {Object: drpc}}, err
}
