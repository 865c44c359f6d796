package sim

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

const statefulSet, disruptionBudget = "StatefulSet", "PodDisruptionBudget"

// applier plays Pulumi's part in one update or preview.
type applier struct {
	*engine
	session *session
	wanted  *compiled
	preview bool
	found   update.Found
	refused bool
	// warnings are those since the checks, and ran means that the Rollout has.
	warnings []string
	ran      bool
	// dropped are the StatefulSets to delete at the end.
	dropped []drift.Ref
}

// runUpdate runs the real sequence, and then Pulumi's deletions.
func (e *engine) runUpdate(ctx context.Context, s *session, program *compiled, preview bool) (Exit, error) {
	a := &applier{engine: e, session: s, wanted: program, preview: preview}
	e.writes = 0
	err := update.Run(ctx, update.Job{Spec: program.spec, Preview: preview, Who: "update " + e.next(), Cluster: restorer{s, &e.state}, Clock: s, Applier: a, Reporter: a})
	switch {
	case a.refused:
		return Refused, err
	case err != nil || s.killed:
		return Failed, err
	case preview && e.writes > 0:
		e.breaks("promise 2: a preview has changed something")
	}
	if preview {
		return Succeeded, nil
	}
	if err := a.deleteDropped(); err != nil {
		return Failed, err
	}
	a.state.past.Finished = map[string]int{}
	for _, set := range program.spec.Sets {
		a.state.past.Finished[set.Name] = set.Replicas
	}
	e.judgeSuccess(a.warnings, a.ran)
	return Succeeded, nil
}

func (a *applier) Status(text string) { a.show("status", text) }

func (a *applier) Info(text string) {
	if a.show("info", text); strings.HasPrefix(text, "rollout.") {
		a.warnings = append(a.warnings, text)
	}
}

func (a *applier) Warn(text string) {
	if a.show("warning", text); a.ran {
		a.warnings = append(a.warnings, text)
	}
}

func (a *applier) Secrets() mask.Secrets { return nil }

func (a *applier) Render(map[string]int) (update.Program, error) { return a.wanted.whole, nil }

func (a *applier) Guard(ctx context.Context, check func(context.Context, update.Past) (update.Past, error)) error {
	past := a.state.past
	past.Guarded, past.SiblingOf = true, func(string) *guard.Sibling { return nil }
	// The model's operator cannot answer the Guard's refusals, so the Guard remembers each StatefulSet as the program has it now.
	past.Record, past.Edited = a.wanted.whole.Record, slices.Sorted(maps.Keys(a.sets))
	past.Record.Removed = map[string]guard.Instance{}
	for name, set := range a.sets {
		past.Record.Removed[set.Labels[naming.InstanceLabel]] = guard.Instance{StatefulSet: name}
	}
	a.updateBegan = a.now
	next, err := check(ctx, past)
	if a.refused = a.found.Findings.Refuses(); err == nil && !a.preview && !a.session.killed {
		a.state.past = next
	}
	return err
}

func (a *applier) Check(_ context.Context, found update.Found) (finding.List, []drift.Ref, error) {
	a.found = found
	a.judgeCheck(found.Report)
	return nil, nil, nil
}

func (a *applier) ApplyHeadless(context.Context) (bool, error) { return len(a.sets) > 0, nil }

// Apply goes in any order, since Pulumi writes the objects side by side. A step is saved once its answer has come.
func (a *applier) Apply(ctx context.Context, write update.Write) (written update.Written, err error) {
	if a.preview {
		return written, nil
	}
	for _, i := range a.Perm(len(write.Objects)) {
		switch ref := write.Objects[i]; ref.Kind {
		case statefulSet:
			set := a.wanted.edit.Sets[slices.IndexFunc(a.wanted.edit.Sets, func(set *appsv1.StatefulSet) bool { return set.Name == ref.Name })]
			err = a.writeSet(ctx, withCount(set, *set.Spec.Replicas+int32(write.Surplus[set.Name])))
		case disruptionBudget:
			err = a.writeBudget(ctx, a.wanted.minAvailable(len(a.wanted.nodes)+write.BudgetSurplus))
		}
		if err != nil {
			return written, err
		}
	}
	if !a.wanted.DisruptionBudget && !a.state.hasBudget {
		a.budget = nil // The operator deletes one that Pulumi does not know, as the update advises.
	}
	written.UIDs = map[string]types.UID{}
	for _, ref := range write.Objects {
		if written.Restorations = append(written.Restorations, a.restorationOf(ref)...); ref.Kind == statefulSet {
			written.UIDs[ref.Name] = a.state.sets[ref.Name].UID
		}
	}
	return written, nil
}

func (a *applier) writeSet(ctx context.Context, set *appsv1.StatefulSet) error {
	if isAlike(a.state.sets[set.Name], set) {
		return nil
	}
	var answer *appsv1.StatefulSet
	err := a.session.write(ctx, func() (err error) {
		if err = a.checkWrite(set); err == nil {
			a.apply(set)
			answer = a.sets[set.Name]
		}
		return err
	})
	if err == nil {
		a.state.sets = with(a.state.sets, answer.Name, answer)
	}
	return err
}

func (a *applier) writeBudget(ctx context.Context, least int) error {
	if a.state.hasBudget && a.state.minAvailable == least {
		return nil
	}
	err := a.session.write(ctx, func() error { a.applyBudget(least); return nil })
	if err == nil {
		a.state.hasBudget, a.state.minAvailable = true, least
	}
	return err
}

// Roll goes by the Rollout's Diff.
func (a *applier) Roll(ctx context.Context, rollout update.Rollout) (err error) {
	saved := &a.state
	if a.preview {
		return nil
	}
	if a.ran = saved.unfinished || saved.rolledOut == nil || !saved.rolledOut.equal(a.wanted.Program) || rollout.HasWork(ctx); a.ran {
		err = rollout.Run(ctx, saved.hasBudget && !a.wanted.DisruptionBudget && !a.wanted.Protect)
	}
	if !a.session.killed {
		saved.rolledOut, saved.unfinished = a.wanted, err != nil
	}
	return err
}

func (a *applier) Drop(_ context.Context, live network.Snapshot) ([]drift.Ref, error) {
	a.dropped = slices.DeleteFunc(slices.Clone(a.found.Removed), func(set drift.Ref) bool { return live.StillNeeds(set.Name) })
	return a.found.Removed, nil
}

func (a *applier) deleteDropped() error {
	for _, set := range a.dropped {
		a.deleteSet(set.Name)
		a.state.sets = with(a.state.sets, set.Name, nil)
	}
	switch {
	case a.wanted.DisruptionBudget || !a.state.hasBudget:
	case a.wanted.Protect:
		return errors.New("the budget is protected")
	default:
		a.budget, a.state.hasBudget = nil, false
	}
	return nil
}
