package plan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
)

// trialLife is how long a dry run vouches for a Ready node's return. Quotas and policies change during a rollout.
const trialLife = 2 * time.Second

// Try has the API server check a node's next pod in a dry run, before its old one goes. The driver reports an answer to
// Admit or Reject, and a *quota.Shortage to Learn.
type Try struct {
	step
	Node *Node
}

// Goal implements Request.
func (t Try) Goal() string { return Stop{Node: t.Node}.Goal() }

// Admit takes in that a node's new pod may be created. The pod is nil where the dry run does not show it.
func (p *Plan) Admit(try Try, pod *corev1.Pod, now time.Time) {
	n := try.Node
	n.tried, n.triedAt = n.Set.Status.UpdateRevision, now
	p.admitted = with(p.admitted, n.tried, pod)
}

// Reject takes in that it may not.
func (p *Plan) Reject(try Try, cause error) { try.Node.rejection = cause }

// needsTrial lets the nodes that are down share one for each revision. They go together, and have little to lose.
func (p *Plan) needsTrial(n *Node) bool {
	if n.Health == Down {
		_, tried := p.admitted[n.Set.Status.UpdateRevision]
		return !tried
	}
	// An answer that has taken long must still be heard, or it would be asked for again without end.
	answered := p.Confirmed || p.Hosts != nil && p.Hosts.Err != nil
	return n.tried != n.Set.Status.UpdateRevision || !answered && p.Now.Sub(n.triedAt) > trialLife
}

// QuotaChange is the node's next pod taking the place of its old one, as a quota sees that.
func (n *Node) QuotaChange(excess *quota.Excess) quota.Change {
	next, _ := n.Next()
	return quota.Change{Node: n.Name, Old: n.Pod, Next: next, Excess: excess}
}

// QuotaChanges puts before a node's own change those of the nodes that have no pod, which may be the first to get its share.
func (p *Plan) QuotaChanges(n *Node, excess *quota.Excess) []quota.Change {
	var changes []quota.Change
	for _, other := range p.Where(func(other *Node) bool { return other.Pod == nil && !other.Dismissed && n.Health != Down }) {
		changes = append(changes, other.QuotaChange(nil))
	}
	return append(changes, n.QuotaChange(excess))
}

// wouldCompete says whether a Ready node's next pod would vie for a quota with another's that is yet to be made.
// A dry run takes the other's share for free.
func (p *Plan) wouldCompete(n *Node) bool {
	between := p.Where(func(other *Node) bool { return other.inFlight() && !other.Present() && !other.Dismissed })
	return n.Health != Down && len(between) > 0 &&
		(slices.ContainsFunc(between, func(other *Node) bool { return other.Pod == nil }) || n.QuotaChange(nil).Grows())
}
