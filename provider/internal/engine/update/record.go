package update

import (
	"context"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

func (d *driver) record(ctx context.Context, record plan.Record) {
	err := d.Cluster.Record(ctx, d.Spec.Namespace, d.Spec.Network, record.Journal)
	if record.Waives(err) {
		d.warnOnce(report.NoJournal(err))
	}
	d.learn(record, err)
}
