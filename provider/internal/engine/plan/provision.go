package plan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// Under placementCheck provision, a stand-in asks an autoscaler for the host that a node's next pod would lack. It keeps that host
// until the node's old pod has gone.

// Provision creates a node's stand-in.
type Provision struct {
	Node *Node
	Pod  *corev1.Pod
}

// Goal implements Request.
func (s Provision) Goal() Goal { return s.Node.stopGoal() }

// provisioning is the pod of the node for which this run has last asked for a stand-in, and when.
type provisioning struct {
	standsInFor    types.UID
	standInAskedAt time.Time
	// misplacedSince is when that stand-in was first seen on a host that could not take the node.
	misplacedSince time.Time
}

// learn lets a setback stand, since its timeout covers the whole wait for the host.
func (s Provision) learn(p *Plan, err error, now time.Time) {
	s.Node.standsInFor = s.Node.Pod.UID // Also if the answer was lost.
	if err = unless(err, apierrors.IsAlreadyExists); err != nil {
		p.setBack(s, &StandInRefusal{Err: err}, now)
		return
	}
	s.Node.standInAskedAt, s.Node.misplacedSince = now, time.Time{}
}

// StandInRefusal is the API server's error for a Provision.
type StandInRefusal struct{ Err error }

func (r *StandInRefusal) Error() string { return r.Err.Error() }
func (r *StandInRefusal) Unwrap() error { return r.Err }

// AwaitedHost is why a node runs on: no host could take its next pod yet.
type AwaitedHost struct {
	Outcome placement.Outcome
	// StandIn names the pod that asks for one, and PlacedOn its host, if it has one.
	StandIn, PlacedOn string
}

func (a *AwaitedHost) Error() string { return a.StandIn }

// Provisions says whether a node with no host is left to an autoscaler.
func (p *Plan) Provisions(cause placement.Cause) bool {
	return p.Spec.PlacementCheck == policy.Provision && !cause.TiedToHost
}

// provision takes the stop of a node that the forecast Strands.
func (p *Plan) provision(stop Stop, outcome placement.Outcome) Step {
	n, awaited := stop.Node, &AwaitedHost{Outcome: outcome, StandIn: stop.Node.StandInName()}
	if standIn := p.standInOf(n); standIn != nil {
		// A stand-in that has a host asks for no other, although the autoscaler may have begun to remove that one just as it came.
		switch awaited.PlacedOn = standIn.Spec.NodeName; {
		case awaited.PlacedOn == "":
		case n.misplacedSince.IsZero():
			return transition(func() { n.misplacedSince = p.Now })
		case p.lasted(n.misplacedSince, 2*briefly):
			return p.request(DropPull{Pod: standIn})
		}
	} else if !n.hasPod(n.standsInFor) || p.lasted(n.standInAskedAt, briefly) {
		nodes, at := p.allBut(n, n.Replacement())
		cluster, nodes := p.Scene(p.fresh.hosts.Hosts, p.Live, nodes)
		return p.request(Provision{Node: n, Pod: n.StandIn(p.Spec.Network, placement.StandInAffinity(cluster, nodes, at), p.Spec.Timeout())})
	}
	return p.hindered(stop, awaited)
}

// standInOf returns the pod that keeps a host for a node, or nil.
func (p *Plan) standInOf(n *Node) *corev1.Pod {
	if n.Pod == nil || n.standsInFor != n.Pod.UID || n.Present() && !n.Unfinished() {
		return nil
	}
	if pod := p.Live.Pulls[n.StandInName()]; pod != nil && !p.did(droppedPull, string(pod.UID)) && pod.Status.Phase != corev1.PodFailed &&
		slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == n.Pod.UID }) {
		return pod
	}
	return nil
}
