package hub

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
)

// EnsureFinalizer gives an object its finalizer, and the label that gets it into the hub's backups unless it has one already.
func EnsureFinalizer(ctx context.Context, c client.Client, object client.Object, finalizer string) error {
	err := kube.Patch(ctx, c, object, func() {
		controllerutil.AddFinalizer(object, finalizer)
		object.SetLabels(labels.Merge(labels.Set{wire.LabelBackup: wire.LabelBackupValue}, object.GetLabels()))
	})
	if err != nil {
		return fmt.Errorf("adding the finalizer and the backup label: %w", err)
	}

	return nil
}
