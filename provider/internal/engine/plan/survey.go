package plan

import (
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// survey carries what the last plan knew of each node over to its latest state.
func (p *Plan) survey(last *Plan) {
	members, staying, asked := p.lineUp(network.Members(p.checkSets(), p.Live.Pods))
	marks, stops := p.journal.marks(), p.journal.stops()
	known := recall(last.Nodes)
	var vacated []*Node
	nodes := make([]Node, len(members))
	p.Nodes = make([]*Node, len(members))
	for i, member := range members {
		n := &nodes[i]
		if *n = known(i, member.Name); n.Set == nil {
			n.deservesRetry = network.IsUnschedulable(member.Pod) && p.Now.Sub(member.Pod.CreationTimestamp.Time) > briefly
		} else if n.Host() != "" && (member.Pod == nil || member.Pod.UID != n.Pod.UID) {
			vacated = append(vacated, n)
		}
		var before *Node
		if i > 0 {
			before = &nodes[i-1]
		}
		member = p.command(n, member, before)
		member.Admitted, n.mark, n.stop, n.above = p.admitted[member.Set.Status.UpdateRevision], marks[member.Set.Name], stops[member.Name], nil
		update := member.Set.Status.UpdateRevision
		member.Alike = member.Revision() != update && p.revisions.Alike(member.Revision(), update)
		if before != nil && before.Set == member.Set {
			n.lastGood = before.lastGood
		} else {
			n.lastGood = p.lastGoodOf(p.Live.Sets[member.Set.Name], n.mark)
		}
		switch {
		case i < staying:
			member.ClaimsToReplace = member.ClaimsAmong(p.toReplace)
			n.stay()
		case i < asked:
			n.depart()
		default:
			n.dismiss()
		}
		if i > staying && !n.Dismissed() && before.Set == member.Set && !before.Dismissed() {
			n.above = before
		}
		p.advance(n, member)
		p.Nodes[i] = n
	}
	p.stayers, p.members = p.Nodes[:staying], p.Nodes[:asked]
	left := p.noteDeparted(last)
	for _, n := range p.Nodes {
		byAnother := left || len(vacated) > 1 || len(vacated) == 1 && vacated[0] != n
		n.deservesRetry = n.Host() == "" && (n.deservesRetry || byAnother)
	}
	p.findForeignDownPods(last.foreignDownPods)
	p.findPendingAfterRemoves()
	p.noteZones()
	p.timeDoubt()
}

// recall returns a function that copies a node, which is nearly always where it was. An unknown one is empty.
func recall(nodes []*Node) func(at int, name string) Node {
	var byName map[string]*Node
	return func(at int, name string) Node {
		if at < len(nodes) && nodes[at].Name == name {
			return *nodes[at]
		}
		if byName == nil {
			byName = make(map[string]*Node, len(nodes))
			for _, n := range nodes {
				byName[n.Name] = n
			}
		}
		if n := byName[name]; n != nil {
			return *n
		}
		return Node{}
	}
}

// findForeignDownPods makes a node of each foreign pod that is down. The rollout waits for one as long as the timeout allows.
func (p *Plan) findForeignDownPods(last []*Node) {
	known := recall(last)
	for _, pod := range p.Others.Foreign {
		if !network.IsReady(pod) && !p.Spec.IgnoreUnhealthy {
			n := known(len(p.foreignDownPods), pod.Name)
			n.Member, n.history, n.troubleSince = network.Member{Name: pod.Name, Pod: pod}, foundDown, p.Now
			n.Trouble = passing(Diagnose(pod, p.Now).Symptom)
			n.Trouble.Foreign = true
			p.foreignDownPods = append(p.foreignDownPods, &n)
		}
	}
}
