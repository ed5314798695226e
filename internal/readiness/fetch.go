package readiness

import (
	"cmp"
	"context"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/view"
)

// fetchWorksAndViews reads just those that an Observer asks for, so that one application does not cost a list of all.
func (h *Hub) fetchWorksAndViews(ctx context.Context, c client.Reader, drpc *ramen.DRPlacementControl) error {
	observer := h.observer()
	f := &fetcher{Reader: observer.Reader, server: c, hub: h}
	observer.Reader = f

	// An error of the Observer's own comes again when the application is described, and is reported there.
	_, _ = observer.Observe(ctx, drpc, h.Time)

	return f.err
}

// fetcher is a snapshot that gets each work and view from the API server, and adds it to the Hub.
type fetcher struct {
	client.Reader

	server client.Reader
	hub    *Hub
	err    error
}

// Get lists by name, so that one application needs no other verb than all of them do.
func (f *fetcher) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	switch into.(type) {
	case *workv1.ManifestWork:
		var works workv1.ManifestWorkList

		f.err = cmp.Or(f.err, f.server.List(ctx, &works, Only(key)...))
		f.hub.Works = append(f.hub.Works, works.Items...)
	case *view.ManagedClusterView:
		var views view.ManagedClusterViewList

		f.err = cmp.Or(f.err, f.server.List(ctx, &views, Only(key)...))
		f.hub.Views = append(f.hub.Views, views.Items...)
	default:
		return f.Reader.Get(ctx, key, into, options...)
	}

	return cmp.Or(f.err, f.hub.observer().Reader.Get(ctx, key, into))
}
