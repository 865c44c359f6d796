package sim

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

var (
	foretoldOrder      = regexp.MustCompile(`restart, .* in this order: ([^.]*)\.`)
	foretoldDepartures = regexp.MustCompile(`leave for good, .* in this order: ([^.]*)\.`)
)

func (w *world) judgeCheck(checked checks.Report) {
	if w.health, w.warnings = report.Health(checked.Findings), strings.Join(report.Warnings(checked.Findings), "\n"); w.writes > 0 {
		w.breaks("promise 2: something was changed before the checks were over")
	}
	w.foretoldGaps = ""
	for _, f := range checked.Findings {
		if slices.Contains([]finding.Kind{finding.ServicesLoseLastNode, finding.ServicesPause, finding.ServicesSelectNoNode, finding.ServicesEndEmpty}, f.Kind) {
			w.foretoldGaps += report.Words(f)
		}
	}
	for _, line := range report.Texts(checked.Findings, finding.Forecast) {
		if w.show("preview", line); foretoldOrder.MatchString(line) {
			w.foretold = strings.Split(foretoldOrder.FindStringSubmatch(line)[1], ", ")
		} else if foretoldDepartures.MatchString(line) {
			w.foretoldToLeave = strings.Split(foretoldDepartures.FindStringSubmatch(line)[1], ", ")
		}
	}
}

// judgeStop is called as the update's request to stop a pod takes effect.
func (w *world) judgeStop(pod *corev1.Pod) {
	if w.command != nil {
		w.judgeCommandsStop(pod)
		return
	}
	r, next := w.records[pod.Name], &w.setOf(pod.Name).Spec.Template.Spec
	w.tell("the update stops %s", pod.Name)
	claim := w.claims[claimOf(pod.Name)]
	// A pod that is placed on a disk about to go has to stop again.
	again := slices.Contains(w.restarted, pod.Name) && (r.emptied || w.isNamed(claim) || r.owed || r.hadTurn)
	r.stoppedAt, r.hadTurn = w.now, true
	if w.stopped = append(w.stopped, pod.Name); !w.isCurrent(pod) && !again {
		w.restarted = append(w.restarted, pod.Name)
	}
	if w.unpinned = ""; w.isNamed(claim) {
		w.unpinned = pod.Name
		defer func() { w.unpinned = "" }()
	}
	if claim != nil && claim.DeletionTimestamp != nil && claim.Spec.VolumeName != "" && !w.retained[claim.Spec.VolumeName] && w.now-r.claimDeleted > notice {
		w.breaks("promise 2: %s was stopped, and its deleted claim goes with it", pod.Name)
	}
	if mark := w.setOf(pod.Name).Spec.Template.Annotations[handMark]; mark != "" && mark != pod.Annotations[handMark] && !w.disturbed && w.journal.Reverting == "" && !strings.Contains(w.warnings, byHand) {
		w.breaks("%s was restarted for a hand edit that the preview did not name", pod.Name)
	}
	if w.judgeManners(pod); isReady(pod) {
		if !w.isWanted(pod.Name) {
			w.breaks("%s was restarted, although it is to leave", pod.Name)
		}
		w.judgeBudget(pod.Name)
		w.judgeReturn(pod.Name, next)
		r.ours, r.lost = true, w.program.IgnoreUnhealthy
	}
	if w.failsInTime(imageOf(next)) && !w.isCurrent(pod) && !w.accepted[revisionOf(w.setOf(pod.Name))] {
		w.judgeCost(pod)
	}
	if !w.isCurrent(pod) || pod.Spec.NodeName != "" {
		r.owed, r.fresh = true, false
	}
}

func (w *world) judgeBudget(stopped string) {
	down := []string{stopped}
	for _, node := range w.nodes {
		r := w.records[node]
		pod, asked := w.pods[node], w.isAskedFor(node)
		if node == stopped || pod == nil && !asked || w.isStray(node) {
			continue
		}
		swaps := !w.isWanted(stopped) && w.isWanted(node) && !r.established && (pod == nil || pod.Spec.NodeName == "" || w.now-w.placementChanged <= notice)
		excused := w.program.IgnoreUnhealthy && r.foundDown && !r.lost || swaps
		if (!isReady(pod) || !asked) && !excused && (r.ours || w.now-r.downSince > notice) {
			down = append(down, node)
		} else if isReady(pod) && w.program.Health && imageOf(&pod.Spec) == unhealthyImage && w.isWanted(node) && !w.program.IgnoreUnhealthy && !w.isFleeing(stopped) {
			down = append(down, node)
		}
		if r.ours && !w.disturbed && w.journal.Reverting == "" && w.now-max(r.downSince, r.goneAt) > w.program.Timeout()+time.Second+notice && !isStopping(pod) {
			w.breaks("%s was stopped after %s had run out of time", stopped, node)
		}
	}
	if w.judgeZones(down); len(down) > w.program.MaxUnavailable {
		w.breaks("promise 3: stopping %s leaves %v down, with maxUnavailable %d", stopped, down, w.program.MaxUnavailable)
	}
}

