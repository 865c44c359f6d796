package preflight

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/rollout"
)

const (
	dryRunsAtOnce = 8
	// sameUpdate is how long an update waits for a ServiceAccount or the like, which it may be creating alongside.
	sameUpdate = 15 * time.Second
)

// trial is the dry run of one pod of a StatefulSet.
type trial struct {
	member   rollout.Member
	admitted *corev1.PodSpec
	err      error
}

// tryPods has the API server check a pod of each StatefulSet that will make one. It checks a template only loosely.
func (c *check) tryPods(ctx context.Context) error {
	trials := map[*appsv1.StatefulSet]*trial{}
	for i, member := range c.members {
		if trials[member.Set] == nil && changes(c.actions[i]) && len(c.unknown[member.Set.Name]) == 0 {
			trials[member.Set] = &trial{member: member}
		}
	}
	deadline := time.Now().Add(sameUpdate)
	var group errgroup.Group
	group.SetLimit(dryRunsAtOnce)
	for _, t := range trials {
		group.Go(func() error { return c.try(ctx, t, deadline) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	said := map[string]bool{}
	for i, member := range c.members {
		t := trials[member.Set]
		if t == nil {
			continue
		}
		c.members[i].Admitted = t.admitted
		var rejection *cluster.Rejection
		if errors.As(t.err, &rejection) && c.matters(rejection, member.Set) {
			if cause := strings.ReplaceAll(rejection.Message, t.member.Name, ""); !said[cause] {
				said[cause] = true
				c.describeRejection(t.member.Name, rejection)
			}
		}
	}
	return nil
}

func (c *check) try(ctx context.Context, t *trial, deadline time.Time) error {
	pod, _ := t.member.Submitted()
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		t.admitted, t.err = c.Client.TryPod(ctx, pod)
		var rejection *cluster.Rejection
		switch {
		case errors.As(t.err, &rejection):
			return c.Preview || !rejection.Missing || !c.matters(rejection, t.member.Set) || time.Now().After(deadline), nil
		case errors.Is(t.err, cluster.ErrNoRight):
			return true, nil // The rollout says so, if it comes to a restart.
		}
		return true, t.err
	})
}

// matters is false where a new StatefulSet only lacks something that may still come: no running node depends on it.
func (c *check) matters(rejection *cluster.Rejection, set *appsv1.StatefulSet) bool {
	return !rejection.Missing || slices.ContainsFunc(c.members, func(member rollout.Member) bool { return member.Set == set && member.Pod != nil })
}

func (c *check) describeRejection(node string, rejection *cluster.Rejection) {
	text := "template: " + rollout.Rejected(node, rejection) + "\n"
	switch {
	case !rejection.Missing:
		c.Refusals = append(c.Refusals, text+"Correct the template, or the policy that rejects it.")
	case c.Preview:
		c.Warnings = append(c.Warnings, text+"The update is refused, unless it creates that first.")
	default:
		c.Refusals = append(c.Refusals, text+"Correct the name, or create that first: name it in the NodeNetwork's dependsOn.")
	}
}
