package drrecord

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/record"
)

const (
	pruneInterval = time.Hour
	pageSize      = 500
)

// pruner deletes expired records, on the leader.
type pruner struct {
	client    client.Client
	retention record.Retention
}

func (p *pruner) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := p.prune(ctx); err != nil && !meta.IsNoMatchError(err) && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Could not prune the DRRecords")
		}
	}, pruneInterval)

	return nil
}

func (p *pruner) prune(ctx context.Context) error {
	records, err := p.list(ctx)
	if err != nil {
		return err
	}

	for _, expired := range p.retention.Expired(records, time.Now()) {
		if err := kube.Delete(ctx, p.client, expired); err != nil {
			return err
		}
	}

	return nil
}

// list keeps only what pruning reads, since there may be tens of thousands.
func (p *pruner) list(ctx context.Context) ([]*v1alpha1.DRRecord, error) {
	var records []*v1alpha1.DRRecord

	for next := ""; ; {
		var page v1alpha1.DRRecordList
		if err := p.client.List(ctx, &page, client.Limit(pageSize), client.Continue(next)); err != nil {
			return nil, err
		}

		for _, item := range page.Items {
			records = append(records, &v1alpha1.DRRecord{
				ObjectMeta: metav1.ObjectMeta{Namespace: item.Namespace, Name: item.Name, UID: item.UID},
				Spec:       v1alpha1.DRRecordSpec{DRPC: item.Spec.DRPC, Ordered: item.Spec.Ordered},
			})
		}

		next = page.Continue
		if next == "" {
			return records, nil
		}
	}
}
