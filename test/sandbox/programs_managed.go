package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/template"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
)

const (
	workAgentNamespace = "open-cluster-management-agent"
	workAgentAccount   = "klusterlet-work-sa"
)

// installProgramCRDs adds what the real programs watch and the sandbox has no CRD of its own for.
func (c *Cluster) installProgramCRDs(ctx context.Context) error {
	programs, catalog := c.sandbox.programs, crdCatalog{}

	err := errors.Join(
		catalog.readAll(programs.OCMCheckout, "manifests/klusterlet/managed/*appliedmanifestworks.crd.yaml"),
		catalog.readAll(programs.RamenCheckout, "config/crd/bases/*_replicationgroup*.yaml", "config/crd/bases/*_protectedvolume*.yaml",
			"hack/test/*_volumegroupreplications.yaml", "hack/test/*_volumegroupreplicationcontents.yaml",
			"hack/test/*clusterclaims*.yaml", "hack/test/*serviceexports.yaml"))

	// Older releases neither have nor watch these.
	err = errors.Join(err, catalog.readAny(programs.RamenCheckout, "hack/test/csiaddonsnodes*.yaml", "hack/test/network-attachment*.yaml"))

	// Red Hat's releases watch group snapshots in an API group of their own, under the same kinds.
	openShift := crdCatalog{}

	err = errors.Join(err, openShift.readAny(programs.RamenCheckout, "hack/test/groupsnapshot.storage.openshift.io_*.yaml"))
	if err != nil {
		return err
	}

	// The checkout's copy of this one lacks the version that Ramen watches.
	catalog["VolumeGroupSnapshot"] = c.sandbox.CRD("VolumeGroupSnapshot")

	group, ctx := errgroup.WithContext(ctx)
	for _, crd := range slices.AppendSeq(slices.Collect(maps.Values(catalog)), maps.Values(openShift)) {
		group.Go(func() error { return c.InstallCRD(ctx, crd) })
	}

	return group.Wait()
}

// startPrograms starts Ramen's dr-cluster operator, and only then the work agent, which replaces its ConfigMap.
func (c *Cluster) startPrograms(ctx context.Context) (siteProcesses, error) {
	config := HubConfigMap(listenNowhere(RamenConfig()))

	config.Name = "ramen-dr-cluster-operator-config"
	if err := c.Create(ctx, config); err != nil {
		return nil, err
	}

	operator, err := c.startRamen(ctx, "dr-cluster", "config/dr-cluster/default")
	if err != nil {
		return nil, err
	}

	agent, err := c.startWorkAgent(ctx)
	if err != nil {
		return nil, err
	}

	c.sandbox.supervise(operator)
	c.sandbox.supervise(agent)

	return siteProcesses{operator, agent}, nil
}

func (c *Cluster) startWorkAgent(ctx context.Context) (*process, error) {
	s := c.sandbox

	err := errors.Join(c.EnsureNamespace(ctx, workAgentNamespace), s.Hub.EnsureNamespace(ctx, c.Name),
		c.grantFromTemplates(ctx, c.Name, "manifests/klusterlet/managed/klusterlet-work-*.yaml",
			"manifests/klusterlet/management/klusterlet-work-role*.yaml", "manifests/klusterlet/management/*-role-extension-apiserver.yaml"),
		s.Hub.grantFromTemplates(ctx, c.Name, "pkg/registration/hub/manifests/rbac/managedcluster-work-*.yaml"))
	if err != nil {
		return nil, err
	}

	own, err := c.kubeconfigOf(ctx, workAgentNamespace, workAgentAccount)
	if err != nil {
		return nil, err
	}

	hub, group := c.path("hub.kubeconfig"), "system:open-cluster-management:"+c.Name

	agent := s.Hub.ConfigAs(group+":agent", group, "system:open-cluster-management:managed-clusters")
	if err := writeKubeconfig(hub, hubName, agent); err != nil {
		return nil, err
	}

	address, err := s.host.address(ctx)
	if err != nil {
		return nil, err
	}

	return s.host.start(c.Name+"-work-agent", slices.Concat(s.serverEnv, []string{"TMPDIR=" + c.path()}), s.programs.WorkAgent, "agent",
		"--spoke-cluster-name="+c.Name, "--agent-id=agent", "--workload-source-driver=kube", "--workload-source-config="+hub,
		"--kubeconfig="+own, "--spoke-kubeconfig="+own, "--namespace="+workAgentNamespace, "--disable-leader-election", "--listen="+address)
}

// grantFromTemplates applies the RBAC in OCM's templates, filled in as for a default klusterlet.
func (c *Cluster) grantFromTemplates(ctx context.Context, managedCluster string, patterns ...string) error {
	files, err := glob(c.sandbox.programs.OCMCheckout, patterns...)
	if err != nil {
		return err
	}

	values := map[string]any{
		"KlusterletName": "klusterlet", "KlusterletNamespace": workAgentNamespace, "AgentNamespace": workAgentNamespace,
		"WorkServiceAccount": workAgentAccount, "ManagedClusterName": managedCluster, "Labels": map[string]string{},
	}

	var manifests bytes.Buffer

	for _, file := range files {
		parsed, err := template.ParseFiles(file)
		if err != nil {
			return err
		}

		manifests.WriteString("\n---\n")

		if err := parsed.Execute(&manifests, values); err != nil {
			return err
		}
	}

	return c.grant(ctx, &manifests)
}

// grant creates the ServiceAccounts and the RBAC among manifests, and nothing else.
func (c *Cluster) grant(ctx context.Context, manifests io.Reader) error {
	decoder := yaml.NewYAMLToJSONDecoder(manifests)

	for {
		obj := &unstructured.Unstructured{}

		err := decoder.Decode(&obj.Object)
		if errors.Is(err, io.EOF) {
			return nil
		}

		if err != nil {
			return fmt.Errorf("reading a checkout's RBAC: %w", err)
		}

		if obj.GetKind() != "ServiceAccount" && obj.GroupVersionKind().Group != "rbac.authorization.k8s.io" {
			continue
		}

		if err := c.EnsureCreated(ctx, obj); err != nil {
			return err
		}
	}
}

// kubeconfigOf writes a kubeconfig for a ServiceAccount, and returns its path.
func (c *Cluster) kubeconfigOf(ctx context.Context, namespace, account string) (string, error) {
	config, path := rest.CopyConfig(c.Config), c.path(account+".kubeconfig")

	var err error

	config.BearerToken, err = c.token(ctx, namespace, account)
	if err != nil {
		return "", err
	}

	return path, writeKubeconfig(path, c.Name, config)
}
