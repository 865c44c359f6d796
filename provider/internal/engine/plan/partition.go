package plan

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Partition says which of a StatefulSet's next pods get its new template. network/partition.go has how that works.
type Partition struct {
	Set *appsv1.StatefulSet
	To  int
	// After is set where the step follows a stop, and races with the node's next pod.
	After *Node
	// Written is the answer.
	Written *appsv1.StatefulSet
}

// Goal implements Request.
func (s Partition) Goal() Goal { return Goal{Action: SetPartition, Name: s.Set.Name} }

// learn spares the rollout a wait for the controller, since a partition changes no revision.
func (s Partition) learn(p *Plan, err error, now time.Time) {
	if p.settle(s, err, now); err == nil {
		written := *s.Written
		written.Status.ObservedGeneration = written.Generation
		p.written = with(p.written, written.Name, &written)
	}
}

// withOwnWrites returns a reading in which no StatefulSet is older than this run has left it.
func (m *memory) withOwnWrites(live network.Snapshot) network.Snapshot {
	for name, written := range m.written {
		if seen := live.Sets[name]; seen != nil && seen.UID == written.UID && seen.Generation <= written.Generation && seen.Status.ObservedGeneration < written.Generation {
			live.Sets = with(live.Sets, name, written)
		}
	}
	return live
}

// partition keeps a new template from each node until its turn.
func (p *Plan) partition() Step {
	for _, nodes := range p.bySet() {
		set, to := nodes[0].Set, p.partitionFor(nodes, true)
		switch from := network.PartitionOf(set); {
		case from == to:
		case to > 0 && to < len(nodes) && (from == network.NoPartition || to < from) && !p.seesEveryPod():
			return p.request(Confirm{Node: nodes[0]}) // The controller would delete an old pod that the watch has yet to bring.
		case to < from && !p.seesEveryPod() && slices.ContainsFunc(nodes, p.getsTurnForNoPod):
			return p.request(Confirm{Node: nodes[0]}) // It may have come back as it was.
		default:
			return p.request(Partition{Set: set, To: to, After: p.fresh.stopped})
		}
	}
	return nil
}

func (p *Plan) getsTurnForNoPod(n *Node) bool { return n.Pod == nil && n.stop == nil && p.takesTurn(n) }

func (p *Plan) seesEveryPod() bool { return p.fresh.confirmed || p.fresh.stopped != nil }

// bySet groups the nodes of each StatefulSet whose restarts are the rollout's.
func (p *Plan) bySet() (groups [][]*Node) {
	at := make(map[*appsv1.StatefulSet]int, len(p.Spec.Sets))
	for _, n := range p.members {
		if !p.Spec.Guarded() || n.Dismissed() || p.isFrozen(n.Set.Name) {
			continue
		}
		if _, seen := at[n.Set]; !seen {
			at[n.Set], groups = len(groups), append(groups, nil)
		}
		groups[at[n.Set]] = append(groups[at[n.Set]], n)
	}
	return groups
}

// partitionFor is just above the highest node that awaits its turn. A node that takes its turn below that, or that still has its
// old pod, needs OnDelete until its new pod exists. That is for a run that goes on, and can take it back.
func (p *Plan) partitionFor(nodes []*Node, goesOn bool) int {
	if !p.holdsBack(nodes) {
		return network.NoPartition
	}
	partition, needed := 0, false
	for _, n := range nodes {
		if p.awaitsTurn(n) || !goesOn && n.hasOldPod() {
			partition, needed = max(partition, n.Ordinal+1), needed || !n.Alike
		}
	}
	opens := func(n *Node) bool {
		return p.takesTurn(n) && (n.hasOldPod() || n.Ordinal < partition) && n.Trouble.Kind != Terminating
	}
	if !needed || goesOn && slices.ContainsFunc(nodes, opens) {
		return network.NoPartition
	}
	return partition
}

// holdsBack says whether a StatefulSet's nodes can come back as they were, and are to. The last good template needs no turn.
func (p *Plan) holdsBack(nodes []*Node) bool {
	set := nodes[0].Set
	if p.proven || p.returns(nodes[0]) || p.revisions.Alike(set.Status.CurrentRevision, set.Status.UpdateRevision) {
		return false
	}
	members := make([]network.Member, len(nodes))
	for i, n := range nodes {
		members[i] = n.Member
	}
	return slices.ContainsFunc(nodes, p.wasPartitioned) || p.revisions.CanFallBack(set, members, nodes[0].mark)
}

func (p *Plan) wasPartitioned(n *Node) bool {
	return n.stop != nil && n.stop.Partitioned && n.stop.Edit == p.edit
}

