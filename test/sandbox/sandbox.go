// Package sandbox runs drlatch as it ships, against real Kubernetes API servers on loopback, with no container engine.
//
// The API servers, etcd, kubectl, cert-manager's controllers and the drlatch binary are real. This package stands
// in for the kubelet, the webhook's Service and S3; package standin does for OCM's agents and Ramen's dr-cluster
// operator. Options.Volumes puts data in the volumes, and Options.Programs runs the real work agent and operator.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/test/standin"
	"github.com/drlatch/drlatch/test/standin/volumes"
)

const (
	// Admin is the user of every cluster's client and kubeconfig. It is in system:masters.
	Admin = "admin"
	// OperatorUser is the user that drlatch runs as.
	OperatorUser = "system:serviceaccount:" + wire.Namespace + ":" + deploymentName
	// RamenNamespace exists on every cluster.
	RamenNamespace = wire.DefaultRamenNamespace
)

// Scheme is what the clusters' clients know. Add to it only before Start.
var Scheme = func() *runtime.Scheme {
	scheme := kube.NewScheme()
	more := runtime.NewSchemeBuilder(apiextensionsv1.AddToScheme, certmanagerv1.AddToScheme, addonv1alpha1.Install)
	utilruntime.Must(more.AddToScheme(scheme))

	return scheme
}()

// Options says what to start. The zero value is a hub alone.
type Options struct {
	// Clusters names the managed clusters.
	Clusters []string
	// HubKinds and ManagedKinds replace the package's lists of the same names, unless nil.
	HubKinds, ManagedKinds []string
	// Progress is told of slow first-time work, and of an API server that crashed while it was set up. The default is standard error.
	Progress io.Writer
	// Volumes makes the volumes of two managed clusters hold data, and runs kube-controller-manager on every cluster.
	Volumes bool
	// Programs, if set, run in place of the stand-in work agent and dr-cluster operator. They need Volumes.
	Programs *Programs
	// Paced makes the stand-in agents and storage as slow as real ones.
	Paced bool
}

// Sandbox is a running hub and its managed clusters.
type Sandbox struct {
	Hub      *Cluster
	Clusters []*Cluster
	// Root is the checkout, Assets holds kubectl and the servers, and Binary is drlatch.
	Root, Assets, Binary string
	// Dir holds all state, and Logs a file per process. Both go when the sandbox stops.
	Dir, Logs string
	// Volumes is the data in the managed clusters' volumes, if Options.Volumes is set.
	Volumes *volumes.Storage

	programs *Programs
	host     *host
	crds     crdCatalog
	log      logr.Logger
	// serverEnv tunes the Go runtime of etcd and the API servers.
	serverEnv []string

	// background runs a function in this process until the sandbox stops.
	background func(func(context.Context) error) error

	mu        sync.Mutex
	cleanups  []func()
	operators []*Operator
	failures  []error
}

// Start brings up the clusters with their CRDs and stand-ins. It installs no overlay: see Cluster.Install.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	if options.Volumes && len(options.Clusters) != 2 || options.Programs != nil && !options.Volumes {
		return nil, errors.New("real programs need volumes, and volumes need two managed clusters")
	}

	options.Progress = cmp.Or[io.Writer](options.Progress, os.Stderr)

	host, err := newHost()
	if err != nil {
		return nil, err
	}

	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))

	s := &Sandbox{Dir: host.dir, Logs: host.logs, host: host, serverEnv: serverEnv(options), programs: options.Programs}
	if options.Volumes {
		s.Volumes = volumes.New(options.Clusters[0], options.Clusters[1])
	}

	s.background = func(do func(context.Context) error) error { return do(lifetime) }
	s.onStop(cancel)

	if err := s.start(ctx, options); err != nil {
		return nil, errors.Join(err, s.Stop())
	}

	return s, nil
}

func (s *Sandbox) start(ctx context.Context, options Options) (err error) {
	if err := s.captureLogs(); err != nil {
		return err
	}

	s.Root, err = Root(ctx)
	if err != nil {
		return err
	}

	s.Assets, err = Assets(ctx, options.Progress)
	if err != nil {
		return err
	}
	// Built first, so that code that does not compile costs no control plane.
	s.Binary, err = Binary(ctx)
	if err != nil {
		return err
	}

	s.crds, err = loadCRDs(ctx)
	if err != nil {
		return err
	}

	if len(options.Clusters) > 0 && !options.Paced && s.programs == nil {
		s.crds.makeStatusesAtomic()
	}

	if s.programs != nil {
		// The hub keeps the CRDs that drlatch ships.
		err := s.crds.readAll(filepath.Join(s.programs.RamenCheckout, "config", "crd", "bases"),
			"*_volumereplicationgroups.yaml", "*_drclusterconfigs.yaml", "*_maintenancemodes.yaml")
		if err != nil {
			return err
		}
	}

	etcd, err := s.startEtcd(ctx)
	if err != nil {
		return err
	}

	if err := s.startClusters(ctx, etcd, options); err != nil {
		return err
	}

	if s.Volumes != nil {
		if err := s.startControllerManagers(ctx, options.Progress); err != nil {
			return err
		}
	}

	return s.startStandins(ctx, options.Paced)
}

