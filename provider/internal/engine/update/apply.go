package update

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// apply has the Applier write some objects. Only the driver lowers a count, so a StatefulSet keeps the nodes that have not left.
func (d *driver) apply(ctx context.Context, step plan.Apply) error {
	if d.isHolding() {
		if err := d.hold(ctx); err != nil {
			return err
		}
	}
	if d.plan != nil {
		// The watch may not have brought the last count that was lowered.
		if err := d.reread(ctx); err != nil {
			return err
		}
	}
	if d.acts() && d.sameCluster {
		if err := d.partitionFirst(ctx, d.editedSets(step.Objects)); err != nil {
			return err
		}
	}
	write := Write{Objects: step.Objects, Kept: step.Kept, Surplus: d.live.Surplus(d.found.Shrinks), Live: d.live}
	if d.Preview && d.found.Whole {
		write.Surplus = d.found.Withheld
	}
	for _, surplus := range write.Surplus {
		if !step.Early {
			write.BudgetSurplus += surplus
		}
	}
	written, err := d.Applier.Apply(ctx, write)
	if err != nil {
		return err
	}

	applied := sets.New(step.Objects...)
	d.unapplied = slices.DeleteFunc(slices.Clone(d.unapplied), func(object drift.Ref) bool { return applied.Has(object) })
	d.restorations, d.caughtUp = append(d.restorations, written.Restorations...), false
	d.oldBudget = written.OldBudget
	d.noteMoves(applied, step.Kept)
	for i, set := range d.Spec.Sets {
		if uid, known := written.UIDs[set.Name]; known {
			d.uids[i] = uid
		}
	}
	return nil
}

// editedSets names the StatefulSets among some objects that exist, and that get another template.
func (d *driver) editedSets(objects []drift.Ref) (names []string) {
	due := sets.New(objects...)
	for _, set := range d.found.Applied {
		if due.Has(drift.Ref{Kind: "StatefulSet", Name: set.Name}) && d.live.Sets[set.Name] != nil && d.live.TemplateChanges(set) {
			names = append(names, set.Name)
		}
	}
	return names
}

// catchUp follows each write of the Applier's, before the driver plans again. It restores what the Applier has wrongly taken for
// written, and reads the network afresh. A removed volume's claim template can go only now that the pod template has changed.
func (d *driver) catchUp(ctx context.Context) error {
	d.voice.began = cmp.Or(d.voice.began, d.Clock.Now())
	if err := d.hold(ctx); err != nil {
		return err
	}
	if err := d.restore(ctx); err != nil {
		return err
	}
	err := d.follow(ctx)
	if err == nil {
		if live, _ := d.network.view(); live.Recreating != "" || len(d.Spec.Recreations(live)) > 0 {
			// This plan only looks at the nodes, so that one which goes down meanwhile is not taken for down from the start.
			d.plan = plan.Make(d.input(live, report.ErrRecreating), d.plan)
			if err := d.recreate(ctx); err != nil {
				return err
			}
			err = d.follow(ctx)
		}
	}
	if err != nil {
		return errors.New(report.Unreadable(err))
	}
	d.caughtUp, d.restorations = true, nil
	d.noteWritten()
	return nil
}

// restore needs no journal: the next update finds again whatever is left.
func (d *driver) restore(ctx context.Context) error {
	var existing []string
	for _, restoration := range d.restorations {
		if restoration.Kind == "StatefulSet" && !restoration.Missing {
			existing = append(existing, restoration.Name)
		}
	}
	if err := d.partitionFirst(ctx, existing); err != nil {
		return err
	}
	for _, restoration := range d.restorations {
		if err := d.Cluster.Restore(ctx, d.Spec.Namespace, restoration); err != nil {
			return errors.New(report.NotRestored(restoration.Ref, err))
		}
	}
	return nil
}
