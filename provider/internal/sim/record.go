package sim

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// notice is how old a change has to be before a rollout can be blamed for missing it: a watch's lag, and the request's way.
const notice = longestLag + longestLatency + 10*time.Millisecond

// vouched is notice for what only a dry run shows.
const vouched = 2*time.Second + notice + 3*longestLatency

// judge holds what the promises are checked by.
type judge struct {
	broken  string
	program *compiled
	records map[string]*record
	Deeds
	// unpinned is a node that is taken to have given up its disk.
	unpinned string
	// placementChanged is when a host last changed, or got a pod.
	placementChanged time.Duration
	// admissionChanged is when its rules last changed, or a pod that no update had stopped took a share of the quota.
	admissionChanged time.Duration

	// cost counts the Ready nodes that the present program has stopped for a bad template, and firstCost is when it began to.
	cost                  int
	firstCost, handEdited time.Duration

	// readyStops counts the Ready nodes that any update has stopped.
	readyStops int

	// These are of the update that runs. stopped has every pod that it told to stop, and restarted those that were out of date.
	stopped, restarted, foretold []string
	// removed and foretoldToLeave are the like for the nodes that leave.
	removed, foretoldToLeave      []string
	updateBegan                   time.Duration
	leadChanges                   int
	writes                        int
	health, warnings, lastWarning string
	// strays are the objects that it has warned of, which neither the program nor Pulumi's state has.
	strays []drift.Ref
	// unrecorded names the StatefulSets among those that the Guard does not know either.
	unrecorded []string
	// opening is true while the answer to its first look is on the way.
	opening bool
	// disturbed means that something other than the update has changed the cluster since its preview.
	disturbed bool
	// foundUnproven means that it began with a node that had not passed its trial, which goes first even if it leads.
	foundUnproven bool
	// unordered means that its preview cannot know the order of the restarts.
	unordered bool
}

// record is the truth about one node.
type record struct {
	pinnedTo, zone string
	readySince     time.Duration
	// mayStopAfter is one more than judge.readyStops was when its canStop last passed.
	mayStopAfter int
	// released means that its beforeRemove has passed, and unforgotten that it has been removed and is owed an afterRemove.
	released, unforgotten bool
	// established means that an update has succeeded with it. Only a node that is not may wait for a leaving one's host.
	established bool
	// emptied means that its claim was deleted at emptiedAt, and that it has not been Ready on another since.
	emptied   bool
	emptiedAt time.Duration
	// blank means that its claim has gone, whoever deleted it, and that it has not been Ready since.
	blank bool
	// claimDeleted is when its claim last began to terminate.
	claimDeleted time.Duration
	// downSince is set while it is down. ours means that the update that runs has stopped it while it was Ready.
	downSince time.Duration
	ours      bool
	// owed means that an update has made or stopped it, and it has not been Ready since. fresh is for one that this update has made.
	owed, fresh bool
	// foundDown is as of the rollout's first look. lost means that an update under ignoreUnhealthy has stopped it while it was Ready.
	foundDown, lost bool
	// passedOver means that some rollout was free to finish without it. The line on the network's health then lists it well enough.
	passedOver bool
	// image is that of its last pod, made at createdAt. podless means that it had long been without one by then.
	image     string
	createdAt time.Duration
	podless   bool
	// goneAt is when its last pod went.
	goneAt time.Duration
	// stoppedAt is when an update last stopped it, and hadTurn means that one has since its StatefulSet's last edit.
	stoppedAt time.Duration
	// added means that the update which runs has made it.
	added bool
	// costs means that it is counted in judge.cost, unless it comes back as it was.
	costs   bool
	hadTurn bool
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
	w.program = program
	w.forgetCost()
	for node, r := range w.records {
		r.lost = r.lost && program.IgnoreUnhealthy
		r.unforgotten = r.unforgotten && (program.Steps || !program.whole.Spec.Has(network.SetOf(node)))
	}
}