func (s *Sandbox) startStandins(ctx context.Context, paced bool) error {
	options := standin.Options{
		Hub: s.Hub.Config, Clusters: map[string]*rest.Config{}, Log: s.log.WithName("standin"),
		Volumes: s.Volumes, Programs: map[string]standin.Programs{}, Paced: paced,
	}
	for _, cluster := range s.Clusters {
		options.Clusters[cluster.Name] = cluster.Config
		// Velero's installation would have made it.
		if err := cluster.EnsureNamespace(ctx, VeleroNamespace); err != nil {
			return err
		}

		if s.programs != nil {
			programs, err := cluster.startPrograms(ctx)
			if err != nil {
				return fmt.Errorf("starting the real programs on %s: %w", cluster.Name, err)
			}

			options.Programs[cluster.Name], options.ViewInterval = programs, realViewInterval
		}
	}

	fleet, err := standin.Start(ctx, options)
	if err != nil {
		return err
	}

	s.onStop(fleet.Stop)

	for _, cluster := range s.Clusters {
		cluster.Site = fleet.Site(cluster.Name)
	}

	return nil
}

func (s *Sandbox) startClusters(ctx context.Context, etcd string, options Options) error {
	group, ctx := errgroup.WithContext(ctx)
	start := func(name string, kinds, fallback []string) *Cluster {
		if kinds == nil {
			kinds = fallback
		}

		if options.Volumes && slices.Contains(options.Clusters, name) {
			kinds = With(kinds, replicationKinds...)
		}

		cluster := &Cluster{Name: name, sandbox: s}

		group.Go(func() error { return cluster.start(ctx, etcd, kinds, options.Progress) })

		return cluster
	}

	s.Hub = start(hubName, options.HubKinds, HubKinds)
	for _, name := range options.Clusters {
		cluster := start(name, options.ManagedKinds, ManagedKinds)
		s.Clusters = append(s.Clusters, cluster)

		group.Go(func() (err error) {
			cluster.S3, err = s.NewStore(ctx, "s3-"+name)

			return err
		})
	}

	return group.Wait()
}

// captureLogs sends the logs of everything that runs in this process to a file.
func (s *Sandbox) captureLogs() error {
	file, err := os.Create(filepath.Join(s.Logs, "sandbox.log"))
	if err != nil {
		return err
	}

	s.log = zap.New(zap.WriteTo(file), zap.ConsoleEncoder())
	ctrl.SetLogger(s.log)
	klog.SetLogger(s.log)

	return nil
}

// Cluster returns the managed cluster of that name, or nil.
func (s *Sandbox) Cluster(name string) *Cluster {
	for _, cluster := range s.Clusters {
		if cluster.Name == name {
			return cluster
		}
	}

	return nil
}

// run starts a goroutine that should last as long as the sandbox. An early end is a failure of the run.
func (s *Sandbox) run(name string, do func(context.Context) error) {
	go func() {
		err := s.background(func(ctx context.Context) error {
			if err := do(ctx); ctx.Err() == nil {
				return err
			}

			return nil
		})
		if err != nil {
			s.mu.Lock()
			defer s.mu.Unlock()

			s.failures = append(s.failures, fmt.Errorf("%s: %w", name, err))
		}
	}()
}

// supervise makes it a failure of the run if a process ends without being killed by the sandbox.
func (s *Sandbox) supervise(p *process) {
	s.run(p.name, func(ctx context.Context) error {
		select {
		case <-ctx.Done():
			return nil
		case <-p.exited:
			if p.killed.Load() {
				return nil
			}

			return p.ended()
		}
	})
}

func (s *Sandbox) onStop(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.cleanups = append(s.cleanups, cleanup)
}

// Check reports what must never happen in a run: the operator being denied a permission, panicking or racing,
// or a part of the sandbox failing.
func (s *Sandbox) Check() error {
	s.mu.Lock()
	errs, operators := slices.Clone(s.failures), slices.Clone(s.operators)
	s.mu.Unlock()

	for _, operator := range operators {
		errs = append(errs, operator.Check())
	}

	return errors.Join(errs...)
}

// Stop ends every process and removes all state.
func (s *Sandbox) Stop() error {
	s.mu.Lock()
	cleanups := s.cleanups
	s.cleanups = nil
	s.mu.Unlock()

	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}

	return s.host.close()
}
