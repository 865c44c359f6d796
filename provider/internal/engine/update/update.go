package update

import (
	"context"
	"errors"
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/peers"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/takeover"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// Job is one preview or update of a network.
type Job struct {
	// Spec has to be right only about names and timeouts. The Applier renders the rest once the cluster is read.
	Spec network.Spec
	// TakeOver names the instances, if the program has takeOver.
	TakeOver []takeover.Instance
	Preview  bool
	// Kept means that the Applier may not delete the network's objects.
	Kept bool
	// DependsOn has the Kubernetes kinds that may be created or changed before the network is.
	DependsOn []string
	// WaitsFor names the networks that this one depends on, and that have work left.
	WaitsFor []string
	// Peers has the stack's other networks in the same cluster. It may be nil.
	Peers *peers.Peers
	// Account, unless nil, is kept up to date with what the run foresees and does.
	Account *report.Account
	// Who describes the run to any other that finds it acting on the network.
	Who string
	// Confirm, unless nil, is asked before a command cuts clients off.
	Confirm func(context.Context) bool
	// Cluster is nil where there is none to read. That is a fault if Unreachable is set.
	Cluster     cluster.API
	Unreachable error

	Clock    cluster.Clock
	Applier  Applier
	Reporter Reporter
}

// Run carries out a job. All that it goes by is in the cluster, so however it ends, the next one goes on from there.
func Run(ctx context.Context, job Job) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	d := newDriver(job)
	defer d.withdraw()
	defer d.leave(ctx)
	if err := d.read(ctx); err != nil {
		return err
	}
	if err := d.Applier.Guard(ctx, d.check); err != nil {
		return err
	}
	if err := d.applyObjects(ctx); err != nil {
		return err
	}
	if err := d.Applier.Roll(ctx, Rollout{HasWork: d.hasWork, Run: d.rollOut}); err != nil {
		return err
	}
	return d.finish(ctx)
}

// acts is false for a preview, and for an update that has left the Guard out. Those change nothing beyond what the Applier writes.
func (d *driver) acts() bool { return d.Cluster != nil && !d.Preview && d.found.Whole }

// applyObjects returns once every object is written. The driver runs meanwhile if some have to wait for their turn.
func (d *driver) applyObjects(ctx context.Context) (err error) {
	if d.acts() {
		if err := d.found.Takeover.Begin(ctx); err != nil {
			return err
		}
	}
	// The journal and the holder are on the headless Service, so it goes first.
	if d.sameCluster, err = d.Applier.ApplyHeadless(ctx); err != nil {
		return err
	}
	if d.acts() {
		if err := d.prepare(ctx); err != nil {
			return err
		}
	}
	first := plan.Apply{Objects: d.unapplied, Early: d.acts()}
	if d.acts() {
		// The plan writes a Service that moves, once it has a node to move to.
		d.unapplied = slices.DeleteFunc(slices.Clone(d.unapplied), d.movingServices().Has)
		if first.Objects = d.unapplied; d.sameCluster {
			first = plan.FirstApply(d.unapplied, d.shrinks)
		}
	} else if d.clients = nil; d.found.Whole {
		first.Kept = d.found.KeptServices
	}
	if err := d.apply(ctx, first); err != nil {
		return err
	}
	d.Account.NoteWritten()
	return d.drive(ctx, func() bool { return len(d.unapplied)+len(d.movingServices()) == 0 })
}

// withdraw tells the stack's other networks that this one's work is over. That of a preview is yet to come, unless it is refused.
func (d *driver) withdraw() {
	if !d.Preview || d.found.Findings.Refuses() {
		d.Peers.Withdraw(d.found.Work)
	}
}

// prepare does what has to come before the first write of a StatefulSet.
func (d *driver) prepare(ctx context.Context) error {
	// An update with no work writes nothing, unless there is a dead holder to clear away or a rename to note.
	if d.found.HasWork || d.found.MovesPods || d.live.Holder.ID != "" || d.isRenamed() {
		if err := d.hold(ctx); err != nil {
			return err
		}
	}
	// A new pod template must find its volumes. Where the cluster may be another, this is left until the StatefulSets' UIDs have told.
	if d.sameCluster && (len(d.found.Recreated) > 0 || d.live.Recreating != "") {
		if err := d.recreate(ctx); err != nil {
			return err
		}
		if err := d.reread(ctx); err != nil {
			return err
		}
	}
	return KeepClaims(ctx, d.retrier(), d.live, slices.Concat(d.found.Lowered, d.replaced))
}

// rollOut drives on until nothing is left to do.
func (d *driver) rollOut(ctx context.Context, oldBudget bool) error {
	// The Applier may end the process as soon as this has returned.
	defer d.leave(ctx)
	d.oldBudget = oldBudget
	return d.drive(ctx, func() bool { return false })
}

// finish makes it safe for the Applier to delete what the program lacks.
func (d *driver) finish(ctx context.Context) error {
	if d.Cluster != nil && !d.Preview {
		if err := d.reread(ctx); err != nil {
			return err
		}
		d.Account.NoteHealth(d.Spec, d.live)
		for _, warning := range report.Warnings(d.program.Dropped(d.live)) {
			d.Reporter.Warn(warning)
		}
		if err := d.readFallbacks(ctx); err != nil {
			return err
		}
	}
	dropped, err := d.Applier.Drop(ctx, d.live)
	if err != nil || !d.acts() {
		return err
	}
	return errors.Join(KeepClaims(ctx, d.retrier(), d.live, dropped), d.noteOwner(ctx))
}

func (d *driver) isRenamed() bool {
	return d.sameCluster && d.live.Journal.Owner != "" && d.live.Journal.Owner != d.past.Owner
}

// noteOwner keeps the journal's owner current after a rename, which is no reason for a rollout. A rollout has released the network.
func (d *driver) noteOwner(ctx context.Context) error {
	if !d.isRenamed() || !d.isHolding() {
		return nil
	}
	if err := d.hold(ctx); err != nil {
		return err
	}
	journal := d.live.Journal
	journal.Owner = d.past.Owner
	return d.Cluster.Record(ctx, d.Spec.Namespace, d.Spec.Network, journal)
}
