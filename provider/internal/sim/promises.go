package sim

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/preflight"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// notice is how old a change has to be before a rollout can be blamed for missing it: a watch's lag, and the request's way.
const notice = longestLag + longestLatency + 10*time.Millisecond

// judge holds what the promises are checked by.
type judge struct {
	broken  string
	program *compiled
	records map[string]*record
	// placementChanged is when a host last changed, or got a pod.
	placementChanged time.Duration

	// cost counts the Ready nodes that the present program has stopped for a bad template, and firstCost is when it began to.
	cost      int
	firstCost time.Duration

	// These are of the update that runs. stopped has every pod that it told to stop, and restarted those that were out of date.
	stopped, restarted, foretold []string
	writes                       int
	health                       string
	// opening is true while the answer to its first look is on the way.
	opening bool
	// disturbed means that something other than the update has changed the cluster since its preview.
	disturbed bool
}

// record is the truth about one node.
type record struct {
	pinnedTo string
	// downSince is set while it is down. ours means that the update that runs has stopped it while it was Ready.
	downSince time.Duration
	ours      bool
	// owed means that an update has made or stopped it, and it has not been Ready since. fresh is for one that this update has made.
	owed, fresh bool
	// foundDown is as of the rollout's first look. lost means that an update under ignoreUnhealthy has stopped it while it was Ready.
	foundDown, lost bool
	// passedOver means that some rollout was free to finish without it. The line on the network's health then lists it well enough.
	passedOver bool
	// foreseen is the pod that the preview saw, and boundEarly whether it saw a bound claim.
	foreseen   types.UID
	boundEarly bool
}

func (w *world) breaks(format string, args ...any) {
	if w.broken == "" {
		w.broken = fmt.Sprintf(format, args...)
		w.tell("BROKEN: %s", w.broken)
	}
}

func (w *world) noteEdit(program *compiled) {
	w.program, w.cost = program, 0
	for _, r := range w.records {
		r.lost = r.lost && program.IgnoreUnhealthy
	}
}

func (w *world) noteUpdate() {
	w.stopped, w.restarted, w.foretold, w.writes = nil, nil, nil, 0
	w.disturbed = w.now < max(w.watchesBrokenUntil, w.lossyUntil, w.setLoop.stalledUntil) || w.setLoop.pending
	for node, r := range w.records {
		r.ours, r.foreseen, r.owed, r.fresh = false, "", r.owed && !r.fresh, false
		if pod := w.pods[node]; pod != nil {
			r.foreseen = pod.UID
		}
		r.boundEarly = w.claims[claimOf(node)] != nil && w.claims[claimOf(node)].Status.Phase == corev1.ClaimBound
	}
}

func (w *world) noteFirstLook() {
	w.opening = true
	for node, r := range w.records {
		r.foundDown = !isReady(w.pods[node])
		r.passedOver = r.passedOver || r.foundDown && w.program.IgnoreUnhealthy && !r.lost
	}
}

func (w *world) notePod(node string, old, pod *corev1.Pod) {
	r := w.records[node]
	if old != nil && pod != nil && pod.UID == r.foreseen && pod.DeletionTimestamp == nil || old == nil && !slices.Contains(w.stopped, node) && !r.fresh {
		w.disturbed = true
	}
	switch was, is := isReady(old), isReady(pod); {
	case is && !was:
		w.tell("%s is Ready", node)
		r.ours, r.owed, r.fresh, r.lost, r.passedOver = false, false, false, false, false
	case was && !is:
		w.tell("%s is down", node)
		r.downSince, r.foundDown = w.now, r.foundDown || w.opening
	}
}

func (w *world) noteClaim(old, claim *corev1.PersistentVolumeClaim) {
	if old != nil && claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) < 0 {
		w.breaks("promise 2: claim %s was made smaller", claim.Name)
	}
}

var foretoldOrder = regexp.MustCompile(`restart, .* in this order: ([^.]*)\.`)

func (w *world) judgeCheck(report preflight.Report) {
	if w.health = report.Health; w.writes > 0 {
		w.breaks("promise 2: something was changed before the checks were over")
	}
	for _, line := range report.Plan {
		if w.tell("preview: %s", line); foretoldOrder.MatchString(line) {
			w.foretold = strings.Split(foretoldOrder.FindStringSubmatch(line)[1], ", ")
		}
	}
}

