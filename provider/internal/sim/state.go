package sim

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// state is what Pulumi has saved of the objects. It compares the program with this, and never with the cluster.
type state struct {
	sets         map[string]*appsv1.StatefulSet
	hasBudget    bool
	minAvailable int
}

func (p Program) minAvailable(nodes int) int { return max(0, nodes-p.MaxUnavailable) }

// applyObjects goes in any order, since Pulumi applies them side by side. A step is saved once its answer has come.
// With 0 nodes it leaves the budget for later.
func (e *engine) applyObjects(ctx context.Context, s *session, sets []*appsv1.StatefulSet, nodes int) error {
	least := e.program.minAvailable(nodes)
	for _, i := range e.Perm(len(sets) + 1) {
		switch {
		case i < len(sets) && !isAlike(e.state.sets[sets[i].Name], sets[i]):
			var answer *appsv1.StatefulSet
			err := s.request(ctx, func() (err error) {
				if err = e.checkWrite(sets[i]); err == nil {
					e.apply(sets[i])
					answer = e.sets[sets[i].Name]
				}
				return err
			})
			if err != nil {
				return err
			}
			e.state.sets = with(e.state.sets, answer.Name, answer)
		case i < len(sets) || nodes == 0:
		case e.program.DisruptionBudget && (!e.state.hasBudget || e.state.minAvailable != least):
			if err := s.request(ctx, func() error { e.applyBudget(least); return nil }); err != nil {
				return err
			}
			e.state.hasBudget, e.state.minAvailable = true, least
		case !e.program.DisruptionBudget && !e.state.hasBudget:
			e.budget = nil // The operator deletes one that Pulumi does not know, as the update advises.
		}
	}
	return nil
}

// applyAround applies the StatefulSets that shrink, and the budget, only once the nodes have left.
func (e *engine) applyAround(ctx context.Context, s *session, job *update.Job) error {
	sets, nodes := e.program.edit.Sets, len(e.program.nodes)
	if len(job.Shrinks) == 0 {
		return e.applyObjects(ctx, s, sets, nodes)
	}
	shrinks := func(set *appsv1.StatefulSet) bool { return network.IsShrinking(job.Shrinks, set.Name) }
	if err := e.applyObjects(ctx, s, slices.DeleteFunc(slices.Clone(sets), shrinks), 0); err != nil {
		return err
	}
	end, err := update.SeeOff(ctx, *job, sets)
	if e.watch, e.looked, job.SeenUp = nil, true, end.SeenUp; err != nil {
		return err
	}
	live, err := s.ReadNetwork(ctx, namespace, networkName)
	if err != nil {
		return err
	}
	var late []*appsv1.StatefulSet
	surplus := live.Surplus(job.Shrinks)
	for _, set := range sets {
		if shrinks(set) {
			late = append(late, withCount(set, *set.Spec.Replicas+int32(surplus[set.Name])))
		}
	}
	for _, more := range surplus {
		if !end.Early {
			nodes += more
		}
	}
	return e.applyObjects(ctx, s, late, nodes)
}

// restorations finds the StatefulSets as the plugin does, by their metadata. The model compares no single fields.
func (e *engine) restorations() (found []drift.Restoration) {
	for _, set := range e.program.edit.Sets {
		switch saved, live := e.state.sets[set.Name], e.sets[set.Name]; {
		case live == nil, drift.Unsaved(saved, live) && !isAlike(live, saved):
			found = append(found, drift.Restoration{Ref: drift.Ref{Kind: "StatefulSet", Name: set.Name}})
		}
	}
	if e.program.DisruptionBudget && (e.budget == nil || int(e.budget.Status.DesiredHealthy) != e.state.minAvailable) {
		found = append(found, drift.Restoration{Ref: drift.Ref{Kind: "PodDisruptionBudget", Name: networkName}})
	}
	return found
}

func (w *world) hasBudgetFor(nodes int) bool {
	return w.budget != nil && int(w.budget.Status.DesiredHealthy) == w.program.minAvailable(nodes)
}

// restorer takes a restoration's body from the state.
type restorer struct {
	*session
	saved state
}

func (r restorer) Restore(ctx context.Context, _ string, restoration drift.Restoration) error {
	return r.write(ctx, func() error {
		if r.tell("the update restores %s", restoration.Ref); restoration.Kind == "StatefulSet" {
			if err := r.checkWrite(r.saved.sets[restoration.Name]); err != nil {
				return err
			}
			r.apply(r.saved.sets[restoration.Name])
		} else {
			r.applyBudget(r.saved.minAvailable)
		}
		return nil
	})
}

func (s *session) Restore(context.Context, string, drift.Restoration) error {
	s.breaks("promise 2: a check has asked for a restoration")
	return nil
}

// deleteObjects comes after the Rollout.
func (e *engine) deleteObjects(ctx context.Context, job update.Job, dropped []drift.Ref) error {
	live, _ := e.snapshot() // The rollout has just read the journal.
	if err := update.KeepClaims(ctx, cluster.Retrier{API: job.Cluster, Clock: job.Clock, Timeout: job.Spec.Timeout()}, live, dropped); err != nil {
		return err
	}
	for _, shrink := range job.Shrinks {
		if !e.program.spec.Has(shrink.Name) && !live.StillNeeds(shrink.Name) {
			e.deleteSet(shrink.Name)
			e.state.sets = with(e.state.sets, shrink.Name, nil)
		}
	}
	switch {
	case e.program.DisruptionBudget || !e.state.hasBudget:
	case e.program.Protect:
		return errors.New("the budget is protected")
	default:
		e.budget, e.state.hasBudget = nil, false
	}
	return nil
}
