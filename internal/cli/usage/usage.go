// Package usage is the command that sets a namespace's recorded snapshot usage beside the sum of its volumes.
package usage

import (
	"context"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/usage"
)

// NewCommand returns `drlatch usage`.
func NewCommand() *cobra.Command {
	var format console.Format

	command := &cobra.Command{
		Use:   "usage",
		Short: "Compare a namespace's recorded snapshot usage with its volumes",
		Long: `On a vSphere Supervisor, compare each snapshot StoragePolicyUsage of a
namespace with the sum of the volumes charged to it, and show each quota's
limit. It works with or without the quota component, and writes nothing.`,
		Example: "  drlatch usage -n shop",
		Args:    cobra.NoArgs,
	}
	format.AddFlag(command)
	console.Connect(command, func(ctx context.Context, s *console.Session, _ []string) error {
		statement, err := read(ctx, s)
		if err != nil {
			return err
		}

		return s.Print(format, statement, func() { printStatement(s.Printer, statement) })
	})

	return command
}

func read(ctx context.Context, s *console.Session) (usage.Statement, error) {
	versions, err := kube.RegisterCNS(s.Config, s.Client.Scheme())
	if err != nil {
		return usage.Statement{}, err
	}

	var (
		usages  cns.StoragePolicyUsageList
		quotas  cns.StoragePolicyQuotaList
		volumes cns.VolumeInfoList
	)

	err = s.Client.List(ctx, &usages, client.InNamespace(s.Namespace))
	if err == nil && versions.Quota != "" {
		err = s.Client.List(ctx, &quotas, client.InNamespace(s.Namespace))
	}

	if err == nil {
		// Volumes live in the driver's namespace, and no selector finds those of one tenant.
		err = s.Client.List(ctx, &volumes)
	}

	return usage.StatementOf(s.Namespace, volumes.Items, usages.Items, quotas.Items), err
}