// judgeStop is called as the update's request to stop a pod takes effect.
func (w *world) judgeStop(pod *corev1.Pod) {
	r, next := w.records[pod.Name], &w.setOf(pod.Name).Spec.Template.Spec
	w.tell("the update stops %s", pod.Name)
	if w.stopped = append(w.stopped, pod.Name); !w.isCurrent(pod) {
		w.restarted = append(w.restarted, pod.Name)
	}
	if isReady(pod) {
		w.judgeBudget(pod.Name)
		w.judgeReturn(pod.Name, next)
		r.ours, r.lost = true, w.program.IgnoreUnhealthy
	}
	if isBad(imageOf(next)) && !w.isCurrent(pod) {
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
		excused := w.program.IgnoreUnhealthy && r.foundDown && !r.lost
		if !isReady(w.pods[node]) && !excused && (r.ours || w.now-r.downSince > notice) {
			down = append(down, node)
		}
		if r.ours && !w.disturbed && w.now-r.downSince > w.program.Timeout()+time.Second {
			w.breaks("%s was stopped after %s had run out of time", stopped, node)
		}
	}
	if len(down) > w.program.MaxUnavailable {
		w.breaks("promise 3: stopping %s leaves %v down, with maxUnavailable %d", stopped, down, w.program.MaxUnavailable)
	}
}

func (w *world) judgeReturn(node string, next *corev1.PodSpec) {
	if imageOf(next) == rejectedImage {
		w.breaks("promise 4: %s was stopped, and its next pod will be rejected", node)
	}
	if w.program.PlacementCheck == settings.Refuse && w.now-w.placementChanged > notice && w.hostless(node) > w.hostless("") {
		w.breaks("promise 4: %s was stopped, which leaves one more node with no host", node)
	}
}

func (w *world) judgeCost(pod *corev1.Pod) {
	c, since := w.containers[pod.UID], w.records[pod.Name].downSince
	switch {
	case isReady(pod):
		if w.cost++; w.cost == 1 {
			w.firstCost = w.now
		}
		if w.cost > w.program.MaxUnavailable {
			w.breaks("promise 6: %s is healthy node number %d that the bad template costs", pod.Name, w.cost)
		}
	case w.cost > 0 && c.warm && !c.crashing && since > w.firstCost && w.now-since > notice:
		w.breaks("promise 6: %s was only unready, and was given a template that had already cost a node", pod.Name)
	}
}

// judgeOrder holds an update that nothing has disturbed to its preview.
func (w *world) judgeOrder(exit Exit) {
	want := w.foretold
	if exit != Succeeded {
		want = want[:min(len(want), len(w.restarted))]
	}
	if !w.disturbed && !slices.Equal(want, w.restarted) {
		w.breaks("the preview said %v, and the update restarted %v", w.foretold, w.restarted)
	}
}

// judgeSuccess takes the warnings of the rollout, if the engine has run it.
func (w *world) judgeSuccess(warnings []string, ran bool) {
	listed := func(name string) bool {
		return slices.ContainsFunc(warnings, func(text string) bool { return strings.Contains(text, " "+name) })
	}
	for _, node := range w.nodes {
		pod, claim, r := w.pods[node], w.claims[claimOf(node)], w.records[node]
		switch {
		case listed(node):
		case pod != nil && pod.DeletionTimestamp == nil && !w.isCurrent(pod):
			w.breaks("promise 7: the update succeeded, and does not say that %s is out of date", node)
		case r.owed && (!r.passedOver || !strings.Contains(w.health, " "+node)):
			w.breaks("promise 7: the update succeeded, and does not say that %s has not come up", node)
		}
		if r.owed = false; claim != nil && (ran || r.boundEarly) && !w.hasItsSize(claim) && !listed(claim.Name) {
			w.breaks("promise 7: the update succeeded, and does not say that claim %s is too small", claim.Name)
		}
	}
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
	live, err := w.snapshot()
	if p := plan.AsItStands(live, err, w.Now()); !p.Settled() || p.HasWork() {
		w.breaks("the network has settled, and its plan says that it has not")
	}
}
