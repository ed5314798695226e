package protect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/cli/gitops"
	"github.com/drlatch/drlatch/internal/cli/managed"
	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/plan"
	"github.com/drlatch/drlatch/internal/readiness"
)

func (o *options) readPVCs(ctx context.Context, s *console.Session, p *proposal) error {
	contexts := o.contexts
	if !s.Given("contexts") {
		contexts = slices.DeleteFunc(s.Contexts(), func(name string) bool { return !slices.Contains(p.policy.Spec.DRClusters, name) })
	}

	type reading struct {
		cluster managed.Cluster
		pvcs    []corev1.PersistentVolumeClaim
	}

	readings, err := managed.Read(ctx, s, contexts, func(ctx context.Context, cluster managed.Cluster) (reading, error) {
		found := reading{cluster: cluster}

		for _, namespace := range p.namespaces {
			pvcs, err := cluster.PVCs(ctx, namespace)
			if err != nil {
				return found, err
			}

			found.pvcs = append(found.pvcs, pvcs...)
		}

		return found, nil
	})
	if err != nil {
		return fmt.Errorf("%w\nTo go on without seeing the PVCs, pass --contexts=", err)
	}

	p.pvcs = map[string][]corev1.PersistentVolumeClaim{}

	for _, found := range readings {
		if !slices.Contains(p.policy.Spec.DRClusters, found.cluster.Name) {
			return fmt.Errorf("context %s does not lead to a cluster of DRPolicy %s", found.cluster.Context, p.policy.Name)
		}

		p.pvcs[found.cluster.Name] = found.pvcs
	}

	return nil
}

// checkPVCs refuses a DRPC that would protect nothing, stall, or overwrite a volume.
func (p *proposal) checkPVCs() error {
	pvcs, selected := p.pvcs[p.home()], map[client.ObjectKey]bool{}

	for i := range pvcs {
		pvc := &pvcs[i]
		if !managed.Selects(p.drpc, pvc) {
			continue
		}

		selected[client.ObjectKeyFromObject(pvc)] = true

		if _, offered := peerclass.OfPolicy(p.policy).Find(plan.ClassOfPVC(pvc)); !offered {
			return fmt.Errorf("DRPolicy %s has no peerClass for class %q, so PVC %s would stall all the others: "+
				"give the class a peer, or leave the PVC out with --pvc-selector", p.policy.Name, plan.ClassOfPVC(pvc), pvc.Name)
		}
	}

	if len(pvcs) > 0 && len(selected) == 0 {
		return fmt.Errorf("--pvc-selector %q matches none of the PVCs on %s: %s has the labels %q",
			readiness.SelectorText(&p.drpc.Spec.PVCSelector), p.home(), pvcs[0].Name, labels.Set(pvcs[0].Labels).String())
	}

	for cluster, theirs := range p.pvcs {
		for i := range theirs {
			if key := client.ObjectKeyFromObject(&theirs[i]); cluster != p.home() && selected[key] {
				return fmt.Errorf("%s has a PVC %s too, which replication or a failover would overwrite: remove it there first", cluster, key)
			}
		}
	}

	return nil
}

func (p *proposal) print(out *console.Printer) {
	out.Line(console.Strong.Sprintf("Protect %s on %s, under DRPolicy %s.", p.key(), p.home(), p.policy.Name))

	if p.discovered() {
		out.Indented("  ", console.Plain.Sprintf("It is a discovered application: the Kubernetes objects in %s are protected too, "+
			"and after a move you remove it from the old cluster yourself.", strings.Join(p.namespaces, ", ")))
	}

	switch tool := gitops.Tool(p.placement.object); {
	case p.placement.isNew:
		out.Indented("  ", console.Plain.Sprintf("%s is made for it.", p.placement))
	case p.placement.scheduled && tool != "":
		out.Indented("  ", console.Caution.Sprintf("OCM stops scheduling %s. %s applies it: commit what --dry-run -o yaml prints.",
			p.placement, tool))
	case p.placement.scheduled:
		out.Indented("  ", console.Plain.Sprintf("OCM stops scheduling %s.", p.placement))
	}

	switch pvcs, read := p.pvcs[p.home()]; {
	case !read:
		out.Indented("  ", console.Caution.Sprintf("Its PVCs were not checked: name a context for %s with --contexts.", p.home()))
	case len(pvcs) == 0:
		out.Indented("  ", console.Caution.Sprintf("It has no PVC on %s yet.", p.home()))
	default:
		out.Blank()
		out.Table([]string{"NAMESPACE", "PVC", "SIZE", "CLASS", "SCHEME"}, p.rows(pvcs), "NAMESPACE", "SIZE")
		out.Blank()
	}
}

func (p *proposal) rows(pvcs []corev1.PersistentVolumeClaim) []console.Row {
	offered, rows := peerclass.OfPolicy(p.policy), make([]console.Row, len(pvcs))

	for i := range pvcs {
		pvc, scheme := &pvcs[i], console.Caution.Text("not selected")
		if entry, found := offered.Find(plan.ClassOfPVC(pvc)); found && managed.Selects(p.drpc, pvc) {
			scheme = console.Plain.Text(offered.Scheme(entry).String())
		}

		rows[i].Cells = append(console.Cells(pvc.Namespace, pvc.Name, managed.SizeOf(pvc), plan.ClassOfPVC(pvc)), scheme)
	}

	return rows
}
