// Package unprotected is the command that finds the PVCs which no VRG protects.
package unprotected

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/cli/managed"
	"github.com/drlatch/drlatch/internal/readiness"
)

type options struct {
	contexts []string
	check    bool
	format   console.Format
}

// NewCommand returns `drlatch unprotected`.
func NewCommand() *cobra.Command {
	o := &options{}
	command := &cobra.Command{
		Use:   "unprotected --contexts A,B",
		Short: "List the PVCs that nothing protects, and how to protect them",
		Long: `List the PVCs on managed clusters that no VRG protects, why, and the command
that would. The current context is the hub's. System namespaces are left out,
and so is a namespace or a PVC with any text in the annotation
` + wire.AnnotationUnprotectedReason + `. Nothing is written.`,
		Example: "  drlatch unprotected --contexts east,west\n  drlatch unprotected --contexts east,west --check -o json",
		Args:    cobra.NoArgs,
	}

	command.Flags().StringSliceVar(&o.contexts, "contexts", nil, "contexts of the managed clusters")
	command.Flags().BoolVar(&o.check, "check", false, "exit 1 if anything is listed")
	o.format.AddFlag(command)
	console.CompleteFlag(command, "contexts", console.Connect(command, o.run).Contexts())
	command.Flag("namespace").Usage = "look in this namespace only (default: all)"

	return command
}

func (o *options) run(ctx context.Context, s *console.Session, _ []string) error {
	if len(o.contexts) == 0 {
		return errors.New("name the managed clusters' contexts with --contexts")
	}

	var policies ramen.DRPolicyList
	if err := s.Client.List(ctx, &policies); err != nil {
		return err
	}

	drpcs, err := readiness.ListDRPCs(ctx, s.Client)
	if err != nil {
		return err
	}

	var only string
	if s.Given("namespace") {
		only = s.Namespace
	}

	scans, err := managed.Read(ctx, s, o.contexts, func(ctx context.Context, cluster managed.Cluster) (*scan, error) {
		v := &scan{cluster: cluster, hub: s, policies: policies.Items, drpcs: drpcs}

		return v, v.read(ctx, only)
	})
	if err != nil {
		return err
	}

	if only != "" && !slices.ContainsFunc(scans, func(v *scan) bool { return v.hasNamespace(only) }) {
		return fmt.Errorf("none of these clusters has a namespace %q", only)
	}

	found := report{Items: []namespace{}}
	for _, v := range scans {
		v.addTo(&found)
	}

	if err := s.Print(o.format, found, func() { found.print(s.Printer) }); err != nil || !o.check || len(found.Items) == 0 {
		return err
	}

	return fmt.Errorf("unprotected: %s", console.Count(found.Unprotected, "PVC"))
}

func (v *scan) read(ctx context.Context, only string) (err error) {
	var (
		namespaces corev1.NamespaceList
		vrgs       ramen.VolumeReplicationGroupList
	)

	v.pvcs, err = v.cluster.PVCs(ctx, only)
	if err != nil {
		return err
	}

	if err := v.cluster.Client.List(ctx, &namespaces); err != nil {
		return err
	}

	// A cluster without Ramen protects nothing. A discovered application's VRG is in another namespace than its PVCs.
	if err := v.cluster.Client.List(ctx, &vrgs); err != nil && !meta.IsNoMatchError(err) {
		return err
	}

	v.namespaces, v.vrgs = namespaces.Items, vrgs.Items

	return nil
}
