package preflight

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/rollout"
)

const dryRunsAtOnce = 8

// tryPods has the API server check one pod of each changed template, which it checks only loosely in a StatefulSet.
func (c *check) tryPods(ctx context.Context) error {
	var samples []rollout.Member
	for _, set := range c.sets {
		if *set.Spec.Replicas > 0 && len(c.unknown[set.Name]) == 0 && c.templateChanges(set) {
			samples = append(samples, rollout.Member{Name: render.NodeName(set.Name, 0), Set: set})
		}
	}
	answers := make([]error, len(samples))
	var group errgroup.Group
	group.SetLimit(dryRunsAtOnce)
	for i, sample := range samples {
		group.Go(func() error {
			answers[i] = c.Client.TryPod(ctx, sample.Wanted(placement.Start).Pod)
			return nil
		})
	}
	_ = group.Wait() // The errors are in answers.

	said := map[string]bool{}
	for i, answer := range answers {
		var rejection *cluster.Rejection
		switch {
		case errors.As(answer, &rejection):
			// What is missing may be made by this same update; the rollout asks again before it evicts.
			if cause := strings.ReplaceAll(rejection.Message, samples[i].Name, ""); !rejection.Missing && !said[cause] {
				said[cause] = true
				c.Refusals = append(c.Refusals, "template: "+rollout.Rejected(samples[i].Name, rejection)+"\nCorrect the template, or the policy that rejects it.")
			}
		case errors.Is(answer, cluster.ErrNoRight):
			return nil // The rollout says so, if it comes to a restart.
		case answer != nil:
			return answer
		}
	}
	return nil
}
