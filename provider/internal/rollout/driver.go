// Package rollout carries a plan out: it reads the network, asks for a plan, takes its one step, and starts again.
package rollout

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// Reporter shows the operator what a rollout is doing.
type Reporter interface {
	Status(text string)
	Info(text string)
	Warn(text string)
}

// Job is one run of a rollout.
type Job struct {
	Spec network.Spec
	// UIDs is plan.Input.UIDs.
	UIDs []types.UID
	// Settled stands in for the journal, if the cluster has none.
	Settled  network.Settled
	Cluster  cluster.API
	Clock    cluster.Clock
	Reporter Reporter
	// Secrets are kept out of what is quoted from containers.
	Secrets mask.Secrets
}

type driver struct {
	Job
	plan    *plan.Plan
	changed cluster.Alarm
	hosts   hosts
	voice   voice
}

// Run grows the claims, replaces the outdated nodes and rebalances. All that it goes by is in the cluster,
// so however it ends, the next run goes on from there. It returns the next Job.Settled, also when it fails.
func Run(ctx context.Context, job Job) (network.Settled, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	d := &driver{Job: job, changed: cluster.NewAlarm(), voice: voice{began: job.Clock.Now()}}
	view, err := job.Cluster.FollowNetwork(ctx, job.Spec.Namespace, job.Spec.Network, d.changed.Ring)
	if err != nil {
		return job.Settled, errors.New(report.Unreadable(err))
	}
	for ctx.Err() == nil {
		live, outdated := view()
		d.plan = plan.Make(job.input(live, outdated, d.hosts.take()), d.plan)

		switch step := d.plan.Step.(type) {
		case plan.ReadHosts:
			d.readHosts(ctx)
		case plan.Record:
			d.record(ctx, step)
		case plan.Grow:
			d.grow(ctx, step)
		case plan.Try:
			d.try(ctx, step)
		case plan.Stop:
			d.stop(ctx, step)
		case plan.Reschedule:
			d.learn(step, d.Cluster.Evict(ctx, step.Node.Pod, false))
		case plan.Listen:
			d.listen(ctx, step)
		case plan.Moved:
			d.tellOfMove(step)
		case plan.Wait:
			d.wait(ctx, step)
		case plan.Fail:
			return job.Settled, d.fail(ctx, step)
		case plan.Done:
			d.conclude(step)
			return job.Spec.SettledIn(live), nil
		default:
			panic(fmt.Sprintf("the driver has no action for %T", step))
		}
	}
	return job.Settled, d.interrupted(ctx)
}

func (j Job) input(live network.Snapshot, outdated error, hosts *plan.HostsReading) plan.Input {
	if !live.Journal.InCluster() {
		live.Journal = j.Settled.Journal()
	}
	return plan.Input{Spec: j.Spec, UIDs: j.UIDs, Live: live, Outdated: outdated, Hosts: hosts, Now: j.Clock.Now()}
}

func (d *driver) learn(request plan.Request, err error) { d.plan.Learn(request, err, d.Clock.Now()) }

// HasWork says whether Run would change something in the cluster as it is now. If that cannot be read, Run is to say so.
func HasWork(ctx context.Context, job Job) bool {
	live, err := job.Cluster.ReadNetwork(ctx, job.Spec.Namespace, job.Spec.Network)
	if err != nil {
		return true
	}
	p := plan.Make(job.input(live, nil, nil), nil)
	if p.HasWork() || !p.MayMove() {
		return p.HasWork()
	}
	hosts, err := job.Cluster.ReadHosts(ctx)
	if err != nil {
		return !apierrors.IsForbidden(err)
	}
	return len(p.Moves(hosts)) > 0
}
