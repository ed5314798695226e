package console

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// completionTimeout bounds how long a tab key can hold up the shell.
const completionTimeout = 3 * time.Second

// Applications completes a command's one argument with the namespace's DRPCs, and any fixed words.
func (c *Connection) Applications(words ...string) cobra.CompletionFunc {
	complete := c.namesOf(ramen.GroupVersion.WithKind("DRPlacementControlList"), words...)

	return func(command *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}

		return complete(command, args, prefix)
	}
}

// Clusters completes a flag with the DRClusters.
func (c *Connection) Clusters() cobra.CompletionFunc {
	return c.namesOf(ramen.GroupVersion.WithKind("DRClusterList"))
}

// CompleteFlag attaches a completion to a flag that the command has.
func CompleteFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, complete))
}

func (c *Connection) completeFlags(command *cobra.Command) {
	CompleteFlag(command, "namespace", c.namesOf(corev1.SchemeGroupVersion.WithKind("NamespaceList")))
	CompleteFlag(command, "context", c.Contexts())
}

// Policies completes a flag with the DRPolicies.
func (c *Connection) Policies() cobra.CompletionFunc {
	return c.namesOf(ramen.GroupVersion.WithKind("DRPolicyList"))
}

// Contexts completes a flag with the kubeconfig's contexts.
func (c *Connection) Contexts() cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return startingWith(prefix, c.contexts())
	}
}

func (c *Connection) contexts() []string {
	config, _ := c.loader().RawConfig()

	return slices.Sorted(maps.Keys(config.Contexts))
}

// namesOf offers only the fixed words when the cluster cannot be read: a completion has nowhere to show an error.
func (c *Connection) namesOf(kind schema.GroupVersionKind, words ...string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
		defer cancel()

		var list metav1.PartialObjectMetadataList

		list.SetGroupVersionKind(kind)

		names := slices.Clone(words)

		if s, err := c.open(command, completionTimeout); err == nil && s.Client.List(ctx, &list, client.InNamespace(s.Namespace)) == nil {
			for i := range list.Items {
				names = append(names, list.Items[i].Name)
			}
		}

		return startingWith(prefix, names)
	}
}

func startingWith(prefix string, names []string) ([]string, cobra.ShellCompDirective) {
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })

	return names, cobra.ShellCompDirectiveNoFileComp
}
