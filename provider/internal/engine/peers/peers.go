// Package peers lets the networks of one stack reckon with each other. They are updated side by side, and share hosts and quotas.
package peers

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
)

// Work is what an update does to one network's nodes.
type Work struct {
	Network, Namespace string
	Nodes              []placement.Node
	// Claims are those that its nodes keep, and Leaving the pods that go before any restart.
	Claims  []*corev1.PersistentVolumeClaim
	Leaving []*corev1.Pod
	Quota   []quota.Change
	// left names the nodes that have yet to get their next hosts, and now those of them that are between two pods.
	left, now sets.Set[string]
}

// Peers has the work of the networks in one cluster. Its methods accept nil, for a network that is alone.
type Peers struct {
	mutex sync.Mutex
	works []*Work
}

// Announce adds a network's work, and returns what is left of the others'. Of any two networks, the later one sees the earlier.
func (p *Peers) Announce(own *Work) (others []Work) {
	if p == nil {
		return nil
	}
	own.left, own.now = sets.New[string](), sets.New[string]()
	for _, node := range own.Nodes {
		if node.Action != placement.Keep {
			own.left.Insert(node.Pod.Name)
		}
		if node.Action == placement.Start {
			own.now.Insert(node.Pod.Name)
		}
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, work := range p.works {
		if len(work.left) > 0 {
			others = append(others, work.only(work.left))
		}
	}
	p.works = append(p.works, own)
	return others
}

// Withdraw is for work that is over, or will not be done.
func (p *Peers) Withdraw(own *Work) {
	if p != nil {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.works = slices.DeleteFunc(p.works, func(work *Work) bool { return work == own })
	}
}

// Decide lets one network at a time plan, so that no two count on the same room. plan gets the nodes of the others that are
// between two pods. It returns its own nodes that have yet to get their next hosts, and those that are between two pods.
func (p *Peers) Decide(own *Work, plan func(others []Work) (left, now []string)) {
	if p == nil || own == nil {
		plan(nil)
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var others []Work
	for _, work := range p.works {
		if work != own && len(work.now) > 0 {
			starting := work.only(work.now)
			for i := range starting.Nodes {
				starting.Nodes[i].Action = placement.Start
			}
			starting.Leaving = nil
			others = append(others, starting)
		}
	}
	left, now := plan(others)
	own.left, own.now = sets.New(left...), sets.New(now...)
}

func (w Work) only(names sets.Set[string]) Work {
	var nodes []placement.Node
	for _, node := range w.Nodes {
		if names.Has(node.Pod.Name) {
			nodes = append(nodes, node)
		}
	}
	w.Nodes, w.Quota = nodes, slices.DeleteFunc(slices.Clone(w.Quota), func(change quota.Change) bool { return change.Next != nil && !names.Has(change.Node) })
	return w
}

// Names are those of the networks.
func Names(works []Work) (names []string) {
	for _, work := range works {
		names = append(names, work.Network)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Harmed forecasts some nodes together with the others' work. It returns the outcomes of the running nodes, of whichever
// network, that are worse for it than they are apart.
func Harmed(others []Work, cluster placement.Cluster, own []placement.Node) (harmed []placement.Outcome) {
	var theirs []placement.Node
	gone, ownApart := sets.New[types.UID](), placement.Forecast(cluster, own)
	cluster.Claims = slices.Clip(cluster.Claims)
	for _, work := range others {
		theirs, cluster.Claims = append(theirs, work.Nodes...), append(cluster.Claims, work.Claims...)
		for _, pod := range work.Leaving {
			gone.Insert(pod.UID)
		}
	}
	cluster.Pods = slices.DeleteFunc(slices.Clone(cluster.Pods), func(pod *corev1.Pod) bool { return gone.Has(pod.UID) })
	// The networks take turns, each in its own order. A node of theirs that was running may have stopped already.
	nodes, apart := slices.Concat(theirs, own), slices.Concat(placement.Forecast(cluster, theirs), ownApart)
	for i, outcome := range placement.Forecast(cluster, nodes) {
		if outcome.Verdict > apart[i].Verdict && (outcome.Displaced || i < len(theirs)) {
			harmed = append(harmed, outcome)
		}
	}
	return harmed
}
