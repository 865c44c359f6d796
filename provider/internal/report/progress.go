package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
)

// Progress puts before what a rollout is doing how many nodes are done, and the time so far.
func Progress(p *plan.Plan, doing string, elapsed time.Duration) string {
	done, total := len(p.Removed), len(p.Removed)
	for _, n := range p.Nodes {
		if slices.Contains(p.Removed, n.Name) {
			done--
		} else if n.Restarted || n.Started || n.InPlace || n.Unfinished() {
			total++
			if n.Health == plan.Up && !n.Unfinished() {
				done++
			}
		}
	}
	if doing = when(p.Reverting(), "reverting: ") + doing; total == 0 {
		return fmt.Sprintf("[%s] %s", elapsed.Round(time.Second), doing)
	}
	return fmt.Sprintf("[%d/%d done, %s] %s", done, total, elapsed.Round(time.Second), doing)
}

// Waiting says what a rollout waits for.
func Waiting(p *plan.Plan, wait plan.Wait) string {
	switch n := wait.Node; {
	case wait.Outdated != nil:
		return "waiting for the cluster: " + doubt(wait.Outdated)
	case wait.Setback != nil:
		return fmt.Sprintf("waiting to %s: %s%s", Goal(wait.Setback.Goal), describe(wait.Setback.Err), lastWords(wait.Setback.Err))
	case wait.Leader != nil:
		return "waiting for another node to lead in place of " + wait.Leader.Name
	case wait.Resizing != nil:
		return "resizing " + wait.Resizing.Name
	case wait.Pulling != nil:
		return waitingForPulls(wait.Pulling)
	case n == nil:
		return fmt.Sprintf("waiting for claim %s to be bound, to grow it", wait.Claim)
	case n.KeepsCrashing():
		return fmt.Sprintf("%s %s It gets %s to come up. Ctrl-C is safe, and shows its log.", n.Name, sentence(state(p, n)), p.Spec.Timeout())
	default:
		return n.Name + " " + state(p, n)
	}
}

// state reads after the name of a node that is not up.
func state(p *plan.Plan, n *plan.Node) string {
	switch {
	case n.Health == plan.Warming:
		return rising(p, n)
	case n.EventSummary != "":
		return sentence(Symptom(n.Trouble.Symptom)) + " " + n.EventSummary
	}
	return Symptom(n.Trouble.Symptom)
}

// Moved says how a move has ended.
func Moved(moved plan.Moved) string {
	switch n := moved.Node; {
	case moved.Err != nil:
		return "Rebalancing has stopped: " + moved.Err.Error()
	case moved.Beside != nil:
		return fmt.Sprintf("Rebalancing has stopped: %s left %s, and the scheduler put it back beside %s on %s. "+
			"spreadHosts is one preference among several; spreadHostsRequired would force the nodes apart.", n.Name, moved.From, moved.Beside.Name, n.Host())
	default:
		return fmt.Sprintf("Moved %s from %s to %s.", n.Name, moved.From, n.Host())
	}
}

// Left lists what a finished rollout went on without, and why.
func Left(p *plan.Plan, done plan.Done) (warnings []string) {
	if nodes := p.Where(func(n *plan.Node) bool { return n.Excused() && (n.Awaited || n.Outdated()) && !n.Dismissed() }); len(nodes) > 0 {
		warnings = append(warnings, "Still down, and passed over because of rollout.ignoreUnhealthy: "+list(nodes)+".")
	}
	if nodes := p.Where(func(n *plan.Node) bool { return n.Dismissed() && n.Awaited }); len(nodes) > 0 {
		warnings = append(warnings, "These nodes are removed, and their pods have yet to go: "+list(nodes)+". The first update after that finishes their removal.")
	}
	if nodes := p.Where((*plan.Node).Spared); len(nodes) > 0 {
		warnings = append(warnings, "These new nodes start only once others have left: "+list(nodes)+".")
	}
	if withheld := told(checks.Withheld(p)); withheld != "" {
		warnings = append(warnings, lines(withheld, HalfRolled(p)))
	}
	if p.HasGrown() { // Of any other claim, the checks have told.
		warnings = append(warnings, each(checks.Unexpanded(p), Words)...)
	}
	if len(done.Ungrown) > 0 {
		warnings = append(warnings, "These claims are not bound yet, so the first update after they are will grow them: "+List(done.Ungrown)+".")
	}
	return warnings
}

// Summary is the last line of a rollout. It is empty if no node was restarted or waited for.
func Summary(p *plan.Plan, elapsed time.Duration) string {
	var did []string
	if len(p.Removed) > 0 {
		did = append(did, fmt.Sprintf("removed %s (%s)", Count(len(p.Removed), "node"), List(p.Removed)))
	}
	if restarted := p.Restarted(); len(restarted) > 0 {
		did = append(did, fmt.Sprintf("restarted %s (%s)", Count(len(restarted), "node"), list(restarted)))
	}
	if resized := p.Where(isInPlace); len(resized) > 0 {
		did = append(did, fmt.Sprintf("resized %s in place (%s)", Count(len(resized), "node"), list(resized)))
	}
	if emptied := p.Where(func(n *plan.Node) bool { return n.Emptied }); len(emptied) > 0 {
		did = append(did, fmt.Sprintf("gave %s a new disk", Count(len(emptied), "node")))
	}
	if started := p.Where(func(n *plan.Node) bool { return n.Started && !n.Restarted && !isDown(n) }); len(started) > 0 {
		did = append(did, fmt.Sprintf("waited for %s to start", Count(len(started), "node")))
	}
	if len(did) == 0 {
		return ""
	}
	text := fmt.Sprintf("The rollout %s in %s. %s", strings.Join(did, " and "), elapsed.Round(time.Second), readiness(p))
	if down := p.Where(isDown); len(down) > 0 {
		text += "; down: " + list(down)
	}
	return text + "."
}

// Doing is the progress line of a step that is being taken.
func Doing(step plan.Step) string {
	switch step := step.(type) {
	case plan.Stop:
		return "restarting " + step.Node.Name
	case plan.Discard:
		return "restarting " + step.Node.Name + " with a new disk"
	case plan.Dismiss:
		return "removing " + step.Node.Name
	case plan.Resize:
		return "resizing " + step.Node.Name
	case plan.Provision:
		return "asking for a new host for " + step.Node.Name + ", with pod " + step.Pod.Name
	case plan.Grow:
		return fmt.Sprintf("growing claim %s to %s", step.Claim.Name, &step.Size)
	case plan.Revert:
		return "putting the last good template back in " + step.Set.Name
	case plan.Ask:
		return "running " + stepName(step)
	}
	return ""
}

// Recreating is the progress line of a StatefulSet that is created again.
func Recreating(set string) string {
	return "creating StatefulSet " + set + " again, while its pods run on"
}
