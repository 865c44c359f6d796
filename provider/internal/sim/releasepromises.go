package sim

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// This file judges which nodes a bad template reaches, and what a revert leaves.

// judgeFallback takes a node that has had a sound template, and whose next pod would have the given revision.
func (w *world) judgeFallback(node, revision string) {
	set, r, next := w.setOf(node), w.records[node], w.templates[revision]
	if image := imageOf(&next.Spec); revision != w.updateRevisionOf(set) && r.image != "" && image != r.image && w.isForgotten(set, revision) {
		w.breaks("%s came back on %s, which its StatefulSet has long left behind", node, image)
	}
	if revision != set.Status.UpdateRevision && set.Status.ObservedGeneration == set.Generation || r.image == "" || isBad(r.image) || !isBad(imageOf(&next.Spec)) {
		return
	}
	// Under ignoreUnhealthy, a rollout with no Ready node left to restart is over, and leaves the template to the nodes that are down.
	if w.program.IgnoreUnhealthy && w.watch != nil && !slices.ContainsFunc(w.nodes, func(other string) bool { return isReady(w.pods[other]) && !w.isCurrent(w.pods[other]) }) {
		return
	}
	if !w.isInTurn(node) && !w.exposed[set.Name] && !w.leftOpen[set.Name] && !w.accepted[strings.TrimSuffix(revision, upgradeMark)] && !w.isStray(node) &&
		(w.watch == nil || !w.hasTurnUnderWay(set) && (!w.opened[set.Name] || !w.isCutOff())) {
		w.breaks("promise 6: %s has not had its turn, and its next pod gets the bad template", node)
	}
}

// isForgotten is true of a revision that a later one has replaced on every node, in a rollout that succeeded.
func (w *world) isForgotten(set *appsv1.StatefulSet, revision string) bool {
	content := strings.TrimSuffix(revision, upgradeMark)
	return w.accepted[content] && w.lastAccepted[set.Name] != content && network.HashOf(revision) != w.journal.MarkOf(set.Name).LastGood && !slices.ContainsFunc(w.nodes, func(node string) bool {
		return network.SetOf(node) == set.Name && w.records[node].image == imageOf(new(w.templates[revision].Spec))
	})
}

// isInTurn is also true of a node that has long had no pod, which the update may repair.
func (w *world) isInTurn(node string) bool {
	r := w.records[node]
	return r.hadTurn || w.pods[node] == nil && w.now-r.downSince > 4*time.Second || r.podless ||
		slices.ContainsFunc(w.journal.Stops, func(stop network.Stop) bool { return stop.Node == node })
}

func (w *world) hasTurnUnderWay(set *appsv1.StatefulSet) bool {
	return slices.ContainsFunc(w.nodes, func(node string) bool {
		pod := w.pods[node]
		return network.SetOf(node) == set.Name && w.isInTurn(node) && (pod == nil || pod.DeletionTimestamp != nil || !isReady(pod) || w.now-w.records[node].createdAt < vouched)
	})
}

// judgeEnd is called once an update has ended, however it has.
func (w *world) judgeEnd(exit Exit, failure error) {
	for name, set := range w.sets {
		if exit == Killed || w.isCutOff() || strings.Contains(w.lastWarning, "partition could not be set") {
			w.leftOpen[name] = w.leftOpen[name] || w.opened[name] || w.hasTurnUnderWay(set)
		}
	}
	if w.foundReverting && exit == Succeeded {
		w.breaks("promise 7: the update has succeeded with an edit that was being reverted")
	}
	reverted := failure != nil && strings.Contains(failure.Error(), "the last good template is back")
	for _, node := range w.nodes {
		pod := w.pods[node]
		if pod == nil || pod.DeletionTimestamp != nil || !w.isAskedFor(node) || isForeign(w.setOf(node)) || w.isDeleted(network.SetOf(node)) {
			continue
		}
		w.judgeFallback(node, w.nextRevision(node))
		if set := w.setOf(node); reverted && (w.undone[set.Name] && contentOf(pod) != revisionOf(set) || w.records[node].hadTurn && isBad(imageOf(&pod.Spec)) && !w.accepted[contentOf(pod)] &&
			w.lastAccepted[set.Name] != "" && !strings.Contains(failure.Error(), "keep the edit")) && w.isWanted(node) && !strings.Contains(failure.Error(), "Held back") && !w.isCutOff() {
			w.breaks("promise 7: the update says that it has reverted, and %s has another template", node)
		}
	}
}

// isCutOff says whether the update may be unable to see or to change a StatefulSet.
func (w *world) isCutOff() bool {
	return w.displaced || !w.isHeld() && w.watch != nil || w.now < max(w.outageUntil, w.lossyUntil, w.stalledUntil, w.watchesBrokenUntil, w.setLoop.stalledUntil)+vouched
}

// noteRolledOut is called once a rollout has succeeded.
func (w *world) noteRolledOut(warnings []string) {
	whole := !slices.ContainsFunc(warnings, func(text string) bool { return strings.Contains(text, "Still to restart") })
	for _, set := range w.sets {
		if whole || w.isRolledOut(set, set.Status.UpdateRevision) {
			w.accepted[revisionOf(set)], w.lastAccepted[set.Name] = true, revisionOf(set)
		}
	}
}

// judgeSuccessors is called as a Ready node leaves.
func (w *world) judgeSuccessors(leaving string) {
	for _, node := range w.program.nodes {
		pod, r := w.pods[node], w.records[node]
		if isReady(pod) && r.added && w.program.WaitForNewNodes && imageOf(&pod.Spec) == LateImage && w.failsInTime(LateImage) && w.now-r.readySince > notice && w.isCurrent(pod) && !w.disturbed {
			w.breaks("promise 6: %s has left in favour of %s, which is about to crash", leaving, node)
		}
	}
}

// isFleeing says whether a node goes back to its last good template after a failure, which needs no leave from the application.
func (w *world) isFleeing(node string) bool {
	set := w.setOf(node)
	mark := w.journal.MarkOf(set.Name)
	return strings.TrimSuffix(network.RevisionName(set.Name, mark.LastGood), upgradeMark) == revisionOf(set) &&
		(mark.Failed || w.journal.Reverting != "" || slices.ContainsFunc(w.journal.Stops, func(stop network.Stop) bool { return stop.Node == node && stop.Unproven }))
}
