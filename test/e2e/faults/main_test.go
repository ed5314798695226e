// Package faults runs applications through their whole life while the hub, its API server, the sites and the stores
// fail around them.
//
// DRLATCH_SOAK=1 runs the long set. DRLATCH_SEED picks other faults; a seed fixes what is drawn, not how the
// processes interleave.
package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

const soakRounds = 4

var (
	soak = os.Getenv("DRLATCH_SOAK") != ""

	sb         *sandbox.Sandbox
	east, west *sandbox.Cluster
	spare      *sandbox.Store
	operator   *sandbox.Operator
	network    saboteur
)

func TestMain(m *testing.M) {
	os.Exit(sandbox.Main(m, sandbox.Options{Clusters: []string{"east", "west"}}, setUp))
}

func setUp(ctx context.Context, s *sandbox.Sandbox) (err error) {
	sb, east, west = s, s.Cluster("east"), s.Cluster("west")

	spare, err = s.NewStore(ctx, "s3-spare")
	if err != nil {
		return err
	}

	config := sandbox.HubConfigMap(sandbox.RamenConfig(east.S3, west.S3, spare))
	if err := errors.Join(s.Hub.EnsureCreated(ctx, spare.Secret(), config), s.SetUpDR(ctx)); err != nil {
		return err
	}

	operator, err = s.Hub.Deploy(ctx, "hub")
	if err != nil {
		return err
	}

	operator.Proxy, operator.Args = network.intercept, []string{"--s3-probe-interval=2s", sandbox.LogReconciles}

	if err := keepReplicas(ctx, 1); err != nil {
		return err
	}
	// The faults are aimed at the applications' writes, so the fleet has to be set up first.
	return sandbox.Wait(ctx, func() error {
		var policy ramen.DRPolicy

		err := s.Hub.Get(ctx, client.ObjectKey{Name: sandbox.Policy}, &policy)
		if err == nil && !meta.IsStatusConditionTrue(policy.Status.Conditions, ramen.DRPolicyValidated) {
			return fmt.Errorf("the policy is not validated: %v", policy.Status.Conditions)
		}

		return err
	})
}

// keepReplicas does what the Deployment would after a replica has died.
func keepReplicas(ctx context.Context, count int) error {
	for len(operator.Replicas()) < count {
		if _, err := operator.AddReplica(ctx); err != nil {
			return err
		}
	}

	return nil
}

// trials runs a scenario once, or in the long set once for each of several seeds.
func trials(t *testing.T, scenario func(*trial)) {
	t.Helper()

	first, rounds := uint64(1), uint64(1)

	if text := os.Getenv("DRLATCH_SEED"); text != "" {
		var err error

		first, err = strconv.ParseUint(text, 10, 64)
		sandbox.Must(t, err)
	}

	if soak {
		rounds = soakRounds
	}

	for seed := first; seed < first+rounds; seed++ {
		passed := t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			scenario(newTrial(t, rand.New(rand.NewPCG(seed, seed))))
		})
		if !passed {
			return
		}
	}
}
