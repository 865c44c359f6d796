package sim

import (
	"context"
	"maps"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// state is what Pulumi has saved. It compares the program with this, and never with the cluster.
type state struct {
	sets         map[string]*appsv1.StatefulSet
	files        []string
	hasBudget    bool
	minAvailable int
	// past is the Guard's.
	past update.Past
	// rolledOut is the program whose Rollout the state holds, and unfinished marks one that has failed.
	rolledOut  *compiled
	unfinished bool
}

func (p Program) minAvailable(nodes int) int { return max(0, nodes-p.MaxUnavailable) }

func (w *world) hasBudgetFor(nodes int) bool {
	return w.budget != nil && int(w.budget.Status.DesiredHealthy) == w.program.minAvailable(nodes)
}

// restorationOf finds an unsaved object as the plugin does, by its metadata. The model compares no single fields.
func (a *applier) restorationOf(ref drift.Ref) []drift.Restoration {
	switch saved, live := a.state.sets[ref.Name], a.sets[ref.Name]; {
	case ref.Kind == statefulSet && (live == nil || drift.Unsaved(saved, live) && !isAlike(live, saved)),
		ref.Kind == disruptionBudget && (a.budget == nil || int(a.budget.Status.DesiredHealthy) != a.state.minAvailable):
		return []drift.Restoration{{Ref: ref}}
	}
	return nil
}

// restorer is the cluster, with a Restore that takes the body from the state.
type restorer struct {
	*session
	saved *state
}

func (r restorer) Restore(ctx context.Context, _ string, restoration drift.Restoration) error {
	return r.write(ctx, func() error {
		if r.tell("the update restores %s", restoration.Ref); restoration.Kind == statefulSet {
			body := *r.saved.sets[restoration.Name]
			body.Spec.UpdateStrategy = network.StrategyOf(network.NoPartition) // As drift.Content does.
			if err := r.checkWrite(&body); err != nil {
				return err
			}
			body.Annotations = maps.Clone(body.Annotations)
			delete(body.Annotations, drift.FormerUID) // As drift.Content does.
			r.apply(&body)
		} else {
			r.applyBudget(r.saved.minAvailable)
		}
		return nil
	})
}
