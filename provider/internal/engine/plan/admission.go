package plan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
)

// dryRunLife is how long a dry run vouches for a Ready node's return. Quotas and policies change during a rollout.
const dryRunLife = 2 * time.Second

// Try has the API server check a node's next pod in a dry run, before its old one goes.
type Try struct {
	Node *Node
	// The answer is Rejection if the pod may not be created, and otherwise Admitted, which is nil where the dry run does not
	// show the pod. A *quota.Shortage is an error like any other, since it may pass.
	Admitted  *corev1.Pod
	Rejection error
}

// dryRun is the last answer to a node's Try.
type dryRun struct {
	rejection error
	// tried is the revision for which its next pod last passed, at triedAt.
	tried   string
	triedAt time.Time
}

// Goal implements Request.
func (t Try) Goal() Goal { return t.Node.stopGoal() }

// learn lets a setback stand after a pass, since its timeout covers the whole way to the stop.
func (t Try) learn(p *Plan, err error, now time.Time) {
	switch n := t.Node; {
	case t.Rejection != nil:
		n.rejection = t.Rejection
	case err != nil:
		p.setBack(t, err, now)
	default:
		n.tried, n.triedAt = n.Set.Status.UpdateRevision, now
		p.admitted = with(p.admitted, n.tried, t.Admitted)
	}
}

func (*Plan) failIfRejected(n *Node) Step {
	if n.rejection == nil {
		return nil
	}
	return Fail{Cause: Rejected, Node: n, Err: n.rejection}
}

// tryNextPod lets the nodes that are down share one dry run for each revision. They go together, and have little to lose.
func (p *Plan) tryNextPod(n *Node) Step {
	if n.leavesNext() || n.Health == Down && p.revisionWasTried(n) || n.Health != Down && p.dryRunIsFresh(n) {
		return nil
	}
	return p.request(Try{Node: n})
}

func (p *Plan) revisionWasTried(n *Node) bool {
	_, tried := p.admitted[n.Set.Status.UpdateRevision]
	return tried
}

func (p *Plan) dryRunIsFresh(n *Node) bool {
	// An answer that has taken long must still be heard, or it would be asked for again without end.
	answered := p.fresh.confirmed || p.fresh.hosts != nil && p.fresh.hosts.Err != nil
	return n.tried == n.Set.Status.UpdateRevision && (answered || p.Now.Sub(n.triedAt) <= dryRunLife)
}

// QuotaChange is the node's next pod taking the place of its old one, as a quota sees that.
func (n *Node) QuotaChange(excess *quota.Excess) quota.Change {
	next, _ := n.Next()
	return quota.Change{Node: n.Name, Old: n.Pod, Next: next, Excess: excess}
}

// QuotaChanges puts before a node's own change those of the nodes that have no pod, which may be the first to get its share.
// Its stand-in gives its share back.
func (p *Plan) QuotaChanges(n *Node, excess *quota.Excess) []quota.Change {
	var changes []quota.Change
	if standIn := p.standInOf(n); standIn != nil {
		changes = append(changes, quota.Change{Node: standIn.Name, Old: standIn})
	}
	for _, other := range p.Where(func(other *Node) bool { return other.Pod == nil && !other.Dismissed() && n.Health != Down }) {
		changes = append(changes, other.QuotaChange(nil))
	}
	return append(changes, n.QuotaChange(excess))
}

// awaitQuotaShare keeps a Ready node's next pod from vying for a quota with another's that is yet to be made.
// A dry run takes the other's share for free.
func (p *Plan) awaitQuotaShare(n *Node) Step {
	between := p.Where(func(other *Node) bool { return other.inFlight() && !other.Present() && !other.Dismissed() })
	if !n.leavesNext() && n.Health != Down && len(between) > 0 &&
		(slices.ContainsFunc(between, func(other *Node) bool { return other.Pod == nil }) || n.QuotaChange(nil).Grows()) {
		return notYet{}
	}
	return nil
}
