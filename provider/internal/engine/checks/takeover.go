package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// checkTakeover looks at the orphaned pods that a new StatefulSet is about to adopt.
func (c *check) checkTakeover(ctx context.Context) error {
	isNew := func(member *plan.Node) bool { return c.Live.Sets[member.Set.Name] == nil }
	for _, set := range c.Sets {
		if c.Spec.Guarded() && c.Live.Sets[set.Name] == nil {
			add(&c.Refusals, report.WouldStop(network.Write{Wanted: set, Pods: c.Live.Pods}))
		}
	}
	if !slices.ContainsFunc(c.plan.Nodes, isNew) {
		return nil
	}
	pods, err := c.Cluster.AllPods(ctx, c.Live.Namespace)
	if err != nil {
		return err
	}
	for _, member := range c.plan.Nodes {
		if pod := cmp.Or(c.Live.Pods[member.Name], pods[member.Name]); isNew(member) && pod != nil && pod.DeletionTimestamp == nil && metav1.GetControllerOf(pod) == nil {
			c.checkOrphan(member, pod)
		}
	}
	return nil
}

func (c *check) checkOrphan(member *plan.Node, pod *corev1.Pod) {
	selector := labels.Set(member.Set.Spec.Selector.MatchLabels)
	if !selector.AsSelector().Matches(labels.Set(pod.Labels)) {
		c.Refusals = append(c.Refusals, fmt.Sprintf("Pod %s exists without the labels that StatefulSet %s would adopt it by. "+
			"Set takeOver to true, or run `kubectl label pod --overwrite --namespace %s %[1]s %[4]s`.",
			pod.Name, member.Set.Name, pod.Namespace, strings.ReplaceAll(selector.String(), ",", " ")))
	}
	successor, _ := member.Submitted()
	kept := network.ClaimsOf(successor)
	for _, claim := range network.ClaimsOf(pod) {
		if volume, own := strings.CutSuffix(claim, "-"+pod.Name); own && !slices.Contains(kept, claim) {
			c.Refusals = append(c.Refusals, fmt.Sprintf("storage: pod %s has its data on claim %s, and would restart without it. "+
				"Name the volume %q in storage and in the template's mounts.", pod.Name, claim, volume))
		}
	}
}
