package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/plan"
)

const (
	overrideAdvice = "To go on while it is down, set rollout.ignoreUnhealthy to true."
	lostAdvice     = "rollout.ignoreUnhealthy does not cover it, because an update took it down while that was set. To go on even so, run one update without the setting, and set it again."
)

// Unreadable says that a rollout has stopped for want of a reading of the network.
func Unreadable(cause error) string { return "The rollout has stopped: " + cause.Error() }

// Failure tells the whole story: the cause, the nodes left untouched, and what to do.
// testimony is what the events and the log say of a node that is down.
func Failure(p *plan.Plan, fail plan.Fail, testimony string) string {
	cause, advice := causeAndAdvice(p, fail, testimony)
	var restarted, untouched, limit string
	if nodes := p.Where(isRestarted); len(nodes) > 0 {
		restarted = "Restarted: " + list(nodes) + "."
	}
	if len(p.Queue) > 0 {
		untouched, limit = "Left untouched: "+list(p.Queue)+".", templateIsLive
	}
	if !slices.ContainsFunc(p.Queue, func(n *plan.Node) bool { return n.Outdated }) {
		limit = "" // They were only to move.
	}
	return lines(cause, restarted, untouched, advice, limit)
}

func causeAndAdvice(p *plan.Plan, fail plan.Fail, testimony string) (cause, advice string) {
	n := fail.Node
	switch fail.Cause {
	case plan.Unreadable:
		return Unreadable(fail.Err), ""
	case plan.Refused:
		return sentence(fmt.Sprintf("The rollout could not %s: %s", fail.Setback.Goal, describe(fail.Setback.Err))), adviceOnSetback(fail.Setback)
	case plan.Rejected:
		return Rejected(n.Name, fail.Err), "Correct the template, or revert it: until then a pod that goes cannot come back."
	case plan.Stranding:
		return Stranding("Restarting it", *fail.Forecast), StrandingAdvice
	case plan.Interrupted:
		if cause = "The rollout was interrupted."; n != nil && isDown(n) {
			cause = lines(cause, account(n, testimony))
		}
		return cause, "Run `pulumi up` again to go on from here."
	case plan.TimedOut:
		cause = fmt.Sprintf("%s was not Ready within %s.", n.Name, p.Spec.Timeout())
	}
	if fail.Forecast != nil {
		testimony = lines("It has no host: "+fail.Forecast.Cause+".", fail.Forecast.Hosts)
	}
	return lines(cause, account(n, cmp.Or(testimony, n.Heard))), adviceOnNode(p, n, fail.Cause == plan.TimedOut)
}

// account says what is wrong with a node.
func account(n *plan.Node, testimony string) string {
	return lines(n.Name+" "+sentence(n.Trouble.Text), testimony)
}

func adviceOnNode(p *plan.Plan, n *plan.Node, timedOut bool) (advice string) {
	justMade := n.Awaited && n.New && !n.Restarted && !n.Taken()
	switch {
	case n.Trouble.Kind == plan.Terminating:
		advice = fmt.Sprintf("It is never force-deleted, because it may still be running. Once you are sure that the host is off, "+
			"run `kubectl delete node %s`, and then `pulumi up` again.", n.Host())
	case justMade:
		advice = "Remove the cause and run `pulumi up` again. To finish without waiting for new nodes, set rollout.waitForNewNodes to false."
	case n.Awaited:
		advice = "Correct the edit or revert it, and run `pulumi up` again: a node that is down is repaired first."
	default:
		advice = fmt.Sprintf("This update did not take it down, but it counts against maxUnavailable (%d). Repair it and run `pulumi up` again.", p.Spec.MaxUnavailable)
	}
	if timedOut && n.Trouble.MayClear() {
		advice += " If it only needs longer, raise rollout.timeoutSeconds."
	}
	if n.Lost {
		advice += " " + lostAdvice
	} else if n.FoundDown && !justMade {
		advice += " " + overrideAdvice
	}
	return advice
}

func adviceOnSetback(setback *plan.Setback) string {
	switch {
	case setback.TwoBudgets():
		return "Set disruptionBudget to false, or remove the other budget."
	case setback.Final():
		return remedy(setback.Err)
	}
	return "Run `pulumi up` again once that has cleared, or raise rollout.timeoutSeconds."
}

// remedy is for a request that asking again cannot help.
func remedy(err error) string {
	switch {
	case errors.Is(err, network.ErrNoService):
		return "The journal is kept on that Service. If it was deleted by hand, `pulumi up --refresh` makes it again."
	case apierrors.IsForbidden(err):
		return "Remove the cause and run `pulumi up` again. docs/rollouts.md lists the rights that a rollout needs."
	}
	return "Remove the cause and run `pulumi up` again."
}

// describe adds the details of an API error, where the name of the refusing budget is.
func describe(err error) string {
	if cause, ok := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); ok {
		return err.Error() + " " + cause.Message
	}
	return err.Error()
}
