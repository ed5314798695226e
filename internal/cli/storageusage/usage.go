// Package storageusage is the command that sets a namespace's recorded snapshot usage beside the sum of its volumes.
package storageusage

import (
	"context"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/usage"
)

const (
	withoutVolumes = "These are the recorded figures. Left out, since you may not read CNSVolumeInfos: the volumes, and whether they add up."
	withoutPVCs    = "Left out, since you may not read PersistentVolumes: the names of the volumes' PVCs."
)

// statement is a namespace's, with what the user may not read of it.
type statement struct {
	usage.Statement

	LeftOut string `json:"leftOut,omitempty"`
}

// NewCommand returns `drlatch usage`.
func NewCommand() *cobra.Command {
	var (
		format console.Format
		all    bool
	)

	command := &cobra.Command{
		Use:   "usage",
		Short: "Compare recorded snapshot usage with the volumes",
		Long: `On a vSphere Supervisor, compare each snapshot StoragePolicyUsage of a
namespace with the sum of the volumes charged to it, and show each quota's
limit. It works with or without the quota component, and writes nothing.`,
		Example: "  drlatch usage -n shop\n  drlatch usage -A",
		Args:    cobra.NoArgs,
	}
	command.Flags().BoolVarP(&all, "all-namespaces", "A", false, "show every namespace")
	format.AddFlag(command)
	console.Connect(command, func(ctx context.Context, s *console.Session, _ []string) error {
		if all {
			s.Namespace = ""
		}

		found, err := read(ctx, s)
		if err != nil {
			return err
		}

		if all {
			statements := found.statements()

			return s.Print(format, map[string][]statement{"items": statements}, func() { printAll(s.Printer, statements) })
		}

		one := found.statementOf(s.Namespace)

		return s.Print(format, one, func() { printOne(s.Printer, one) })
	})

	return command
}

// books are a Supervisor's objects, by the namespace that they are charged to.
type books struct {
	usages  map[string][]cns.StoragePolicyUsage
	quotas  map[string][]cns.StoragePolicyQuota
	volumes map[string][]cns.VolumeInfo
	// pvcs names the claim of each volume.
	pvcs    map[string]string
	leftOut string
}

func read(ctx context.Context, s *console.Session) (*books, error) {
	versions, err := kube.RegisterCNS(s.Config, s.Client.Scheme())
	if err != nil {
		return nil, err
	}

	var (
		usages cns.StoragePolicyUsageList
		quotas cns.StoragePolicyQuotaList
	)

	err = s.Client.List(ctx, &usages, client.InNamespace(s.Namespace))
	if err == nil && versions.Quota != "" {
		err = s.Client.List(ctx, &quotas, client.InNamespace(s.Namespace))
	}

	if err != nil {
		return nil, err
	}

	b := &books{
		usages: groupBy(usages.Items, (*cns.StoragePolicyUsage).GetNamespace),
		quotas: groupBy(quotas.Items, (*cns.StoragePolicyQuota).GetNamespace),
	}

	return b, b.readVolumes(ctx, s.Client)
}

// readVolumes lists them all: they live in the driver's namespace, and no selector finds those of one tenant.
func (b *books) readVolumes(ctx context.Context, c client.Reader) error {
	var (
		volumes cns.VolumeInfoList
		pvs     corev1.PersistentVolumeList
	)

	leftOut, err := withoutVolumes, c.List(ctx, &volumes)
	if err == nil {
		leftOut, err = withoutPVCs, c.List(ctx, &pvs)
	}

	if apierrors.IsForbidden(err) {
		b.leftOut, err = leftOut, nil
	}

	claims := map[string]string{}

	for i := range pvs.Items {
		if spec := &pvs.Items[i].Spec; spec.CSI != nil && spec.ClaimRef != nil {
			claims[spec.CSI.VolumeHandle] = spec.ClaimRef.Name
		}
	}

	b.volumes, b.pvcs = groupBy(volumes.Items, func(volume *cns.VolumeInfo) string { return volume.Spec.Namespace }), map[string]string{}
	for i := range volumes.Items {
		b.pvcs[volumes.Items[i].Name] = claims[volumes.Items[i].Spec.VolumeID]
	}

	return err
}

func groupBy[T any](items []T, key func(*T) string) map[string][]T {
	groups := map[string][]T{}
	for i := range items {
		groups[key(&items[i])] = append(groups[key(&items[i])], items[i])
	}

	return groups
}

// statements returns that of each namespace which has a snapshot usage or a quota, or should have.
func (b *books) statements() []statement {
	names := sets.KeySet(b.usages).Union(sets.KeySet(b.quotas)).Union(sets.KeySet(b.volumes))
	statements := []statement{}

	for _, name := range sets.List(names) {
		if found := b.statementOf(name); len(found.Lines)+len(found.Budgets) > 0 {
			statements = append(statements, found)
		}
	}

	return statements
}

func (b *books) statementOf(namespace string) statement {
	found := statement{usage.StatementOf(namespace, b.volumes[namespace], b.usages[namespace], b.quotas[namespace]), b.leftOut}

	for i := range found.Lines {
		line := &found.Lines[i]

		// Volumes that cannot be seen do not add up to nothing.
		if b.leftOut == withoutVolumes {
			line.Recomputed, line.Drift, line.Unchecked = 0, usage.Drift{}, true
		}

		for j := range line.Volumes {
			line.Volumes[j].PVC = b.pvcs[line.Volumes[j].Volume]
		}
	}

	return found
}
