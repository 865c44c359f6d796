package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
)

// This file words how a release proves itself: the trial, lifecycle.isHealthy, the template that waits for its turn, and the revert.

// ofRelease words the findings about those.
func ofRelease(f finding.Finding) string {
	switch f.Kind {
	case finding.Trials:
		return fmt.Sprintf("On trial for %ds before another node stops: %s.", f.Count, List(f.Nodes))
	case finding.RevertsOnFailure:
		return " If a node fails, those that the edit has reached go back to their last good template."
	case finding.RevertUnfinished:
		return earlierFailure + " This one finishes the revert, and then fails."
	case finding.OlderFallback:
		return "An earlier edit has reached only some nodes of its StatefulSet. If one of those loses its pod before its turn in this edit, it comes back as it was before both: " +
			List(f.Nodes) + ". Where it cannot go back to that, first finish the earlier edit."
	case finding.StrategyBeforeTemplate:
		return "These StatefulSets hold an earlier edit back, which Kubernetes would give their nodes before this one: " + List(f.Sets) + ". " +
			`Change the template in one update, and rollout.strategy in the next. With rollout.paused, the first restarts no node.`
	case finding.NoFallback:
		return "StatefulSet " + List(f.Sets) + " has pods of several templates, and Kubernetes has none of those on record as its current one. " +
			"So a node of it that loses its pod before its turn gets the edit early. To avoid that, first finish or undo the earlier edit."
	}
	return ""
}

// rising reads after the name of a node that is Ready, and not up.
func rising(p *plan.Plan, n *plan.Node) string {
	switch span := p.Span(n); {
	case n.Unhealthy != nil:
		return "is Ready, and its lifecycle.isHealthy " + n.Unhealthy.Cause + lastWords(n.Unhealthy)
	case n.UpSince.IsZero() && n.Steps[lifecycle.IsHealthy] != nil:
		return "is Ready, and its lifecycle.isHealthy has yet to pass"
	case n.OnTrial:
		// In a log each change of the line is a line of its own.
		const tick = 10 * time.Second
		left := min(span, (span - p.Now.Sub(n.UpSince) + tick - 1).Truncate(tick))
		return fmt.Sprintf("is on trial, and has to stay up for %ds more", int(max(left, 0).Seconds()))
	}
	return fmt.Sprintf("is Ready, and has to stay so for %ds", p.Spec.MinReadySeconds)
}

func relapse(n *plan.Node, testimony string) string {
	r, setting := n.Relapse, "rollout.minReadySeconds"
	if r.Trial {
		setting = "its trial"
	}
	cause := fmt.Sprintf("%s had been up for %s of the %s of %s, and then ", n.Name, r.After.Round(time.Second), r.Span, setting)
	switch {
	case r.Step != nil:
		return lines(cause+"its lifecycle.isHealthy "+sentence(r.Step.Cause), stepOutput(r.Step))
	case isDown(n):
		return lines(cause+"failed.", account(n, testimony))
	case r.Container != nil:
		return lines(cause+"its container "+r.Container.Name+" restarted.", testimony)
	}
	return cause + "turned unready for a moment."
}

func adviceOnRelapse(p *plan.Plan, fail plan.Fail) string {
	if fail.Loss != nil {
		return adviceOnNode(p, fail)
	}
	peers := p.Where(func(n *plan.Node) bool { return n != fail.Node && isDown(n) })
	return editAdvice(p, fail.Node, "that node goes first.") + when(len(peers) > 0 && fail.Node.Trouble.Kind == plan.Starting,
		" It may only be missing "+list(peers)+". If this edit is to mend that, set rollout.trialSeconds and minReadySeconds to 0 for one update.")
}

func notHealthy(p *plan.Plan, n *plan.Node) (cause, advice string) {
	cause = fmt.Sprintf("%s is Ready, and was not healthy within %s: its lifecycle.isHealthy %s", n.Name, p.Spec.Timeout(), sentence(n.Unhealthy.Cause))
	advice = "Correct the edit or the step, or revert them, and run `pulumi up` again. If it only needs longer, raise rollout.timeoutSeconds."
	if !n.Awaited {
		advice = fmt.Sprintf("This update did not restart it, but it counts against maxUnavailable (%d). Repair it or correct the step, and run `pulumi up` again. "+
			"To go on while it is unhealthy, set rollout.ignoreUnhealthy to true.", p.Spec.MaxUnavailable)
	}
	return lines(cause, stepOutput(n.Unhealthy)), advice
}

// fallback says what becomes of the nodes that await their turn, should they lose their pods.
func fallback(p *plan.Plan) string {
	text := when(p.HoldsBack(), "Until its turn"+when(p.Live.IsRendered(), " or the next apply")+", a node that loses its pod comes back as it was.")
	if exposed := p.Exposed(); len(exposed) > 0 {
		text = "Kubernetes has no earlier template on record for these nodes, so they get the edit with their next pods: " + list(exposed) + "."
	}
	if falling := p.FallingBack(); len(falling) > 0 {
		text = lines(text, "A StatefulSet keeps only one earlier template, so these nodes would come back on an older one than they have: "+list(falling)+".")
	}
	return text
}

