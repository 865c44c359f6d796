package update

import (
	"context"
	"fmt"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/evidence"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// act carries out a step that does not end the run, and hands its answer to the plan.
func (d *driver) act(ctx context.Context, step plan.Step) {
	switch step := step.(type) {
	case plan.ReadHosts:
		d.learn(plan.ReadHosts{Hosts: d.readHosts(ctx)}, nil)
	case plan.Record:
		d.record(ctx, step)
	case plan.Grow:
		d.progress(report.Doing(step))
		d.learn(step, d.Cluster.Grow(ctx, step.Claim, step.Size))
	case plan.Try:
		d.try(ctx, step)
	case plan.Ask:
		d.ask(ctx, step)
	case plan.CheckHealth:
		d.checkHealth(ctx, step)
	case plan.Partition:
		d.partition(ctx, step)
	case plan.Revert:
		d.revert(ctx, step)
	case plan.Confirm:
		d.confirm(ctx, step)
	case plan.DropBudget:
		d.learn(step, d.Cluster.DeleteBudget(ctx, d.Spec.Namespace, d.Spec.Network))
	case plan.Stop:
		d.stop(ctx, step)
	case plan.Dismiss:
		d.dismiss(ctx, step)
	case plan.Reschedule:
		d.learn(step, d.Cluster.Evict(ctx, step.Node.Pod, false))
	case plan.Retain:
		d.retain(ctx, step)
	case plan.Discard:
		d.discard(ctx, step)
	case plan.Reread:
		d.learn(step, d.follow(ctx))
	case plan.MakePod:
		d.makePod(ctx, step)
	case plan.DeleteSurplusPod:
		d.learn(step, d.Cluster.Delete(ctx, step.Pod))
	case plan.ReadRevisions:
		d.readRevisions(ctx, step)
	case plan.Resize:
		d.resize(ctx, step)
	case plan.NotInPlace:
		d.tell(report.NotInPlace(step))
		d.learn(step, nil)
	case plan.Pull:
		d.pull(ctx, step)
	case plan.Provision:
		d.progress(report.Doing(step))
		d.learn(step, d.createHelper(ctx, step.Pod))
	case plan.DropPull:
		d.dropPull(ctx, step)
	case plan.Listen:
		step.Summary = d.witness().Summary(ctx, step.Node)
		d.learn(step, nil)
	case plan.Moved:
		d.tellOfMove(step)
		d.learn(step, nil)
	case plan.Wait:
		d.wait(ctx, step)
		d.learn(step, nil)
	default:
		panic(fmt.Sprintf("unknown step %T", step))
	}
}

func (d *driver) learn(step plan.Step, err error) { d.plan.Learn(step, err, d.Clock.Now()) }

func (d *driver) record(ctx context.Context, record plan.Record) {
	err := d.Cluster.Record(ctx, d.Spec.Namespace, d.Spec.Network, record.Journal)
	if record.Waives(err) {
		d.warnOnce(report.NoJournal(err))
	}
	d.learn(record, err)
}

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

func (d *driver) witness() evidence.Witness {
	return evidence.Witness{Cluster: d.Cluster, Secrets: d.Reporter.Secrets()}
}
