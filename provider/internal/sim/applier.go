package sim

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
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
	// inUse has the objects that are not deleted at the end, although the program lacks them.
	inUse sets.Set[drift.Ref]
}

// runUpdate runs the real sequence, and then Pulumi's deletions.
func (e *engine) runUpdate(ctx context.Context, s *session, program *compiled, preview bool) (Exit, error) {
	a := &applier{engine: e, session: s, wanted: program, preview: preview}
	e.writes, e.refusals = 0, nil
	job := update.Job{Spec: program.whole.Spec, TakeOver: program.takeOver, Preview: preview, Kept: program.Protect, Who: e.noteRun(), Cluster: restorer{s, &e.state}, Clock: s, Applier: a, Reporter: a}
	err := update.Run(ctx, job)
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
	for _, set := range program.whole.Spec.Sets {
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
	if a.lastWarning = text; strings.Contains(text, "Services stay as they are") {
		a.keptServices = text
	}
	if a.show("warning", text); a.ran {
		a.warnings = append(a.warnings, text)
	}
}

func (a *applier) Secrets() mask.Secrets { return nil }

func (a *applier) Render(map[string]int) (update.Program, error) {
	a.judgeWait()
	return a.wanted.whole, nil
}

func (a *applier) Guard(ctx context.Context, check func(context.Context, update.Past) (update.Past, error)) error {
	past := a.state.past
	past.Whole, past.Protected, past.SiblingOf = true, a.wanted.Protect, func(string) *guard.Sibling { return nil }
	a.updateBegan = a.now
	next, err := check(ctx, past)
	if a.refused = err != nil && strings.HasPrefix(err.Error(), report.Refusal("").Error()); err == nil && !a.preview && !a.session.killed {
		a.state.past = next
	}
	return err
}

func (a *applier) Check(_ context.Context, found update.Found) (finding.List, []drift.Ref, error) {
	a.found, a.refusals = found, slices.DeleteFunc(slices.Clone(found.Findings), func(f finding.Finding) bool { return f.Severity != finding.Refusal })
	a.unrecorded = slices.DeleteFunc(found.RemovedSets(found.Live), a.state.past.Record.Has)
	a.judgeCheck(found.Report)
	return nil, nil, nil
}

func (a *applier) ApplyHeadless(context.Context) (bool, error) {
	had := a.hasHeadless
	a.hasHeadless = had || !a.preview && !a.session.killed
	return had, nil
}

// Apply goes in any order, since Pulumi writes the objects side by side. A step is saved once its answer has come.
func (a *applier) Apply(ctx context.Context, write update.Write) (written update.Written, err error) {
	if a.preview {
		return written, nil
	}
	// A StatefulSet depends on those of its files that are in the same write.
	for _, ref := range write.Objects {
		if ref.Kind == configMap {
			if err := a.writeFiles(ctx, ref.Name); err != nil {
				return written, err
			}
		}
	}
	for _, i := range a.Perm(len(write.Objects)) {
		switch ref := write.Objects[i]; ref.Kind {
		case statefulSet:
			set := a.wanted.whole.Sets[slices.IndexFunc(a.wanted.whole.Sets, func(set *appsv1.StatefulSet) bool { return set.Name == ref.Name })]
			err = a.writeSet(ctx, withCount(set, *set.Spec.Replicas+int32(write.Surplus[set.Name])))
		case service:
			if !slices.Contains(write.Kept, ref.Name) {
				err = a.writeService(ctx, ref.Name)
			}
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
	written.UIDs, written.OldBudget = map[string]types.UID{}, a.state.hasBudget && !a.wanted.DisruptionBudget && !a.wanted.Protect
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
	if a.found.Takeover.Sets[set.Name] != nil {
		successor, err := cluster.AsSuccessor(set)
		if err == nil {
			err = a.found.Takeover.MakeWay(ctx, a.session, successor)
		}
		if err != nil {
			return err
		}
	}
	if live := a.visibleSets()[set.Name]; live != nil && !isForeign(live) && a.state.sets[set.Name] != nil {
		api := cluster.Retrier{API: restorer{a.session, &a.state}, Clock: a.session, Timeout: a.wanted.Timeout()}
		edits := network.Digest(a.state.sets[set.Name]) != network.Digest(set)
		if err := update.PrepareWrite(ctx, api, a.found.Live, network.Write{Live: live, Pods: a.pods}, edits); err != nil {
			return err
		}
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
	a.warnOfStrays()
	if a.ran = saved.unfinished || saved.rolledOut == nil || !saved.rolledOut.equal(a.wanted.Program) || rollout.HasWork(ctx); a.ran {
		err = rollout.Run(ctx, saved.hasBudget && !a.wanted.DisruptionBudget && !a.wanted.Protect)
	}
	if err == nil {
		a.noteRolledOut(a.warnings)
	}
	if !a.session.killed {
		saved.rolledOut, saved.unfinished = a.wanted, err != nil
	}
	return err
}

func (a *applier) warnOfStrays() {
	for _, name := range a.found.RemovedSets(a.found.Live) {
		if a.state.sets[name] == nil {
			a.strays = append(a.strays, drift.Ref{Kind: statefulSet, Name: name})
		}
	}
	for _, name := range a.files {
		if !slices.Contains(a.state.files, name) {
			a.strays = append(a.strays, drift.Ref{Kind: configMap, Name: name})
		}
	}
	if unused := slices.DeleteFunc(slices.Clone(a.strays), update.MountedFiles(a.found.Live).Has); len(unused) > 0 {
		a.Warn(report.Strays(namespace, unused))
	}
}

// Drop registers what is in use, which puts it in the state even if a killed update has made it.
func (a *applier) Drop(_ context.Context, live network.Snapshot) (dropped []drift.Ref, _ error) {
	if a.preview {
		return nil, nil
	}
	a.inUse = a.found.InUse(live, live.Pods, false, func(set drift.Ref) bool { return a.wanted.Protect && a.state.past.Record.Has(set.Name) })
	for ref := range a.inUse {
		if ref.Kind == statefulSet {
			a.state.sets = with(a.state.sets, ref.Name, live.Sets[ref.Name])
		} else {
			a.state.files = including(a.state.files, ref.Name)
		}
	}
	return a.found.Removed, nil
}

func (a *applier) deleteDropped() error {
	isDropped := func(ref drift.Ref) bool { return !a.inUse.Has(ref) && !slices.Contains(a.wanted.whole.Objects, ref) }
	for _, name := range slices.Sorted(maps.Keys(a.state.sets)) {
		if isDropped(drift.Ref{Kind: statefulSet, Name: name}) {
			a.deleteSet(name)
			a.state.sets = with(a.state.sets, name, nil)
		}
	}
	for _, name := range slices.Sorted(slices.Values(a.state.files)) {
		if isDropped(drift.Ref{Kind: configMap, Name: name}) {
			a.deleteFiles(name)
			a.state.files = excluding(a.state.files, name)
		}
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
