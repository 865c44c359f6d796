package update

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// lastEffort is how long an interrupted run goes on, so as not to leave the pods without their StatefulSet.
const lastEffort = 30 * time.Second

var errStillThere = errors.New("the old one is still being deleted")

// Recreate gives the StatefulSets the claim templates that the program wants. Those cannot change, so each is deleted without its
// pods and created again. Meanwhile the headless Service names it and a spare copy stands by, from which the next run goes on.
func Recreate(ctx context.Context, job Job) error {
	live, err := job.Cluster.ReadNetwork(ctx, job.Spec.Namespace, job.Spec.Network)
	if err != nil {
		return errors.New(report.Unreadable(err))
	}
	return recreator{job}.all(ctx, live)
}

type recreator struct{ Job }

func (r recreator) all(ctx context.Context, live network.Snapshot) error {
	if name := live.Recreating; name != "" {
		if err := r.resume(ctx, live); err != nil {
			return errors.New(report.NotRecreated(name, err))
		}
		return Recreate(ctx, r.Job)
	}
	var made []string
	for _, recreated := range r.Spec.Recreations(live) {
		// The plan says what is wrong with any other.
		at := slices.IndexFunc(r.Spec.Sets, func(set network.Set) bool { return set.Name == recreated.Name })
		if recreated.DeletionTimestamp != nil || at < len(r.UIDs) && !drift.SameObject(recreated, r.UIDs[at]) {
			continue
		}
		r.Reporter.Status("creating StatefulSet " + recreated.Name + " again, while its pods run on")
		if err := r.one(ctx, live, recreated); err != nil {
			return errors.New(report.NotRecreated(recreated.Name, err))
		}
		made = append(made, recreated.Name)
	}
	if len(made) > 0 {
		r.Reporter.Info(report.Recreated(made))
	}
	return nil
}

func (r recreator) one(ctx context.Context, live network.Snapshot, recreated *appsv1.StatefulSet) error {
	if len(recreated.Finalizers) > 0 {
		return report.HasFinalizers(recreated.Finalizers)
	}
	api := r.Cluster
	err := r.insist(ctx,
		func(ctx context.Context) error { return api.TryRecreate(ctx, recreated) },
		func(ctx context.Context) error {
			return api.NoteRecreating(ctx, live.Namespace, live.Name, recreated.Name)
		})
	if err != nil {
		return err
	}
	ctx, cancel := outlasting(ctx, lastEffort)
	defer cancel()
	var spare *appsv1.StatefulSet
	err = r.insist(ctx, func(ctx context.Context) error {
		// The answer to an earlier try may have been lost.
		now, err := api.StatefulSet(ctx, live.Namespace, recreated.Name)
		if err != nil || spare != nil && (now == nil || now.DeletionTimestamp != nil) {
			return err
		}
		saved, err := api.SaveSpare(ctx, recreated)
		if err != nil {
			return err
		}
		spare = saved
		return api.Orphan(ctx, spare)
	})
	if err != nil {
		return err
	}
	return r.finish(ctx, live, spare)
}

// resume finishes what an earlier run has begun, or only tidies up if that had yet to delete anything or was all but done.
func (r recreator) resume(ctx context.Context, live network.Snapshot) error {
	var spare *appsv1.StatefulSet
	err := r.insist(ctx, func(ctx context.Context) (err error) {
		spare, err = r.Cluster.Spare(ctx, live.Namespace, live.Name)
		return err
	})
	if err != nil {
		return err
	}
	if !live.IsSetAside(spare) {
		return r.tidy(ctx, live)
	}
	if err := r.finish(ctx, live, spare); err != nil {
		return err
	}
	r.Reporter.Info(report.Recreated([]string{spare.Name}))
	return nil
}

// finish takes over once the StatefulSet that spare is a copy of has been deleted.
func (r recreator) finish(ctx context.Context, live network.Snapshot, spare *appsv1.StatefulSet) error {
	live.Sets = map[string]*appsv1.StatefulSet{spare.Name: spare}
	recreated := new(*spare)
	if wanted := r.Spec.Recreations(live); len(wanted) > 0 {
		recreated = wanted[0]
	} else {
		recreated.Annotations = maps.Clone(recreated.Annotations)
		drift.StandIn(recreated)
	}
	create := func(ctx context.Context) error {
		switch now, err := r.Cluster.StatefulSet(ctx, live.Namespace, spare.Name); {
		case err != nil || now != nil && now.UID != spare.UID:
			return err
		case now != nil:
			return errStillThere
		}
		return r.Cluster.CreateFromSpare(ctx, recreated)
	}
	if err := r.insist(ctx, create, func(ctx context.Context) error { return r.Cluster.InheritFields(ctx, spare) }); err != nil {
		return err
	}
	return r.tidy(ctx, live)
}

func (r recreator) tidy(ctx context.Context, live network.Snapshot) error {
	return r.insist(ctx,
		func(ctx context.Context) error { return r.Cluster.DropSpare(ctx, live.Namespace, live.Name) },
		func(ctx context.Context) error { return r.Cluster.NoteRecreating(ctx, live.Namespace, live.Name, "") })
}

// outlasting returns a context that ends some time after its parent does.
func outlasting(parent context.Context, span time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(span, cancel) })
	return ctx, func() { stop(); cancel() }
}
