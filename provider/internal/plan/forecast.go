package plan

import (
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
)

// Action is what the update does to the node, as the forecast puts it. It holds whoever does the restarting.
func (n *Node) Action() placement.Action {
	if n.Present() && n.Stale() {
		return n.Replacement()
	}
	return n.standing()
}

func (n *Node) standing() placement.Action {
	if n.Present() {
		return placement.Keep
	}
	return placement.Start
}

// Wanted is the forecast's input for the whole update.
func (p *Plan) Wanted() []placement.Node { return p.wanted((*Node).Action) }

func (p *Plan) wanted(action func(*Node) placement.Action) []placement.Node {
	nodes := make([]placement.Node, len(p.Nodes))
	for i, n := range p.Nodes {
		nodes[i] = n.Wanted(action(n))
	}
	return nodes
}

// Forecast says what becomes of each node, with the network's pods as in live. Its other Pending pods compete for hosts.
func (p *Plan) Forecast(hosts network.Hosts, live network.Snapshot, nodes []placement.Node) []placement.Outcome {
	all := slices.Clip(nodes)
	for _, pod := range slices.Concat(p.Others.Leaving, p.Others.Foreign) {
		if live.Pods[pod.Name] != nil && pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil {
			all = append(all, placement.Node{Pod: pod, Action: placement.Keep})
		}
	}
	return placement.Forecast(hosts.Around(live), all)[:len(nodes)]
}

// forecastOf tells what becomes of one node under the given action, while the others stay as they are.
func (p *Plan) forecastOf(n *Node, action placement.Action, live network.Snapshot) placement.Outcome {
	nodes, at := p.wanted((*Node).standing), slices.Index(p.Nodes, n)
	nodes[at].Action = action
	return p.Forecast(p.Hosts.Hosts, live, nodes)[at]
}

// Strands says whether an outcome is the one that promise 4 forbids: a node that has a host is left with none.
func Strands(outcome placement.Outcome) bool {
	return outcome.Verdict == placement.Stranded && outcome.Displaced
}
