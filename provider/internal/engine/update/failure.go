package update

import (
	"cmp"
	"context"
	"errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// fail ends the run with the whole story, unless a revert is to come first. It then returns nil.
func (d *driver) fail(ctx context.Context, fail plan.Fail) error {
	testimony := d.investigate(ctx, &fail)
	if d.plan.CallsForRevert(fail) {
		// The pod that tells the story is about to go.
		d.failure = report.CauseOfFailure(d.plan, fail, testimony)
		d.plan.Learn(plan.BeginRevert{}, nil, d.Clock.Now())
		return nil
	}
	if note, needed := d.plan.NoteOfFailure(fail); needed {
		if unconfirmed, lost := d.holdFaults(); cmp.Or(unconfirmed, lost) == nil {
			_ = d.Cluster.Record(ctx, d.Spec.Namespace, d.Spec.Network, note.Journal) // Without it, a return only waits for canStop.
		}
	}
	if d.plan.Reverting() {
		return errors.New(report.RevertFailed(d.plan, d.failure, fail, testimony))
	}
	return errors.New(report.Failure(d.plan, fail, testimony))
}

func (d *driver) revert(ctx context.Context, step plan.Revert) {
	var err error
	d.progress(report.Doing(step))
	step.Written, err = d.Cluster.Revert(ctx, step.Set, step.Revision)
	d.learn(step, err)
}

// investigate returns what the events and the log say of a node that has failed, and finds out whether its host has.
func (d *driver) investigate(ctx context.Context, fail *plan.Fail) (testimony string) {
	n := fail.Node
	switch {
	case n == nil:
	case n.Health == plan.Down:
		testimony = d.witness().Details(ctx, n)
		if hosts := d.readHosts(ctx); hosts.Err == nil {
			fail.Loss = d.plan.HostLoss(n, hosts.Hosts)
		} else if !cluster.LacksRight(hosts.Err) {
			d.warnOnce(report.Unchecked(finding.CheckHostLoss, hosts.Err))
		}
	case n.Relapse != nil && n.Relapse.Container != nil:
		crashed := *n
		crashed.Trouble.Container = n.Relapse.Container
		testimony = d.witness().Details(ctx, &crashed)
	}
	return testimony
}

// interrupted also tells of the node that was being waited for, which may be why the operator gave up.
func (d *driver) interrupted(ended context.Context) error {
	if d.plan == nil {
		return errors.New(report.InterruptedAtOnce)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ended), cleanUpTimeout)
	defer cancel()
	return d.fail(ctx, plan.Fail{Cause: plan.Interrupted, Node: d.plan.Awaiting()})
}
