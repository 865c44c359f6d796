package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
)

// rebalancing is the state of the last phase of a run.
type rebalancing struct {
	// mover is the node that is being moved, and from is the host that it shared.
	mover *node
	from  string
	moved map[string]bool
	over  bool
}

// rebalance checks where the last move ended and marks the next node to move. It is called when no restart
// is under way, and returns false when there is no move left.
func (r *run) rebalance(ctx context.Context) bool {
	b := &r.rebalancing
	if b.mover != nil {
		b.over = !r.landedAlone(b.mover, b.from)
		b.mover = nil
	}
	if !r.Spec.Rebalance || b.over || !r.Spec.CanMove(r.members()) {
		return false
	}
	if !r.seesHosts(ctx) {
		if err := r.hostsTrouble(); err != nil {
			r.warnOnce("Rebalancing has stopped: " + err.Error())
		}
		return false
	}
	for _, move := range placement.Rebalance(r.hosts.Around(r.network), AsTheyStand(r.members())) {
		n := r.nodes[slices.IndexFunc(r.nodes, func(n *node) bool { return n.Name == move.Node })]
		if n.health != Down && !b.moved[n.Name] {
			b.mover, b.from, b.moved[n.Name], n.moving = n, move.From, true, true
			r.wake()
			return true
		}
	}
	return false
}

func (r *run) landedAlone(mover *node, from string) bool {
	for _, n := range r.nodes {
		if n != mover && n.Host() == mover.Host() {
			r.warnOnce(fmt.Sprintf("Rebalancing has stopped: %s left %s, and the scheduler put it back beside %s on %s. "+
				"spreadHosts is one preference among several; spreadHostsRequired would force the nodes apart.", mover.Name, from, n.Name, n.Host()))
			return false
		}
	}
	r.Reporter.Info(fmt.Sprintf("Moved %s from %s to %s.", mover.Name, from, mover.Host()))
	return true
}
