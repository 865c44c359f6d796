package plan

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Dismiss lowers a StatefulSet's count by one, which takes its highest node away for good.
type Dismiss struct {
	Node *Node
}

// Goal implements Request.
func (d Dismiss) Goal() Goal { return d.Node.stopGoal() }

func (d Dismiss) learn(p *Plan, err error, now time.Time) {
	n := d.Node
	if n.askedToLeave = true; n.Pod != nil {
		n.asked = n.Pod.UID
	}
	if p.settle(d, err, now); err == nil {
		n.dismiss()
		p.noteStopped(n, now)
	}
}

// removal is a node's part in making the network smaller.
type removal struct {
	// above is the node of its StatefulSet that has to leave before it can.
	above *Node
	// askedToLeave means that this run has sent its Dismiss, whatever the answer.
	askedToLeave bool
	// spared means that the node can start only once another has left, and so is not waited for.
	spared bool
}

// removedSets returns the StatefulSets that shrink and that the program no longer has.
func (p *Plan) removedSets() (sets []*appsv1.StatefulSet) {
	for _, shrink := range p.Shrinks {
		if _, wanted := p.setAt[shrink.Name]; !wanted && p.Live.Sets[shrink.Name] != nil {
			sets = append(sets, p.Live.Sets[shrink.Name])
		}
	}
	return sets
}

// lineUp sorts the members into those that stay and those that leave, and adds the pods that are on their way out.
// It also returns where the first two groups end.
func (p *Plan) lineUp(members []network.Member) (all []network.Member, staying, asked int) {
	p.Others = p.Spec.Others(p.Live, members, p.Shrinks)
	if len(p.Shrinks)+len(p.Others.Surplus) == 0 || !p.Spec.Guarded() {
		return members, len(members), len(members)
	}
	leaves := network.Leaves(p.Shrinks)
	var leaving []network.Member
	for _, member := range members {
		if leaves(member) {
			leaving = append(leaving, member)
		} else {
			all = append(all, member)
		}
	}
	return slices.Concat(all, leaving, p.surplusMembers()), len(all), len(members)
}

// surplusMembers are the pods that their StatefulSets no longer ask for. Each is a node that is down, until it has gone.
func (p *Plan) surplusMembers() (surplus []network.Member) {
	for _, pod := range p.Others.Surplus {
		if set, ordinal, _ := naming.SplitOrdinal(pod.Name); p.Live.Sets[set] != nil {
			surplus = append(surplus, network.Member{Name: pod.Name, Set: p.Live.Sets[set], Ordinal: ordinal, Pod: pod})
		}
	}
	return surplus
}

// behindARunningNode is true where Kubernetes, which removes the highest ordinal first, cannot take this node yet.
func (n *Node) behindARunningNode() bool {
	return n.above != nil && (n.above.Health != Down || n.above.behindARunningNode())
}

// LacksRelease says whether a node that is to leave cannot, because it is down and its beforeRemove has to run on it.
func (p *Plan) LacksRelease(n *Node) bool {
	return n.departs() && n.Health == Down && n.Steps[lifecycle.BeforeRemove] != nil && !n.released && (!p.Spec.IgnoreUnhealthy || !n.FoundDown())
}

// needsRepairToLeave is the one case in which a node that is to leave gets a new pod first.
func (p *Plan) needsRepairToLeave(n *Node) bool {
	return n.departs() && n.Health == Down && (p.LacksRelease(n) || n.behindARunningNode() || n.above != nil && p.needsRepairToLeave(n.above))
}

// lineUpDepartures fills in Departures, and returns a node that is down and may go now, or nil.
func (p *Plan) lineUpDepartures(quiet bool) (free *Node) {
	var down, running []*Node
	for _, n := range p.members[len(p.stayers):] {
		switch {
		case !n.departs():
		case n.Health == Down && !n.behindARunningNode():
			down = append(down, n)
		default:
			running = append(running, n)
		}
	}
	p.Departures = append(down, inOrderOfLeaving(p.byZone(running))...)
	for _, n := range down {
		// One that is only unready for want of a peer may yet come back, and then has its steps.
		if n.above == nil && !p.LacksRelease(n) && (n.FoundDown() || n.released || quiet && p.lasted(n.downSince, longDown)) {
			return n
		}
	}
	return nil
}

