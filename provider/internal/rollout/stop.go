package rollout

import (
	"context"
	"errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

func (d *driver) try(ctx context.Context, try plan.Try) {
	pod, _ := try.Node.Submitted()
	var rejection *cluster.Rejection
	switch trial := d.Cluster.TryPods(ctx, pod)[0]; {
	case errors.As(trial.Err, &rejection):
		d.plan.Reject(try, rejection)
	case errors.Is(trial.Err, cluster.ErrNoRight):
		d.warnOnce(report.NoDryRun)
		d.plan.Admit(try, nil)
	case trial.Err == nil:
		d.plan.Admit(try, trial.Admitted)
	default:
		d.learn(try, trial.Err)
	}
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
		d.warnOnce(report.Stranding("Restarting it", *stop.Despite))
	}
	if err == nil {
		d.progress("restarting " + stop.Node.Name)
	} else if d.plan.DoubtsBudget(stop) {
		// A budget that cannot be read goes on refusing, which the operator is told.
		if budget, err := d.Cluster.Budget(ctx, d.Spec.Namespace, d.Spec.Network); err == nil {
			d.plan.SeeBudget(budget)
		}
	}
}
