package update

import (
	"slices"
	"time"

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
	// isOver means that the rollout has been summed up.
	isOver bool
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
	if d.voice.isOver {
		return
	}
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
