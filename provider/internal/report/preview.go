package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
)

// Health is one line on a network that has a node down, as it stands before an update. It is empty for any other.
func Health(p *plan.Plan) string {
	down := p.Where(isDown)
	if len(down) == 0 {
		return ""
	}
	line := fmt.Sprintf("Not every node is up as this update begins. %s: %s %s", readiness(p), down[0].Name, sentence(oneLine(down[0].Trouble.Text)))
	if len(down) > 1 {
		line += " Also down: " + list(down[1:]) + "."
	}
	return line
}

// Restarts says which nodes will restart and in what order, or nothing. uncertain is for a template that is not known yet.
func Restarts(p *plan.Plan, uncertain bool) string {
	queue := slices.DeleteFunc(slices.Clone(p.Queue), func(n *plan.Node) bool { return n.InPlace || n.Pod == nil })
	if len(queue) == 0 {
		return ""
	}
	verb := "will"
	if uncertain {
		verb = "may"
	}
	text := fmt.Sprintf("%s %s restart, at most %d down at a time, in this order: %s.", Count(len(queue), "node"), verb, p.Spec.MaxUnavailable, list(queue))
	if down := slices.DeleteFunc(queue, func(n *plan.Node) bool { return !isDown(n) }); len(down) > 0 {
		text += " Those that are already down go first: " + list(down) + "."
	}
	if p.Spec.ByZone {
		text += " Nodes of two zones are never down together."
	}
	return text
}

// HeldUp says which nodes the restarts have to wait for, or nothing.
func HeldUp(p *plan.Plan) string {
	holders := p.Holders()
	if len(holders) == 0 {
		return ""
	}
	text := fmt.Sprintf("Nodes that are down hold up the restarts: %s. No Ready node restarts until they are back", list(holders))
	if len(p.Departures) > 0 {
		text = fmt.Sprintf("Nodes that are down hold up the update: %s. No Ready node leaves or restarts until they are back", list(holders))
	}
	switch failed := notBack(holders); {
	case !p.Spec.IgnoreUnhealthy && len(failed) > 0:
		return text + ". " + notBackAdvice(failed) + " If the edit is sound, rollout.ignoreUnhealthy lets the update go on."
	case !p.Spec.IgnoreUnhealthy:
		return text + ", unless rollout.ignoreUnhealthy is set."
	case slices.ContainsFunc(holders, func(n *plan.Node) bool { return n.Lost }):
		return text + ". " + lostAdvice
	}
	return text + ". rollout.ignoreUnhealthy covers new nodes only if rollout.waitForNewNodes is false."
}

// notBack picks the nodes that an update has restarted, and that have a host but are down.
func notBack(nodes []*plan.Node) []*plan.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *plan.Node) bool { return !n.Taken() || !isDown(n) || n.Outdated || n.Leaving || n.Host() == "" })
}

func notBackAdvice(nodes []*plan.Node) string {
	return "If the last edit keeps " + list(nodes) + " from starting, correct or revert it, and run `pulumi up`."
}

// ClaimsGoing warns of each node that has its disk only for as long as it has its pod.
func ClaimsGoing(p *plan.Plan) (warnings []string) {
	for _, n := range p.Nodes {
		if fault := n.ClaimFault(p.Live.Claims); fault != nil && fault.InUse {
			warnings = append(warnings, fmt.Sprintf("No update restarts %s: %s. `pulumi preview` prints the commands that save it.", n.Name, fault))
		}
	}
	return warnings
}

// Growths says which claims will ask for another size, or nothing.
func Growths(p *plan.Plan) string {
	var growing, lowered, text []string
	for _, growth := range p.Growths {
		if entry := fmt.Sprintf("%s to %s", growth.Claim.Name, &growth.Size); growth.Lowers() {
			lowered = append(lowered, entry)
		} else {
			growing = append(growing, entry)
		}
	}
	if len(growing) > 0 {
		text = append(text, fmt.Sprintf("%s will grow, with no restart: %s.", Count(len(growing), "claim"), List(growing)))
	}
	if len(lowered) > 0 {
		text = append(text, fmt.Sprintf("The request of %s will be lowered, since the larger size was never given: %s.", Count(len(lowered), "claim"), List(lowered)))
	}
	return lines(text...)
}

// Moves says what rebalance will do, or nothing.
func Moves(moves []placement.Move) string {
	var described []string
	for _, move := range moves {
		described = append(described, fmt.Sprintf("%s from %s to %s", move.Node, move.From, move.To))
	}
	if len(moves) == 0 {
		return ""
	}
	return fmt.Sprintf("rebalance will move %s: %s.", Count(len(moves), "node"), List(described))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
