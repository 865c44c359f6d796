package preflight

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// sameUpdate is how long an update waits for a ServiceAccount or the like, which it may be creating alongside.
const sameUpdate = 15 * time.Second

// tryPods has the API server check a pod of each StatefulSet that will make one. It checks a template only loosely.
func (c *check) tryPods(ctx context.Context) error {
	var samples []*plan.Node
	trials := map[string]cluster.Trial{}
	for _, n := range c.plan.Nodes {
		if _, sampled := trials[n.Set.Name]; !sampled && changes(n) && len(c.unknown[n.Set.Name]) == 0 {
			samples, trials[n.Set.Name] = append(samples, n), cluster.Trial{}
		}
	}
	deadline := c.Clock.Now().Add(sameUpdate)
	for left := samples; len(left) > 0; {
		var err error
		if left, err = c.try(ctx, left, trials); err != nil {
			return err
		}
		if len(left) == 0 || c.Preview || c.Clock.Now().After(deadline) {
			break
		}
		c.Clock.Sleep(ctx, c.Clock.Now().Add(askEvery), nil)
	}

	for _, n := range c.plan.Nodes {
		n.Admitted = trials[n.Set.Name].Admitted
	}
	said := map[string]bool{}
	for _, n := range samples {
		if rejection := c.rejectionIn(trials[n.Set.Name], n); rejection != nil {
			if cause := strings.ReplaceAll(rejection.Message, n.Name, ""); !said[cause] {
				said[cause] = true
				c.describeRejection(n.Name, rejection)
			}
		}
	}
	return nil
}

// try returns the nodes whose pods refer to something that may yet be created.
func (c *check) try(ctx context.Context, nodes []*plan.Node, trials map[string]cluster.Trial) (left []*plan.Node, err error) {
	pods := make([]*corev1.Pod, len(nodes))
	for i, n := range nodes {
		pods[i], _ = n.Submitted()
	}
	for i, trial := range c.Cluster.TryPods(ctx, pods...) {
		trials[nodes[i].Set.Name] = trial
		// The rollout tells of a missing right, if it comes to a restart.
		if trial.Err != nil && !errors.As(trial.Err, new(*cluster.Rejection)) && !errors.Is(trial.Err, cluster.ErrNoRight) {
			return nil, trial.Err
		}
		if rejection := c.rejectionIn(trial, nodes[i]); rejection != nil && rejection.Missing {
			left = append(left, nodes[i])
		}
	}
	return left, nil
}

// rejectionIn leaves out a new StatefulSet that only lacks something that may still come: no running node depends on it.
func (c *check) rejectionIn(trial cluster.Trial, sample *plan.Node) (rejection *cluster.Rejection) {
	if errors.As(trial.Err, &rejection) && rejection.Missing &&
		!slices.ContainsFunc(c.plan.Nodes, func(n *plan.Node) bool { return n.Set == sample.Set && n.Pod != nil }) {
		return nil
	}
	return rejection
}

func (c *check) describeRejection(node string, rejection *cluster.Rejection) {
	text := "template: " + report.Rejected(node, rejection) + "\n"
	switch {
	case !rejection.Missing:
		c.Refusals = append(c.Refusals, text+"Correct the template, or the policy that rejects it.")
	case c.Preview:
		c.Warnings = append(c.Warnings, text+"The update is refused, unless it creates that first.")
	default:
		c.Refusals = append(c.Refusals, text+"Correct the name, or create that first: name it in the NodeNetwork's dependsOn.")
	}
}
