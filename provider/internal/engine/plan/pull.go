package plan

import (
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// pullsAtOnce spares the registry.
const pullsAtOnce = 5

// Pull creates the pod that has a node's host pull its new images.
type Pull struct {
	Node *Node
	Pod  *corev1.Pod
}

// Goal implements Request.
func (pull Pull) Goal() Goal { return Goal{Action: PullImages, Name: pull.Node.Name} }

// DropPull deletes such a pod.
type DropPull struct {
	Pod *corev1.Pod
}

// Goal implements Request.
func (d DropPull) Goal() Goal { return Goal{Action: DeletePullPod, Name: d.Pod.Name} }

const droppedPull deedKind = "deleted pull pod"

// PullRefusal is the API server's no to a Pull. It is tried again for a little, since a quota lags behind the pull before it.
type PullRefusal struct{ Cause string }

func (r *PullRefusal) Error() string { return r.Cause }

// pulling is how far this run has got with the images of one revision, on one host.
type pulling struct {
	revision, host string
	done           bool
	// began starts the timeout, and askedAt is when its pod was last asked for.
	began, askedAt time.Time
	// trouble is what the kubelet says, and patience how long that may last from troubleSince.
	trouble      string
	patience     time.Duration
	troubleSince time.Time
}

// NeedsPull says whether a Ready node is to restart on an image that its pod lacks.
func (p *Plan) NeedsPull(n *Node) bool {
	done := n.pulling.done && n.pulling.revision == n.Set.Status.UpdateRevision && n.pulling.host == n.Host()
	return p.Spec.PrePull && n.replaceable() && n.Health != Down && !done && len(n.NewImages()) > 0
}

// notePulls takes in how far the pods that pull images have got.
func (p *Plan) notePulls() {
	if len(p.Live.Pulls) == 0 {
		return
	}
	for _, n := range p.Queue {
		pod := p.pullPodOf(n)
		if pod == nil {
			continue
		}
		pull, status := &n.pulling, network.Unpulled(pod)
		if pull.done = status == nil; pull.done {
			continue
		}
		if waiting := status.State.Waiting; waiting != nil && waiting.Message != "" && !(Trouble{Container: status}).hidesItsCause() {
			if patience := cannotRun(waiting.Reason, waiting.Message).patience; pull.trouble == "" || patience != pull.patience {
				pull.patience, pull.troubleSince = patience, p.Now
			}
			pull.trouble = waiting.Reason + ": " + waiting.Message
		}
	}
}

// pullPodOf returns the pod that is at work for a node, or nil.
func (p *Plan) pullPodOf(n *Node) *corev1.Pod {
	if pod := p.Live.Pulls[n.PullName()]; pod != nil && p.isPulling(n) && !p.did(droppedPull, string(pod.UID)) {
		return pod
	}
	return nil
}

// sweepPulls deletes the pods that have done their job, and those of a run that was killed.
func (p *Plan) sweepPulls() Step {
	for _, name := range slices.Sorted(maps.Keys(p.Live.Pulls)) {
		pod := p.Live.Pulls[name]
		if !p.did(droppedPull, string(pod.UID)) && !slices.ContainsFunc(p.Nodes, func(n *Node) bool { return p.pullPodOf(n) == pod || p.standInOf(n) == pod }) {
			return p.request(DropPull{Pod: pod})
		}
	}
	return nil
}

func (p *Plan) isPulling(n *Node) bool {
	return !n.pulling.began.IsZero() && n.pulling.revision == n.Set.Status.UpdateRevision && n.pulling.host == n.Host() && p.NeedsPull(n)
}

// prePull has every image pulled before the first Ready node restarts, since instances may differ in theirs.
func (p *Plan) prePull() Step {
	if !p.Spec.PrePull || len(p.due) == 0 || p.due[0].Health == Down || p.due[0].leavesNext() {
		return nil
	}
	var running, waiting []*Node
	for _, n := range p.Queue {
		switch pod, pull := p.pullPodOf(n), n.pulling; {
		case pod != nil && pod.Status.Phase == corev1.PodFailed:
			return Fail{Cause: PullPodFailed, Node: n}
		case pod != nil && pull.trouble != "" && p.lasted(pull.troubleSince, pull.patience):
			return Fail{Cause: Unpulled, Node: n}
		case pod != nil && p.lasted(pull.began, p.Spec.Timeout()):
			return Fail{Cause: PullTimedOut, Node: n}
		case p.isPulling(n) && p.lasted(pull.began, p.Spec.Timeout()):
			return Fail{Cause: PullPodGone, Node: n}
		case pod != nil || p.isPulling(n) && !p.lasted(pull.askedAt, briefly):
			running = append(running, n)
		case p.NeedsPull(n):
			waiting = append(waiting, n)
		}
	}
	switch {
	case len(waiting) > 0 && (len(running) == 0 || len(running) < pullsAtOnce && !p.quotaRefusesPulls()):
		return p.request(Pull{Node: waiting[0], Pod: waiting[0].PullPod(p.Spec.Network, p.Spec.Timeout())})
	case len(running) > 0:
		return Wait{Pulling: running}
	}
	return nil
}

// PullTrouble is what keeps the node's images from its host, if the kubelet has said.
func (n *Node) PullTrouble() string { return n.pulling.trouble }

func (pull Pull) learn(p *Plan, err error, now time.Time) {
	if err != nil && quota.ParseExcess(err.Error()) != nil {
		p.setBack(pull, &PullRefusal{Cause: err.Error()}, now)
		return
	}
	n := pull.Node
	if !p.isPulling(n) && !IsFinal(err) {
		n.pulling = pulling{revision: n.Set.Status.UpdateRevision, host: n.Host(), began: now}
	}
	err = unless(err, apierrors.IsAlreadyExists)
	if p.settle(pull, err, now); err == nil {
		n.pulling.askedAt = now
	}
}

func (d DropPull) learn(p *Plan, err error, now time.Time) {
	err = unless(err, apierrors.IsNotFound, apierrors.IsConflict)
	if p.settle(d, err, now); err != nil {
		return
	}
	if p.remember(droppedPull, string(d.Pod.UID)); p.quotaRefusesPulls() {
		p.setback = nil
	}
}

func (p *Plan) quotaRefusesPulls() bool {
	return p.setback != nil && errors.As(p.setback.Err, new(*PullRefusal))
}
