package report

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// This file words what spares a node its restart, or the risk of one: a resize in place, and the pull beforehand.

func isInPlace(n *plan.Node) bool { return n.InPlace }

// NotInPlace says why a node restarts for its resources.
func NotInPlace(step plan.NotInPlace) string {
	return noResize(step.Node.Name, errors.New(whyNotInPlace(step)))
}

func noResize(nodes string, cause error) string {
	return fmt.Sprintf("%s cannot be resized in place, so it takes a restart: %s", nodes, sentence(describe(cause)))
}

func waitingForPulls(nodes []*plan.Node) string {
	for _, n := range nodes {
		if trouble := n.PullTrouble(); trouble != "" {
			return fmt.Sprintf("pulling the new images of %s on %s: %s", n.Name, n.Host(), trouble)
		}
	}
	return "pulling the new images of " + list(nodes)
}

// PullLeft says that a pod which has pulled images is still there.
func PullLeft(pod string, cause error) string {
	return fmt.Sprintf("Pod %s only pulls images or stands in for a node, and could not be deleted: %s The next update deletes it.", pod, sentence(cause.Error()))
}

func whyNotInPlace(step plan.NotInPlace) string {
	if step.Cause != nil {
		return describe(step.Cause)
	}
	if pending := network.Condition(step.Node.Pod, corev1.PodResizePending); pending.Type != "" {
		return fmt.Sprintf("its kubelet says %s: %s", pending.Reason, pending.Message)
	}
	return cmp.Or(network.Condition(step.Node.Pod, corev1.PodResizeInProgress).Message, "its kubelet has not finished the resize in time")
}

func pullFailure(p *plan.Plan, fail plan.Fail) string {
	n := fail.Node
	switch pod := p.Live.Pulls[n.PullName()]; fail.Cause {
	case plan.PullPodGone:
		return fmt.Sprintf("its pod %s did not last", n.PullName())
	case plan.PullPodFailed:
		return fmt.Sprintf("its kubelet has ended pod %s: %s: %s", pod.Name, pod.Status.Reason, pod.Status.Message)
	case plan.PullTimedOut:
		return fmt.Sprintf("%s was not there within %s: %s", network.Unpulled(pod).Image, p.Spec.Timeout(), cmp.Or(n.PullTrouble(), "the pull is still under way"))
	}
	return n.PullTrouble()
}
