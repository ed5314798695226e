package reprotect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/cli/gitops"
	"github.com/drlatch/drlatch/internal/cli/protect"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/readiness"
)

// job is the replacement of one DRPC.
type job struct {
	*console.Session

	key          client.ObjectKey
	file         string
	gitOpsPaused bool
	// successor is the DRPC to create.
	successor *unstructured.Unstructured
	// app is the application as the plan saw it. It is nil if an earlier run has already deleted its DRPC.
	app *readiness.Application

	show func(state string)
}

// begun reports whether an earlier run has passed the point of no return.
func (j *job) begun() bool {
	return j.app == nil
}

// prepare finds the successor, and prints the plan.
func (j *job) prepare(ctx context.Context, want edit) (err error) {
	j.successor, err = load(j.file, j.key)
	if err != nil {
		return err
	}

	live, err := readiness.FindDRPC(ctx, j.Client, j.key)

	switch {
	case err != nil:
		return err
	case j.successor == nil && live == nil:
		return fmt.Errorf("there is no DRPlacementControl %s, and no file %s to resume from (see --file)", j.key, j.file)
	case j.successor == nil || live != nil && j.isOld(live) && !kube.Deleting(live):
		// The workload may have moved since any file was saved, so the plan is made afresh.
		return j.plan(ctx, want)
	case live != nil && !j.isOld(live) && !j.isSuccessor(live):
		return fmt.Errorf("%s was saved for another DRPlacementControl than the %s that exists now: "+
			"delete the file, or choose another with --file", j.file, j.key)
	case live == nil:
		if err := j.checkHub(ctx); err != nil {
			return err
		}
	}

	j.Linef("Resuming the reprotection of %s from %s.", j.key, j.file)

	return nil
}

func (j *job) isOld(drpc client.Object) bool {
	return string(drpc.GetUID()) == replaces(j.successor)
}

func (j *job) isSuccessor(drpc client.Object) bool {
	return replaces(drpc) == replaces(j.successor)
}

// checkHub keeps a file from being played against another hub, where no DRPC of that name would be found either.
func (j *job) checkHub(ctx context.Context) error {
	name := specField(j.successor, "drPolicyRef", "name")

	policy, err := kube.GetOrNil[ramen.DRPolicy](ctx, j.Client, "", name)
	if err == nil && (policy == nil || string(policy.UID) != j.successor.GetAnnotations()[wire.AnnotationPolicyUID]) {
		return fmt.Errorf("%s was saved under a DRPolicy %s that this cluster does not have. If this is the right hub:\n  %s",
			j.file, name, j.Kubectl("create", "-f", j.file))
	}

	return err
}

func (j *job) plan(ctx context.Context, want edit) error {
	app, err := readiness.ReadApplication(ctx, j.Client, j.key)
	if err != nil {
		return err
	}

	// Read second, so that a change in between fails the check in protect.Disable.
	old := readiness.UnstructuredDRPC(j.key)
	if err := j.Client.Get(ctx, j.key, old); err != nil {
		return err
	}

	j.app = app

	policy, err := j.planSuccessor(ctx, old, want)
	if err != nil {
		return fmt.Errorf("%s cannot be reprotected now: %w", j.key, err)
	}

	// Authorization and admission come before the check for the name, so this finds out in time.
	err = j.Client.Create(ctx, j.successor.DeepCopy(), client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("DR could not be enabled again for %s, so it was not disabled: %w", j.key, err)
	}

	printPlan(j.Printer, app, policy, j.successor)

	return nil
}

// planSuccessor returns the successor's policy.
func (j *job) planSuccessor(ctx context.Context, old *unstructured.Unstructured, want edit) (*ramen.DRPolicy, error) {
	if tool := gitops.Tool(old); tool != "" && !j.gitOpsPaused {
		return nil, fmt.Errorf("%s applies its DRPC, and would put the old one back as soon as it is deleted. "+
			"Pause that, and run this again with --gitops-paused", tool)
	}

	source, err := want.applyTo(old)
	if err != nil {
		return nil, err
	}

	policy, err := protect.UsablePolicy(ctx, j.Client, specField(source, "drPolicyRef", "name"))
	if err != nil {
		return nil, err
	}

	if err := refusal(j.app, policy, selectorText(source) != selectorText(old)); err != nil {
		return nil, err
	}

	j.successor, err = successorOf(source, j.app, policy)
	if err != nil {
		return nil, err
	}

	decided, err := decidedCluster(ctx, j.Client, j.successor)
	if err == nil && decided != j.app.Home {
		err = fmt.Errorf("it is primary on %s, but placed on %q", j.app.Home, decided)
	}

	return policy, err
}