func (w *world) judgeReturn(node string, next *corev1.PodSpec) {
	if imageOf(next) == rejectedImage {
		w.breaks("promise 4: %s was stopped, and its next pod will be rejected", node)
	}
	if image := imageOf(next); w.program.PrePull && (image == MissingImage || image == InvalidImage) && w.now-w.records[node].readySince > notice {
		w.breaks("%s was stopped for an image that cannot be pulled", node)
	}
	if w.now-w.admissionChanged <= vouched {
		return
	}
	freed := cpusOf(&w.pods[node].Spec)
	if standIn := w.pulls[network.Member{Name: node}.StandInName()]; standIn != nil {
		freed += cpusOf(&standIn.Spec)
	}
	for _, other := range w.nodes {
		switch pod := w.pods[other]; {
		case !w.records[other].ours || !w.isAskedFor(other):
		case pod == nil:
			freed -= cpusOf(&w.setOf(other).Spec.Template.Spec)
		case pod.DeletionTimestamp != nil:
			freed -= max(0, cpusOf(&w.setOf(other).Spec.Template.Spec)-cpusOf(&pod.Spec))
		}
	}
	if !w.hasRoom(next, freed) {
		w.breaks("promise 4: %s was stopped, and the quota has no room for its next pod", node)
	}
	if w.program.PlacementCheck.Binds() && w.now-w.placementChanged > notice && w.hostless(node) > w.hostless("") {
		w.breaks("promise 4: %s was stopped, which leaves one more node with no host", node)
	}
}

func (w *world) judgeCost(pod *corev1.Pod) {
	c, since := w.containers[pod.UID], w.records[pod.Name].downSince
	switch {
	case isBad(imageOf(&pod.Spec)):
	case isReady(pod):
		w.records[pod.Name].costs = true
		if w.cost++; w.cost == 1 {
			w.firstCost = w.now
		}
		if w.cost > w.program.MaxUnavailable || w.cost > 1 && w.hasTrials() {
			w.breaks("promise 6: %s is healthy node number %d that the bad template costs", pod.Name, w.cost)
		}
	case w.cost > 0 && w.firstCost-w.handEdited > vouched && c.warm && !c.crashing && since > w.firstCost && w.now-since > notice:
		w.breaks("promise 6: %s was only unready, and was given a template that had already cost a node", pod.Name)
	}
}

// judgeOrder holds an update that nothing has disturbed to its preview. No preview knows who leads.
func (w *world) judgeOrder(exit Exit) {
	if w.disturbed || w.unordered {
		return
	}
	whole, asks := exit == Succeeded && w.program.StopAfterSeconds == 0, slices.ContainsFunc(slices.Concat(w.removed, w.restarted, w.foretoldToLeave), func(node string) bool {
		return w.setOf(node) == nil || w.hasSteps(node)
	})
	for _, pair := range [][2][]string{{w.foretold, w.restarted}, {w.foretoldToLeave, w.removed}} {
		want, got := pair[0], pair[1]
		switch {
		case asks && !whole:
			continue
		case asks:
			want, got = slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))
		case !whole:
			want = want[:min(len(want), len(got))]
		}
		if !slices.Equal(want, got) {
			w.breaks("the preview said %v, and the update stopped %v", pair[0], pair[1])
		}
	}
	// A leader goes early where a Service needs that.
	if w.program.Steps && w.program.First+w.program.Last == "" && len(w.stopped) == len(w.foretold) && len(w.removed) == 0 && w.leadChanges > 1 && !w.foundUnproven && len(w.services) == 0 {
		w.breaks("the lead changed %d times in a rollout that nothing disturbed", w.leadChanges)
	}
}

var timedOut = regexp.MustCompile(`(?m)^(\S+) was not Ready within`)

// judgeBlame requires that a timeout is not blamed on the edit if the host is dead, nor given as the cause if the node had been up.
func (w *world) judgeBlame(failure error) {
	if failure == nil || !timedOut.MatchString(failure.Error()) || w.now-w.placementChanged <= vouched || w.now < w.watchesBrokenUntil+vouched || w.now < max(w.lossyUntil, w.stalledUntil)+vouched {
		return
	}
	pod := w.pods[timedOut.FindStringSubmatch(failure.Error())[1]]
	if pod != nil && pod.Spec.NodeName != "" && !w.isAlive(pod.Spec.NodeName) &&
		(!strings.Contains(failure.Error(), "Host "+pod.Spec.NodeName) || strings.Contains(failure.Error(), "or revert")) {
		w.breaks("%s is down with its host, and the failure blames the edit", pod.Name)
	}
	if pod != nil && imageOf(&pod.Spec) == LateImage && w.containers[pod.UID].restarts > 0 && slices.Contains(w.stopped, pod.Name) && w.hasTrials() && !w.disturbed {
		w.breaks("%s crashed in its trial, and the update waited out its timeout", pod.Name)
	}
}

