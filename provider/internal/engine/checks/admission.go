package checks

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
)

// sameUpdate is how long an update waits for a ServiceAccount or the like, which it may be creating alongside.
const sameUpdate = 15 * time.Second

// patiently repeats a look for something that the update may be creating. A preview looks once. It returns the last look's error.
func (c *check) patiently(ctx context.Context, look func() (done bool, err error)) error {
	for deadline := c.Clock.Now().Add(sameUpdate); ; c.Clock.Sleep(ctx, c.Clock.Now().Add(askEvery), nil) {
		if done, err := look(); done || c.Preview || c.Clock.Now().After(deadline) {
			return err
		}
	}
}

// tryPods has the API server check a pod of each StatefulSet that will make one. It checks a template only loosely.
// A node that is held back counts too, so that a canary's preview speaks for the whole edit.
func (c *check) tryPods(ctx context.Context) (found finding.List, err error) {
	var samples []*plan.Node
	var uncertain []string
	c.trials = map[string]cluster.Trial{}
	for _, n := range c.plan.Nodes {
		if _, seen := c.trials[n.Set.Name]; seen || !changes(n) && (!n.Stale() || n.Leaving() || !c.Live.TemplateChanges(n.Set)) {
			continue
		}
		if c.trials[n.Set.Name] = (cluster.Trial{}); len(c.Instances[n.Set.Name].Unknown) == 0 {
			samples = append(samples, n)
		} else {
			uncertain = append(uncertain, n.Set.Name)
		}
	}
	found = ifAny(finding.Forecast, finding.PodsUnknown, facts{Sets: uncertain})
	left := samples
	err = c.patiently(ctx, func() (done bool, err error) {
		left, err = c.try(ctx, left)
		return err != nil || len(left) == 0, err
	})
	if err != nil {
		return found, err
	}
	for _, n := range c.plan.Nodes {
		n.Admitted = c.trials[n.Set.Name].Admitted
	}
	said := map[string]bool{}
	for _, n := range samples {
		if rejection := c.rejectionIn(c.trials[n.Set.Name], n); rejection != nil {
			if cause := strings.ReplaceAll(rejection.Message, n.Name, ""); !said[cause] {
				said[cause] = true
				found = append(found, c.refusalUnless(rejection.Missing, finding.PodRejected, facts{Path: "template", Node: n.Name, Cause: rejection})...)
			}
		}
	}
	for _, n := range samples {
		switch trial := c.trials[n.Set.Name]; {
		case errors.Is(trial.Err, cluster.ErrNoRight):
			return found, trial.Err
		case trial.Excess != nil && trial.Admitted == nil && n.Pod != nil:
			return append(found, warning(finding.AdmissionUnchecked, facts{Other: trial.Excess.Quota})...), nil
		}
	}
	return found, nil
}

// try returns the nodes whose pods refer to something that may yet be created.
func (c *check) try(ctx context.Context, nodes []*plan.Node) (left []*plan.Node, err error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	pods := make([]*corev1.Pod, len(nodes))
	for i, n := range nodes {
		pods[i], _ = n.Submitted()
	}
	for i, trial := range c.Cluster.TryPods(ctx, pods...) {
		c.trials[nodes[i].Set.Name] = trial
		if trial.Err != nil && !cluster.IsDenial(trial.Err) {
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
