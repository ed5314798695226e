package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// LogReconciles is the flag that has drlatch log the start and the end of every reconcile. AwaitReconcile needs it.
const LogReconciles = "--zap-log-level=5"

// The names of drlatch's controllers, as in its log and its metrics.
const (
	DRPCController          = "drplacementcontrol"
	DRClusterController     = "drcluster"
	DRPolicyController      = "drpolicy"
	FanoutController        = "fanout"
	ProfileChangeController = "s3-profile-change"
	QuotaController         = "quota"
)

const touchAnnotation = "test.drlatch.io/touched"

// AwaitReconcile returns once a controller has reconciled an object from start to end. Call it before checking that
// something has not happened: a fixed wait passes just as well when drlatch has not got round to it.
//
// It causes the reconcile by annotating the object, or the triggers if there are any. What drlatch must not react to
// has to be on its API server by then, so first wait for any stand-in that writes it.
func (o *Operator) AwaitReconcile(ctx context.Context, controller string, object client.Object, triggers ...client.Object) error {
	leader, err := o.Leader(ctx)
	if err != nil {
		return err
	}

	if len(triggers) == 0 {
		triggers = []client.Object{object}
	}

	key := client.ObjectKeyFromObject(object)

	// Each kind has a watch of its own, so the first reconcile may still have read a cache without the cause.
	for range 2 {
		logged := len(leader.Log())

		for _, trigger := range triggers {
			if err := o.touch(ctx, trigger); err != nil {
				return err
			}
		}

		if err := Wait(ctx, func() error { return reconciled(leader.Log()[logged:], controller, key) }); err != nil {
			return err
		}
	}

	return nil
}

func (o *Operator) touch(ctx context.Context, object client.Object) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"%d"}}}`, touchAnnotation, time.Now().UnixNano())
	scratch, _ := object.DeepCopyObject().(client.Object)

	return o.cluster.Patch(ctx, scratch, client.RawPatch(types.MergePatchType, patch))
}

// reconciled returns nil if a stretch of the log holds a whole reconcile of the key. The messages are controller-runtime's.
func reconciled(log, controller string, key client.ObjectKey) error {
	started := false

	for line := range strings.Lines(log) {
		var entry struct{ Msg, Controller, Namespace, Name string }

		if !strings.Contains(line, `"msg":"Reconcil`) || json.Unmarshal([]byte(line), &entry) != nil ||
			entry.Controller != controller || entry.Namespace != key.Namespace || entry.Name != key.Name {
			continue
		}

		// A key is never reconciled twice at once, so its next such line is the end of this reconcile.
		if started {
			return nil
		}

		started = entry.Msg == "Reconciling"
	}

	return fmt.Errorf("the controller %s has not reconciled %s (does drlatch run with sandbox.LogReconciles?)", controller, key)
}
