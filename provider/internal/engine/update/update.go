// Package update is the one sequence of an update, and the driver that carries out the plans within it.
package update

import (
	"context"
	"errors"
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/takeover"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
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
	// Who describes the run to any other that finds it acting on the network.
	Who string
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
	if !d.acts() || !d.sameCluster {
		return d.apply(ctx, plan.Apply{Objects: d.unapplied, Early: d.acts()})
	}
	if err := d.apply(ctx, plan.FirstApply(d.unapplied, d.shrinks)); err != nil {
		return err
	}
	return d.drive(ctx, func() bool { return len(d.unapplied) == 0 })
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
