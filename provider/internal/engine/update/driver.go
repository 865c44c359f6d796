// Package update carries a plan out: it reads the network, asks for a plan, takes its one step, and starts again.
package update

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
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
	// These six are those of plan.Input.
	UIDs      []types.UID
	Owner     string
	OldBudget bool
	Shrinks   []network.Shrink
	Began     time.Time
	SeenUp    map[string]bool
	// Restorations are made before anything else.
	Restorations []drift.Restoration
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
	// rendered is plan.Input.Rendered.
	rendered map[string]*appsv1.StatefulSet
	plan     *plan.Plan
	changed  cluster.Alarm
	network  watch
	hosts    hosts
	voice    voice
	// pulls are the pods that it has asked for to pull images, and not deleted.
	pulls map[string]*corev1.Pod
}

// Run removes the nodes that leave, grows and replaces claims, resizes or replaces the outdated nodes and rebalances. All that it goes by is in
// the cluster, so however it ends, the next run goes on from there. It returns the next Job.Settled, also when it fails.
func Run(ctx context.Context, job Job) (network.Settled, error) {
	d := newDriver(job)
	if err := d.drive(ctx); err != nil {
		return job.Settled, err
	}
	return job.Spec.SettledIn(d.plan.Live), nil
}

// SeeOff removes the nodes that leave, before the provider's step on their StatefulSets would stop them all at once.
func SeeOff(ctx context.Context, job Job, rendered []*appsv1.StatefulSet) (plan.GiveWay, error) {
	d := newDriver(job)
	d.rendered = make(map[string]*appsv1.StatefulSet, len(rendered))
	for _, set := range rendered {
		d.rendered[set.Name] = set
	}
	if err := d.drive(ctx); err != nil {
		return plan.GiveWay{}, err
	}
	end, _ := d.plan.Step.(plan.GiveWay)
	return end, nil
}

func newDriver(job Job) *driver {
	return &driver{Job: job, changed: cluster.NewAlarm(), voice: voice{began: job.Clock.Now()}, pulls: map[string]*corev1.Pod{}}
}

func (d *driver) drive(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := d.restore(ctx); err != nil {
		return err
	}
	if err := d.begin(ctx); err != nil {
		return err
	}
	defer d.dropPulls(ctx)
	for ctx.Err() == nil {
		live, outdated := d.network.view()
		in := d.input(live, outdated)
		in.Rendered = d.rendered
		d.plan = plan.Make(in, d.plan)
		switch step := d.plan.Step.(type) {
		case plan.Fail:
			return d.fail(ctx, step)
		case plan.GiveWay:
			d.tell(report.SeenOff(d.plan, d.Clock.Now().Sub(d.voice.began)))
			return nil
		case plan.Done:
			d.conclude(step)
			return nil
		default:
			d.act(ctx, step)
		}
	}
	return d.interrupted(ctx)
}

func (j Job) input(live network.Snapshot, outdated error) plan.Input {
	if !live.Journal.InCluster() {
		live.Journal = j.Settled.Journal()
	}
	return plan.Input{
		Spec: j.Spec, UIDs: j.UIDs, Owner: j.Owner, OldBudget: j.OldBudget, Shrinks: j.Shrinks, Began: j.Began, SeenUp: j.SeenUp,
		Live: live, Outdated: outdated, Now: j.Clock.Now(),
	}
}

// HasWork says whether Run would change something in the cluster as it is now. If that cannot be read, Run is to say so.
func HasWork(ctx context.Context, job Job) bool {
	live, err := job.Cluster.ReadNetwork(ctx, job.Spec.Namespace, job.Spec.Network)
	if err != nil {
		return true
	}
	job.Began = time.Time{} // What the time has cut short is work too, if only to list it.
	p := plan.Make(job.input(live, nil), nil)
	if p.HasWork() || !p.MayMove() {
		return p.HasWork()
	}
	hosts, err := job.Cluster.ReadHosts(ctx)
	if err != nil {
		return !apierrors.IsForbidden(err)
	}
	return len(p.Moves(hosts)) > 0
}
