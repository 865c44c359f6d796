package update

import (
	"cmp"
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/peers"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// driver is one run. It reads the network, asks for a plan, takes that plan's one step, and starts again.
type driver struct {
	Job
	program Program
	past    Past
	found   Found
	began   time.Time
	// live is the last whole reading of the network, and standInJournal the journal to go by while the cluster has none.
	live           network.Snapshot
	standInJournal network.Journal
	// targets is nil for an update.
	targets *network.Targets
	// rival is another run that is acting on the network.
	rival  network.Holder
	tenure tenure

	// shrinks name the nodes that this run has leave, and replaced the objects that the Applier deletes and creates again.
	shrinks  []network.Shrink
	replaced []drift.Ref
	// unapplied are the objects that the Applier has yet to write. uids, in the order of Spec.Sets, and restorations are its answers so far.
	unapplied    []drift.Ref
	uids         []types.UID
	restorations []drift.Restoration
	// written has the StatefulSets as this run has left them, to tell what someone removes meanwhile.
	written map[string]*appsv1.StatefulSet
	// clients are the client Services, each of which Moves until it has been written.
	clients []network.Client
	// sameCluster and oldBudget are as the Applier has said. caughtUp is false from each of its writes until the network is read afresh.
	sameCluster, oldBudget, caughtUp bool

	// edit is the network.EditOf the program, and failure the words for what this run is reverting.
	edit, failure string
	// partitionUnsure means that a request for a partition has failed, and may have taken effect even so.
	partitionUnsure bool

	plan    *plan.Plan
	changed cluster.Alarm
	network watch
	hosts   hosts
	voice   voice
	// pulls are the pods that it has asked for to pull images or to stand in for a node, and not deleted.
	pulls map[string]*corev1.Pod
}

func newDriver(job Job) *driver {
	job.Account = cmp.Or(job.Account, &report.Account{})
	return &driver{Job: job, changed: cluster.NewAlarm(), pulls: map[string]*corev1.Pod{}, written: map[string]*appsv1.StatefulSet{}}
}

func (d *driver) retrier() cluster.Retrier {
	return cluster.Retrier{API: d.Cluster, Clock: d.Clock, Timeout: d.Spec.Timeout()}
}

// drive takes steps until a condition holds or the plan ends. Called again, it goes on where it has left off.
func (d *driver) drive(ctx context.Context, until func() bool) error {
	for !until() {
		if ctx.Err() != nil {
			return Interruption{d.interrupted(ctx)}
		}
		if !d.caughtUp {
			if err := d.catchUp(ctx); err != nil {
				return err
			}
		}
		unconfirmed, lost := d.holdFaults()
		if lost != nil {
			return lost
		}
		live, outdated := d.network.view()
		d.Peers.Decide(d.found.Work, func(others []peers.Work) (left, now []string) {
			in := d.input(live, cmp.Or(outdated, unconfirmed))
			in.Peers = others
			d.plan = plan.Make(in, d.plan)
			return d.plan.Unplaced()
		})
		if err := d.checkHandEdits(); err != nil {
			return err
		}
		switch step := d.plan.Step.(type) {
		case plan.Apply:
			if err := d.apply(ctx, step); err != nil {
				return err
			}
		case plan.Fail:
			if err := d.fail(ctx, step); err != nil {
				return err
			}
		case plan.Done:
			if d.plan.Reverting() {
				return report.Reverted(d.plan, d.failure)
			}
			// After a success the Applier would delete the objects that it has not written.
			if len(d.unapplied)+len(d.plan.Queue)+len(d.plan.Departures) > 0 {
				return report.ErrWorkLeft
			}
			d.conclude(step)
			return nil
		default:
			d.act(ctx, step)
		}
	}
	return nil
}

// Interruption is the error of a run whose context has ended while the driver was at work. It says how far that had got.
type Interruption struct{ error }

// leave clears up after the driver, however it has ended.
func (d *driver) leave(ended context.Context) {
	d.dropPulls(ended)
	if clear(d.pulls); d.plan != nil {
		d.Account.NoteRollout(d.plan)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ended), cleanUpTimeout)
	defer cancel()
	if d.isHolding() {
		d.closePartitions(ctx)
	}
	d.release(ctx)
}

func (d *driver) input(live network.Snapshot, outdated error) plan.Input {
	if !live.Journal.InCluster() {
		live.Journal = d.standInJournal
	}
	live.Revisions = d.found.Revisions
	in := plan.Input{
		Spec: d.Spec, Edit: d.edit, UIDs: d.uids, Owner: d.past.Owner, OldBudget: d.oldBudget, Shrinks: d.shrinks, Began: d.began,
		Clients: d.clients, WaitsFor: d.WaitsFor, Command: d.targets, Live: live, Outdated: outdated, Now: d.Clock.Now(),
	}
	if len(d.unapplied) > 0 {
		in.Unapplied, in.Rendered = d.unapplied, make(map[string]*appsv1.StatefulSet, len(d.found.Applied))
		for _, set := range d.found.Applied {
			in.Rendered[set.Name] = set
		}
	}
	return in
}

// hasWork says whether the driver has anything to do or to tell. If the cluster cannot be read, the driver is to say so.
func (d *driver) hasWork(ctx context.Context) bool {
	switch {
	case d.Cluster == nil:
		return false
	case d.plan != nil && len(d.plan.Removed) > 0 || len(d.restorations) > 0:
		return true
	case d.Preview: // Only the UIDs are new since the checks.
		return d.found.HasWork || d.firstPlan().HasWork()
	}
	// Checks that have found work leave it to the driver to say what is held back, even if that work has gone since.
	return d.reread(ctx) != nil || d.plansWork(ctx) || d.found.HasWork
}

// firstPlan is for the last reading. It has no time limit, since what the time has cut short is work too, if only to list it.
func (d *driver) firstPlan() *plan.Plan {
	in := d.input(d.live, nil)
	in.Began, in.Unapplied, in.Rendered = time.Time{}, nil, nil
	return plan.Make(in, nil)
}

func (d *driver) plansWork(ctx context.Context) bool {
	p := d.firstPlan()
	if p.HasWork() || !p.MayMove() {
		return p.HasWork()
	}
	hosts, err := d.Cluster.ReadHosts(ctx)
	if err != nil {
		return !apierrors.IsForbidden(err)
	}
	return len(p.Moves(hosts)) > 0
}
