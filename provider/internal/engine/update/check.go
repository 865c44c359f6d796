package update

import (
	"context"
	"errors"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/takeover"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// read reads the cluster, and then has the program rendered. A preview goes on without a cluster that it cannot read.
func (d *driver) read(ctx context.Context) (err error) {
	if d.Cluster != nil {
		d.Unreachable = d.readCluster(ctx)
	}
	if d.Unreachable != nil && !d.Preview {
		return report.Unreachable(d.Unreachable)
	} else if d.Unreachable != nil {
		d.goOnWithoutCluster(d.Unreachable)
	}
	counts := map[string]int{}
	for _, sets := range []map[string]*appsv1.StatefulSet{d.found.Takeover.Sets, d.live.Sets} {
		for name, set := range sets {
			counts[name] = int(*set.Spec.Replicas)
		}
	}
	d.program, err = d.Applier.Render(counts)
	d.edit = network.EditOf(d.program.Sets)
	d.unapplied, d.uids = d.program.Objects, make([]types.UID, len(d.program.Spec.Sets))
	return err
}

func (d *driver) goOnWithoutCluster(cause error) {
	d.Peers.Withdraw(d.found.Work)
	d.Cluster, d.Unreachable, d.live, d.found = nil, cause, network.Snapshot{}, Found{}
}

func (d *driver) readCluster(ctx context.Context) (err error) {
	d.live, err = checks.Read(ctx, d.Cluster, d.Clock, d.Spec, d.Preview)
	if err == nil && !d.Preview && d.live.Holder.ID != "" {
		err = d.awaitHolder(ctx)
	}
	if err == nil && d.TakeOver != nil {
		d.found.Takeover, err = takeover.Read(ctx, d.Cluster, d.TakeOver, d.live)
		d.live = d.found.Takeover.Cleared(d.live)
	}
	return err
}

func (d *driver) reread(ctx context.Context) (err error) {
	if d.live, err = d.Cluster.ReadNetwork(ctx, d.Spec.Namespace, d.Spec.Network); err != nil {
		return errors.New(report.Unreadable(err))
	}
	d.live.Revisions = d.found.Revisions
	return nil
}

// check runs every check, writes nothing, and fails if one refuses the edit. It returns the past for the next update.
func (d *driver) check(ctx context.Context, past Past) (Past, error) {
	if d.rival.ID != "" {
		return Past{}, report.Refusal(report.HeldBy(d.rival))
	}
	d.past, d.began, d.standInJournal = past, d.Clock.Now(), d.live.StandInJournal(past.Finished)
	verdict, err := d.runChecks(ctx)
	if err != nil && d.Preview && d.Cluster != nil {
		d.goOnWithoutCluster(err)
		verdict, err = d.runChecks(ctx)
	}
	d.Account.NoteChecks(d.found.Findings, d.Preview, past.Whole)
	switch findings := d.found.Findings; {
	case err != nil:
		return Past{}, report.Unreachable(err)
	case findings.Refuses():
		return Past{}, report.RefusalOf(findings)
	// A run that has left the Guard out may be no update at all, and so is told of no restart.
	case past.Whole:
		d.tellOf(findings)
	case len(d.found.Shrinks) > 0:
		d.Reporter.Info(report.NoneLeaves)
	}
	past.Record, past.Edited = verdict.Record, verdict.EditedSince(past.Edited)
	return past, nil
}

// runChecks fills in found.
func (d *driver) runChecks(ctx context.Context) (verdict guard.Verdict, err error) {
	past, found := d.past, &d.found
	found.Readable, found.Whole, found.Live = d.Cluster != nil, past.Whole, d.live
	var ofGuard finding.List
	if past.Whole {
		if found.Guard, err = d.readGuarded(ctx); err != nil {
			return verdict, err
		}
		verdict = guard.Check(past.Record, d.program.Record, found.Guard)
		// With no cluster at all, no rollout follows to grow the claims.
		if ofGuard = slices.Concat(verdict.Refusals, verdict.Warnings); d.Cluster == nil && d.Unreachable == nil {
			ofGuard = append(ofGuard, verdict.Grown...)
		}
	}
	d.Spec = d.program.Spec.EditedOnly(verdict.EditedSince(past.Edited))

	if err := d.checkCluster(ctx); err != nil {
		return verdict, err
	}
	d.live.Revisions, found.Live.Revisions = found.Revisions, found.Revisions
	if found.Findings = append(ofGuard, found.Findings...); past.Whole {
		d.shrinks = found.Shrinks
	}
	d.clients = found.Clients
	found.HasWork = found.Readable && !found.Findings.Refuses() && d.plansWork(ctx)

	own, replaced, err := d.Applier.Check(ctx, *found)
	found.Findings, d.replaced = append(found.Findings, own...), replaced
	return verdict, err
}

// checkCluster checks the edit against the cluster as a takeover will leave it.
func (d *driver) checkCluster(ctx context.Context) error {
	if d.Cluster == nil {
		d.found.Findings = finding.FromTexts(finding.Warning, report.NoCluster(d.Unreachable))
		return nil
	}
	adoption, err := d.found.Takeover.Check(ctx, d.program.Successors)
	if d.found.Findings = adoption.Findings; err != nil || d.found.Findings.Refuses() {
		return err
	}
	// No Applier deletes a StatefulSet that no record has, so its nodes run on.
	var strays []string
	for name := range d.live.Sets {
		if d.past.Whole && !d.Spec.Has(name) && !d.past.Record.Has(name) {
			strays = append(strays, name)
		}
	}
	edit := d.program.Edit
	edit.Spec, edit.Sets = d.Spec, slices.Clone(edit.Sets)
	for i, set := range edit.Sets {
		if revision := adoption.Revisions[set.Name]; revision != "" {
			edit.Sets[i] = set.DeepCopy()
			edit.Sets[i].Status.UpdateRevision = revision
		}
	}
	d.found.Report, err = checks.Check(ctx, checks.Update{
		Edit: edit, Live: d.live, Cluster: d.Cluster, Clock: d.Clock, Preview: d.Preview, DependsOn: d.DependsOn, Kept: d.Kept, Strays: strays,
		Finished: d.past.Finished, WaitsFor: d.WaitsFor, Peers: d.Peers,
	})
	d.found.Doubts, d.found.Findings = adoption.Doubts, slices.Concat(
		finding.FromTexts(finding.Warning, report.MayBeHeld(d.live.Holder, d.Preview)),
		adoption.Findings, d.found.Findings)
	return err
}

// readGuarded makes no request where the network's own reading has every StatefulSet that the Guard asks about.
func (d *driver) readGuarded(ctx context.Context) (_ *guard.Live, err error) {
	if d.Cluster == nil {
		return nil, nil
	}
	old, wanted := d.past.Record, d.program.Record
	live := &guard.Live{
		New: maps.Clone(d.live.Sets), Sibling: d.past.SiblingOf(d.live.Journal.Owner),
		Adopted: slices.Sorted(maps.Keys(d.found.Takeover.Sets)), Protected: d.past.Protected, Finished: d.past.Finished,
	}
	if !old.IsAmong(live.New) || !wanted.IsAmong(live.New) {
		if live.New, err = d.Cluster.StatefulSets(ctx, wanted.Namespace); err != nil {
			return nil, err
		}
	}
	// An update has waited for those that are being deleted, so only a preview meets them.
	for name, set := range d.live.Sets {
		if d.live.SetAside && name == d.live.Recreating {
			live.New[name] = set
		} else if set.DeletionTimestamp != nil && network.Manages(set) {
			delete(live.New, name)
		}
	}
	switch old.Namespace {
	case "":
	case wanted.Namespace:
		live.Old, live.Claims = live.New, d.live.Claims
	default:
		live.Old, err = d.Cluster.StatefulSets(ctx, old.Namespace)
	}
	return live, err
}

func (d *driver) tellOf(findings finding.List) {
	if health := report.Health(findings); health != "" {
		d.Reporter.Warn(health)
	}
	for _, warning := range report.Warnings(findings) {
		d.Reporter.Warn(warning)
	}
	for _, note := range report.Notes(findings, d.Preview) {
		d.Reporter.Info(note)
	}
}
