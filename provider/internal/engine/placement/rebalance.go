package placement

import (
	"maps"
	"slices"
)

// Rebalance plans moves from shared hosts to hosts with no node of the network. Each move gains the network one
// host, so none is wasted, and each fits once those before it are made.
func Rebalance(c Cluster, nodes []Node) []Move {
	m := newModel(c, nodes)
	var moves []Move
	// One move can undo another's fit, by filling a zone for one; those are then matched again.
	for before := -1; before < len(moves); {
		before = len(moves)
		targets := m.matchToFreeHosts()
		for _, node := range m.members {
			to, matched := targets[node]
			if !matched {
				continue
			}
			from := m.remove(node.present)
			if !node.next.fits(to) {
				m.place(node.present, from)
				continue
			}
			m.place(&node.next.pod, to)
			moves = append(moves, Move{Node: node.name, From: m.hosts[from].Name, To: m.hosts[to].Name})
		}
	}
	return moves
}

// matching gives as many nodes as possible a free host each, by augmenting paths, and leaves one on every host.
type matching struct {
	*model
	sharing map[int][]*member
	targets map[*member]int
	takers  map[int]*member
	// contested and asked are the hosts and the nodes on the present path.
	contested map[int]bool
	asked     map[*member]bool
}

func (m *model) matchToFreeHosts() map[*member]int {
	x := &matching{model: m, sharing: map[int][]*member{}, targets: map[*member]int{}, takers: map[int]*member{}}
	for _, node := range slices.Backward(m.members) {
		if node.displaced && node.present.host != nowhere {
			x.sharing[node.present.host] = append(x.sharing[node.present.host], node)
		}
	}
	for _, host := range slices.Sorted(maps.Keys(x.sharing)) {
		for range x.sharing[host][1:] {
			x.contested, x.asked = map[int]bool{}, map[*member]bool{}
			if !x.moveOneFrom(host) {
				break
			}
		}
	}
	return x.targets
}

func (x *matching) moveOneFrom(host int) bool {
	return slices.ContainsFunc(x.sharing[host], func(node *member) bool {
		_, moving := x.targets[node]
		return !moving && x.findTarget(node)
	})
}

func (x *matching) findTarget(node *member) bool {
	if x.asked[node] {
		return false
	}
	x.asked[node] = true

	target, taken := nowhere, []int(nil)
	home := x.remove(node.present)
	for _, host := range node.next.reach.hosts {
		if x.residents[host] > 0 || !node.next.fits(host) {
			continue
		}
		if x.takers[host] == nil {
			target = host
			break
		}
		taken = append(taken, host)
	}
	x.place(node.present, home)

	for i := 0; target == nowhere && i < len(taken); i++ {
		if x.release(taken[i]) {
			target = taken[i]
		}
	}
	if target != nowhere {
		x.targets[node], x.takers[target] = target, node
	}
	return target != nowhere
}

// release frees a host by sending its taker elsewhere, or by moving one of the taker's neighbours instead.
func (x *matching) release(host int) bool {
	if x.contested[host] {
		return false
	}
	x.contested[host] = true
	taker := x.takers[host]
	if x.asked[taker] {
		return false
	}
	if x.findTarget(taker) {
		return true
	}
	if !x.moveOneFrom(taker.present.host) {
		return false
	}
	delete(x.targets, taker)
	return true
}
