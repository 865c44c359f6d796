package update

import (
	"context"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

func (d *driver) readRevisions(ctx context.Context, read plan.ReadRevisions) {
	revisions, err := d.Cluster.Revisions(ctx, d.Spec.Namespace, d.Spec.Network)
	if err == nil || cluster.LacksRight(err) {
		read.Revisions, err = revisions, nil // The check before the update has told of the right.
	}
	d.learn(read, err)
}

func (d *driver) resize(ctx context.Context, resize plan.Resize) {
	var err error
	n := resize.Node
	switch {
	case resize.Stage == plan.MarkResize:
		d.progress(report.Doing(resize))
		err = d.Cluster.MarkResizing(ctx, n.Pod)
	case resize.Stage == plan.FinishResize:
		err = d.Cluster.MarkResized(ctx, n.Pod, n.Set.Status.UpdateRevision)
	case resize.Stage == plan.AskResize:
		err = d.Cluster.Resize(ctx, resize.Pod)
	case !network.AsksAs(n.Pod, resize.Pod):
		err = d.Cluster.TryResize(ctx, resize.Pod)
	}
	if resize.Refused = plan.IsFinal(err) || cluster.LacksRight(err) || cluster.IsDenial(err); resize.Refused {
		d.tell(report.NotInPlace(plan.NotInPlace{Node: n, Cause: err}))
	}
	d.learn(resize, err)
}
