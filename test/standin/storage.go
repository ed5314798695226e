package standin

import (
	"context"
	"errors"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var fenceKind = schema.GroupVersionKind{Group: "csiaddons.openshift.io", Version: "v1alpha1", Kind: "NetworkFence"}

// storageSystem stands in for the storage vendor's controllers: they carry out fences and maintenance modes.
type storageSystem struct {
	client.Client
	site          *Site
	fences, modes queue
}

func startStorage(c *crew, s *Site) error {
	storage := &storageSystem{Client: s.managed, site: s}
	storage.fences, storage.modes = c.loop("fencing", storage.fence), c.loop("maintenance mode", storage.activate)

	return errors.Join(
		c.watchIfServed(s.managed, metadataOf(fenceKind), enqueue(storage.fences)),
		c.watchIfServed(s.managed, &ramen.MaintenanceMode{}, enqueue(storage.modes)))
}

func (s *storageSystem) fence(ctx context.Context, key client.ObjectKey) error {
	if s.site.frozenStorage.hits(key, s.fences) {
		return nil
	}

	fence := object(fenceKind)
	if err := s.Get(ctx, key, fence); err != nil {
		return client.IgnoreNotFound(err)
	}

	status := struct {
		Result  string `json:"result"`
		Message string `json:"message"`
	}{"Succeeded", "fencing operation successful"}
	if text(fence, "spec", "fenceState") == "Unfenced" {
		status.Message = "unfencing operation successful"
	}

	if s.site.failingFences.hits(key, s.fences) {
		status.Result, status.Message = "Failed", "rpc error: code = Unavailable desc = the storage does not answer"
	}

	return writeStatus(ctx, s, fence, &status)
}

func (s *storageSystem) activate(ctx context.Context, key client.ObjectKey) error {
	if s.site.frozenStorage.hits(key, s.modes) {
		return nil
	}

	var mode ramen.MaintenanceMode
	if err := s.Get(ctx, key, &mode); err != nil || mode.Status.ObservedGeneration == mode.Generation {
		return client.IgnoreNotFound(err)
	}

	mode.Status.State, mode.Status.ObservedGeneration = ramen.MModeStateCompleted, mode.Generation
	for _, name := range mode.Spec.Modes {
		setConditions(&mode.Status.Conditions, mode.Generation, condition(string(name)+"Activated", true, "Activated", ""))
	}

	return s.Status().Update(ctx, &mode)
}
