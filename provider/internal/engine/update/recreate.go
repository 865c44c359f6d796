package update

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// lastEffort is how long an interrupted run goes on, so as not to leave the pods without their StatefulSet.
const lastEffort = 30 * time.Second

// recreate gives the StatefulSets the claim templates that the program wants. Those cannot change, so each is deleted without its
// pods and created again. Meanwhile the headless Service names it and a spare copy stands by, from which the next run goes on.
func (d *driver) recreate(ctx context.Context) error {
	api, reporter, spec := d.retrier(), d.Reporter, d.Spec
	live, err := api.ReadNetwork(ctx, spec.Namespace, spec.Network)
	if err != nil {
		return errors.New(report.Unreadable(err))
	}
	r := recreator{api: api, reporter: reporter, spec: spec, live: live}
	if name := live.Recreating; name != "" {
		if err := r.resume(ctx); err != nil {
			return errors.New(report.NotRecreated(name, err))
		}
		return d.recreate(ctx)
	}
	var made []string
	for _, set := range spec.Recreations(live) {
		// The plan says what is wrong with any other.
		at := slices.IndexFunc(spec.Sets, func(wanted network.Set) bool { return wanted.Name == set.Name })
		if set.DeletionTimestamp != nil || d.uids[at] != "" && !drift.SameObject(set, d.uids[at]) {
			continue
		}
		reporter.Status(report.Recreating(set.Name))
		if err = r.try(ctx, set); err == nil {
			err = r.recreate(ctx, set)
		}
		if err != nil {
			return errors.New(report.NotRecreated(set.Name, err))
		}
		made = append(made, set.Name)
	}
	if len(made) > 0 {
		reporter.Info(report.Recreated(made))
	}
	return nil
}

type recreator struct {
	api      cluster.Retrier
	reporter Reporter
	spec     network.Spec
	live     network.Snapshot
}

// try makes the dry runs of a recreation.
func (r recreator) try(ctx context.Context, set *appsv1.StatefulSet) error {
	if len(set.Finalizers) > 0 {
		return report.HasFinalizers(set.Finalizers)
	}
	successor, err := cluster.AsSuccessor(set)
	if err != nil {
		return err
	}
	return r.api.Retry(ctx,
		func(ctx context.Context) error { return r.api.TrySpare(ctx, set) },
		func(ctx context.Context) error { return r.api.TrySuccessor(ctx, successor) })
}

// recreate takes a StatefulSet as it is to be, which has passed its dry runs.
func (r recreator) recreate(interruptible context.Context, set *appsv1.StatefulSet) error {
	// Until the note is written, an interrupt leaves nothing to finish.
	err := r.api.Retry(interruptible, func(ctx context.Context) error {
		return r.api.NoteRecreating(ctx, r.live.Namespace, r.live.Name, set.Name)
	})
	if err != nil {
		return err
	}
	ctx, cancel := outlasting(interruptible, lastEffort)
	defer cancel()
	var spare *appsv1.StatefulSet
	saveSpare := func(ctx context.Context, _ metav1.Object) (metav1.Object, error) {
		saved, err := r.api.SaveSpare(ctx, set)
		if err == nil {
			spare = saved
		}
		return saved, err
	}
	old := cluster.Predecessor{Kind: "StatefulSet", Object: r.live.Sets[set.Name], Prepare: saveSpare}
	if err := r.api.MakeWay(ctx, old); err != nil {
		return err
	} else if spare == nil {
		return cluster.ErrChanged // Someone else has deleted it.
	}
	return r.createFrom(ctx, spare)
}

// resume finishes what an earlier run has begun, or only tidies up if that had yet to delete anything or was all but done.
func (r recreator) resume(ctx context.Context) error {
	var spare *appsv1.StatefulSet
	err := r.api.Retry(ctx, func(ctx context.Context) (err error) {
		spare, err = r.api.Spare(ctx, r.live.Namespace, r.live.Name)
		return err
	})
	if err != nil {
		return err
	}
	if !r.live.IsSetAside(spare) {
		return r.tidy(ctx)
	}
	if err := r.createFrom(ctx, spare); err != nil {
		return err
	}
	r.reporter.Info(report.Recreated([]string{spare.Name}))
	return nil
}

// createFrom creates the successor of a deleted StatefulSet, of which spare is a copy, once that has gone.
func (r recreator) createFrom(ctx context.Context, spare *appsv1.StatefulSet) error {
	r.live.Sets = map[string]*appsv1.StatefulSet{spare.Name: spare}
	successor := new(*spare)
	if wanted := r.spec.Recreations(r.live); len(wanted) > 0 {
		successor = wanted[0]
	} else {
		successor.Annotations = maps.Clone(successor.Annotations)
		drift.StandIn(successor)
	}
	create := func(ctx context.Context) error {
		switch current, err := r.api.Metadata(ctx, r.live.Namespace, drift.Ref{Kind: "StatefulSet", Name: spare.Name}); {
		case err != nil:
			return err
		case current == nil:
			return r.api.CreateFromSpare(ctx, successor)
		case current.GetUID() == spare.UID:
			return cluster.ErrStillThere
		}
		return nil // An earlier run, or an attempt whose answer was lost, has created it.
	}
	if err := r.api.Retry(ctx, create, func(ctx context.Context) error { return r.api.InheritFields(ctx, spare) }); err != nil {
		return err
	}
	return r.tidy(ctx)
}

func (r recreator) tidy(ctx context.Context) error {
	return r.api.Retry(ctx,
		func(ctx context.Context) error { return r.api.DropSpare(ctx, r.live.Namespace, r.live.Name) },
		func(ctx context.Context) error { return r.api.NoteRecreating(ctx, r.live.Namespace, r.live.Name, "") })
}

// outlasting returns a context that ends some time after its parent does.
func outlasting(parent context.Context, span time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(span, cancel) })
	return ctx, func() { stop(); cancel() }
}
