package plan

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Health is how a node counts against the budget.
type Health int

const (
	// Down is unready, Pending, terminating or missing.
	Down Health = iota
	// Warming is Ready, but on trial, unhealthy, or short of rollout.minReadySeconds. It still counts as down.
	Warming
	// Up is Ready and healthy, and has been for long enough.
	Up
)

// history is what this run knows of a node's ability to come up.
type history int

const (
	// proven has been Up, and has needed no repair since.
	proven history = iota
	// unproven has not been Up since the run found it down, or repaired it.
	unproven
	// foundDown is unproven, and has been Down since the update first looked.
	foundDown
)

// condition is how a node is doing, and since when.
type condition struct {
	Health Health
	// Trouble is set while the node is Down, and EventSummary is what its events add to that.
	Trouble      Trouble
	EventSummary string

	history history
	// firstPod is the one that it had when the update first looked.
	firstPod types.UID
	// lastHost is the last that this run has seen the node on.
	lastHost                                          string
	readySince, downSince, troubleSince, eventsReadAt time.Time
}

// FoundDown says whether the node has been down since the update first looked.
func (c *condition) FoundDown() bool { return c.history == foundDown }

// observe takes in the node's latest state.
func (p *Plan) observe(n *Node, member network.Member) {
	was := n.Member
	member.Pod = n.asResized(member.Pod)
	if member.Present() && (member.Pod.UID == n.gone || n.Dismissed()) {
		// The watch has not brought our own eviction yet, or the controller has yet to act.
		going := *member.Pod
		going.DeletionTimestamp = &metav1.Time{Time: p.Now.Add(time.Minute)}
		member.Pod = &going
	}
	n.Member, n.lastHost = member, cmp.Or(member.Host(), n.lastHost)
	if was.Set == nil && n.Pod != nil {
		n.firstPod = n.Pod.UID
	}
	samePod := was.Pod != nil && n.Pod != nil && was.Pod.UID == n.Pod.UID
	if n.asked != "" && !n.hasPod(n.asked) && !n.Dismissed() {
		n.Restarted = true // Also if the answer was lost.
	}
	if !samePod && was.Pod != nil && !n.awaitedSince.IsZero() && !n.hasStopped {
		n.awaitedSince, n.hasStopped = p.Now, true
	}
	if !samePod && n.Pod != nil {
		n.opened = ""
	}
	if !samePod || !n.Ready() {
		n.endMove()
	}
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
	n.Health, n.history, n.Trouble, n.EventSummary = Warming, min(n.history, unproven), Trouble{}, ""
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
	if first {
		n.history = foundDown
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
	if anew || found.Symptom != n.Trouble.Symptom {
		n.EventSummary, n.eventsReadAt = "", time.Time{}
	}
	n.Health, n.Trouble = Down, found
}
