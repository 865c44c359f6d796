package update

import (
	"context"
	"errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

func (d *driver) ask(ctx context.Context, ask plan.Ask) {
	// The questions are asked over and over, and the line on the wait for their answer says more.
	if !ask.Kind.IsQuestion() {
		d.progress(report.Doing(ask))
	}
	timeout := ask.Step.Timeout(ask.Kind, d.Spec.Timeout())
	answer, err := d.Cluster.Run(ctx, ask.On.Pod, ask.Step, timeout)
	var failure *lifecycle.Failure
	switch {
	case err == nil:
		failure = ask.Step.Judge(answer)
	case errors.Is(err, context.DeadlineExceeded):
		failure = lifecycle.TimedOut(timeout)
	default:
		failure = lifecycle.NotRun(err)
	}
	if failure == nil {
		if d.learn(ask, nil); !ask.Kind.IsQuestion() {
			d.tell(report.Passed(ask))
		}
		return
	}
	failure.Kind, failure.Node, failure.About = ask.Kind, ask.On.Name, ask.About
	if ask.Kind != lifecycle.IsLeader || !failure.No {
		failure.Output = d.witness().Quote(ctx, ask.On.Pod, answer)
	}
	d.learn(ask, failure)
}
