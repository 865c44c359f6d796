package update

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

const (
	// lineEvery is how often a progress line is repeated only to show the time. In a log, each is a line of its own.
	lineEvery = 10 * time.Second
	// cleanUpTimeout is how long an interrupted run may take to find out why a node is down.
	cleanUpTimeout = 5 * time.Second
)

// voice is what a run has said, so that it does not repeat itself.
type voice struct {
	began, lineAt time.Time
	line          string
	warnings      []string
}

func (d *driver) progress(doing string) {
	now, v := d.Clock.Now(), &d.voice
	if line := report.Progress(d.plan, doing, 0); line != v.line || now.Sub(v.lineAt) >= lineEvery {
		v.line, v.lineAt = line, now
		d.Reporter.Status(report.Progress(d.plan, doing, now.Sub(v.began)))
	}
}

func (d *driver) warnOnce(text string) {
	if !slices.Contains(d.voice.warnings, text) {
		d.voice.warnings = append(d.voice.warnings, text)
		d.Reporter.Warn(text)
	}
}

func (d *driver) tellOfMove(moved plan.Moved) {
	if moved.Err != nil || moved.Beside != nil {
		d.Reporter.Warn(report.Moved(moved))
	} else {
		d.Reporter.Info(report.Moved(moved))
	}
}

func (d *driver) conclude(done plan.Done) {
	for _, warning := range report.Left(d.plan, done) {
		d.Reporter.Warn(warning)
	}
	d.tell(report.Summary(d.plan, d.Clock.Now().Sub(d.voice.began)))
}

func (d *driver) tell(text string) {
	if text != "" {
		d.Reporter.Info(text)
	}
}

func (d *driver) fail(ctx context.Context, fail plan.Fail) error {
	var testimony string
	if fail.Node != nil && fail.Node.Health == plan.Down {
		testimony = d.witness().Details(ctx, fail.Node)
		if hosts := d.readHosts(ctx); hosts.Err == nil {
			fail.Loss = d.plan.HostLoss(fail.Node, hosts.Hosts)
		} else if !cluster.LacksRight(hosts.Err) {
			d.warnOnce(report.Unchecked(finding.CheckHostLoss, hosts.Err))
		}
	}
	return errors.New(report.Failure(d.plan, fail, testimony))
}

// interrupted also tells of the node that was being waited for, which may be why the operator gave up.
func (d *driver) interrupted(ended context.Context) error {
	if d.plan == nil {
		return errors.New(report.InterruptedAtOnce)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ended), cleanUpTimeout)
	defer cancel()
	return d.fail(ctx, plan.Fail{Cause: plan.Interrupted, Node: d.plan.Awaiting()})
}
