package update

import (
	"context"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/evidence"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

func (d *driver) wait(ctx context.Context, wait plan.Wait) {
	if !wait.Brief {
		d.progress(report.Waiting(d.plan, wait))
	}
	until := d.voice.lineAt.Add(lineEvery)
	if !until.After(d.plan.Now) {
		until = d.plan.Now.Add(lineEvery)
	}
	d.Clock.Sleep(ctx, d.plan.WakeBy(until), d.changed)
}

func (d *driver) listen(ctx context.Context, listen plan.Listen) {
	n := listen.Node
	n.Hear(d.witness().Gist(ctx, n), d.Clock.Now())
}

func (d *driver) witness() evidence.Witness {
	return evidence.Witness{Cluster: d.Cluster, Secrets: d.Secrets}
}