// HalfRolled warns against a hand edit, and is empty where one would restart no Ready node.
func HalfRolled(p *plan.Plan) string {
	sets := p.HalfRolled()
	if len(sets) > 0 && p.Live.IsRendered() {
		return "" // Applying the output of render takes the partition away in the same write.
	}
	return when(len(sets) > 0, "Leave the template of "+List(sets)+" to Pulumi until the rollout is over. After an edit with kubectl, Kubernetes would itself restart the nodes that have had their turn.")
}

// CauseOfFailure words a failure without its advice, which a revert makes moot.
func CauseOfFailure(p *plan.Plan, fail plan.Fail, testimony string) string {
	cause, _ := causeAndAdvice(p, fail, testimony)
	return cause
}

const earlierFailure = "An earlier update has failed with this edit, and has ended in the middle of its revert."

// Reverted ends a run whose revert is over. failure is empty where an earlier run has begun that.
func Reverted(p *plan.Plan, failure string) error {
	var restarted []*plan.Node
	for _, n := range slices.Concat(p.Restarted(), p.Where(isInPlace)) {
		if p.IsBack(n) {
			restarted = append(restarted, n)
		}
	}
	text := `rollout.onFailure is "revert", so the last good template is back` + when(len(p.Irreversible()) > 0, " wherever it can be") +
		when(len(restarted) > 0, ", also on "+list(restarted)) + ". " + readiness(p) + "."
	text = lines(cmp.Or(failure, earlierFailure), text, notReverted(p), inRun(p, "The program still has the edit. Correct it or take it out: `pulumi up` would try it again."))
	return &ending{outcome: Undone, text: text, causes: []string{text}}
}

// RevertFailed ends a run whose revert has stopped.
func RevertFailed(p *plan.Plan, failure string, fail plan.Fail, testimony string) string {
	holders := p.Holders()
	return lines(cmp.Or(failure, earlierFailure), `rollout.onFailure is "revert", and the revert has not finished:`, CauseOfFailure(p, fail, testimony),
		when(len(p.Queue) > 0, "Still to go back: "+list(p.Queue)+"."), notReverted(p),
		when(len(holders) > 0, "These nodes hold it up, and no revert mends them: "+list(holders)+". To go on while they are down, set rollout.ignoreUnhealthy to true."),
		inRun(p, "`pulumi up` goes on with the revert. To go forward instead, change the template, or unset rollout.onFailure."))
}

func notReverted(p *plan.Plan) string {
	emptied, irreversible := p.Where(func(n *plan.Node) bool { return n.Emptied }), p.Irreversible()
	held := p.Where(func(n *plan.Node) bool { return n.Held() && !n.Leaving() && n.Present() && n.HasOtherTemplate() })
	var moved []string
	for _, fate := range p.Fates(nil) {
		if fate.SelectsNone && !fate.Moves() {
			moved = append(moved, fate.Name)
		}
	}
	added := p.Where(func(n *plan.Node) bool { return n.New() })
	return lines(
		when(len(irreversible) > 0, "These StatefulSets keep the edit, since their last good template has gone, may not be read, or mounts a volume that was removed: "+List(irreversible)+"."),
		when(len(held) > 0, "Held back on another template: "+list(held)+"."),
		when(len(moved) > 0, "These Services have moved with the edit, and lead to the reverted nodes only once it is taken out: "+List(moved)+". Each keeps its last Ready node, if it has one."),
		when(len(p.Removed) > 0, "A revert does not bring back the nodes that have left: "+List(p.Removed)+"."),
		when(len(emptied) > 0, "A revert does not bring back the disks that were replaced, of "+list(emptied)+"."),
		when(len(added) > 0, "A revert does not remove the nodes that were added: "+list(added)+"."),
	)
}

// NotPartitioned says that an update has stopped before it changed a template.
func NotPartitioned(cause error) string {
	return "the StatefulSets could not be made to hold the new template back until each node's turn, so it was not written: " + sentence(cause.Error()) + " Run `pulumi up` again."
}

// NoFallback warns that a StatefulSet with a node down could not be created again.
func NoFallback(set string, cause error) string {
	return fmt.Sprintf("A node of StatefulSet %s that loses its pod before its turn gets the edit early. With a node down or a hand edit pending, preventing that takes creating the StatefulSet again, "+
		"which is not possible: %s", set, sentence(cause.Error()))
}

// NotClosed warns that a run has ended with a StatefulSet open to its new template.
func NotClosed(cause error) string {
	return "A node that loses its pod before its turn may get the edit early, until the next `pulumi up`: its StatefulSet's partition could not be set: " + sentence(cause.Error())
}
