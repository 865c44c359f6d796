package update

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// advancePatience is how long the controller may take to bring a currentRevision up to date, once it has seen the request.
const advancePatience = 5 * time.Second

// partitionFirst comes before the templates of some StatefulSets change. A node that loses its pod then comes back as it was.
func (d *driver) partitionFirst(ctx context.Context, names []string) error {
	if len(names) == 0 || !d.Spec.Guarded() {
		return nil
	}
	if err := d.hold(ctx); err != nil {
		return err
	}
	live, err := partitionAll(ctx, d.retrier(), d.live, names)
	if err != nil {
		return err
	}
	renewed := false
	for _, name := range names {
		if set := live.Sets[name]; set != nil && d.needsNewStatus(live, set) {
			d.Reporter.Status(report.Recreating(name))
			r := recreator{api: d.retrier(), reporter: d.Reporter, spec: d.Spec, live: live}
			// Where the StatefulSet cannot be created again, the fix that the edit may be still has to arrive.
			if err = r.try(ctx, set); cluster.IsDenial(err) || len(set.Finalizers) > 0 {
				d.Reporter.Warn(report.NoFallback(name, err))
				continue
			} else if err == nil {
				err = r.recreate(ctx, set)
			}
			if err != nil {
				return errors.New(report.NotRecreated(name, err))
			}
			renewed = true
		}
	}
	if !renewed {
		return nil
	}
	d.live, err = partitionAll(ctx, d.retrier(), d.live, names)
	return err
}

// needsNewStatus is false where every node is down and is about to be repaired.
func (d *driver) needsNewStatus(live network.Snapshot, set *appsv1.StatefulSet) bool {
	held := d.Spec.Paused || len(d.WaitsFor) > 0 || slices.ContainsFunc(d.Spec.Sets, func(wanted network.Set) bool { return wanted.Name == set.Name && wanted.Held })
	return set.DeletionTimestamp == nil && live.PreparationOf(set) == network.NeedsNewStatus &&
		(held || slices.ContainsFunc(network.Members([]*appsv1.StatefulSet{set}, live.Pods), network.Member.Ready))
}

// PrepareWrite is for an Applier to call just before it updates a StatefulSet, whose strategy it leaves as it is. It covers what the
// driver cannot foresee: a transform that edits the template, and an update of single objects. known is any reading of the network.
func PrepareWrite(ctx context.Context, api cluster.Retrier, known network.Snapshot, write network.Write, editsTemplate bool) error {
	set, partition := write.Live, network.PartitionOf(write.Live)
	known.Sets, known.Pods = map[string]*appsv1.StatefulSet{set.Name: set}, write.Pods
	if to, done := partitionBefore(known, set, true); done && to == partition || !editsTemplate && partition == network.NoPartition {
		return nil
	}
	_, err := partitionAll(ctx, api, known, []string{set.Name})
	return err
}

// partitionAll returns the reading in which each StatefulSet had what it needs, or was about to get that.
func partitionAll(ctx context.Context, api cluster.Retrier, known network.Snapshot, names []string) (live network.Snapshot, err error) {
	patientUntil := map[string]time.Time{}
	err = api.Retry(ctx, func(ctx context.Context) (err error) {
		if live, err = api.ReadNetwork(ctx, known.Namespace, known.Name); err != nil {
			return err
		}
		live.Revisions = known.Revisions
		if slices.ContainsFunc(names, func(name string) bool {
			return live.Sets[name] != nil && live.PreparationOf(live.Sets[name]) == network.CannotFallBack
		}) {
			// A hand edit may be newer than the known revisions.
			if live.Revisions, err = api.Revisions(ctx, live.Namespace, live.Name); err != nil && !cluster.LacksRight(err) {
				return err
			}
		}
		var steps []plan.Partition
		var unfinished error
		for _, name := range names {
			set := live.Sets[name]
			if set == nil || set.DeletionTimestamp != nil {
				continue
			}
			if _, seen := patientUntil[name]; !seen && network.PartitionOf(set) == 0 && live.PreparationOf(set) == network.MayAdvance {
				patientUntil[name] = api.Clock.Now().Add(advancePatience)
			}
			to, done := partitionBefore(live, set, patientUntil[name].IsZero() || api.Clock.Now().Before(patientUntil[name]))
			if to != network.PartitionOf(set) {
				steps = append(steps, plan.Partition{Set: set, To: to})
			}
			if !done {
				unfinished = report.ErrNotObserved
			}
		}
		return cmp.Or(setPartitions(ctx, api.API, api.Clock, steps), unfinished)
	})
	if err != nil {
		return live, errors.New(report.NotPartitioned(err))
	}
	return live, nil
}

// partitionBefore is the next partition for a StatefulSet whose template is to change, and whether that is the last.
func partitionBefore(live network.Snapshot, set *appsv1.StatefulSet, patient bool) (partition int, done bool) {
	switch preparation := live.PreparationOf(set); {
	case preparation == network.ReadyToPartition:
		return int(*set.Spec.Replicas), true
	case preparation == network.AwaitsController:
		return network.PartitionOf(set), false
	case preparation == network.MayAdvance && patient:
		return 0, false
	}
	return network.NoPartition, true
}

func setPartitions(ctx context.Context, api cluster.API, clock cluster.Clock, steps []plan.Partition) error {
	errs := make([]error, len(steps))
	clock.Together(len(steps), func(i int) { _, errs[i] = api.Partition(ctx, steps[i].Set, steps[i].To) })
	return cmp.Or(errs...)
}

func (d *driver) partition(ctx context.Context, step plan.Partition) {
	var err error
	step.Written, err = d.Cluster.Partition(ctx, step.Set, step.To)
	d.partitionUnsure = d.partitionUnsure || err != nil
	if d.learn(step, err); step.After != nil && d.plan.HasDiscardedAll(step.After) {
		d.progress(report.Doing(plan.Stop{Node: step.After}))
	}
}

// closePartitions takes back the OnDelete that a node's turn has needed, however the run ends.
func (d *driver) closePartitions(ctx context.Context) {
	if unconfirmed, lost := d.holdFaults(); d.plan == nil || !d.caughtUp || cmp.Or(unconfirmed, lost) != nil {
		return
	}
	var err error
	if d.partitionUnsure || d.plan.Doubt() != nil {
		if err = d.reread(ctx); err == nil {
			d.plan = plan.Make(d.input(d.live, nil), d.plan)
		}
	}
	if err = cmp.Or(setPartitions(ctx, d.Cluster, d.Clock, d.plan.Closings()), err); err != nil && d.plan.HoldsBack() {
		d.Reporter.Warn(report.NotClosed(err))
	}
}
