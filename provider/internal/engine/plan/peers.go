package plan

import (
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/peers"
)

// Contest is why a node waits: it and the nodes of some other networks, which are between two pods, may want the same host.
type Contest struct{ Networks []string }

func (c *Contest) Error() string { return strings.Join(c.Networks, ", ") }

// isContested says whether a restart now could cost the node, or one of another network, its host.
func (p *Plan) isContested(n *Node) bool {
	if len(p.Peers) == 0 {
		return false
	}
	nodes, _ := p.allBut(n, n.Replacement())
	cluster, nodes := p.Scene(p.fresh.hosts.Hosts, p.Live, nodes)
	return len(peers.Harmed(p.Peers, cluster, nodes)) > 0
}

// Unplaced names the nodes that have yet to get their next hosts, and those of them that have stopped or are about to.
func (p *Plan) Unplaced() (left, now []string) {
	stop, _ := p.Step.(Stop)
	for _, n := range p.stayers {
		between := n == stop.Node || !n.Present() || n.Host() == "" || n.hasPod(n.asked)
		if between {
			now = append(now, n.Name)
		}
		if between || n.Unfinished() || p.awaitsTemplate(n) {
			left = append(left, n.Name)
		}
	}
	return left, now
}
