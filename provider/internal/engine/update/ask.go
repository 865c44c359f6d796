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
	failure, answer := d.run(ctx, ask)
	if failure == nil {
		if d.learn(ask, nil); !ask.Kind.IsQuestion() {
			d.tell(report.Passed(ask))
		}
		return
	}
	if ask.Kind != lifecycle.IsLeader || !failure.No {
		failure.Output = d.witness().Quote(ctx, ask.On.Pod, answer)
	}
	d.learn(ask, failure)
}

func (d *driver) checkHealth(ctx context.Context, check plan.CheckHealth) {
	witness := d.witness()
	d.Clock.Together(len(check.Asks), func(i int) {
		if check.Failures[i] != nil {
			return
		}
		if failure, answer := d.run(ctx, check.Asks[i]); failure != nil {
			failure.Output, check.Failures[i] = witness.Quote(ctx, check.Asks[i].On.Pod, answer), failure
		}
	})
	d.learn(check, nil)
}

// run returns nil for a step that has passed.
func (d *driver) run(ctx context.Context, ask plan.Ask) (failure *lifecycle.Failure, _ lifecycle.Answer) {
	timeout := ask.Step.Timeout(ask.Kind, d.Spec.Timeout())
	answer, err := d.Cluster.Run(ctx, ask.On.Pod, ask.Step, timeout)
	switch {
	case err == nil:
		failure = ask.Step.Judge(answer)
	case errors.Is(err, context.DeadlineExceeded):
		failure = lifecycle.TimedOut(timeout)
	default:
		failure = lifecycle.NotRun(err)
	}
	if failure != nil {
		failure.Kind, failure.Node, failure.About = ask.Kind, ask.On.Name, ask.About
	}
	return failure, answer
}