// noteHandEdit is for any change of a StatefulSet's spec, after which the journal's entries are of another edit.
func (w *world) noteHandEdit() {
	w.handEdited = w.now
	w.forgetCost()
}

func (w *world) forgetCost() {
	w.cost = 0
	for _, r := range w.records {
		r.costs = false
	}
}

func (w *world) noteUpdate() {
	w.stopped, w.restarted, w.foretold, w.writes, w.lastWarning = nil, nil, nil, 0, ""
	w.foundUnproven = slices.ContainsFunc(w.journal.Stops, func(stop network.Stop) bool { return stop.Trial || stop.Unproven })
	w.foundReverting = w.program.Reverts() && w.journal.Reverting == network.EditOf(w.program.whole.Sets)
	w.gaps, w.keptServices = 0, ""
	w.undone, w.opened = map[string]bool{}, map[string]bool{}
	w.removed, w.foretoldToLeave, w.leadChanges, w.unordered, w.strays = nil, nil, 0, w.journal.Reverting != "", nil
	w.disturbed = w.now < max(w.failingUntil, w.hangingUntil, w.deafUntil) || w.leader == "" && w.program.Steps || w.now < max(w.watchesBrokenUntil, w.lossyUntil, w.stalledUntil, w.setLoop.stalledUntil) || w.setLoop.pending
	for node, r := range w.records {
		r.ours, r.foreseen, r.owed, r.fresh = false, "", r.owed && !r.fresh, false
		r.added = false
		if pod := w.pods[node]; pod != nil {
			r.foreseen = pod.UID
		}
		// Nodes that are down may have to wait for their turn to get a disk, and one whose claim is deleted goes first even if it leads.
		if claim := w.claims[claimOf(node)]; w.isNamed(claim) && claim.DeletionTimestamp != nil || !isReady(w.pods[node]) && (w.isNamed(claim) || w.recreated > 0 && claim != nil && claim.Spec.VolumeName == "") {
			w.unordered = true
		}
		r.boundEarly = w.claims[claimOf(node)] != nil && w.claims[claimOf(node)].Status.Phase == corev1.ClaimBound
	}
}

func (w *world) noteFirstLook() {
	w.opening = true
	for node, r := range w.records {
		r.foundDown = !isReady(w.pods[node]) || !w.isAskedFor(node)
		r.passedOver = r.passedOver || r.foundDown && w.program.IgnoreUnhealthy && !r.lost
	}
}

func (w *world) notePod(node string, old, pod *corev1.Pod) {
	r := w.records[node]
	inPlace := w.program.InPlace && isReady(old) && isReady(pod) && !w.containers[pod.UID].infeasible
	if old != nil && pod != nil && pod.UID == r.foreseen && pod.DeletionTimestamp == nil && !inPlace || old == nil && !slices.Contains(w.stopped, node) && !r.fresh {
		w.disturbed = true
	}
	if pod == nil {
		r.goneAt = w.now
	}
	switch was, is := isReady(old), isReady(pod); {
	case is && !was:
		w.tell("%s is Ready", node)
		r.readySince, r.emptied, r.blank = w.now, r.emptied && w.awaitsClaim(node), false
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

// noteNewNode is also for one that comes back, to its claim and perhaps to a pod that has yet to go.
func (w *world) noteNewNode(node string) {
	if !slices.Contains(w.nodes, node) {
		w.nodes = append(w.nodes, node)
	}
	r := &record{downSince: w.now, owed: w.program.WaitForNewNodes && !isReady(w.pods[node]), fresh: true, added: true}
	if old := w.records[node]; old != nil {
		r.pinnedTo, r.claimDeleted, w.disturbed = old.pinnedTo, old.claimDeleted, w.disturbed || w.pods[node] != nil
		// Until an update has seen a node go, its return is no different from a new pod after its beforeRemove, which is not repeated.
		r.released = old.released && slices.ContainsFunc(w.journal.Stops, func(stop network.Stop) bool { return stop.Node == node && stop.Released })
	}
	w.records[node] = r
}
