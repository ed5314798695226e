package reprotect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
)

// job is the replacement of one DRPC.
type job struct {
	*console.Session

	key  client.ObjectKey
	file string
	// successor is the DRPC to create.
	successor *unstructured.Unstructured
	// old is the DRPC as the plan saw it. It is nil if an earlier run has already deleted it.
	old *unstructured.Unstructured
}

// prepare finds the successor, prints the plan, and reports whether an earlier run has passed the point of no return.
func (j *job) prepare(ctx context.Context) (begun bool, err error) {
	j.successor, err = load(j.file, j.key)
	if err != nil {
		return false, err
	}

	live, err := readiness.FindDRPC(ctx, j.Client, j.key)

	switch {
	case err != nil:
		return false, err
	case j.successor == nil && live == nil:
		return false, fmt.Errorf("there is no DRPlacementControl %s, and no file %s to resume from (see --file)", j.key, j.file)
	case j.successor == nil || live != nil && j.isOld(live) && !kube.Deleting(live):
		// The workload may have moved since any file was saved, so the plan is made afresh.
		return false, j.plan(ctx)
	case live != nil && !j.isOld(live) && !j.isSuccessor(live):
		return false, fmt.Errorf("%s was saved for another DRPlacementControl than the %s that exists now: "+
			"delete the file, or choose another with --file", j.file, j.key)
	case live == nil:
		if err := j.checkHub(ctx); err != nil {
			return false, err
		}
	}

	j.Linef("Resuming the reprotection of %s from %s.", j.key, j.file)

	return true, nil
}

func (j *job) isOld(drpc client.Object) bool {
	return string(drpc.GetUID()) == replaces(j.successor)
}

func (j *job) isSuccessor(drpc client.Object) bool {
	return replaces(drpc) == replaces(j.successor)
}

// checkHub keeps a file from being played against another hub, where no DRPC of that name would be found either.
func (j *job) checkHub(ctx context.Context) error {
	name, _, _ := unstructured.NestedString(j.successor.Object, "spec", "drPolicyRef", "name")

	policy, err := kube.GetOrNil[ramen.DRPolicy](ctx, j.Client, "", name)
	if err == nil && (policy == nil || string(policy.UID) != j.successor.GetAnnotations()[wire.AnnotationPolicyUID]) {
		return fmt.Errorf("%s was saved under a DRPolicy %s that this cluster does not have. If this is the right hub:\n  %s",
			j.file, name, j.Kubectl("create", "-f", j.file))
	}

	return err
}

func (j *job) plan(ctx context.Context) error {
	// Read first, so that a change made during the survey fails the check in disable.
	j.old = readiness.UnstructuredDRPC(j.key)
	if err := j.Client.Get(ctx, j.key, j.old); err != nil {
		return err
	}

	app, err := readiness.ReadApplication(ctx, j.Client, j.key)
	if err != nil {
		return err
	}

	err = refusal(app)
	if err == nil {
		j.successor, err = successorOf(j.old, app)
	}

	if err != nil {
		return fmt.Errorf("%s cannot be reprotected now: %w", j.key, err)
	}

	if decided, err := decidedCluster(ctx, j.Client, j.successor); err != nil {
		return err
	} else if decided != app.Home {
		return fmt.Errorf("%s cannot be reprotected now: it is primary on %s, but placed on %q", j.key, app.Home, decided)
	}

	// Authorization and admission come before the check for the name, so this finds out in time.
	if err := j.Client.Create(ctx, j.successor.DeepCopy(), client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("DR could not be enabled again, so it was not disabled: %w", err)
	}

	printPlan(j.Printer, app, j.file)

	return nil
}

// finish does whatever is left, and removes the file once the application is protected.
func (j *job) finish(ctx context.Context, timeout time.Duration) error {
	steps := j.Steps()

	if j.old != nil {
		steps.Show("disabling DR, keeping the PVCs")

		if err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return j.disable(ctx) }); err != nil {
			return err
		}
	}

	ctx, cancel := console.WithTimeout(ctx, timeout)
	defer cancel()

	if err := console.Poll(ctx, func() (bool, error) { return j.advance(ctx, steps) }); err != nil {
		return err
	}

	return os.Remove(j.file)
}

// disable deletes the DRPC only as it was planned for, and only with the annotation on it. Older Ramen deletes the
// PVCs otherwise.
func (j *job) disable(ctx context.Context) error {
	drpc := readiness.UnstructuredDRPC(j.key)
	if err := j.Client.Get(ctx, j.key, drpc); err != nil {
		return err
	}

	if !j.isOld(drpc) || drpc.GetGeneration() != j.old.GetGeneration() {
		return errors.New("the DRPlacementControl was changed after the plan was made, and has not been deleted")
	}

	err := kube.Patch(ctx, j.Client, drpc, func() {
		drpc.SetAnnotations(labels.Merge(drpc.GetAnnotations(), map[string]string{wire.AnnotationDoNotDeletePVC: wire.True}))
	})
	if err != nil {
		return err
	}

	return j.Client.Delete(ctx, drpc, client.Preconditions{UID: new(drpc.GetUID()), ResourceVersion: new(drpc.GetResourceVersion())})
}

// advance takes the next step that the hub's state calls for, and reports whether there is no more to do.
func (j *job) advance(ctx context.Context, steps *console.Steps) (bool, error) {
	live, err := readiness.FindDRPC(ctx, j.Client, j.key)

	switch {
	case err != nil:
		return false, err
	case live == nil:
		err := j.enable(ctx, steps)

		return apierrors.IsInvalid(err), err
	case j.isOld(live):
		steps.Show("waiting for " + readiness.WaitingFor(live))

		return false, nil
	case !j.isSuccessor(live):
		return true, errors.New("something else, a GitOps tool perhaps, has created the DRPlacementControl again: " +
			"compare its action and preferredCluster with the saved ones")
	case kube.Deleting(live):
		return true, errors.New("the new DRPlacementControl is being deleted")
	default:
		return j.protected(live, steps), nil
	}
}

// enable asks the placement again: the workload may have been moved by hand while this command was not running.
func (j *job) enable(ctx context.Context, steps *console.Steps) error {
	decided, err := decidedCluster(ctx, j.Client, j.successor)
	if err != nil {
		return err
	}

	drpc := j.successor.DeepCopy()
	saved, _, _ := unstructured.NestedString(drpc.Object, "spec", "preferredCluster")
	home := cmp.Or(decided, saved)

	if err := unstructured.SetNestedField(drpc.Object, home, "spec", "preferredCluster"); err != nil {
		return err
	}

	steps.Show("enabling DR on " + home)

	return client.IgnoreAlreadyExists(j.Client.Create(ctx, drpc))
}

func (j *job) protected(drpc *ramen.DRPlacementControl, steps *console.Steps) bool {
	protection := meta.FindStatusCondition(drpc.Status.Conditions, ramen.ConditionProtected)

	switch {
	case !plan.Settled(drpc):
		steps.Show("waiting for " + readiness.WaitingFor(drpc))
	case wire.Met(drpc.Status.Conditions, ramen.ConditionProtected, drpc.Generation):
		j.Line(console.Good.Sprintf("%s is protected again on %s.", j.key, plan.LastPlacedOn(drpc)))

		return true
	case protection != nil && protection.Reason == wire.ReasonNoPVCs:
		j.Line(console.Caution.Sprintf("DR is enabled again for %s, which has no PVC to protect.", j.key))

		return true
	case protection != nil && protection.Message != "":
		steps.Show("not protected yet: " + protection.Message)
	}

	return false
}
