package plan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// ReadHosts gives the next plan the cluster's hosts.
type ReadHosts struct {
	// Hosts is the answer.
	Hosts *HostsReading
}

// HostsReading is the hosts, or why they cannot be read.
type HostsReading struct {
	network.Hosts
	Err error
}

// Goal implements Request. Only the zones are worth trying again for on their own.
func (ReadHosts) Goal() Goal { return Goal{Action: ListZones} }

func (r ReadHosts) learn(p *Plan, _ error, _ time.Time) { p.found.hosts = r.Hosts }

// Action is what the update does to the node, as the forecast puts it. It holds whoever does the restarting.
func (n *Node) Action() placement.Action {
	if n.Leaving() {
		return placement.Keep
	}
	if n.Present() && n.NeedsNewPod() && !n.Held() && !n.InPlace {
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

// Wanted is the forecast's input for the whole update. It has the nodes that stay, with their turns in the Queue.
func (p *Plan) Wanted() []placement.Node {
	turns := make(map[*Node]int, len(p.Queue))
	for turn, n := range p.Queue {
		turns[n] = turn
	}
	nodes := wanted(p.stayers, (*Node).Action)
	for i, n := range p.stayers {
		nodes[i].Turn, nodes[i].Place = turns[n], n.place
	}
	return nodes
}

func wanted(of []*Node, action func(*Node) placement.Action) []placement.Node {
	nodes := make([]placement.Node, len(of))
	for i, n := range of {
		nodes[i] = n.Wanted(action(n))
	}
	return nodes
}

// Forecast says what becomes of each node, with the network's pods as in live.
func (p *Plan) Forecast(hosts network.Hosts, live network.Snapshot, nodes []placement.Node) []placement.Outcome {
	return placement.Forecast(p.Scene(hosts, live, nodes))[:len(nodes)]
}

// Scene is the cluster that some nodes meet. It returns them with the network's other Pending pods, which compete for hosts.
func (p *Plan) Scene(hosts network.Hosts, live network.Snapshot, nodes []placement.Node) (placement.Cluster, []placement.Node) {
	all := slices.Clip(nodes)
	for _, pod := range slices.Concat(p.Others.Abandoned, p.Others.Foreign) {
		if live.Pods[pod.Name] != nil && pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil {
			all = append(all, placement.Node{Pod: pod, Action: placement.Keep})
		}
	}
	var replaced []string
	for _, node := range nodes {
		for _, claim := range node.Claims {
			if node.Action != placement.Keep && p.toReplace[claim.Name] != nil {
				replaced = append(replaced, claim.Name)
			}
		}
	}
	return hosts.Around(live.WithoutClaims(replaced...)), all
}

// Reorder puts the Ready nodes of a first plan's Queue in the order that the rollout is expected to find.
func (p *Plan) Reorder(order []string) {
	turns := make(map[string]int, len(order))
	for turn, name := range order {
		turns[name] = turn + 1
	}
	slices.SortStableFunc(p.Queue, func(a, b *Node) int { return turns[a.Name] - turns[b.Name] })
}

// inPlaceOf names a node that can restart now, while n cannot. It is of the same place in rollout.order, and a leader comes last.
func (p *Plan) inPlaceOf(n *Node) string {
	nodes := p.Wanted()
	for i, other := range p.stayers {
		if other.place != n.place || other.Health != Up || !other.Outdated() {
			nodes[i].Action = other.standing()
		} else if p.answers.leads[other.Name] {
			nodes[i].Turn = len(p.Queue)
		}
	}
	if order, placed := placement.NewOrders(p.Scene(p.fresh.hosts.Hosts, p.Live, nodes)).Find(""); placed > 0 && order[0] != n.Name {
		return order[0]
	}
	return ""
}

// Pins returns the claims whose volumes alone keep a stranded node from getting a host, or none.
func (p *Plan) Pins(hosts network.Hosts, n *Node) []*corev1.PersistentVolumeClaim {
	bound := slices.DeleteFunc(n.ClaimsAmong(p.Live.Claims), func(claim *corev1.PersistentVolumeClaim) bool {
		return claim.Spec.VolumeName == "" || p.toReplace[claim.Name] != nil
	})
	fitsWithout := func(claims []*corev1.PersistentVolumeClaim) bool {
		trial := *p
		trial.fresh.hosts = &HostsReading{Hosts: hosts}
		for _, claim := range claims {
			trial.Live = trial.Live.WithoutClaims(claim.Name)
		}
		return trial.forecastOf(n, n.Replacement()).Verdict != placement.Stranded
	}
	if len(bound) == 0 || n.Leaving() || !p.Spec.Guarded() || !fitsWithout(bound) || fitsWithout(nil) {
		return nil
	}
	for _, claim := range slices.Clone(bound) {
		if others := slices.DeleteFunc(slices.Clone(bound), func(other *corev1.PersistentVolumeClaim) bool { return other == claim }); fitsWithout(others) {
			bound = others
		}
	}
	return bound
}

// forecastOf tells what becomes of one node under the given action, while the others stay as they are.
func (p *Plan) forecastOf(n *Node, action placement.Action) placement.Outcome {
	nodes, at := p.allBut(n, action)
	return p.Forecast(p.fresh.hosts.Hosts, p.Live, nodes)[at]
}

func (p *Plan) allBut(n *Node, action placement.Action) (nodes []placement.Node, at int) {
	asked := slices.DeleteFunc(slices.Clone(p.members), func(other *Node) bool { return other.Dismissed() })
	nodes, at = wanted(asked, (*Node).standing), slices.Index(asked, n)
	nodes[at].Action = action
	return nodes, at
}

func (p *Plan) fitsOnceOthersLeave(n *Node) bool {
	if n.Leaving() || len(p.Nodes) == len(p.stayers) {
		return false
	}
	live := p.without(func(other *Node) bool { return other.Leaving() })
	return p.Forecast(p.fresh.hosts.Hosts, live, wanted(p.stayers, (*Node).standing))[slices.Index(p.stayers, n)].Verdict != placement.Stranded
}

// Strands says whether an outcome is the one that promise 4 forbids: a node that has a host is left with none.
func Strands(outcome placement.Outcome) bool {
	return outcome.Verdict == placement.Stranded && outcome.Displaced
}
