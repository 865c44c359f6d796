package report

import (
	"fmt"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
)

// This file words what spares a node its restart, or the risk of one: a resize in place, and the pull beforehand.

func isInPlace(n *plan.Node) bool { return n.InPlace }

// NotInPlace says why a node restarts for its resources.
func NotInPlace(step plan.NotInPlace) string { return noResize(step.Node.Name, step.Cause) }

func noResize(nodes string, cause error) string {
	return fmt.Sprintf("%s cannot be resized in place, so it takes a restart: %s", nodes, sentence(cause.Error()))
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
	return fmt.Sprintf("Pod %s only pulls images, and could not be deleted: %s The next update deletes it.", pod, sentence(cause.Error()))
}
