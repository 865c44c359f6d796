package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

const (
	overrideAdvice = "To go on while it is down, set rollout.ignoreUnhealthy to true."
	lostAdvice     = "rollout.ignoreUnhealthy skips only nodes that failed on their own, and not one that it has let an update take down: each retry of a bad edit would cost another. " +
		"To go on without this node even so, run one update with the setting off, and then turn it on again."
)

// InterruptedAtOnce is for a Ctrl-C that comes before the first plan.
const InterruptedAtOnce = "the rollout was interrupted before it began. Run `pulumi up` again"

// Unreadable says that a rollout has stopped for want of a reading of the network.
func Unreadable(cause error) string { return "The rollout has stopped: " + cause.Error() }

// Failure tells the whole story: the cause, the nodes left untouched, and what to do.
// testimony is what the events and the log say of a node that is down.
func Failure(p *plan.Plan, fail plan.Fail, testimony string) string {
	cause, advice := causeAndAdvice(p, fail, testimony)
	var staying, untouched string
	stopping := names(p.Where((*plan.Node).IsStopping))
	over := func(what string, nodes []string) string {
		nodes = slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return slices.Contains(stopping, node) })
		return when(len(nodes) > 0, what+": "+List(nodes)+".")
	}
	if len(p.Departures) > 0 {
		staying = "Still to leave: " + list(p.Departures) + "."
	}
	withheld, _ := p.Withheld()
	if p.Command != nil {
		withheld = p.Barred()
	}
	waiting := slices.Concat(p.Queue, withheld)
	if len(waiting) > 0 {
		untouched = "Left untouched: " + list(waiting) + "."
	}
	return lines(cause, over("Removed", p.Removed), staying, over("Restarted", names(p.Restarted())),
		when(len(stopping) > 0, "Still stopping: "+List(stopping)+"."), untouched, inRun(p, advice), fallback(p), HalfRolled(p))
}

func causeAndAdvice(p *plan.Plan, fail plan.Fail, testimony string) (cause, advice string) {
	n, newDisks := fail.Node, when(len(fail.Pins) > 0, unpinning(network.Entries(fail.Pins)))
	switch fail.Cause {
	case plan.Unreadable:
		return Unreadable(errors.New(doubt(p.Doubt()))), ""
	case plan.Refused:
		cause = sentence(fmt.Sprintf("The rollout could not %s: %s", Goal(fail.Setback.Goal), describe(fail.Setback.Err)))
		return lines(cause, stepOutput(fail.Setback.Err)), adviceOnSetback(p, fail.Setback)
	case plan.StillLeads, plan.NoLeader:
		failure := handOverFailure(p, fail)
		return lines(sentence(failure.Error()), stepOutput(failure)), adviceOnStep(p, failure)
	case plan.Relapsed:
		return lines(lossOf(fail), relapse(n, testimony)), adviceOnRelapse(p, fail)
	case plan.NotHealthy:
		return notHealthy(p, n)
	case plan.Unreleased:
		return lines(lossOf(fail), unreleased(n.Name, Symptom(n.Trouble.Symptom)), testimony), unreleasedAdvice
	case plan.Rejected:
		return Rejected(n.Name, fail.Err), "Correct the template or the policy that rejects it, and run `pulumi up` again."
	case plan.Stranding:
		return Stranding(*fail.Forecast), lines(strandingAdvice(fail.Forecast.Cause, ""), newDisks)
	case plan.Unpulled, plan.PullTimedOut, plan.PullPodFailed, plan.PullPodGone:
		return fmt.Sprintf("rollout.prePull: host %s cannot pull a new image of %s, so that node was not stopped: %s", n.Host(), n.Name, sentence(pullFailure(p, fail))),
			"Correct the image or its pull secret, or revert the edit, and run `pulumi up` again."
	case plan.Interrupted:
		if cause = "The rollout was interrupted."; n != nil && isDown(n) {
			cause = lines(cause, lossOf(fail), account(n, testimony))
		}
		return cause, "Run `pulumi up` again to go on from here."
	case plan.TimedOut:
		if cause = fmt.Sprintf("%s was not Ready within %s.", n.Name, p.Spec.Timeout()); n.Dismissed() || n.IsStopping() {
			cause = fmt.Sprintf("%s had not gone within its grace period and %s more.", n.Name, p.Spec.Timeout())
		}
	}
	if fail.Forecast != nil {
		testimony = lines("It has no host: "+Cause(fail.Forecast.Cause)+".", HostTable(fail.Forecast.Cause))
	}
	if fail.Forecast != nil && fail.Cause == plan.Hopeless {
		cause = inRun(p, "The update does not wait for a host for "+n.Name+".")
		if hosts := fail.Forecast.Cause; hosts.MayBeProvisioned() {
			cause += ` Set placementCheck to "provision", and it waits for the autoscaler that has marked the hosts with ` + hosts.Autoscaler + "."
		} else if !hosts.TiedToHost {
			cause += ` If an autoscaler will add one, set placementCheck to "provision".`
		}
	}
	return lines(lossOf(fail), cause, account(n, cmp.Or(testimony, n.EventSummary))), lines(adviceOnNode(p, fail), newDisks)
}

