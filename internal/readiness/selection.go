package readiness

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Selection chooses applications by their DRPCs. Each field that is empty chooses all.
type Selection struct {
	Namespace, Name string
	Labels          labels.Selector
}

// One selects a single application.
func One(key client.ObjectKey) Selection {
	return Selection{Namespace: key.Namespace, Name: key.Name}
}

// Matches reports whether a DRPC is selected.
func (s Selection) Matches(drpc metav1.Object) bool {
	return (s.Namespace == "" || s.Namespace == drpc.GetNamespace()) && (s.Name == "" || s.Name == drpc.GetName()) &&
		(s.Labels == nil || s.Labels.Matches(labels.Set(drpc.GetLabels())))
}

// ListOptions narrow a list of DRPCs to the selection's namespace and name. They leave out the labels, so that an
// application is still found after its labels have changed.
func (s Selection) ListOptions() []client.ListOption {
	if s.Name != "" {
		return Only(client.ObjectKey{Namespace: s.Namespace, Name: s.Name})
	}

	return []client.ListOption{client.InNamespace(s.Namespace)}
}

// Args returns the arguments with which a command makes the same selection.
func (s Selection) Args() []string {
	var args []string

	if s.Name != "" {
		args = []string{s.Name}
	} else if s.Labels != nil && !s.Labels.Empty() {
		args = []string{"-l", s.Labels.String()}
	}

	if s.Namespace == "" {
		return append(args, "-A")
	}

	return append(args, "-n", s.Namespace)
}

func (s Selection) applications(drpcs []ramen.DRPlacementControl, describe func(*ramen.DRPlacementControl) *Application) []*Application {
	apps := []*Application{}

	for i := range drpcs {
		if s.Matches(&drpcs[i]) {
			apps = append(apps, describe(&drpcs[i]))
		}
	}

	slices.SortFunc(apps, func(a, b *Application) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})

	return apps
}

// require returns an error if the selection names an application, and it is not there.
func (s Selection) require(apps []*Application) error {
	if s.Name != "" && len(apps) == 0 {
		return fmt.Errorf("there is no DRPlacementControl %q in namespace %q", s.Name, s.Namespace)
	}

	return nil
}

// ReadApplications reads the hub for the selected applications. A named one that is not there is an error.
func ReadApplications(ctx context.Context, c client.Reader, selection Selection) ([]*Application, error) {
	h, err := ReadFor(ctx, c, selection)
	if err != nil {
		return nil, err
	}

	apps := h.Select(selection)

	return apps, selection.require(apps)
}

// ReadApplication reads the hub for one application.
func ReadApplication(ctx context.Context, c client.Reader, key client.ObjectKey) (*Application, error) {
	apps, err := ReadApplications(ctx, c, One(key))
	if err != nil {
		return nil, err
	}

	return apps[0], nil
}

// ByKey indexes applications by their DRPCs.
func ByKey(apps []*Application) map[client.ObjectKey]*Application {
	byKey := make(map[client.ObjectKey]*Application, len(apps))
	for _, app := range apps {
		byKey[app.Key()] = app
	}

	return byKey
}
