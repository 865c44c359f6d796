package report

import (
	"cmp"
	"fmt"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
)

// ofNodes words what an update will do to the nodes, and what it leaves undone.
func ofNodes(f finding.Finding) string {
	nodes, count := List(f.Nodes), Count(len(f.Nodes), "node")
	switch f.Kind {
	case finding.NodesDown:
		text := fmt.Sprintf("Not every node is up as this update begins. %s: %s %s", readyOf(f.Count-len(f.Nodes)-1, f.Count), f.Node, sentence(oneLine(Symptom(f.Symptom))))
		return text + when(nodes != "", " Also down: "+nodes+".")
	case finding.Starts:
		return fmt.Sprintf("%s will start: %s.", count, nodes)
	case finding.StartEmpty:
		return " Starting with an empty disk: " + nodes + "."
	case finding.StartFromSource:
		return fmt.Sprintf(" Starting from %s: %s.", f.Object, nodes)
	case finding.StartOnOldClaims:
		return " Back on the claims that they had: " + nodes + "."
	case finding.Departures:
		return fmt.Sprintf("%s will leave for good, at most %d down at a time, in this order: %s.", count, f.Count, nodes)
	case finding.NewNodesFirst:
		return " No Ready node leaves before the new nodes are Ready."
	case finding.Pulls:
		return "Before the first Ready node restarts, the nodes' hosts pull " + List(f.Names) + "."
	case finding.Resizes:
		return fmt.Sprintf("%s will be resized in place, one at a time and with no restart: %s.", count, nodes)
	case finding.CannotResize:
		return noResize(nodes, f.Cause)
	case finding.Restarts:
		return fmt.Sprintf("%s %s restart, at most %d down at a time, in this order: %s.", count, cmp.Or(when(f.Uncertain, "may"), "will"), f.Count, nodes)
	case finding.DownNodesFirst:
		return " Those that are already down go first: " + nodes + "."
	case finding.OneZoneAtATime:
		return " Nodes of two zones are never down together."

	case finding.RestartsHeldUp:
		return "Nodes that are down hold up the restarts: " + nodes + ". No Ready node restarts until they are back"
	case finding.DeparturesHeldUp:
		return "Nodes that are down hold up the update: " + nodes + ". No Ready node leaves or restarts until they are back"
	case finding.DownSinceLastEdit:
		return ". " + notBackAdvice(f.Nodes) + " If the edit is sound, rollout.ignoreUnhealthy lets the update go on."
	case finding.UnhealthyNotIgnored:
		return ", unless rollout.ignoreUnhealthy is set."
	case finding.LostNodesNotIgnored:
		return ". " + lostAdvice
	case finding.NewNodesNotIgnored:
		return ". rollout.ignoreUnhealthy covers new nodes only if rollout.waitForNewNodes is false."

	case finding.Paused:
		return "rollout.paused is set, so no node is stopped. To go on, remove it and run `pulumi up`."
	case finding.AwaitsNetworks:
		return "This network depends on " + List(f.Names) + ", which has work left or a node down, so no node is stopped. The update that settles that network goes on here."
	case finding.CannotAwaitNetworks:
		return "This network depends on " + List(f.Names) + `, which has work left or a node down. With rollout.strategy "kubernetes", its nodes restart regardless.`
	case finding.Overtime:
		return "rollout.stopAfterSeconds is over, so no more nodes are stopped. To go on, run `pulumi up` again."
	case finding.Canary:
		if nodes != "" {
			return "rollout.only holds some nodes back. Keep it until these are Ready: " + nodes + "."
		}
		return "rollout.only holds some nodes back. To go on, remove it or add their instances, and run `pulumi up`."
	case finding.StillToLeave:
		return " Still to leave: " + nodes + "."
	case finding.StillToRestart:
		return " Still to restart: " + nodes + "."
	case finding.BehindMissingVolume:
		return " Until the nodes before them have restarted with the new volume, Kubernetes does not replace a lost pod of these, and only `pulumi up` does: " + nodes + "."
	}
	return ""
}

func notBackAdvice(nodes []string) string {
	return "If the last edit keeps " + List(nodes) + " from starting, correct or revert it, and run `pulumi up`."
}
