package move

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"golang.org/x/sync/errgroup"
	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
)

const parallelOrders = 16

var targetField = map[ramen.DRAction]string{ramen.ActionFailover: "failoverCluster", ramen.ActionRelocate: "preferredCluster"}

// carryOut fences, then gives every order. An order that fails leaves its move stuck, and the others go on.
func (p *batch) carryOut(ctx context.Context, s *console.Session) error {
	if p.Fence {
		// The hub holds each Metro failover until the fence is confirmed, so the others need not wait for it here.
		patch := fmt.Appendf(nil, `{"spec":{"clusterFence":%q}}`, ramen.ClusterFenceStateFenced)

		cluster := &ramen.DRCluster{ObjectMeta: metav1.ObjectMeta{Name: p.Site}}
		if err := s.Client.Patch(ctx, cluster, client.RawPatch(types.MergePatchType, patch)); err != nil {
			return fmt.Errorf("fencing %s, before any application was moved: %w", p.Site, err)
		}
	}

	var group errgroup.Group

	group.SetLimit(parallelOrders)

	for _, m := range p.Moves {
		if m.Stage == planned {
			group.Go(func() error {
				m.Stage, m.Note = ordered, "waiting for the hub to act on it"
				if err := m.order(ctx, s.Client, p.Action); err != nil {
					m.Stage, m.Note = stuck, s.Explain(err).Error()
				}

				return nil
			})
		}
	}

	return group.Wait()
}

// order edits the DRPC only if its spec is still the one that the user was shown a plan for. A resourceVersion would
// not do, since every sync changes it.
func (m *move) order(ctx context.Context, c client.Client, action ramen.DRAction) error {
	drpc := m.app.DRPC

	operations := []jsonpatch.Operation{
		{Operation: "test", Path: "/metadata/uid", Value: drpc.UID},
		{Operation: "test", Path: "/metadata/generation", Value: drpc.Generation},
		{Operation: "add", Path: "/spec/action", Value: action},
		{Operation: "add", Path: "/spec/" + targetField[action], Value: m.To},
	}
	if drpc.Spec.DryRun {
		operations = append(operations, jsonpatch.Operation{Operation: "remove", Path: "/spec/dryRun"})
	}

	// The user has seen where the application runs, so a restored DRPC need not pause to ask again.
	if m.app.Assessment.Unconfirmed {
		if drpc.Annotations == nil {
			operations = append(operations, jsonpatch.Operation{Operation: "add", Path: "/metadata/annotations", Value: map[string]string{}})
		}

		for key, value := range plan.Confirmation(drpc) {
			path := "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
			operations = append(operations, jsonpatch.Operation{Operation: "add", Path: path, Value: value})
		}
	}

	patch, err := json.Marshal(operations)
	if err != nil {
		return err
	}

	err = c.Patch(ctx, readiness.UnstructuredDRPC(m.app.Key()), client.RawPatch(types.JSONPatchType, patch))
	if err == nil {
		return nil
	}

	// The API server does not say which part of a patch failed.
	now, readErr := readiness.FindDRPC(ctx, c, m.app.Key())
	if readErr == nil && (now == nil || now.UID != drpc.UID || now.Generation != drpc.Generation) {
		return errChanged
	}

	return err
}

var errChanged = errors.New("it was changed after the plan was made: run the command again")
