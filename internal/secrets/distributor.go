// Package secrets delivers S3 keys and VolSync keys to managed clusters, and takes them back.
//
// A secret travels in a ManifestWork, or by an OCM Policy whose hub template names it without holding it. The work
// or the Policy is found by the secret that it delivers, so what a cluster holds can be read from the hub at any time.
package secrets

import (
	"context"
	"errors"
	"fmt"
	"slices"

	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/clusterplan"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/ocm"
)

// Transport is how secrets travel. It is a flag's value.
type Transport string

// The transports. Auto is ByPolicy where OCM's governance CRDs are installed, and otherwise ByWork.
const (
	Auto     Transport = "auto"
	ByPolicy Transport = "policy"
	ByWork   Transport = "manifestwork"
)

func (t *Transport) String() string { return string(*t) }

// Type names the values in the flag's help.
func (t *Transport) Type() string { return "auto|policy|manifestwork" }

// Set refuses an unknown transport.
func (t *Transport) Set(value string) error {
	if !slices.Contains([]Transport{Auto, ByPolicy, ByWork}, Transport(value)) {
		return errors.New("must be auto, policy or manifestwork")
	}

	*t = Transport(value)

	return nil
}

// Distributor delivers and withdraws secrets.
type Distributor struct {
	client client.Client
	// Reads from reader wait until our own writes have reached the cache. Reads from cache do not.
	reader, cache client.Reader
	// direct bypasses the cache, which holds no Secret outside Ramen's namespace.
	direct    client.Client
	namespace string
	transport Transport
	// governed is whether the hub serves Policies. Some may be left from an earlier run, even if the transport is ByWork.
	governed bool
}

// NewDistributor resolves the transport Auto, and adds the indexes that it needs to the manager's cache.
func NewDistributor(ctx context.Context, mgr manager.Manager, ramenNamespace string, transport Transport) (*Distributor, error) {
	// A program that calls fanout.Setup brings a scheme of its own, which may lack these kinds.
	if err := governance.AddToScheme(mgr.GetScheme()); err != nil {
		return nil, err
	}

	direct, err := client.New(mgr.GetConfig(), client.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient(),
	})
	if err != nil {
		return nil, err
	}

	c := &Distributor{
		client: mgr.GetClient(), reader: mgr.GetClient(), cache: mgr.GetCache(), direct: direct,
		namespace: ramenNamespace, transport: transport, governed: true,
	}

	for _, kind := range governanceKinds() {
		served, err := kube.Serves(c.client, kind)
		if err != nil {
			return nil, err
		}

		c.governed = c.governed && served
	}

	switch {
	case !c.governed && transport == ByPolicy:
		return nil, kube.Require(c.client, "install OCM's governance policy framework, or use --secret-transport=manifestwork",
			governanceKinds()...)
	case !c.governed:
		c.transport = ByWork

		return c, nil
	case transport == Auto:
		c.transport = ByPolicy
	}

	return c, hub.AddIndexes(ctx, mgr, policyIndexes()...)
}

func governanceKinds() []client.Object {
	return []client.Object{&governance.Policy{}, &governance.PlacementRule{}, &governance.PlacementBinding{}}
}

// Transport returns the transport in use, never Auto.
func (c *Distributor) Transport() Transport { return c.transport }

// transportFrom returns the transport for a secret in a namespace of the hub. A Policy must be in the namespace of its
// secret, and OCM cannot deliver one from a namespace that leaves no room for its name.
func (c *Distributor) transportFrom(namespace string) Transport {
	if len(namespace) >= maxPolicyName {
		return ByWork
	}

	return c.transport
}

// Kinds are the kinds besides ManifestWork that carry secrets on this hub, for a controller to watch.
func (c *Distributor) Kinds() []client.Object {
	if !c.governed {
		return nil
	}

	return governanceKinds()
}

// Deliver sends a payload to clusters, and reports whether all have confirmed it. The other transport's work or Policy
// goes only after that, and in a way that leaves the secret in place.
func (c *Distributor) Deliver(ctx context.Context, payload Payload, clusters ...string) (bool, error) {
	send := c.deliverByWork
	if c.transportFrom(payload.policy.Namespace) == ByPolicy {
		send = c.deliverByPolicy
	}

	for _, cluster := range clusters {
		if err := c.cancelRemoval(ctx, cluster, payload.Target); err != nil {
			return false, err
		}
	}

	delivered, err := send(ctx, payload, clusters)
	if err != nil {
		return false, fmt.Errorf("delivering secret %s: %w", payload.Target, err)
	}

	return delivered, nil
}

// Held returns the S3 secrets that are being sent to a cluster, by us or by Ramen's hub before us. During a move
// between transports a secret is there twice.
func (c *Distributor) Held(ctx context.Context, cluster string) ([]clusterplan.HeldSecret, error) {
	var works workv1.ManifestWorkList
	if err := c.reader.List(ctx, &works, client.InNamespace(cluster), client.MatchingFields{hub.ByDRCluster: cluster}); err != nil {
		return nil, fmt.Errorf("listing the works of cluster %s: %w", cluster, err)
	}

	var held []clusterplan.HeldSecret

	for i := range works.Items {
		if target, ok := parseTarget(works.Items[i].Annotations[wire.AnnotationSecret]); ok {
			held = append(held, clusterplan.HeldSecret{Target: target, Confirmed: ocm.Applied(&works.Items[i])})
		}
	}

	byPolicy, err := c.heldByPolicy(ctx, cluster)

	return append(held, byPolicy...), err
}

// Withdraw removes an S3 secret from a cluster. ReconcileRemovals finishes what a Policy had delivered.
func (c *Distributor) Withdraw(ctx context.Context, cluster string, target client.ObjectKey) error {
	bound, err := c.findDelivery(ctx, c.namespace, target)
	if err != nil {
		return err
	}

	if err := c.removeFromCluster(ctx, bound, cluster); err != nil {
		return err
	}

	work, err := c.findWork(ctx, cluster, target)
	if work == nil {
		return err
	}

	return kube.Delete(ctx, c.client, work)
}
