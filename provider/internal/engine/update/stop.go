package update

import (
	"context"
	"errors"
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

func (d *driver) try(ctx context.Context, try plan.Try) {
	n := try.Node
	pod, _ := n.Submitted()
	trial := d.Cluster.TryPods(ctx, pod)[0]
	if trial.Excess != nil {
		admitted := *n
		admitted.Admitted = trial.Admitted
		trial.Err = d.checkQuotas(ctx, d.plan.QuotaChanges(&admitted, trial.Excess))
	}
	var rejection *cluster.Rejection
	switch {
	case errors.As(trial.Err, &rejection):
		try.Rejection = rejection
	case errors.Is(trial.Err, cluster.ErrNoRight):
		if !n.Outdated() { // For any other node, the check before the update has said so.
			d.warnOnce(report.Unchecked(finding.CheckNewPods, trial.Err))
		}
		trial.Err = nil
	case trial.Err == nil:
		try.Admitted = trial.Admitted
	}
	d.learn(try, trial.Err)
}

// checkQuotas finds out whether a pod that does not fit beside the old one will fit in its place.
func (d *driver) checkQuotas(ctx context.Context, changes []quota.Change) error {
	quotas, err := d.Cluster.Quotas(ctx, d.Spec.Namespace)
	if cluster.LacksRight(err) {
		quotas = quota.Named(changes)
	} else if err != nil {
		return err
	}
	if shortage := quota.FirstShortage(quotas, changes); shortage != nil {
		return shortage
	}
	return nil
}

// stop says nothing until the request is over, since even a message would let the reading age.
func (d *driver) stop(ctx context.Context, stop plan.Stop) {
	var err error
	if n := stop.Node; stop.Delete {
		err = d.Cluster.Delete(ctx, n.Pod)
	} else {
		err = d.Cluster.Evict(ctx, n.Pod, n.Ready())
	}
	d.learn(stop, err)
	if stop.Despite != nil {
		d.warnOnce(report.Stranding(*stop.Despite))
	}
	// The partition has to move before the next pod is made, and a claim has to be deleted before that is placed.
	if n := stop.Node; err == nil && d.plan.HasDiscardedAll(n) && (n.Ordinal >= network.PartitionOf(n.Set) || slices.Contains(d.plan.AsTheyWere(), n)) {
		d.progress(report.Doing(stop))
	} else if err != nil && d.plan.DoubtsBudget(stop) {
		budgets, err := d.Cluster.Budgets(ctx, d.Spec.Namespace)
		d.learn(plan.ReadBudget{Budget: budgets[d.Spec.Network]}, err)
	}
}

func (d *driver) dismiss(ctx context.Context, dismiss plan.Dismiss) {
	n := dismiss.Node
	err := d.Cluster.Lower(ctx, n.Set, n.Ordinal+1)
	if d.learn(dismiss, err); err == nil {
		d.progress(report.Doing(dismiss))
	}
}

func (d *driver) confirm(ctx context.Context, confirm plan.Confirm) {
	pods, err := d.Cluster.Pods(ctx, d.Spec.Namespace, d.Spec.Network)
	switch {
	case err != nil:
	case d.plan.Contradicts(pods):
		err = d.follow(ctx)
	default:
		if confirm.Agrees = true; confirm.NeedsHosts {
			confirm.Hosts = d.hosts.reading()
		}
	}
	d.learn(confirm, err)
}
