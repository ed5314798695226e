// Package conformance_test takes applications through every action and fault, and follows their data. The same tests
// run against the stand-ins and, with -real, against Ramen's operator and OCM's work agent.
//
// The tests assert outcomes and not paths: an application ends where its DRPC says, with its data, and replicating.
// The parts run one by one, and the scenarios within each run side by side.
package conformance_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

var (
	realPrograms = flag.Bool("real", false, "run Ramen's operator and OCM's work agent in place of their stand-ins")
	// soak asks for every combination of the scenarios, and more games.
	soak = os.Getenv("DRLATCH_SOAK") != ""

	sb         *sandbox.Sandbox
	operator   *sandbox.Operator
	east, west *sandbox.Cluster
	// cached spares the API servers the polling of dozens of scenarios.
	cached = map[*sandbox.Cluster]cache.Cache{}

	must = sandbox.Must
)

func TestMain(m *testing.M) {
	flag.Parse()

	options := sandbox.Options{Clusters: []string{"east", "west"}, Volumes: true}

	if *realPrograms {
		var err error

		options.Programs, err = sandbox.ProgramsFromEnvironment()
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}

	os.Exit(sandbox.Main(m, options, setUp))
}

// The parts that disturb every application come first, while there are few of them. The last one waits for a clock
// that starts with the sandbox.
func TestConformance(t *testing.T) {
	t.Run("takeover", testTakeover)
	t.Run("lost store", testLostStore)
	t.Run("profile change", testProfileChange)
	t.Run("hub recovery", testHubRecovery)
	t.Run("outage", testOutage)
	t.Run("game", testRandomOrdersAndFlappingSites)
	t.Run("at peace", func(t *testing.T) {
		all := scenarios{}
		all.addActions()
		all.addCallOffs()
		all.addLostWorks()
		all.addReleasedVolume()
		all.addStartOrder()
		all.inTurns(16).run(t)
	})
	t.Run("after a resync", testAfterAResyncOfTheWorkAgent)
}

func setUp(ctx context.Context, s *sandbox.Sandbox) (err error) {
	sb, east, west = s, s.Cluster("east"), s.Cluster("west")

	operator, err = s.Hub.Install(ctx, "hub", "--s3-probe-interval=2s")
	if err != nil {
		return err
	}

	if _, err := east.Install(ctx, "guard"); err != nil {
		return err
	}

	for _, cluster := range []*sandbox.Cluster{s.Hub, east, west} {
		if err := startCache(ctx, cluster); err != nil {
			return err
		}
	}

	if err := errors.Join(s.SetUpDR(ctx), watchSchemes(ctx, east), watchSchemes(ctx, west)); err != nil {
		return err
	}

	if err := awaitClasses(ctx, sandbox.NativeClass, sandbox.VolSyncClass); err != nil {
		return err
	}

	return errors.Join(plantDrift(ctx, east), plantDrift(ctx, west))
}

func startCache(ctx context.Context, cluster *sandbox.Cluster) error {
	informers, err := cache.New(cluster.Config, cache.Options{Scheme: sandbox.Scheme, DefaultTransform: cache.TransformStripManagedFields()})
	if err != nil {
		return err
	}

	cached[cluster] = informers
	go func() { _ = informers.Start(ctx) }() // It fails only if started twice.

	if !informers.WaitForCacheSync(ctx) {
		return errors.New("the cache did not start")
	}

	return nil
}

// awaitClasses waits until the policy is valid and offers the classes.
func awaitClasses(ctx context.Context, names ...string) error {
	return wait(ctx, func() error {
		var policy ramen.DRPolicy
		if err := cached[sb.Hub].Get(ctx, client.ObjectKey{Name: sandbox.Policy}, &policy); err != nil {
			return err
		}

		offered := schemesOf(policy.Status.Async.PeerClasses)
		for _, name := range names {
			if offered[name] == "" || !meta.IsStatusConditionTrue(policy.Status.Conditions, ramen.DRPolicyValidated) {
				return fmt.Errorf("the policy does not offer %s: %+v", name, policy.Status)
			}
		}

		return nil
	})
}

func peerOf(cluster *sandbox.Cluster) *sandbox.Cluster {
	return sb.Cluster(sb.Volumes.Peer(cluster.Name))
}
