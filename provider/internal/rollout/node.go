package rollout

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// longDown is how long a stale node that went down during the rollout is left alone. A restart often makes
// the peers unready for a moment, and replacing them then would take the whole network down.
const longDown = 30 * time.Second

// node is a Member with what this run has seen of it and done to it.
type node struct {
	Member
	health Health
	stale  bool

	// awaited means that the rollout is not done until the node is up.
	awaited bool
	// foundDown means that the node has been down since the run began.
	foundDown bool
	// lost means that an earlier run took the node down while ignoreUnhealthy was set, and it has not been Ready since.
	// If the setting excused it, each retry of a bad edit would cost one more node.
	lost bool
	// onTrial is State.OnTrial.
	onTrial bool
	// restarted is the pod that this run took away, if any.
	restarted types.UID
	// moving is true while rebalance is to evict the node.
	moving bool
	// deservesRetry means that a host has been vacated since the scheduler may last have tried this node.
	deservesRetry bool

	readySince, downSince time.Time
	// awaitedSince starts the node's timeout.
	awaitedSince time.Time
	trouble      trouble
	troubleSince time.Time
	heard        hearsay
	// refusal is why the last request to restart the node failed.
	refusal error
}

// observe takes in the node's latest state.
func (n *node) observe(member Member, spec Spec, now time.Time) {
	first := n.Set == nil
	if member.Pod != nil && member.Pod.UID == n.restarted && member.Pod.DeletionTimestamp == nil {
		// The watch has not brought our own eviction yet.
		member.Pod = member.Pod.DeepCopy()
		member.Pod.DeletionTimestamp = &metav1.Time{Time: now.Add(time.Minute)}
	}
	samePod := n.Pod != nil && member.Pod != nil && n.Pod.UID == member.Pod.UID
	n.Member, n.stale = member, spec.isStale(member)

	if !member.Ready() {
		if first || n.health != Down {
			n.downSince = now
		}
		n.health, n.readySince = Down, time.Time{}
		n.foundDown = n.foundDown || first
		found := diagnose(member.Pod, now)
		if samePod && found.hidesItsCause() && n.trouble.kind == failing {
			found = n.trouble
		}
		if found.kind != n.trouble.kind || found.patience != n.trouble.patience || !samePod && member.Pod != nil || n.troubleSince.IsZero() {
			n.troubleSince = now
		}
		n.trouble = found
		return
	}

	if n.readySince.IsZero() || !samePod {
		n.readySince = now
		// The kubelet's clock is trusted only for what happened before this run.
		if since := condition(member.Pod, corev1.PodReady).LastTransitionTime.Time; first && since.Before(now) {
			n.readySince = since
		}
	}
	n.health, n.foundDown, n.lost, n.troubleSince = Warming, false, false, time.Time{}
	if now.Sub(n.readySince) >= time.Duration(spec.MinReadySeconds)*time.Second {
		n.health, n.onTrial = Up, false
	}
}

// state is the node as Next sees it. quiet says that no node restarted by this run is still on its way back.
func (n *node) state(spec Spec, quiet bool, now time.Time) State {
	due := n.Present() && (n.stale || n.moving)
	if n.health == Down {
		due = n.Present() && n.stale && (n.foundDown || quiet && now.Sub(n.downSince) >= longDown)
	}
	return State{Health: n.health, Due: due, OnTrial: n.onTrial, Excused: n.excused(spec)}
}

func (n *node) excused(spec Spec) bool { return spec.IgnoreUnhealthy && n.foundDown && !n.lost }

// inFlight says whether the rollout is waiting for the node to come up.
func (n *node) inFlight(spec Spec) bool { return n.awaited && n.health != Up && !n.excused(spec) }

// unfinished says whether the node still has to be restarted.
func (n *node) unfinished(spec Spec) bool {
	return n.moving || n.stale && (n.Present() || !n.excused(spec))
}
