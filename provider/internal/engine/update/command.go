package update

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// RunCommand carries out `restart` or `drain` on some networks, one after another, and returns how it has ended for each. Their jobs
// have no Applier, and their Specs only names. It checks them all, and holds them all, before it cordons a host or stops a node.
func RunCommand(ctx context.Context, command network.Command, jobs []Job) []error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	drivers, errs := make([]*driver, len(jobs)), make([]error, len(jobs))
	for i, job := range jobs {
		drivers[i] = newDriver(job)
		defer drivers[i].leave(ctx)
		errs[i] = drivers[i].checkCommand(ctx, command)
	}
	// inTurn stops at the first error, and returns how many networks have had the step without one.
	inTurn := func(step func(*driver) error) (done int) {
		for ; done < len(drivers) && cmp.Or(errs...) == nil; done++ {
			if errs[done] = step(drivers[done]); errs[done] != nil {
				break
			}
		}
		return done
	}
	finished := inTurn(func(d *driver) error { return d.tellOfCommand(ctx) })
	if !jobs[0].Preview {
		inTurn(func(d *driver) error { return d.holdAsChecked(ctx) })
		if cmp.Or(errs...) == nil {
			errs[0] = Cordon(ctx, drivers[0].retrier(), command.Hosts)
		}
		finished = inTurn(func(d *driver) error { return d.carryOut(ctx) })
	}
	for i := finished; i < len(errs); i++ {
		errs[i] = cmp.Or[error](errs[i], report.ErrNotReached)
	}
	return errs
}

// Cordon closes some hosts to new pods.
func Cordon(ctx context.Context, api cluster.Retrier, hosts []string) error {
	for _, host := range hosts {
		err := api.Retry(ctx, func(ctx context.Context) error {
			if err := api.Cordon(ctx, host); !apierrors.IsNotFound(err) {
				return err
			}
			return nil // A host that has gone takes no pod either.
		})
		if err != nil {
			return errors.New(report.NotCordoned(host, err))
		}
	}
	return nil
}

func (d *driver) checkCommand(ctx context.Context, command network.Command) (err error) {
	if err := d.readCluster(ctx); err != nil {
		return &report.Unread{Err: err}
	}
	d.Spec, d.found.Live = network.AsItStands(d.live), d.live
	if d.rival.ID != "" {
		return report.Refusal(report.HeldBy(d.rival))
	}
	d.found.Report, d.targets, err = checks.CheckCommand(ctx, checks.Update{
		Edit: checks.Edit{Spec: d.Spec}, Live: d.live, Cluster: d.Cluster, Clock: d.Clock, Peers: d.Peers,
	}, command)
	if err != nil {
		return &report.Unread{Err: err}
	}
	for _, f := range d.found.Findings {
		if f.Kind == finding.StepForbidden || f.Kind == finding.ZonesUnreadable {
			return &report.Unread{Err: f.Cause}
		}
	}
	if d.Account.NoteChecks(d.found.Findings, d.Preview, true); d.found.Findings.Refuses() {
		return report.RefusalOfCommand(d.found.Findings)
	}
	// The networks take turns, so no other has a node between two pods.
	d.Peers, d.past.Owner, d.clients, d.standInJournal = nil, d.live.Journal.Owner, d.found.Clients, d.live.Journaled().Journal
	d.uids, d.edit = make([]types.UID, len(d.Spec.Sets)), cmp.Or(d.live.Journal.Reverting, network.EditOf(slices.Collect(maps.Values(d.live.Sets))))
	return nil
}

func (d *driver) tellOfCommand(ctx context.Context) error {
	warnings, notes := report.OfCommand(d.found.Findings)
	for _, warning := range append(warnings, report.MayBeHeld(d.live.Holder, d.Preview)) {
		if warning != "" {
			d.Reporter.Warn(report.AsCommand(warning))
		}
	}
	for _, note := range notes {
		d.Reporter.Info(note)
	}
	cutsOff := slices.ContainsFunc(d.found.Findings, func(f finding.Finding) bool { return f.Kind == finding.ServicesLoseLastNode })
	if cutsOff && !d.Preview && d.Confirm != nil && !d.Confirm(ctx) {
		return report.Refusal(report.Declined)
	}
	return nil
}

// holdAsChecked takes the network, unless another run has come and gone since the checks.
func (d *driver) holdAsChecked(ctx context.Context) error {
	if err := d.hold(ctx); err != nil {
		return errors.New(report.AsCommand(err.Error()))
	}
	if err := d.reread(ctx); err != nil {
		return err
	}
	isSame := func(a, b *appsv1.StatefulSet) bool { return a.UID == b.UID && a.Generation == b.Generation }
	if checked := d.found.Live; !d.live.Journal.Equal(checked.Journal) || !maps.EqualFunc(d.live.Sets, checked.Sets, isSame) {
		return report.Refusal(report.ChangedMeanwhile(d.Spec.Network))
	}
	return nil
}

func (d *driver) carryOut(ctx context.Context) error {
	defer d.leave(ctx)
	if err := d.drive(ctx, func() bool { return false }); err != nil || !d.targets.Rendered {
		return err
	}
	return d.advanceRevisions(ctx)
}

// advanceRevisions lets the next template be held back, which an update would see to just before it writes one.
func (d *driver) advanceRevisions(ctx context.Context) error {
	var behind []string
	for _, set := range d.Spec.Sets {
		if live := d.plan.Live; d.Spec.Guarded() && live.PreparationOf(live.Sets[set.Name]) == network.MayAdvance {
			behind = append(behind, set.Name)
		}
	}
	if len(behind) == 0 {
		return nil
	}
	if _, err := partitionAll(ctx, d.retrier(), d.live, behind); err != nil {
		return err
	}
	// The plan takes those partitions away again.
	d.caughtUp, d.voice.isOver = false, true
	return d.drive(ctx, func() bool { return false })
}

// checkTemplate keeps a command from giving a node a template that it has not checked.
func (d *driver) checkTemplate(n *plan.Node) error {
	if checked, now := d.found.Live.Sets[n.Set.Name], d.plan.Live.Sets[n.Set.Name]; !equality.Semantic.DeepEqual(checked.Spec.Template, now.Spec.Template) {
		return errors.New(report.ChangedMeanwhile(d.Spec.Network))
	}
	return nil
}
