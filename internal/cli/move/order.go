package move

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
)

const parallelOrders = 16

var targetField = map[ramen.DRAction]string{ramen.ActionFailover: "failoverCluster", ramen.ActionRelocate: "preferredCluster"}

// carryOut fences, then gives every order.
func (p *batch) carryOut(ctx context.Context, s *console.Session) error {
	if p.Fence {
		// The hub holds each Metro failover until the fence is confirmed, so the others need not wait for it here.
		patch := fmt.Appendf(nil, `{"spec":{"clusterFence":%q}}`, ramen.ClusterFenceStateFenced)

		cluster := &ramen.DRCluster{ObjectMeta: metav1.ObjectMeta{Name: p.Site}}
		if err := s.Client.Patch(ctx, cluster, client.RawPatch(types.MergePatchType, patch)); err != nil {
			return fmt.Errorf("fencing %s, before any application was moved: %w", p.Site, err)
		}
	}

	p.giveOrders(ctx, s, p.orderFor)

	return nil
}

// giveOrders edits the DRPC of each planned move. An edit that fails leaves its move stuck, and the others go on.
//
// The hub waits only for applications that have their order, so those that are waited for go first: in a failover the
// first to start, and in a relocation the first to stop.
func (p *batch) giveOrders(ctx context.Context, s *console.Session, edit func(*move) []jsonpatch.Operation) {
	byWave := map[int][]*move{}

	for _, m := range p.Moves {
		if m.Stage == planned {
			byWave[m.Wave] = append(byWave[m.Wave], m)
		}
	}

	waves := slices.Sorted(maps.Keys(byWave))
	if p.Action == ramen.ActionRelocate {
		slices.Reverse(waves)
	}

	for _, wave := range waves {
		moves := byWave[wave]

		// An interruption must not leave a move that was never ordered looking as if it had been.
		workqueue.ParallelizeUntil(context.WithoutCancel(ctx), parallelOrders, len(moves), func(i int) {
			m := moves[i]

			m.Stage, m.Note = ordered, "waiting for the hub to act on it"
			if err := m.patch(ctx, s.Client, edit(m)); err != nil {
				m.Stage, m.Note = stuck, s.Explain(err).Error()
			}
		})
	}
}

func (p *batch) orderFor(m *move) []jsonpatch.Operation {
	drpc := m.app.DRPC
	operations := []jsonpatch.Operation{add("/spec/action", p.Action), add("/spec/"+targetField[p.Action], m.To)}

	if drpc.Spec.DryRun {
		operations = append(operations, remove("/spec/dryRun"))
	}

	if plan.DrillOf(drpc) != nil {
		operations = append(operations, remove(annotationPath(wire.AnnotationDrill)))
	}

	// The user has seen where the application runs, so a restored DRPC need not pause to ask again.
	if m.app.Assessment.Unconfirmed {
		if drpc.Annotations == nil {
			operations = append(operations, add("/metadata/annotations", map[string]string{}))
		}

		for key, value := range plan.Confirmation(drpc) {
			operations = append(operations, add(annotationPath(key), value))
		}
	}

	return operations
}

func add(path string, value any) jsonpatch.Operation {
	return jsonpatch.NewOperation("add", path, value)
}

func remove(path string) jsonpatch.Operation {
	return jsonpatch.NewOperation("remove", path, nil)
}

func annotationPath(key string) string {
	return "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
}

// patch edits the DRPC only if its spec is still the one that the user was shown a plan for. A resourceVersion would
// not do, since every sync changes it.
func (m *move) patch(ctx context.Context, c client.Client, operations []jsonpatch.Operation) error {
	drpc := m.app.DRPC

	patch, err := json.Marshal(append([]jsonpatch.Operation{
		{Operation: "test", Path: "/metadata/uid", Value: drpc.UID},
		{Operation: "test", Path: "/metadata/generation", Value: drpc.Generation},
	}, operations...))
	if err != nil {
		return err
	}

	// An older CRD would drop dryRun with a warning, and store a real failover.
	strict := client.FieldValidation(metav1.FieldValidationStrict)

	err = c.Patch(ctx, readiness.UnstructuredDRPC(m.app.Key()), client.RawPatch(types.JSONPatchType, patch), strict)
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
