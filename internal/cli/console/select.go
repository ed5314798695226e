package console

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/drlatch/drlatch/internal/readiness"
)

// Selector holds the flags that choose applications, as kubectl's choose objects.
type Selector struct {
	Labels        string
	AllNamespaces bool
}

// AddFlags gives the command -l and -A.
func (f *Selector) AddFlags(command *cobra.Command) {
	command.Flags().StringVarP(&f.Labels, "selector", "l", "", "choose applications by their DRPCs' labels")
	command.Flags().BoolVarP(&f.AllNamespaces, "all-namespaces", "A", false, "choose from every namespace")
}

// Select returns what the flags and the command's argument, if it has one, choose.
func (f *Selector) Select(s *Session, args []string) (readiness.Selection, error) {
	selection := readiness.Selection{Namespace: s.Namespace}

	switch {
	case len(args) > 0 && f.AllNamespaces:
		return selection, errors.New("an application is named within one namespace: use -n, not -A")
	case len(args) > 0 && f.Labels != "":
		return selection, errors.New("name an application or give -l, not both")
	case len(args) > 0:
		// A script's unset variable must not choose every application.
		selection.Name = strings.TrimPrefix(args[0], "drpc/")
		if selection.Name == "" {
			return selection, errors.New("the application's name is empty")
		}
	case f.AllNamespaces:
		selection.Namespace = ""
	}

	selector, err := labels.Parse(f.Labels)
	if err != nil {
		return selection, fmt.Errorf("reading -l: %w", err)
	}

	if f.Labels != "" && selector.Empty() {
		return selection, errors.New("-l is blank")
	}

	selection.Labels = selector

	return selection, nil
}

// NoneSelected words an empty selection.
func (f *Selector) NoneSelected(s *Session) string {
	what := "is protected"
	if f.Labels != "" {
		what = "matches " + f.Labels
	}

	if f.AllNamespaces {
		return fmt.Sprintf("No application %s on this hub.", what)
	}

	return fmt.Sprintf("No application %s in namespace %s. -A looks in every namespace.", what, s.Namespace)
}

// Applications reads the hub for what Select chooses. Choosing none is an error.
func (f *Selector) Applications(ctx context.Context, s *Session, args []string) ([]*readiness.Application, readiness.Selection, error) {
	selection, err := f.Select(s, args)
	if err != nil {
		return nil, selection, err
	}

	apps, err := readiness.ReadApplications(ctx, s.Client, selection)
	if err == nil && len(apps) == 0 {
		err = errors.New(f.NoneSelected(s))
	}

	return apps, selection, err
}
