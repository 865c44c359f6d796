package plan

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Health is how a node counts against the budget.
type Health int

const (
	// Down is unready, Pending, terminating or missing.
	Down Health = iota
	// Warming is Ready, but not yet for rollout.minReadySeconds. It still counts as down.
	Warming
	// Up is Ready for long enough.
	Up
)

// Node is a Member with what the journal says of it, and what this run has seen of it and done to it.
type Node struct {
	network.Member
	Health Health
	// Trouble is set while the node is Down.
	Trouble Trouble
	// EventSummary is what its events add to that.
	EventSummary string

	// Outdated means that the rollout is to replace the node's pod.
	Outdated bool
	// New means that no finished rollout has had the node.
	New bool
	// Awaited means that the rollout is not done until the node is up.
	Awaited bool
	// FoundDown means that the node has been down since the update first looked.
	FoundDown bool
	// Excused means that rollout.ignoreUnhealthy takes the node out of the budget.
	Excused bool
	// Lost is network.Stop.Lost.
	Lost bool
	// Restarted means that this run has taken a pod of the node away.
	Restarted bool
	// Emptied means that this run has gone about replacing its disk.
	Emptied bool
	// InPlace means that this run has resized its pod, or for a preview that the update is expected to.
	InPlace bool
	// Started means that this run has waited for the node, whoever stopped or made it.
	Started bool
	// Leaving means that the program no longer has the node, and Dismissed that its StatefulSet no longer asks for it.
	Leaving, Dismissed bool
	// Held means that rollout.paused, only or stopAfterSeconds keeps this run from stopping it.
	Held bool
	// Steps are those of its instance, and stepsText the annotation that they were read from.
	Steps     lifecycle.Steps
	stepsText string

	// above is the node of its StatefulSet that has to leave before it can.
	above *Node
	// place is network.Turn.Place.
	place int
	// released means that its beforeRemove has passed, and sentOff that this run has asked for it to be dismissed.
	released, sentOff bool
	// stop is the node's entry in the journal, if it has one.
	stop *network.Stop
	// asked is the last pod that this run asked to go, and gone the last for which the answer was yes.
	asked, gone types.UID
	// rejection is why the API server would not admit its next pod.
	rejection error
	// tried is the revision for which its next pod last passed a dry run, at triedAt.
	tried string
	// lastHost is the last that this run has seen it on.
	lastHost string
	// unproven means that the node has not been up since the run found it down, or repaired it.
	unproven bool
	// spared means that the node can start only once another has left, and so is not waited for.
	spared bool
	// moving is true while rebalance is to evict the node.
	moving bool
	// deservesRetry means that a host has been vacated since the scheduler may last have tried this node.
	deservesRetry bool

	// wipes means that its ClaimsToReplace claims go with the pod that is about to.
	wipes bool
	// nudged is the last pod that was replaced for want of a claim, and reread the last that a Reread was for.
	nudged, reread types.UID
	resizing       resizing
	pulling        pulling

	readySince, downSince, troubleSince time.Time
	// awaitedSince starts the node's timeout.
	awaitedSince                  time.Time
	eventsReadAt, triedAt, madeAt time.Time
	// askedAt is when this run last asked for a pod of it to go.
	askedAt time.Time
}

// observe takes in the node's latest state.
func (p *Plan) observe(n *Node, member network.Member) {
	was := n.Member
	member.Pod = n.asResized(member.Pod)
	if member.Present() && (member.Pod.UID == n.gone || n.Dismissed) {
		// The watch has not brought our own eviction yet, or the controller has yet to act.
		going := *member.Pod
		going.DeletionTimestamp = &metav1.Time{Time: p.Now.Add(time.Minute)}
		member.Pod = &going
	}
	n.Member, n.lastHost = member, cmp.Or(member.Host(), n.lastHost)
	samePod := was.Pod != nil && n.Pod != nil && was.Pod.UID == n.Pod.UID
	if n.asked != "" && !n.hasPod(n.asked) && !n.Dismissed {
		n.Restarted = true // Also if the answer was lost.
	}
	n.moving = n.moving && samePod && n.Ready()
	if n.Ready() {
		p.observeReady(n, was, samePod)
	} else {
		p.observeDown(n, was, samePod)
	}
}