// start saves the successor and disables DR, unless an earlier run has. With named, its progress carries its name.
func (j *job) start(ctx context.Context, named bool) error {
	steps := j.Steps()

	j.show = steps.Show
	if named {
		j.show = func(state string) { steps.Show(j.key.String() + ": " + state) }
	}

	if j.begun() {
		return nil
	}

	// The plan may be hours old, and a cluster may have been lost since.
	now, err := readiness.ReadApplication(ctx, j.Client, j.key)
	if err == nil {
		err = unsettled(now)
	}

	if err != nil {
		return fmt.Errorf("%s cannot be reprotected now: %w", j.key, err)
	}

	if err := save(j.file, j.successor); err != nil {
		return err
	}

	j.show("disabling DR, keeping the PVCs")

	if err := protect.Disable(ctx, j.Client, j.app.DRPC); err != nil {
		return j.interrupted(err)
	}

	return nil
}

// end removes the file once the successor needs no more help.
func (j *job) end(err error) error {
	switch empty := errors.Is(err, protect.ErrNoPVCs); {
	case err == nil:
		j.Line(console.Good.Sprintf("%s is protected again on %s.", j.key, specField(j.successor, "preferredCluster")))
	case !empty:
		return j.interrupted(err)
	default:
		err = fmt.Errorf("DR is enabled again for %s, but %w", j.key, err)
	}

	if tool := gitops.Tool(j.successor); tool != "" || j.gitOpsPaused {
		j.Line(console.Caution.Sprintf("Before you resume %s, commit any change that you made here, remove action and failoverCluster, and set:",
			cmp.Or(tool, "the GitOps tool")))
		j.Command("  ", "preferredCluster: "+specField(j.successor, "preferredCluster"))
	}

	return errors.Join(err, os.Remove(j.file))
}

func (j *job) interrupted(err error) error {
	return fmt.Errorf("%s\n%s may be unprotected. Its DRPC is saved in %s. To resume:\n  %s", j.Explain(err).Error(),
		j.key, j.file, j.Drlatch("reprotect", j.key.Name, "-n", j.key.Namespace, "--file", j.file))
}

// advance takes the next step that the hub's state calls for, and reports whether there is no more to do.
func (j *job) advance(ctx context.Context) (bool, error) {
	live, err := readiness.FindDRPC(ctx, j.Client, j.key)

	switch {
	case err != nil:
		return false, err
	case live == nil:
		err := j.enable(ctx)

		return apierrors.IsInvalid(err), err
	case j.isOld(live):
		j.show("waiting for " + readiness.WaitingFor(live))

		return false, nil
	case !j.isSuccessor(live):
		return true, errors.New("something else, a GitOps tool perhaps, has created the DRPlacementControl again: " +
			"compare its action and preferredCluster with the saved ones")
	case kube.Deleting(live):
		return true, errors.New("the new DRPlacementControl is being deleted")
	}

	state, err := protect.Progress(ctx, j.Client, j.key)
	if state != "" {
		j.show(state)
	}

	return state == "" && err == nil || errors.Is(err, protect.ErrNoPVCs), err
}

// enable asks the placement again: the workload may have been moved by hand while this command was not running.
func (j *job) enable(ctx context.Context) error {
	decided, err := decidedCluster(ctx, j.Client, j.successor)
	if err != nil {
		return err
	}

	home := cmp.Or(decided, specField(j.successor, "preferredCluster"))
	if err := unstructured.SetNestedField(j.successor.Object, home, "spec", "preferredCluster"); err != nil {
		return err
	}

	j.show("enabling DR on " + home)

	return client.IgnoreAlreadyExists(j.Client.Create(ctx, j.successor.DeepCopy()))
}
