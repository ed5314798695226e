package dr_test

import (
	"errors"
	"testing"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/ocm"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/test/sandbox"
)

func TestFeedbackPlacesAFailoverAndTheViewsSlowDownAgain(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "fed-back"})
	name := wire.VRGViewName(app.Name, app.Name).Plain
	paceOn := func(cluster string) plan.Pace {
		return ocm.PaceOf(get[view.ManagedClusterView](t, sb.Hub, client.ObjectKey{Namespace: cluster, Name: name}))
	}

	thaw := west.Site.FreezeViews(name)
	defer thaw()

	failOver(t, app.Key(), "west")
	awaitCondition(t, app.Key(), "Available", isTrue, string(ramen.FailedOver), "placed on west")
	sandbox.Eventually(t, func() error {
		return differ("whether west's view is hurried", paceOn("west").Interval < 30*time.Second, true)
	})

	thaw()
	await(t, app, ramen.FailedOver)

	sandbox.Eventually(t, func() error {
		work := get[workv1.ManifestWork](t, sb.Hub, workKey(west, app))
		idle := plan.Pace{Interval: 30 * time.Second}

		return errors.Join(differ("east's pace", paceOn("east"), idle), differ("west's pace", paceOn("west"), idle),
			differ("the work's feedback rules", len(work.Spec.ManifestConfigs), 0))
	})
}
