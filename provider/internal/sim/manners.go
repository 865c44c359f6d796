package sim

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// This file judges what lifecycle steps and the controls of a rollout add to the promises.

// leadNoticed is how long a node must have led for a rollout to be blamed for stopping it: a choice may take several steps.
const leadNoticed = 15 * time.Second

// hasSteps goes by the program, and for a removed instance by what it last had.
func (w *world) hasSteps(node string) bool {
	set := w.setOf(node)
	if w.program.whole.Spec.Has(set.Name) {
		return w.program.Steps
	}
	return strings.Contains(set.Annotations[lifecycle.Annotation], string(lifecycle.CanStop))
}

func (w *world) isWanted(node string) bool { return slices.Contains(w.program.nodes, node) }

// judgeStep is called as a step passes.
func (w *world) judgeStep(kind lifecycle.Kind, node string) {
	switch r := w.records[node]; kind {
	case lifecycle.CanStop:
		r.mayStopAfter = w.readyStops + 1
	case lifecycle.BeforeRemove:
		if r.released = true; w.isWanted(node) {
			w.breaks("beforeRemove ran on %s, which is to stay", node)
		}
	case lifecycle.AfterRemove:
		if r.unforgotten = false; w.isWanted(node) || isReady(w.pods[node]) {
			w.breaks("afterRemove ran for %s, which has not gone", node)
		}
	case lifecycle.IsHealthy, lifecycle.IsLeader, lifecycle.HandOver:
	}
}

// judgeManners is called as any pod is told to stop.
func (w *world) judgeManners(pod *corev1.Pod) {
	r, p := w.records[pod.Name], w.program
	switch {
	case isForeign(w.setOf(pod.Name)):
		w.breaks("%s was stopped before it had been taken over", pod.Name)
	case w.displaced || !w.isHeld():
		w.breaks("promise 9: %s was stopped by a run that did not hold the network", pod.Name)
	case p.Paused || p.Only != "" && network.SetOf(pod.Name) != networkName+"-"+p.Only:
		w.breaks("%s was stopped, although the program holds it back", pod.Name)
	case p.StopAfterSeconds > 0 && w.now-w.updateBegan > time.Duration(p.StopAfterSeconds)*time.Second+notice && !w.isHalfway(pod) && w.journal.Reverting == "":
		w.breaks("%s was stopped after stopAfterSeconds", pod.Name)
	case !isReady(pod) || w.now-r.readySince <= vouched || !w.hasSteps(pod.Name) || r.released:
	case r.mayStopAfter != w.readyStops+1 && !w.isFleeing(pod.Name):
		w.breaks("%s was stopped, and its canStop has not passed since the node before it", pod.Name)
	case w.leader == pod.Name && w.now-w.leadSince > leadNoticed && slices.ContainsFunc(p.nodes, func(peer string) bool {
		return peer != pod.Name && isReady(w.pods[peer]) && w.now-w.records[peer].readySince > leadNoticed
	}):
		w.breaks("%s was stopped while it led", pod.Name)
	}
	if isReady(pod) {
		w.readyStops++
		w.judgeClients(pod.Name)
	}
}

// isHalfway says whether the node's removal has begun, or it is down on its way to a new disk or size. No time limit leaves it so.
func (w *world) isHalfway(pod *corev1.Pod) bool {
	r := w.records[pod.Name]
	return r.released || !isReady(pod) && (r.emptied || w.isNamed(w.claims[claimOf(pod.Name)]) || pod.Annotations[network.ResizingAnnotation] != "")
}

// judgeDismissal is called as the count is lowered that takes a node away.
func (w *world) judgeDismissal(node string) {
	r, pod := w.records[node], w.pods[node]
	w.tell("the update removes %s", node)
	w.stopped, w.removed, r.owed = append(w.stopped, node), append(w.removed, node), false
	r.unforgotten = w.hasSteps(node)
	switch claim := w.claims[claimOf(node)]; {
	case w.isWanted(node):
		w.breaks("%s was removed, and the program has it", node)
	case w.hasSteps(node) && !r.released && (!w.program.IgnoreUnhealthy || isReady(pod) && w.now-r.readySince > notice):
		w.breaks("%s was removed, and its beforeRemove has not passed", node)
	case pod != nil && pod.DeletionTimestamp == nil && pod.Spec.NodeName != "" && claim != nil && claim.DeletionTimestamp != nil && w.now-r.claimDeleted > notice:
		w.breaks("promise 2: %s was removed, and its deleted claim goes with it", node)
	}
	if pod != nil {
		w.judgeManners(pod)
	}
	if isReady(pod) && w.now-r.readySince > notice {
		w.judgeSuccessors(node)
		w.judgeBudget(node)
		r.ours, r.lost, r.downSince = true, w.program.IgnoreUnhealthy, w.now
	}
}

// judgeZones takes the nodes that count as down once the first has stopped.
func (w *world) judgeZones(down []string) {
	for _, node := range down[1:] {
		if zone := w.records[node].zone; w.program.ByZone && zone != "" && zone != w.records[down[0]].zone && w.now-w.placementChanged > vouched {
			w.breaks("stopping %s leaves two zones with a node down: %v", down[0], down)
		}
	}
}

// judgeLeftovers is the part of judgeSuccess that is about the nodes that the program lacks.
func (w *world) judgeLeftovers(listed func(string) bool) {
	for _, node := range slices.Sorted(maps.Keys(w.records)) {
		switch r := w.records[node]; {
		case w.isWanted(node) || listed(node) || w.isStray(node):
		case w.isAskedFor(node):
			w.breaks("promise 7: the update succeeded, and does not say that %s has yet to leave", node)
		case r.unforgotten && (w.setOf(node) == nil || w.hasSteps(node)):
			w.breaks("promise 7: the update succeeded, and the afterRemove of %s was forgotten", node)
		default:
			r.unforgotten = false
		}
	}
}