// judgeSuccess takes the warnings of the rollout, if the engine has run it.
func (w *world) judgeSuccess(warnings []string, ran bool) {
	listed := func(name string) bool {
		return slices.ContainsFunc(warnings, func(text string) bool { return strings.Contains(text, " "+name) })
	}
	if w.judgeLeftovers(listed); len(w.pulls) > 0 && !w.disturbed || w.noted != "" || w.spare != nil {
		w.breaks("promise 7: the update succeeded, and has left a pod that pulls or a spare copy")
	}
	for _, set := range w.program.whole.Sets {
		if live := w.sets[set.Name]; !isAlike(live, withCount(set, max(*set.Spec.Replicas, *live.Spec.Replicas))) || !hasTemplatesOf(live, set) {
			w.breaks("promise 7: the update succeeded, and StatefulSet %s is not as the program says", set.Name)
		}
	}
	for _, wanted := range w.program.whole.Services {
		if !maps.Equal(w.services[wanted.Name].Spec.Selector, wanted.Spec.Selector) && !strings.Contains(w.keptServices, " "+wanted.Name) {
			w.breaks("promise 7: the update succeeded, and does not say that Service %s is not as the program says", wanted.Name)
		}
	}
	if w.program.DisruptionBudget && !w.hasBudgetFor(len(w.program.nodes)) && !w.hasBudgetFor(w.countAskedFor()) && !w.cutShort() {
		w.breaks("promise 7: the update succeeded, and the budget is not as the program says")
	}
	for _, node := range w.program.nodes {
		pod, claim, r := w.pods[node], w.claims[claimOf(node)], w.records[node]
		r.emptied = r.emptied && !w.program.IgnoreUnhealthy
		r.passedOver = r.passedOver || w.awaitsRoom(node)
		switch r.established = true; {
		case listed(node):
		case pod != nil && pod.DeletionTimestamp == nil && !w.isCurrent(pod):
			w.breaks("promise 7: the update succeeded, and does not say that %s is out of date", node)
		case r.owed && (!r.passedOver || !strings.Contains(w.health, " "+node)):
			w.breaks("promise 7: the update succeeded, and does not say that %s has not come up", node)
		}
		if r.owed = false; claim != nil && claim.DeletionTimestamp == nil && (ran || r.boundEarly) && r.claimDeleted < w.updateBegan && !w.hasItsSize(claim) && !listed(claim.Name) && (!w.isNamed(claim) || !listed(node)) {
			w.breaks("promise 7: the update succeeded, and does not say that claim %s is too small", claim.Name)
		}
	}
}

// awaitsRoom is true of a new node with no host while others have yet to leave. An earlier rollout may have finished without it.
func (w *world) awaitsRoom(node string) bool {
	pod := w.pods[node]
	return !w.records[node].established && pod != nil && pod.Spec.NodeName == "" && w.countAskedFor() > len(w.program.nodes)
}

// hasTemplatesOf lets a claim template keep a smaller size.
func hasTemplatesOf(live, wanted *appsv1.StatefulSet) bool {
	return slices.EqualFunc(live.Spec.VolumeClaimTemplates, wanted.Spec.VolumeClaimTemplates, func(has, wants corev1.PersistentVolumeClaim) bool {
		return has.Name == wants.Name && *has.Spec.StorageClassName == *wants.Spec.StorageClassName &&
			has.Spec.Resources.Requests.Storage().Cmp(*wants.Spec.Resources.Requests.Storage()) <= 0
	})
}

func (w *world) hasItsSize(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Spec.Resources.Requests.Storage().Value() >= int64(w.program.Gibibytes)<<30
}

func (w *world) judgeSettled() {
	for _, node := range w.program.Nodes() {
		if pod, claim := w.pods[node], w.claims[claimOf(node)]; !isReady(pod) || !w.isCurrent(pod) || claim != nil && !w.hasItsSize(claim) {
			w.breaks("once the faults had stopped, %s did not settle", node)
		}
	}
	if len(w.pods) > len(w.program.nodes) || len(w.sets) > len(w.program.Instances) || len(w.pulls) > 0 || len(w.files) > min(w.program.Files, 1) {
		w.breaks("once the faults had stopped, something that the program lacks was left")
	}
	for _, wanted := range w.program.whole.Services {
		// An update that does not wait for a new node leaves the Service that is to lead there to the next.
		if !maps.Equal(w.services[wanted.Name].Spec.Selector, wanted.Spec.Selector) && (w.keptServices == "" || w.program.whole.Spec.WaitForNewNodes) {
			w.breaks("once the faults had stopped, Service %s was not as the program says", wanted.Name)
		}
	}
	live := w.snapshot()
	live.Revisions = network.NewRevisions(w.revisions)
	if p := plan.AsItStands(live, nil, w.Now()); !p.Settled() || p.HasWork() {
		w.breaks("the network has settled, and its plan says that it has not")
	}
}

// cutShort is true where the time may have run out between two of an update's steps.
func (w *world) cutShort() bool { return w.program.StopAfterSeconds > 0 }
