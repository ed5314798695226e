package webhooks

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync"

	"github.com/go-logr/logr"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/rules"
)

// inventorySyncer keeps an inventory in step with the manager's caches, for whichever kinds the cluster serves.
type inventorySyncer struct {
	manager   manager.Manager
	log       logr.Logger
	inventory *rules.Inventory
	// newKind is signalled by a write to a kind whose CRD was installed after we started.
	newKind chan struct{}

	lock    sync.RWMutex
	watches map[string]toolscache.ResourceEventHandlerRegistration
}

func newInventorySyncer(mgr manager.Manager, ramenNamespace string) *inventorySyncer {
	return &inventorySyncer{
		manager:   mgr,
		log:       mgr.GetLogger().WithName("webhooks"),
		inventory: rules.NewInventory(ramenNamespace),
		newKind:   make(chan struct{}, 1),
		watches:   map[string]toolscache.ResourceEventHandlerRegistration{},
	}
}

// inventoryFor returns nil while the inventory is incomplete, since the rules would take an unsynced object for absent.
func (s *inventorySyncer) inventoryFor(kind string) *rules.Inventory {
	s.lock.RLock()
	defer s.lock.RUnlock()

	if s.watches[kind] == nil {
		select {
		case s.newKind <- struct{}{}:
		default:
		}

		return nil
	}

	for _, watch := range s.watches {
		if !watch.HasSynced() {
			return nil
		}
	}

	return s.inventory
}

// NeedLeaderElection is false: every replica answers requests.
func (s *inventorySyncer) NeedLeaderElection() bool { return false }

// Start watches each kind whose CRD is installed later.
func (s *inventorySyncer) Start(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.newKind:
			if err := s.watchServedKinds(ctx); err != nil {
				s.log.Error(err, "Could not watch a kind that has appeared")
			}
		}
	}
}

// watchServedKinds is never run twice at once. It publishes its new watches together, so that no rule sees only some.
func (s *inventorySyncer) watchServedKinds(ctx context.Context) error {
	watches := maps.Clone(s.watches)

	defer func() {
		s.lock.Lock()
		defer s.lock.Unlock()

		s.watches = watches
	}()

	for _, kind := range rules.Kinds() {
		if kind.FilesOnly || watches[kind.Kind] != nil {
			continue
		}

		object := s.exampleOf(kind)

		served, err := kube.Serves(s.manager.GetClient(), object)
		if err != nil {
			return err
		}

		if !served {
			continue
		}

		watch, err := s.watch(ctx, kind.Kind, object)
		if err != nil {
			return fmt.Errorf("watching %s: %w", kind.Kind, err)
		}

		watches[kind.Kind] = watch
	}

	return nil
}

// exampleOf returns a typed object where it can, so as to share the reconcilers' informers. VRGs are unstructured: no
// reconciler watches them, and in a typed informer one VRG that does not decode would hide all the others.
func (s *inventorySyncer) exampleOf(kind rules.Kind) client.Object {
	typed, _ := s.manager.GetScheme().New(kind.GroupVersionKind)
	if object, known := typed.(client.Object); known && kind.Kind != rules.KindVRG {
		return object
	}

	return kube.NewUnstructured(kind.GroupVersionKind)
}

func (s *inventorySyncer) watch(
	ctx context.Context, kind string, example client.Object,
) (toolscache.ResourceEventHandlerRegistration, error) {
	informer, err := s.manager.GetCache().GetInformer(ctx, example, cache.BlockUntilSynced(false))
	if err != nil {
		return nil, err
	}

	return informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { s.put(kind, nil, object) },
		UpdateFunc: func(before, after any) { s.put(kind, before, after) },
		DeleteFunc: func(object any) {
			if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
				s.inventory.Remove(rules.Key{Kind: kind, Namespace: name.Namespace, Name: name.Name})
			}
		},
	})
}

func (s *inventorySyncer) put(kind string, before, after any) {
	old, _ := before.(client.Object)

	object, ok := after.(client.Object)
	if !ok || !relevantUpdate(kind, old, object) {
		return
	}

	key := rules.Key{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}

	raw, err := json.Marshal(object)
	if err != nil {
		s.log.Error(err, "Could not read an object", "object", key.String())

		return
	}

	s.inventory.Put(key, raw)
}

// relevantUpdate leaves out the status updates that are most of a busy hub's events.
func relevantUpdate(kind string, before, after client.Object) bool {
	if classView, isView := after.(*view.ManagedClusterView); isView {
		return rules.ReadsView(classView.Spec.Scope)
	}

	if before == nil || kind != rules.KindWork && kind != rules.KindDRPC && kind != rules.KindPlacement {
		return true
	}

	// The start of a deletion raises the generation too.
	return before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() ||
		!maps.Equal(before.GetAnnotations(), after.GetAnnotations())
}
