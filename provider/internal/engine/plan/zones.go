package plan

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// noteZones takes in the hosts, if this plan has them. A host that has gone, or lacks the label, has no zone.
func (p *Plan) noteZones() {
	if !p.Spec.ByZone || p.fresh.hosts == nil || p.fresh.hosts.Err != nil || !p.lacksZones() {
		return
	}
	p.zones = make(map[string]string, len(p.fresh.hosts.Hosts.Hosts))
	for _, n := range p.Nodes {
		p.zones[n.lastHost] = ""
	}
	for _, host := range p.fresh.hosts.Hosts.Hosts {
		p.zones[host.Name] = host.Labels[corev1.LabelTopologyZone]
	}
}

func (p *Plan) lacksZones() bool {
	return p.Spec.ByZone && slices.ContainsFunc(p.Nodes, func(n *Node) bool {
		_, known := p.zones[n.lastHost]
		return n.lastHost != "" && !known
	})
}

func (p *Plan) locate() Step {
	switch {
	case !p.lacksZones() || !slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.Unfinished() && n.Health != Down }):
		return nil
	case p.fresh.hosts == nil:
		return ReadHosts{}
	}
	return p.hindered(ReadHosts{}, p.fresh.hosts.Err)
}

// Zone is where the node is or last was, under rollout.byZone. It is empty where that is not known.
func (p *Plan) Zone(n *Node) string {
	if n.lastHost == "" && n.stop != nil {
		return n.stop.Zone
	}
	return p.zones[n.lastHost]
}

// byZone puts the nodes of a zone together, within their place in rollout.order. The zones go by name.
func (p *Plan) byZone(nodes []*Node) []*Node {
	if !p.Spec.ByZone {
		return nodes
	}
	slices.SortStableFunc(nodes, func(a, b *Node) int { return cmp.Or(a.place-b.place, strings.Compare(p.Zone(a), p.Zone(b))) })
	return nodes
}
