package plan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// alwaysConfirmed is the size up to which a list of the pods is cheap enough to come before every eviction.
// A larger network leaves the check to its disruption budget, where that has a say.
const alwaysConfirmed = 100

// Confirm lists the network's pods, as the last request before a Ready node is stopped: a watch can fall behind and
// not know it.
type Confirm struct {
	Node *Node
	// NeedsHosts asks for the hosts as well, since the stop goes by a forecast.
	NeedsHosts bool
	// The answer is Agrees, unless the list Contradicts the plan, and Hosts.
	Agrees bool
	Hosts  *HostsReading
}

// Goal implements Request.
func (c Confirm) Goal() Goal { return c.Node.stopGoal() }

func (c Confirm) learn(p *Plan, err error, now time.Time) {
	if err != nil {
		p.setBack(c, err, now)
	}
	p.found = freshAnswers{hosts: c.Hosts, confirmed: c.Agrees}
}

func (p *Plan) confirm(n *Node) Confirm { return Confirm{Node: n, NeedsHosts: p.fresh.hosts != nil} }

func (p *Plan) needsConfirming(stop Stop) bool {
	return !p.fresh.confirmed && stop.Node.Health != Down && (len(p.Nodes) <= alwaysConfirmed || !p.Spec.DisruptionBudget || stop.Delete)
}

// Contradicts says whether a pod that the plan takes for Ready is not, or has not been all along, or whether any has gone.
func (p *Plan) Contradicts(listed map[string]*corev1.Pod) bool {
	fell := func(seen *corev1.Pod) bool {
		if seen == nil {
			return false
		}
		pod := listed[seen.Name]
		return pod == nil || network.IsReady(seen) && (pod.UID != seen.UID || !network.IsReady(pod) || !readyAt(pod).Equal(readyAt(seen)) || restartedSince(seen, pod) != nil)
	}
	// A node that is to leave without its steps must still be down, and so must all that a leader could have handed over to.
	leads := len(p.due) > 0 && p.answers.leads[p.due[0].Name]
	rose := func(n *Node) bool {
		return (n.departs() || leads) && n.Health == Down && listed[n.Name] != nil && network.IsReady(listed[n.Name])
	}
	// A leaving node's afterRemove waits only for a pod that the plan knows of, and a partition spares only such a one.
	unseen := func(n *Node) bool { return listed[n.Name] != nil && (n.Pod == nil || n.Pod.UID != listed[n.Name].UID) }
	return slices.ContainsFunc(p.Nodes, func(n *Node) bool { return fell(n.Pod) || rose(n) || unseen(n) }) || slices.ContainsFunc(p.Others.Foreign, fell)
}