// inOrderOfLeaving lets no node go before a higher ordinal of its StatefulSet. One that is down, or whose beforeRemove has passed,
// goes as soon as it can.
func inOrderOfLeaving(nodes []*Node) (ordered []*Node) {
	for left := sets.New(nodes...); len(nodes) > 0; {
		at := slices.IndexFunc(nodes, func(n *Node) bool { return (n.Health == Down || n.released) && !left.Has(n.above) })
		if at < 0 {
			at = slices.IndexFunc(nodes, func(n *Node) bool { return !left.Has(n.above) })
		}
		left.Delete(nodes[at])
		ordered = append(ordered, nodes[at])
		nodes = slices.Delete(nodes, at, at+1)
	}
	return ordered
}

// mayDepart returns the Ready nodes of which one may leave, once the update's new nodes are up.
func (p *Plan) mayDepart() []*Node {
	swapping := slices.ContainsFunc(p.stayers, (*Node).Spared)
	if slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.inFlight() && (n.New() || swapping) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.Departures), func(n *Node) bool { return n.above != nil || n.Health == Down })
}

// noteDeparted says whether a node has gone since the last plan. Those that were waiting for its room then get their chance.
func (p *Plan) noteDeparted(last *Plan) (left bool) {
	for _, n := range last.Nodes[len(last.stayers):] {
		left = left || n.Pod != nil && p.Live.Pods[n.Name] == nil
		if !n.askedToLeave || slices.Contains(p.Removed, n.Name) {
			continue
		}
		// The answer to the request may have been lost.
		if now := p.named(n.Name); now == nil || now.Dismissed() {
			p.Removed = append(slices.Clip(p.Removed), n.Name)
		}
	}
	for _, n := range p.stayers {
		if n.spared && (left || !p.maySpare()) {
			n.spared, n.Awaited, n.EventSummary, n.downSince, n.troubleSince = false, p.Spec.WaitForNewNodes || p.awaits(n), "", p.Now, p.Now
			if n.Awaited && n.Excused() {
				n.excuse = notExcused
			}
		}
	}
	return left
}

// canWaitForRoom lets a new node wait for a leaving one's room, where it would otherwise hold that one up. One that an update has stopped while
// it was Ready keeps its share of the budget.
func (p *Plan) canWaitForRoom(n *Node) bool {
	return n.New() && (n.stop == nil && !n.Restarted || n.stop != nil && n.stop.Repair) && p.maySpare()
}

// spare takes the node out of the budget until it has a host, or another has left.
func (n *Node) spare() { n.spared = true }

// maySpare is true while nodes are leaving. Where they are held back, it is true only if no restart needs the budget.
func (p *Plan) maySpare() bool {
	leaving := p.Nodes[len(p.stayers):]
	return slices.ContainsFunc(leaving, func(n *Node) bool { return n.departs() || n.inFlight() }) ||
		len(leaving) > 0 && !slices.ContainsFunc(p.stayers, (*Node).Unfinished)
}

// Afterwards is the reading without the pods that this update removes.
func (p *Plan) Afterwards() network.Snapshot {
	return p.without(func(n *Node) bool { return n.Dismissed() || n.departs() })
}

func (p *Plan) without(matches func(*Node) bool) network.Snapshot {
	gone := slices.Clip(p.Others.Surplus)
	for _, n := range p.Where(matches) {
		if n.Pod != nil {
			gone = append(gone, n.Pod)
		}
	}
	return p.Live.Without(gone)
}

// unfinishedShrinks are those of which a node is left.
func (p *Plan) unfinishedShrinks() []network.Shrink {
	return slices.DeleteFunc(slices.Clone(p.Shrinks), func(shrink network.Shrink) bool {
		return !slices.ContainsFunc(p.Nodes[len(p.stayers):], func(n *Node) bool { return n.Set.Name == shrink.Name })
	})
}

// Spared says whether the node can start only once another has left.
func (n *Node) Spared() bool { return n.spared }
