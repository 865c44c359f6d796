package plan

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// The StatefulSet controller tries to add a missing volume to a running pod, which no API server allows. It goes through the
// ordinals from 0 and stops at that error, so it then neither makes nor deletes a pod with a higher one.

// MakePod does the controller's job for a node that has no pod.
type MakePod struct {
	Node *Node
	Pod  *corev1.Pod
	// Claims are those of its claims that do not exist.
	Claims []*corev1.PersistentVolumeClaim
}

// Goal implements Request.
func (m MakePod) Goal() Goal { return Goal{Action: CreatePodOfNode, Name: m.Node.Name} }

// learn takes a failure for no setback, as the controller's would be none: the node's timeout covers it.
func (m MakePod) learn(_ *Plan, _ error, now time.Time) { m.Node.madeAt = now }

// DeleteSurplusPod does the controller's job for the pod of a node that has been dismissed.
type DeleteSurplusPod struct {
	Node *Node
	Pod  *corev1.Pod
}

// Goal implements Request.
func (s DeleteSurplusPod) Goal() Goal { return Goal{Action: DeletePodOfNode, Name: s.Node.Name} }

func (s DeleteSurplusPod) learn(p *Plan, err error, now time.Time) {
	err = unless(err, apierrors.IsNotFound)
	if p.settle(s, err, now); err == nil {
		s.Node.gone = s.Pod.UID
	}
}

// BehindMissingVolume returns the nodes that the controller does not get to.
func (p *Plan) BehindMissingVolume() []*Node {
	var lowest map[*appsv1.StatefulSet]int
	for _, n := range p.members {
		if n.LacksVolume() && !n.Dismissed() {
			if lowest == nil {
				lowest = map[*appsv1.StatefulSet]int{}
			}
			if ordinal, seen := lowest[n.Set]; !seen || n.Ordinal < ordinal {
				lowest[n.Set] = n.Ordinal
			}
		}
	}
	if lowest == nil {
		return nil
	}
	return p.Where(func(n *Node) bool {
		ordinal, found := lowest[n.Set]
		return found && n.Ordinal > ordinal
	})
}

func (p *Plan) standInForController() Step {
	for _, n := range append(p.BehindMissingVolume(), p.Where(p.waitedForClaim)...) {
		switch pod := p.Live.Pods[n.Name]; {
		case n.Dismissed() && pod != nil && pod.DeletionTimestamp == nil && n.gone != pod.UID:
			return p.request(DeleteSurplusPod{Node: n, Pod: pod})
		case !n.Dismissed() && pod == nil && !slices.ContainsFunc(n.ClaimsAmong(p.Live.Claims), p.isGoing) && p.lasted(n.madeAt, briefly):
			step := MakePod{Node: n}
			next := n.Member
			if n.Ordinal < network.PartitionOf(n.Set) {
				next.Set = cmp.Or(p.revisions.AsOf(n.Set, n.Set.Status.CurrentRevision), n.Set)
			}
			step.Pod, step.Claims = next.Submitted()
			step.Claims = slices.DeleteFunc(step.Claims, func(claim *corev1.PersistentVolumeClaim) bool { return p.Live.Claims[claim.Name] != nil })
			return step
		}
	}
	return nil
}

// lowestFirst has the nodes that lack a new volume go first in their StatefulSet, from the lowest ordinal up, so that the controller
// can replace every pod itself. The others keep their order, which so stays as the preview has given it.
func lowestFirst(nodes []*Node) []*Node {
	for start, end := 0, 0; start < len(nodes); start = end {
		for end < len(nodes) && nodes[end].Set == nodes[start].Set {
			end++
		}
		for at := start; at < end; at++ {
			if n := nodes[at]; n.LacksVolume() {
				copy(nodes[start+1:], nodes[start:at])
				nodes[start] = n
			}
		}
	}
	return nodes
}
