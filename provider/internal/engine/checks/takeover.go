package checks

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// checkTakeover looks at the orphaned pods that a new StatefulSet is about to adopt.
func (c *check) checkTakeover(ctx context.Context) (found finding.List, err error) {
	isNew := func(member *plan.Node) bool { return c.Live.Sets[member.Set.Name] == nil }
	for _, set := range c.Sets {
		if c.Spec.Guarded() && c.Live.Sets[set.Name] == nil {
			found = append(found, WouldStop(network.Write{Wanted: set, Pods: c.Live.Pods})...)
		}
	}
	if !slices.ContainsFunc(c.plan.Nodes, isNew) {
		return found, nil
	}
	pods, err := c.Cluster.AllPods(ctx, c.Live.Namespace)
	if err != nil {
		return found, err
	}
	for _, member := range c.plan.Nodes {
		if pod := cmp.Or(c.Live.Pods[member.Name], pods[member.Name]); isNew(member) && pod != nil && pod.DeletionTimestamp == nil && metav1.GetControllerOf(pod) == nil {
			found = append(found, c.checkOrphan(member, pod)...)
		}
	}
	return found, nil
}

func (c *check) checkOrphan(member *plan.Node, pod *corev1.Pod) (found finding.List) {
	selector := labels.Set(member.Set.Spec.Selector.MatchLabels)
	if !selector.AsSelector().Matches(labels.Set(pod.Labels)) {
		found = refusal(finding.OrphanLacksLabels, facts{Node: pod.Name, Set: member.Set.Name, Namespace: pod.Namespace, Names: strings.Split(selector.String(), ",")})
	}
	successor, _ := member.Submitted()
	kept := network.ClaimsOf(successor)
	for _, claim := range network.ClaimsOf(pod) {
		if volume, own := strings.CutSuffix(claim, "-"+pod.Name); own && !slices.Contains(kept, claim) {
			found = append(found, refusal(finding.OrphanLosesClaim, facts{Path: "storage", Node: pod.Name, Claim: claim, Volume: volume})...)
		}
	}
	return found
}

// WouldStop finds the nodes that the write of a StatefulSet would stop outside the rollout.
func WouldStop(write network.Write) finding.List {
	f := facts{Set: write.Wanted.Name, Nodes: write.Stops()}
	switch {
	case write.Rolls():
		return ifAny(finding.Refusal, finding.WriteRollsNodes, f)
	case write.Live == nil:
		return ifAny(finding.Refusal, finding.WriteStopsOrphans, f)
	}
	return ifAny(finding.Refusal, finding.WriteStopsNodes, f)
}
