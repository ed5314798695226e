package console

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
)

// RamenNamespace returns the command's --ramen-namespace if that was given, and otherwise the one namespace that holds
// Ramen's config. It is ramen-system where that is among several, and for a user who may not look.
func (s *Session) RamenNamespace(ctx context.Context) (string, error) {
	if flag := s.command.Flag("ramen-namespace"); flag != nil && flag.Changed {
		return flag.Value.String(), nil
	}

	switch found, err := s.RamenNamespaces(ctx); {
	case err != nil && !apierrors.IsForbidden(err):
		return "", err
	case len(found) == 0 || slices.Contains(found, wire.DefaultRamenNamespace):
		return wire.DefaultRamenNamespace, nil
	case len(found) == 1:
		return found[0], nil
	default:
		return "", fmt.Errorf("the namespaces %s each hold a config of Ramen's: choose one with --ramen-namespace", strings.Join(found, " and "))
	}
}

// RamenNamespaces returns the namespaces that hold a hub's config or, if there is none, a managed cluster's. A hub that
// manages itself has both.
func (s *Session) RamenNamespaces(ctx context.Context) ([]string, error) {
	for _, name := range []string{wire.HubConfigMap, wire.ClusterConfigMap} {
		if found, err := s.NamespacesWith(ctx, corev1.SchemeGroupVersion.String(), "ConfigMap", name); len(found) > 0 || err != nil {
			return found, err
		}
	}

	return nil, nil
}

// NamespacesWith returns, sorted, the namespaces that hold an object of this kind and name.
func (s *Session) NamespacesWith(ctx context.Context, apiVersion, kind, name string) ([]string, error) {
	list := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind + "List"}}
	if err := s.Client.List(ctx, &list, client.MatchingFields{metav1.ObjectNameField: name}); err != nil {
		return nil, fmt.Errorf("looking for %s %s: %w", kind, name, err)
	}

	namespaces := make([]string, len(list.Items))
	for i := range list.Items {
		namespaces[i] = list.Items[i].Namespace
	}

	slices.Sort(namespaces)

	return namespaces, nil
}
