package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// alwaysConfirmed is the size up to which a list of the pods is cheap enough to come before every eviction.
// A larger network leaves the check to its disruption budget, where that has a say.
const alwaysConfirmed = 100

// Confirm lists the network's pods, as the last request before a Ready node is stopped: a watch can fall behind and
// not know it. Unless the list Contradicts the plan, the next one is made with Input.Confirmed and the hosts that this one had.
type Confirm struct {
	step
	Node *Node
}

// Goal implements Request.
func (c Confirm) Goal() string { return Stop{Node: c.Node}.Goal() }

func (p *Plan) needsConfirming(stop Stop) bool {
	return !p.Confirmed && stop.Node.Health != Down && (len(p.Nodes) <= alwaysConfirmed || !p.Spec.DisruptionBudget || stop.Delete)
}

// Contradicts says whether a pod that the plan takes for Ready is not, or has not been all along, or whether any has gone.
func (p *Plan) Contradicts(listed map[string]*corev1.Pod) bool {
	fell := func(seen *corev1.Pod) bool {
		if seen == nil {
			return false
		}
		pod := listed[seen.Name]
		return pod == nil || network.IsReady(seen) && (pod.UID != seen.UID || !network.IsReady(pod) || !readyAt(pod).Equal(readyAt(seen)))
	}
	// A node that is to leave without its steps must still be down, and so must all that a leader could have handed over to.
	leads := len(p.due) > 0 && p.answers.leads[p.due[0].Name]
	rose := func(n *Node) bool {
		return (n.departs() || leads) && n.Health == Down && listed[n.Name] != nil && network.IsReady(listed[n.Name])
	}
	return slices.ContainsFunc(p.Nodes, func(n *Node) bool { return fell(n.Pod) || rose(n) }) || slices.ContainsFunc(p.Others.Foreign, fell)
}
