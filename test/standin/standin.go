// Package standin holds stand-ins for the programs that drlatch talks to through API servers: Open Cluster
// Management's work, view and policy agents, Ramen's dr-cluster operator, the storage system, an application
// deployer, and the few controllers of Kubernetes that a bare API server lacks.
//
// They run in process against real API servers and report what the real programs are documented to report.
// They import nothing of the product, so that a wrong name there cannot pass a test.
//
// With Options.Volumes, volumes hold data. Stand-ins for a CSI driver, csi-addons, VolSync, Velero and the kubelet
// then run too, beneath either the stand-in operator or Ramen's own.
package standin

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/drlatch/drlatch/test/standin/volumes"
)

// Options says where the stand-ins run. The configs are an administrator's, and the CRDs are installed already.
type Options struct {
	Hub      *rest.Config
	Clusters map[string]*rest.Config
	// RamenNamespace is where the dr-cluster operator reads its RamenConfig. The default is ramen-system.
	RamenNamespace string
	Log            logr.Logger

	// Volumes, if set, is the data of the two clusters. Each must then run a real kube-controller-manager.
	Volumes *volumes.Storage
	// Programs holds, by cluster, a real work agent and dr-cluster operator that take their stand-ins' places.
	Programs map[string]Programs
	// ViewInterval, if set, makes views show a change only in rounds that are that far apart.
	ViewInterval time.Duration
	// Paced gives the agents their real intervals and limits, and makes the storage take its time. It outranks ViewInterval.
	Paced bool
}

// Programs is the real programs of one site, which stop and go on with it.
type Programs interface {
	Pause()
	Resume()
}

// Fleet is the running stand-ins of a hub and its managed clusters.
type Fleet struct {
	crew  *crew
	sites map[string]*Site
}

// Start registers each cluster with the hub and runs the stand-ins until Stop. The context bounds only the start.
func Start(ctx context.Context, opts Options) (*Fleet, error) {
	if opts.RamenNamespace == "" {
		opts.RamenNamespace = "ramen-system"
	}

	f := &Fleet{crew: newCrew(context.WithoutCancel(ctx), opts.Log), sites: map[string]*Site{}}
	defer context.AfterFunc(ctx, f.crew.cancel)()

	if err := f.start(ctx, opts); err != nil {
		f.Stop()

		return nil, fmt.Errorf("starting the stand-ins: %w", err)
	}

	return f, nil
}

func (f *Fleet) start(ctx context.Context, opts Options) error {
	if len(opts.Clusters) == 0 {
		return nil
	}

	hub, err := connect(f.crew, opts.Hub)
	if err != nil {
		return err
	}

	if err := serveWorkWebhook(f.crew, hub); err != nil {
		return err
	}

	if err := startPropagator(f.crew, hub); err != nil {
		return err
	}

	for name := range opts.Clusters {
		site, err := newSite(ctx, f.crew, name, hub, opts)
		if err != nil {
			return fmt.Errorf("cluster %s: %w", name, err)
		}

		f.sites[name] = site
	}

	if len(opts.Programs) > 0 {
		if err := f.gateFeedback(hub); err != nil {
			return err
		}
	}

	for name, site := range f.sites {
		if opts.Volumes != nil {
			site.peer = f.sites[opts.Volumes.Peer(name)]
		}

		if err := site.Reconnect(ctx); err != nil {
			return fmt.Errorf("cluster %s: %w", name, err)
		}
	}

	for name, site := range f.sites {
		if !hub.cache.WaitForCacheSync(ctx) || !site.managed.cache.WaitForCacheSync(ctx) {
			return fmt.Errorf("cluster %s: the caches did not fill", name)
		}
	}

	if opts.Volumes != nil {
		f.crew.running.Go(func() { wait.Until(opts.Volumes.Write, writeInterval, f.crew.ctx.Done()) })
	}

	return nil
}

// Site returns the stand-ins of one managed cluster, or nil if there is no such cluster.
func (f *Fleet) Site(name string) *Site { return f.sites[name] }

// Stop ends every stand-in and waits for it.
func (f *Fleet) Stop() {
	for _, site := range f.sites {
		site.Freeze()
	}

	f.crew.stop()
}
