package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// A client Service keeps a Ready node where that can be done. An edit of it waits until a node matches, the node that would take over
// goes before the last one that it has, and that last one waits for any other that is on its way up.

// served counts the Ready nodes that each of a Service's routes leads to.
type served struct {
	network.Client
	now, wanted int
}

// nextTemplate goes by the program where the StatefulSet has yet to be updated.
func (p *Plan) nextTemplate(n *Node) *corev1.PodTemplateSpec {
	return &cmp.Or(p.Rendered[n.Set.Name], n.Set).Spec.Template
}

// keepsItsPod is true of a node that has a pod, and that this run does not give another.
func (p *Plan) keepsItsPod(n *Node) bool {
	return n.Present() && (n.Held() || !n.Outdated() && !n.departs() && !p.awaitsTemplate(n) && p.Spec.Guarded())
}

// willTake says whether a route leads to a node once this run is over, if the node is Ready then.
func (p *Plan) willTake(route network.Route, n *Node) bool {
	if p.keepsItsPod(n) {
		return route.Takes(n.Pod)
	}
	return !n.Leaving() && route.TakesNext(n.Member, p.nextTemplate(n))
}

// nodesFor spares a Service of one node a look at the labels of all the others.
func (p *Plan) nodesFor(c network.Client) []*Node {
	node := c.Wanted.Node()
	if node == "" || c.Now.Node() != node {
		return p.members
	}
	return p.Where(func(n *Node) bool { return n.Name == node })
}

func (p *Plan) serve(c network.Client) *served {
	s := &served{Client: c}
	for _, n := range p.nodesFor(c) {
		s.count(n, 1)
	}
	return s
}

// ReadyBehind returns the Ready nodes that a Service leads to now.
func (p *Plan) ReadyBehind(c network.Client) []*Node {
	return slices.DeleteFunc(slices.Clone(p.nodesFor(c)), func(n *Node) bool { return n.Health == Down || !c.Now.Takes(n.Pod) })
}

func (s *served) count(n *Node, change int) {
	if n.Health != Down && s.Now.Takes(n.Pod) {
		s.now += change
	}
	if n.Health != Down && s.Wanted.Takes(n.Pod) {
		s.wanted += change
	}
}

// hangsOn says whether a node is the last Ready one, by either route.
func (s *served) hangsOn(n *Node) bool {
	without := *s
	without.count(n, -1)
	return s.now+s.wanted > 0 && without.now+without.wanted == 0
}

// play stops a node, if it is Ready, and brings it up as it will be.
func (s *served) play(p *Plan, n *Node) {
	s.count(n, -1)
	s.moveIfEmpty()
	if p.willTake(s.Now, n) {
		s.now++
	}
	if p.willTake(s.Wanted, n) {
		s.wanted++
	}
	s.moveIfEmpty()
}

func (s *served) moveIfEmpty() {
	if s.now == 0 && s.wanted > 0 {
		s.Now, s.now = s.Wanted, s.wanted
	}
}

// shared leaves out the Services of one node, for which nothing can be done.
func (p *Plan) shared() (all []*served) {
	for _, c := range p.Clients {
		if c.Wanted.Node() == "" {
			all = append(all, p.serve(c))
		}
	}
	return all
}

// successor returns the first of some Ready nodes whose restart gives a Service that hangs on n another node, or nil.
func (p *Plan) successor(services []*served, n *Node, among []*Node) *Node {
	for _, s := range services {
		if !s.hangsOn(n) {
			continue
		}
		for _, other := range among {
			if other != n && other.Health != Down && (n.Leaving() || other.place == n.place) && p.willTake(s.Wanted, other) {
				return other
			}
		}
	}
	return nil
}

// isOnItsWay is true of a node that is down, and that the last node of a Service would wait for.
func (n *Node) isOnItsWay() bool { return n.Health == Down && n.Counts() && !n.Leaving() }

// successorsFirst lets no node go while it has a successor, unless every other has one too.
func (p *Plan) successorsFirst(nodes []*Node) (ordered []*Node) {
	if len(p.services) == 0 {
		return nodes
	}
	services := p.shared()
	play := func(n *Node) {
		for _, s := range services {
			s.play(p, n)
		}
	}
	for _, n := range p.Where((*Node).isOnItsWay) {
		play(n)
	}
	for nodes = slices.Clone(nodes); len(nodes) > 0; nodes = nodes[1:] {
		at := max(0, slices.IndexFunc(nodes, func(n *Node) bool { return n.place == nodes[0].place && p.successor(services, n, nodes) == nil }))
		play(nodes[at])
		ordered = append(ordered, nodes[at])
		copy(nodes[1:], nodes[:at])
	}
	return ordered
}

// mayGoFirst says whether a node can go out of its turn, as before a leader, at no cost to a Service.
func (p *Plan) mayGoFirst(n *Node, ready []*Node) bool {
	gaps := func(order []*Node) (count int) {
		for _, s := range p.shared() {
			for _, node := range order {
				if s.hangsOn(node) {
					count++
				}
				s.play(p, node)
			}
		}
		return count
	}
	return len(p.services) == 0 || gaps(first(slices.Clone(ready), func(other *Node) bool { return other == n })) <= gaps(ready)
}

// isLastOfAService leaves out the Services of one node.
func (p *Plan) isLastOfAService(n *Node) bool {
	return slices.ContainsFunc(p.services, func(s *served) bool { return s.hangsOn(n) })
}

// awaitedByClients returns the nodes that are down, and that a Service will have once they are up, if n is its last one meanwhile.
func (p *Plan) awaitedByClients(n *Node) []*Node {
	var routes []network.Route
	for _, s := range p.services {
		if s.hangsOn(n) {
			routes = append(routes, s.Wanted)
		}
		// It would otherwise have to move early, to a node that has yet to restart.
		if s.now == 1 && n.Health != Down && s.Now.Takes(n.Pod) {
			routes = append(routes, s.Now)
		}
	}
	if len(routes) == 0 {
		return nil
	}
	return p.Where(func(other *Node) bool {
		return other.isOnItsWay() && slices.ContainsFunc(routes, func(route network.Route) bool { return p.willTake(route, other) })
	})
}

// holdForClients keeps a revert from taking a Service's last node, where the Service has moved with the edit and no other would match.
func (p *Plan) holdForClients() {
	if !p.Reverting() {
		return
	}
	for _, n := range p.Where((*Node).Outdated) {
		if slices.ContainsFunc(p.services, func(s *served) bool {
			return s.hangsOn(n) && s.Now.Takes(n.Pod) && !slices.ContainsFunc(p.stayers, func(other *Node) bool { return p.willTake(s.Now, other) })
		}) {
			n.holdBack()
		}
	}
}