// hasOldPod goes by the name of a pod's revision, as the controller does.
func (n *Node) hasOldPod() bool { return n.Present() && n.Revision() != n.Set.Status.UpdateRevision }

func (p *Plan) awaitsTurn(n *Node) bool {
	partition := network.PartitionOf(n.Set)
	switch {
	case p.takesTurn(n), !n.Present() && partition > 0 && n.Ordinal >= partition:
		return false
	case n.Pod == nil:
		return n.Ordinal < partition
	}
	return n.Revision() != n.Set.Status.UpdateRevision
}

// takesTurn is true of a node that is about to stop or has, until its next pod exists. It is also true of one whose old template
// gives it no pod, which is repaired so.
func (p *Plan) takesTurn(n *Node) bool {
	switch {
	case n.Present():
		return n.hasPod(n.opened) && (slices.Contains(p.due, n) && p.isJournaled(n) || !n.Stale() && network.IsUnschedulable(n.Pod))
	case n.Pod == nil && n.opened != "" && n.opened == n.rescheduled:
		return true
	case n.stop != nil && !n.stop.Leaves && (n.Restarted || n.stop.Edit == p.edit && !n.Held()):
		return n.Pod == nil || n.Pod.UID == n.stop.Pod
	}
	return n.Pod == nil && !n.Held() && p.lasted(n.troubleSince, briefly) && !slices.ContainsFunc(p.Nodes, p.isSuspect)
}

func (p *Plan) isJournaled(n *Node) bool {
	return n.stop != nil && n.hasPod(n.stop.Pod) || p.journal.denied
}

// comesBackAsItWas is true of a node that has lost its pod, and whose next one will be out of date.
func (p *Plan) comesBackAsItWas(n *Node) bool {
	return !n.Present() && !n.asItWas && n.Ordinal < network.PartitionOf(n.Set) && !p.revisions.Alike(n.Set.Status.CurrentRevision, n.Set.Status.UpdateRevision)
}

// openBeforeStop spares a node that stops quickly a start on its old template. Where that would expose other nodes, only one that
// is down gets it, since a pod with no host goes at once. For any other the partition moves just after the eviction.
func (p *Plan) openBeforeStop(n *Node) Step {
	if n.hasPod(n.opened) || n.Ordinal >= network.PartitionOf(n.Set) || p.isFrozen(n.Set.Name) {
		return nil
	}
	if n.Health != Down && slices.ContainsFunc(p.members, func(other *Node) bool { return other.Set == n.Set && other != n && p.awaitsTurn(other) }) {
		return nil
	}
	return transition(func() { n.opened = n.Pod.UID })
}

// Closings are the partitions to set as a run ends, whatever it was in the middle of.
func (p *Plan) Closings() (steps []Partition) {
	for _, nodes := range p.bySet() {
		set, to := nodes[0].Set, p.partitionFor(nodes, false)
		if to > 0 && p.doubt != nil {
			to = len(nodes)
		}
		if to > network.PartitionOf(set) {
			steps = append(steps, Partition{Set: set, To: to})
		}
	}
	return steps
}

// HoldsBack says whether some node would come back on an earlier template.
func (p *Plan) HoldsBack() bool {
	return slices.ContainsFunc(p.bySet(), func(nodes []*Node) bool { return p.partitionFor(nodes, false) > 0 })
}

// HalfRolled names the StatefulSets with a Ready node at or above the partition, which Kubernetes would restart for a hand edit.
func (p *Plan) HalfRolled() (names []string) {
	for _, nodes := range p.bySet() {
		if partition := p.partitionFor(nodes, false); partition > 0 && slices.ContainsFunc(nodes, func(n *Node) bool { return n.Ordinal >= partition && n.Ready() }) {
			names = append(names, nodes[0].Set.Name)
		}
	}
	return names
}

// FallingBack returns the nodes that would come back on an older template than they have. A partition keeps only one.
func (p *Plan) FallingBack() (falling []*Node) {
	for _, nodes := range p.bySet() {
		partition := p.partitionFor(nodes, false)
		falling = append(falling, slices.DeleteFunc(nodes, func(n *Node) bool {
			return !n.Present() || n.Ordinal >= partition || p.revisions.AreOfOneEdit(n.Revision(), n.Set.Status.CurrentRevision)
		})...)
	}
	return falling
}

// Exposed returns the nodes that await their turn, and would get the new template with their next pod even so.
func (p *Plan) Exposed() (exposed []*Node) {
	for _, nodes := range p.bySet() {
		if !p.holdsBack(nodes) && !p.returns(nodes[0]) {
			exposed = append(exposed, slices.DeleteFunc(nodes, func(n *Node) bool { return !n.Present() || !n.HasOtherTemplate() })...)
		}
	}
	return exposed
}