func doubt(d *plan.Doubt) string {
	switch set := "StatefulSet " + d.Set; d.Kind {
	case plan.ControllerLags:
		return set + ": the StatefulSet controller has not caught up"
	case plan.SetMissing:
		return set + " is not in the cluster. If this is the right cluster, `pulumi up --refresh` makes it again"
	case plan.SetUnknown:
		return set + " is not the one that Pulumi knows. If it was made again by hand, run `pulumi up --refresh`. " +
			"If a transform gives it another provider, give that provider to the NodeNetwork instead"
	case plan.SetDeleting:
		return set + " is being deleted, so it would not replace a pod. Run `pulumi up` again once it has gone"
	case plan.SetRecreating:
		return "an update was stopped while it was creating " + set + " again. Its pods run on, and the next `pulumi up` finishes that"
	case plan.BadSteps:
		return set + ": " + d.Err.Error()
	}
	return d.Err.Error()
}

func lossOf(fail plan.Fail) string {
	switch loss := fail.Loss; {
	case loss == nil:
		return ""
	case loss.Node == fail.Node:
		return fmt.Sprintf("Host %s is down or gone, and %s was on it.", loss.Host, loss.Node.Name)
	default:
		return fmt.Sprintf("Host %s is down or gone, and has taken %s with it, which %s may be waiting for.", loss.Host, loss.Node.Name, fail.Node.Name)
	}
}

// account says what is wrong with a node.
func account(n *plan.Node, testimony string) string {
	return lines(n.Name+" "+sentence(Symptom(n.Trouble.Symptom)), testimony)
}

func adviceOnNode(p *plan.Plan, fail plan.Fail) (advice string) {
	n := fail.Node
	justMade := n.Awaited && n.New() && !n.Restarted && !n.Taken()
	switch {
	case n.Trouble.Kind == plan.Terminating:
		advice = fmt.Sprintf("It is never force-deleted, because it may still be running. Once you are sure that the host is off, "+
			"run `kubectl delete node %s`, and then `pulumi up` again.", n.Host())
	case fail.Loss != nil:
		advice = fmt.Sprintf("Bring the host back, or replace it and run `kubectl delete node %s` once it is off. Then run `pulumi up` again.", fail.Loss.Host)
	case n.Dismissed() || n.IsStopping():
		advice = "Run `pulumi up` again once it has."
	case n.Trouble.Kind == plan.Unschedulable && n.Awaited && !justMade:
		advice = "Add a host that can take it, or relax what rules the others out, and run `pulumi up` again: a node that is down is repaired first."
	case justMade:
		advice = "This node is new, and has never been Ready. Correct what keeps it from starting, and run `pulumi up` again. To finish without waiting for new nodes, set rollout.waitForNewNodes to false."
	case n.Awaited:
		advice = editAdvice(p, n, "a node that is down is repaired first.")
	default:
		advice = fmt.Sprintf("This update did not take it down, but it counts against maxUnavailable (%d)%s. Repair it and run `pulumi up` again.",
			p.Spec.MaxUnavailable, when(p.Spec.MaxUnavailable > 1 && len(p.Clients) > 0, ", and a Service's last Ready node waits for it"))
	}
	if fail.Cause == plan.TimedOut && fail.Loss == nil && n.Trouble.MayClear() {
		advice += " If it only needs longer, raise rollout.timeoutSeconds."
	}
	if n.Lost() {
		advice += " " + lostAdvice
	} else if n.FoundDown() && !justMade {
		advice += " " + overrideAdvice
	}
	return advice
}

func adviceOnSetback(p *plan.Plan, setback *plan.Setback) string {
	var fault *network.ClaimFault
	var failure *lifecycle.Failure
	var awaited *plan.AwaitedHost
	switch {
	case errors.As(setback.Err, &awaited):
		return lines(fmt.Sprintf("No host came within %s, and %s still runs. It needs one because %s.", p.Spec.Timeout(), awaited.Outcome.Node, Cause(awaited.Outcome.Cause)), HostTable(awaited.Outcome.Cause),
			when(awaited.Outcome.Cause.Autoscaler == "", "No host has the marks of Karpenter or cluster-autoscaler, so check that an autoscaler runs."),
			fmt.Sprintf("`kubectl get events --namespace %s --field-selector involvedObject.name=%s` has what the autoscaler has said. ", p.Spec.Namespace, awaited.StandIn)+
				"Raise its limits or add a host, and run `pulumi up` again. If it only needs longer, raise rollout.timeoutSeconds.")
	case errors.As(setback.Err, new(*plan.StandInRefusal)) && setback.Final():
		return "The node still runs. Its stand-in asks for as much as its next pod, so a quota needs room for both. Correct what that error names, or add a host, and run `pulumi up` again."
	case errors.As(setback.Err, &failure):
		return adviceOnStep(p, failure)
	case errors.As(setback.Err, &fault):
		return ClaimAdvice(fault)
	case errors.As(setback.Err, new(*quota.Shortage)):
		return QuotaAdvice + " Then run `pulumi up` again."
	case errors.As(setback.Err, new(*plan.PullRefusal)):
		return "A pull takes a small pod of its own. Raise the quota, or unset rollout.prePull."
	case errors.As(setback.Err, new(*plan.Contest)):
		return "Add a host, or run `pulumi up` again once those nodes have theirs."
	case isWebhookOutage(setback.Err):
		return webhookAdvice + "."
	case setback.TwoBudgets() && !p.Spec.DisruptionBudget:
		return "Remove one of the budgets. The network's own stays while it is protected or retained."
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
		return "The journal is kept on that Service. The next `pulumi up` makes it again."
	case apierrors.IsForbidden(err):
		return "Grant the account that right, or change the policy that forbids it, and run `pulumi up` again."
	}
	return "Asking again would get the same answer. Correct what that error names, and run `pulumi up` again."
}
