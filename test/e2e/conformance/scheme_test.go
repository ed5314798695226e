package conformance_test

import (
	"context"
	"fmt"
	"sync"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/test/sandbox"
)

// schemes sees every version of every VRG on both clusters, and notes a class that changes its scheme.
var schemes = &schemeWatch{first: map[classOf]string{}, changed: map[client.ObjectKey]error{}}

type schemeWatch struct {
	mu      sync.Mutex
	first   map[classOf]string
	changed map[client.ObjectKey]error
}

type classOf struct {
	vrg   client.ObjectKey
	class string
}

func schemesOf(classes []ramen.PeerClass) map[string]string {
	byClass := map[string]string{}
	for _, class := range classes {
		byClass[class.StorageClassName] = "VolSync"
		if class.ReplicationID != "" {
			byClass[class.StorageClassName] = "native"
		}
	}

	return byClass
}

func watchSchemes(ctx context.Context, cluster *sandbox.Cluster) error {
	informer, err := cached[cluster].GetInformer(ctx, &ramen.VolumeReplicationGroup{})
	if err != nil {
		return err
	}

	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: schemes.see, UpdateFunc: func(_, vrg any) { schemes.see(vrg) },
	})

	return err
}

func (w *schemeWatch) see(obj any) {
	vrg, ok := obj.(*ramen.VolumeReplicationGroup)
	if !ok || vrg.Spec.Async == nil {
		return
	}

	w.mu.Lock()
	defer w.mu.Unlock()

	key := client.ObjectKeyFromObject(vrg)
	for class, scheme := range schemesOf(vrg.Spec.Async.PeerClasses) {
		switch first := w.first[classOf{key, class}]; {
		case first == "":
			w.first[classOf{key, class}] = scheme
		case first != scheme:
			w.changed[key] = fmt.Errorf("class %s changed from %s to %s", class, first, scheme)
		}
	}
}

func (w *schemeWatch) violation(vrg client.ObjectKey) error {
	w.mu.Lock()
	defer w.mu.Unlock()

	return w.changed[vrg]
}
