package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
)

// Starts says which nodes will start and which of them have no data, or nothing.
func Starts(p *plan.Plan, starting []*plan.Node) string {
	if len(starting) == 0 {
		return ""
	}
	var empty, returning []*plan.Node
	for _, n := range starting {
		_, claims := n.Submitted()
		exists := func(claim *corev1.PersistentVolumeClaim) bool {
			old := p.Live.Claims[claim.Name]
			return old != nil && !slices.Contains(n.ClaimsToReplace, old)
		}
		if slices.ContainsFunc(claims, exists) {
			returning = append(returning, n)
		} else if slices.ContainsFunc(claims, func(claim *corev1.PersistentVolumeClaim) bool { return claim.Spec.DataSource == nil }) {
			empty = append(empty, n)
		}
	}
	text := fmt.Sprintf("%s will start: %s.", Count(len(starting), "node"), list(starting))
	if len(empty) > 0 {
		text += " Starting with an empty disk: " + list(empty) + "."
	}
	if len(returning) > 0 {
		text += " Back on the claims that they had: " + list(returning) + "."
	}
	return text
}

// Departures says which nodes will leave and in what order, or nothing.
func Departures(p *plan.Plan) string {
	if len(p.Departures) == 0 {
		return ""
	}
	text := fmt.Sprintf("%s will leave for good, at most %d down at a time, in this order: %s.", Count(len(p.Departures), "node"), p.Spec.MaxUnavailable, list(p.Departures))
	if p.Spec.WaitForNewNodes && slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool { return n.New && isDown(n) }) {
		text += " No Ready node leaves before the new nodes are Ready."
	}
	return text
}

// Unreleased says that a node cannot leave while it is down.
func Unreleased(n *plan.Node) string {
	return fmt.Sprintf("%s is to leave, and lifecycle.beforeRemove cannot run on it, because it %s", n.Name, sentence(oneLine(n.Trouble.Text)))
}

// UnreleasedAdvice follows Unreleased.
const UnreleasedAdvice = "Repair it first. To remove it without that step, set rollout.ignoreUnhealthy to true, and take it out of the application's membership yourself unless afterRemove does."

// Withheld says what an update leaves undone and why, or nothing.
func Withheld(p *plan.Plan) string {
	restarts, departures := p.Withheld()
	var left []string
	if len(departures) > 0 {
		left = append(left, "Still to leave: "+list(departures)+".")
	}
	if len(restarts) > 0 {
		left = append(left, "Still to restart: "+list(restarts)+".", templateStays+".")
	}
	cause := "rollout.only holds some nodes back. To go on, remove it or add their instances, and run `pulumi up`."
	switch failed := notBack(p.Nodes); {
	case len(left) == 0:
		return ""
	case p.Spec.Paused:
		cause = "rollout.paused is set, so no node is stopped. To go on, remove it and run `pulumi up`."
	case p.Overtime():
		cause = "rollout.stopAfterSeconds is over, so no more nodes are stopped. To go on, run `pulumi up` again."
	case len(failed) > 0:
		cause = "rollout.only holds some nodes back. Keep it until these are Ready: " + list(failed) + "."
	}
	return strings.TrimSpace(cause + " " + strings.Join(left, " ") + " " + BehindMissingVolume(p))
}

// SeenOff is the last line of the run that only removes nodes. It is empty if none was.
func SeenOff(p *plan.Plan, elapsed time.Duration) string {
	if len(p.Removed) == 0 {
		return ""
	}
	return fmt.Sprintf("The rollout removed %s (%s) in %s.", Count(len(p.Removed), "node"), List(p.Removed), elapsed.Round(time.Second))
}