func (p *Plan) observeReady(n *Node, was network.Member, samePod bool) {
	since := readyAt(n.Pod)
	switch {
	case was.Set == nil && since.Before(p.Now):
		n.readySince = since // The kubelet's clock is trusted only for what happened before this run.
	case n.Health == Down || !samePod || !since.Equal(readyAt(was.Pod)):
		n.readySince = p.Now
	}
	n.Health, n.FoundDown, n.Trouble, n.EventSummary = Warming, false, Trouble{}, ""
	if p.lasted(n.readySince, p.Spec.MinReady()) {
		n.Health, n.unproven = Up, false
	}
}

func readyAt(pod *corev1.Pod) time.Time {
	return network.Condition(pod, corev1.PodReady).LastTransitionTime.Time
}

func (p *Plan) observeDown(n *Node, was network.Member, samePod bool) {
	first := was.Set == nil
	fell := first || n.Health != Down
	if fell {
		n.downSince = p.Now
	}
	if first && !p.SeenUp[n.Name] {
		n.FoundDown, n.unproven = true, true
	}
	if n.Pod != nil && n.Pod.DeletionTimestamp != nil {
		p.lasted(n.Pod.DeletionTimestamp.Time, cleanUp) // The diagnosis changes then.
	}
	found := Diagnose(n.Pod, p.Now)
	if samePod && found.hidesItsCause() && n.Trouble.Kind == Failing {
		found = n.Trouble
	}
	anew := fell || !samePod && n.Pod != nil
	if anew || found.Kind != n.Trouble.Kind || found.patience != n.Trouble.patience {
		n.troubleSince = p.Now
	}
	if anew || found.Text != n.Trouble.Text {
		n.EventSummary, n.eventsReadAt = "", time.Time{}
	}
	n.Health, n.Trouble = Down, found
}

// judge decides what the rollout owes a node, from the journal.
func (p *Plan) judge(n *Node, mark network.Mark) {
	n.New = n.Ordinal >= mark.Replicas && !n.Leaving
	n.released = n.Leaving && n.Pod != nil && (n.released || n.stop != nil && n.stop.Released)
	n.spared = n.spared && n.Host() == ""
	p.hold(n)
	n.moving = n.moving && !n.Held
	n.Outdated = p.Spec.Guarded() && n.NeedsNewPod() && !n.Held && !p.awaitsTemplate(n) && (!n.Leaving || p.needsRepairToLeave(n))
	owed := n.stop != nil && n.Health != Up
	n.Lost = owed && n.stop.Lost && p.Spec.IgnoreUnhealthy
	switch {
	case n.Held && n.Present() && n.NeedsNewPod() || n.Leaving && !n.Dismissed && !n.Restarted:
		n.Awaited = false
	case owed || n.Restarted:
		n.Awaited = true
	case !p.Spec.Guarded() || p.doubt != nil || n.replaceable() || n.Leaving:
	case n.New:
		n.Awaited = p.Spec.WaitForNewNodes && !n.spared
	default:
		n.Awaited = n.Awaited || mark.Revision != network.RevisionHash(n.Set) && (!n.Present() || !n.Stale())
	}
	n.Emptied = n.Emptied || n.Outdated && n.Wiping() && len(n.ClaimsToReplace) > 0
	// ignoreUnhealthy does not switch off waitForNewNodes, or the wait for a new disk.
	justMade := n.New && n.Awaited && !owed
	n.Excused = p.Spec.IgnoreUnhealthy && n.FoundDown && !n.Lost && !justMade && !n.Emptied
	n.Started = n.Started || n.inFlight() && !n.Leaving
}

func (n *Node) hasPod(uid types.UID) bool { return n.Present() && n.Pod.UID == uid }

func (n *Node) replaceable() bool { return n.Outdated && n.Present() }

// Counts says whether the node uses up a share of maxUnavailable.
func (n *Node) Counts() bool { return n.Health != Up && !n.Excused && !n.spared }

// inFlight says whether the node is on its way up, with nothing more to be done for it.
func (n *Node) inFlight() bool { return n.Awaited && n.Counts() && !n.replaceable() }

// Unfinished says whether the node has yet to get a new pod, or to leave.
func (n *Node) Unfinished() bool {
	return n.moving || n.departs() || n.Outdated && (n.Present() || !n.Excused)
}

// Taken says whether an update has stopped the node, and it has not been up since.
func (n *Node) Taken() bool { return n.stop != nil && n.Health != Up && !n.hasPod(n.stop.Pod) }
