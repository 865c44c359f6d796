package placement

import "slices"

// Orders plays the orders that a rollout finds: a node that would have no host lets the next one of its place go first.
// It takes the scheduler's likely choices only, so that one play for each possible leader stays cheap.
type Orders struct {
	*run
	given []*member
}

// NewOrders takes what Forecast does.
func NewOrders(c Cluster, nodes []Node) Orders {
	r := newRun(newModel(c, nodes))
	return Orders{run: r, given: slices.Clone(r.inTurn)}
}

// Find names the nodes that restart, in order, and counts those that get a host before the first that cannot. The leader, if one
// is named, is the last of its place to be tried.
func (o Orders) Find(leader string) (order []string, placed int) {
	defer o.rewind()
	copy(o.inTurn, o.given)
	for i := 0; i+1 < len(o.inTurn); i++ {
		if o.inTurn[i].name == leader && o.inTurn[i+1].place == o.inTurn[i].place {
			o.inTurn[i], o.inTurn[i+1] = o.inTurn[i+1], o.inTurn[i]
		}
	}
	cursors := map[*hostSet]int{}
	for o.placeWaiting(o.queues, cursors); placed < len(o.inTurn) && o.restartOne(cursors); {
		placed++
	}
	for _, node := range o.inTurn {
		order = append(order, node.name)
	}
	return order, placed
}

// restartOne gives the turn to the first node that gets a host, and says whether there is one.
func (o Orders) restartOne(cursors map[*hostSet]int) bool {
	left, before := o.inTurn[o.evicted:], len(o.steps)
	for i := 0; i < len(left) && left[i].place == left[0].place; i++ {
		node := left[i]
		copy(left[1:], left[:i])
		left[0] = node
		o.do(o.nextEviction())
		o.placeWaiting(o.queues, cursors)
		if host := o.likelyHost(node, cursors); host != nowhere {
			o.do(step{kind: schedule, node: node, host: host})
			o.placeWaiting(o.queues, cursors)
			return true
		}
		for len(o.steps) > before {
			o.undo()
		}
		copy(left, left[1:i+1])
		left[i] = node
	}
	return false
}
