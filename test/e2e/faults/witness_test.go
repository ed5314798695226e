package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// witness sees every version of every VRG's work, in order, and notes each that breaks an invariant.
type witness struct {
	mu         sync.Mutex
	apps       map[string]*history
	violations []string
}

// history is what the witness knows of one application.
type history struct {
	// actions is how many the test has asked for, and failingOver whether the last one is an unfinished failover.
	actions     int
	failingOver bool
	schemes     map[string]string // by class
	orders      map[string]*order // by cluster
}

// order is the latest version of a cluster's work.
type order struct {
	uid   types.UID
	role  ramen.ReplicationState
	flips int
}

func (w *witness) expect(app string, note func(*history)) {
	w.mu.Lock()
	defer w.mu.Unlock()

	if w.apps[app] == nil {
		w.apps[app] = &history{schemes: map[string]string{}, orders: map[string]*order{}}
	}

	note(w.apps[app])
}

// run watches until the context ends. After an outage it lists again, and judges the list as one step.
func (w *witness) run(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		var list workv1.ManifestWorkList
		if sb.Hub.List(ctx, &list) != nil {
			continue
		}

		w.see(list.Items...)

		events, err := sb.Hub.Watch(ctx, &list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})
		if err != nil {
			continue
		}

		for event := range events.ResultChan() {
			if work, ok := event.Object.(*workv1.ManifestWork); ok {
				w.see(*work)
			}
		}
	}
}

func (w *witness) see(works ...workv1.ManifestWork) {
	w.mu.Lock()
	defer w.mu.Unlock()

	touched := map[string]*history{}

	for _, work := range works {
		var vrg ramen.VolumeReplicationGroup
		if !strings.HasSuffix(work.Name, "-vrg-mw") || json.Unmarshal(work.Spec.Workload.Manifests[0].Raw, &vrg) != nil {
			continue
		}

		if h := w.apps[vrg.Name]; h != nil {
			touched[vrg.Name] = h
			w.judgeSchemes(h, &vrg)
			w.judgeOrder(h, &work, &vrg)
		}
	}

	for app, h := range touched {
		primaries := 0

		for _, o := range h.orders {
			if o.role == ramen.Primary {
				primaries++
			}
		}

		if primaries > 1 && !h.failingOver {
			w.violate("%s has two primaries outside a failover", app)
		}
	}
}

func (w *witness) judgeSchemes(h *history, vrg *ramen.VolumeReplicationGroup) {
	now := map[string]string{}

	if vrg.Spec.Async != nil {
		for _, c := range vrg.Spec.Async.PeerClasses {
			now[c.StorageClassName] = fmt.Sprintf("native=%t offloaded=%t global=%t grouping=%t",
				c.ReplicationID != "", c.Offloaded, c.Global, c.Grouping)
		}
	}

	for class, was := range h.schemes {
		if now[class] != was {
			w.violate("%s: the scheme of %s went from %q to %q", vrg.Name, class, was, now[class])
		}
	}

	h.schemes = now
}

func (w *witness) judgeOrder(h *history, work *workv1.ManifestWork, vrg *ramen.VolumeReplicationGroup) {
	o := h.orders[work.Namespace]
	if o == nil {
		o = &order{uid: work.UID, role: vrg.Spec.ReplicationState}
		h.orders[work.Namespace] = o
	}

	if o.uid != work.UID {
		w.violate("%s: its work on %s was created a second time", vrg.Name, work.Namespace)
	}

	if o.role != vrg.Spec.ReplicationState {
		o.flips++
		if o.flips > h.actions {
			w.violate("%s: the role on %s changed %d times in %d actions", vrg.Name, work.Namespace, o.flips, h.actions)
		}
	}

	o.uid, o.role = work.UID, vrg.Spec.ReplicationState
}

func (w *witness) violate(format string, args ...any) {
	w.violations = append(w.violations, fmt.Sprintf(format, args...))
}

// hasSeenHome reports whether the witness has caught up with an application that has settled on a cluster.
func (w *witness) hasSeenHome(app, home string) (seen bool) {
	w.expect(app, func(h *history) {
		seen = len(h.orders) == 2
		for cluster, o := range h.orders {
			seen = seen && (o.role == ramen.Primary) == (cluster == home)
		}
	})

	return seen
}
