package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The kinds that each sort of cluster serves.
var (
	HubKinds = []string{
		"DRCluster", "DRPolicy", "DRPlacementControl", "DRRecord",
		"ManagedCluster", "ManifestWork", "Placement", "PlacementDecision", "ManagedClusterAddOn",
		"ManagedClusterView", "PlacementRule", "Policy", "PlacementBinding", "ApplicationSet",
	}
	ManagedKinds = []string{
		"VolumeReplicationGroup", "DRClusterConfig", "MaintenanceMode", "Recipe",
		"VolumeReplicationClass", "VolumeGroupReplicationClass", "VolumeSnapshotClass", "VolumeGroupSnapshotClass",
		"NetworkFence", "NetworkFenceClass", "OperatorGroup", "Subscription",
	}
	SupervisorKinds = []string{"CNSVolumeInfo", "StoragePolicyUsage", "StoragePolicyQuota"}

	// replicationKinds are added to a managed cluster's by Options.Volumes.
	replicationKinds = []string{
		"VolumeSnapshot", "VolumeReplication", "ReplicationSource", "ReplicationDestination", "BackupStorageLocation", "Backup", "Restore",
	}
	certManagerKinds = []string{"Issuer", "ClusterIssuer", "Certificate", "CertificateRequest"}
)

// With returns kinds and more.
func With(kinds []string, more ...string) []string { return slices.Concat(kinds, more) }

// Without returns kinds less those named.
func Without(kinds []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return slices.Contains(unwanted, kind) })
}

// crdFiles lists where CRDs lie: in each module's folder, these patterns.
var crdFiles = map[string][]string{
	"github.com/drlatch/drlatch": {"config/crd/*_*.yaml", "config/crd/managed/ramendr*.yaml", "test/sandbox/crds/*.yaml"},
	"open-cluster-management.io/api": {
		"work/v1/*_manifestworks.crd.yaml", "cluster/v1/*.crd.yaml", "cluster/v1beta1/*.crd.yaml",
		"addon/v1alpha1/*managedclusteraddons.crd.yaml",
	},
	"github.com/cert-manager/cert-manager": {"deploy/crds/cert-manager.io_*.yaml"},
}

type crdCatalog map[string]*apiextensionsv1.CustomResourceDefinition

// loadCRDs returns every CRD that the sandbox knows, by kind.
func loadCRDs(ctx context.Context) (crdCatalog, error) {
	catalog := crdCatalog{}

	for module, patterns := range crdFiles {
		dir, err := moduleDir(ctx, module)
		if err != nil {
			return nil, err
		}

		if err := catalog.readAll(dir, patterns...); err != nil {
			return nil, err
		}
	}

	return catalog, nil
}

func (catalog crdCatalog) readAll(dir string, patterns ...string) error {
	files, err := glob(dir, patterns...)
	if err != nil {
		return err
	}

	for _, file := range files {
		if err := catalog.read(file); err != nil {
			return fmt.Errorf("reading %s: %w", file, err)
		}
	}

	return nil
}

// readAny is readAll for patterns that may match nothing.
func (catalog crdCatalog) readAny(dir string, patterns ...string) error {
	return catalog.readAll(dir, slices.DeleteFunc(patterns, func(pattern string) bool {
		_, missing := glob(dir, pattern)

		return missing != nil
	})...)
}

// glob returns the files under dir that match the patterns, each of which must match one at least.
func glob(dir string, patterns ...string) ([]string, error) {
	var all []string

	for _, pattern := range patterns {
		files, err := filepath.Glob(filepath.Join(dir, pattern))
		if err != nil {
			return nil, err
		}

		if len(files) == 0 {
			return nil, fmt.Errorf("%s has no %s", dir, pattern)
		}

		all = append(all, files...)
	}

	return all, nil
}

func (catalog crdCatalog) read(file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}

	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(data))

	for {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := decoder.Decode(crd); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}

		for _, version := range crd.Spec.Versions {
			dropDescriptions(version.Schema.OpenAPIV3Schema)
		}

		catalog[crd.Spec.Names.Kind] = crd
	}
}

// dropDescriptions removes what is most of a CRD's size, and so of the time that it takes to install.
func dropDescriptions(s *apiextensionsv1.JSONSchemaProps) {
	if s == nil {
		return
	}

	s.Description = ""
	for name, property := range s.Properties {
		dropDescriptions(&property)
		s.Properties[name] = property
	}

	if s.Items != nil {
		dropDescriptions(s.Items.Schema)
	}
}

// makeStatusesAtomic has the API server record one manager for a whole status, and not one for each of its fields. Only
// server-side apply could tell, and only cert-manager applies a status, so its kinds are left alone. Benchmarks and real
// programs keep the objects' true sizes.
func (catalog crdCatalog) makeStatusesAtomic() {
	for _, crd := range catalog {
		for _, version := range crd.Spec.Versions {
			properties := version.Schema.OpenAPIV3Schema.Properties
			if status, found := properties["status"]; found && crd.Spec.Group != certmanagerv1.SchemeGroupVersion.Group {
				status.XMapType = new("atomic")
				properties["status"] = status
			}
		}
	}
}

// CRD returns a copy of the sandbox's definition of kind, for a test to alter and pass to InstallCRD.
// It is nil for an unknown kind.
func (s *Sandbox) CRD(kind string) *apiextensionsv1.CustomResourceDefinition {
	return s.crds[kind].DeepCopy()
}

// InstallCRDs makes the cluster serve kinds, which are any of HubKinds, ManagedKinds and SupervisorKinds.
func (c *Cluster) InstallCRDs(ctx context.Context, kinds ...string) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, kind := range kinds {
		group.Go(func() error {
			crd := c.sandbox.CRD(kind)
			if crd == nil {
				return fmt.Errorf("the sandbox has no CRD for kind %q", kind)
			}

			return c.InstallCRD(ctx, crd)
		})
	}

	return group.Wait()
}

// InstallCRD creates crd unless it exists, and waits until it is served.
func (c *Cluster) InstallCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	if err := c.EnsureCreated(ctx, crd); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	if err := Wait(ctx, func() error { return c.backdate(ctx, crd) }); err != nil {
		return fmt.Errorf("installing %s on %s: %w", crd.Name, c.Name, err)
	}

	discoverer, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}

	return Wait(ctx, func() error { return discovered(discoverer, crd) })
}

// backdate makes an established CRD look old. For a CRD's first five seconds the API server delays every
// create by two, for the sake of peers that the sandbox does not have.
func (c *Cluster) backdate(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	if err := c.Get(ctx, client.ObjectKeyFromObject(crd), crd); err != nil {
		return err
	}

	if !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return errors.New("not established")
	}

	apihelpers.FindCRDCondition(crd, apiextensionsv1.Established).LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Minute))

	return c.Status().Update(ctx, crd)
}

func discovered(discoverer *discovery.DiscoveryClient, crd *apiextensionsv1.CustomResourceDefinition) error {
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}

		groupVersion := schema.GroupVersion{Group: crd.Spec.Group, Version: version.Name}.String()

		list, err := discoverer.ServerResourcesForGroupVersion(groupVersion)
		if err != nil {
			return err
		}

		if !slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == crd.Spec.Names.Plural }) {
			return fmt.Errorf("%s does not list %s", groupVersion, crd.Spec.Names.Plural)
		}
	}

	return nil
}
