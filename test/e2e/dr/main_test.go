// Package dr_test runs each action of a DRPlacementControl end to end. The tests that take a site or the operator
// down run one by one, and the rest in parallel afterwards.
package dr_test

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/drlatch/drlatch/test/sandbox"
)

var (
	sb       *sandbox.Sandbox
	operator *sandbox.Operator
	// north is there to be lost for good.
	east, west, north *sandbox.Cluster
)

func TestMain(m *testing.M) {
	options := sandbox.Options{Clusters: []string{"east", "west", "north"}}

	os.Exit(sandbox.Main(m, options, func(ctx context.Context, s *sandbox.Sandbox) (err error) {
		sb, east, west, north = s, s.Cluster("east"), s.Cluster("west"), s.Cluster("north")

		operator, err = s.Hub.Install(ctx, "hub", sandbox.LogReconciles)
		if err != nil {
			return err
		}

		// With the guard on a managed cluster too, each test also shows that it lets the hub's writes through.
		_, err = east.Install(ctx, "guard")

		return errors.Join(err, s.SetUpDR(ctx))
	}))
}
