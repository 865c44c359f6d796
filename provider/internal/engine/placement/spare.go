package placement

import "slices"

// HasSpareHost reports whether, after the update, each node with a required host term would have another host to go
// to if it lost its own. It leaves out volumes, and the rules that the loss itself would change: pod affinity and
// spread constraints.
func HasSpareHost(c Cluster, nodes []Node) bool {
	m := newModel(c, nodes)
	newRun(m).playLikely()
	for _, node := range m.members {
		if slices.ContainsFunc(node.next.rules, func(r rule) bool { return r.isHostTerm() }) && !m.hasSpareFor(node) {
			return false
		}
	}
	return true
}

func (m *model) hasSpareFor(node *member) bool {
	own, next := node.host(), *node.next
	if own != nowhere {
		current := &node.next.pod
		if current.host == nowhere {
			current = node.present
		}
		m.remove(current)
		defer m.place(current, own)
	}
	next.rules = filter(next.rules, func(r rule) bool { return r.room == nil || r.room.stock == "" })
	return slices.ContainsFunc(next.eligible.hosts, func(host int) bool { return host != own && next.couldFit(host) })
}
