package plan

import (
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// BeginRevert is what the driver has the plan Learn of a failure that CallsForRevert.
type BeginRevert struct{}

func (BeginRevert) learn(p *Plan, _ error, _ time.Time) {
	p.revertBegun, p.setback = true, nil
	for _, n := range p.Nodes {
		n.proving, n.awaitedSince, n.Awaited = proving{}, time.Time{}, n.Awaited && n.lastGood != ""
	}
}

// Revert gives a StatefulSet its last good template again.
type Revert struct {
	Set      *appsv1.StatefulSet
	Revision *appsv1.ControllerRevision
	// Written is the answer.
	Written *appsv1.StatefulSet
}

// Goal implements Request.
func (r Revert) Goal() Goal { return Goal{Action: RevertTemplate, Name: r.Set.Name} }

func (r Revert) learn(p *Plan, err error, now time.Time) {
	if p.settle(r, err, now); err == nil {
		p.written = with(p.written, r.Set.Name, r.Written)
	}
}

// Reverting says whether the plan undoes the program's edit, after a failure in this run or in one that was killed.
func (p *Plan) Reverting() bool {
	return p.revertBegun || p.Spec.Reverts() && p.journal.Reverting != "" && p.journal.Reverting == p.Edit
}

// CallsForRevert is true of a failure, with its Loss filled in, that the new template may have caused.
func (p *Plan) CallsForRevert(fail Fail) bool {
	n := fail.Node
	if !p.Spec.Reverts() || p.Reverting() || p.Spec.Paused || !slices.Contains([]Cause{TimedOut, Hopeless, Relapsed, NotHealthy}, fail.Cause) {
		return false
	}
	onNewTemplate := n.Present() && !n.HasOtherTemplate() || n.Pod == nil && n.Ordinal >= network.PartitionOf(n.Set)
	hadNoHost := n.stop != nil && n.stop.Repair && n.Host() == ""
	unasked := fail.Cause == NotHealthy && n.Unhealthy.Err != nil
	return fail.Loss == nil && !hadNoHost && !unasked && n.Awaited && !n.Leaving() && onNewTemplate && (p.isEdited(n) || n.New() && slices.ContainsFunc(p.stayers, p.hasFreshEdit))
}

// hasFreshEdit leaves out an edit that an update has succeeded with, such as a canary's, for which a new node's failure is no evidence.
func (p *Plan) hasFreshEdit(n *Node) bool {
	return p.isEdited(n) && n.mark.Revision != network.RevisionHash(n.Set)
}

// isEdited says whether the node's StatefulSet has another template than its last good one.
func (p *Plan) isEdited(n *Node) bool { return n.lastGood != "" && !p.returns(n) }

// Irreversible names the StatefulSets whose last good template is lost, or mounts a volume that has been removed.
func (p *Plan) Irreversible() (names []string) {
	for _, n := range p.stayers {
		if n.Ordinal == 0 && p.isEdited(n) && p.revisions.AsOf(n.Set, n.lastGood) == nil {
			names = append(names, n.Set.Name)
		}
	}
	return names
}

// revert puts every template back before any node stops for it. The journal goes first, so that the next run finishes the job.
func (p *Plan) revert() Step {
	if !p.Reverting() {
		return nil
	}
	if p.journal.Reverting != p.Edit && !p.reverted {
		return p.record(p.intentWith(nil), true)
	}
	for _, n := range p.stayers {
		if p.isEdited(n) && p.revisions.AsOf(n.Set, n.lastGood) != nil {
			return p.request(Revert{Set: n.Set, Revision: p.revisions.Get(n.lastGood)})
		}
	}
	return nil
}

// narrowToRevert leaves a revert nothing else to do or to wait for. A disk that is half replaced is still finished.
func (p *Plan) narrowToRevert() {
	p.Spec.StopAfterSeconds, p.Spec.Rebalance, p.Spec.WaitForNewNodes, p.Spec.PrePull, p.Spec.TrialSeconds = 0, false, false, false, policy.NoTrial
	maps.DeleteFunc(p.toReplace, func(_ string, claim *corev1.PersistentVolumeClaim) bool { return !p.isGoing(claim) })
	p.Unapplied, p.Rendered = nil, nil
}

// isLeftAlone is true of a node that a revert does not stop, although the edit would.
func (p *Plan) isLeftAlone(n *Node) bool {
	return p.Reverting() && (n.Leaving() || n.Stale() && len(n.ClaimsToReplace) == 0 && !p.GoesBack(n))
}

// stillOwesTrial is true of a node that keeps the edit through a revert, which runs no trial.
func (p *Plan) stillOwesTrial(n *Node) bool { return p.Reverting() && n.stop.Trial && !p.returns(n) }

// GoesBack says whether the node is to get its last good template again.
func (p *Plan) GoesBack(n *Node) bool {
	return p.returns(n) && n.Pod != nil && (n.HasOtherTemplate() || n.Pod.Annotations[network.ResizingAnnotation] != "")
}

// IsBack says whether the node has its last good template again.
func (p *Plan) IsBack(n *Node) bool { return p.returns(n) && n.Present() && !p.GoesBack(n) }

// flees is true of a node that goes back from a template which has failed, while no other node is down. The application may
// be unwell because of that very node, so neither canStop nor its peers' isHealthy holds it back.
func (p *Plan) flees(n *Node) bool {
	return p.GoesBack(n) && (p.Reverting() || n.mark.Failed || n.isUnproven()) &&
		!slices.ContainsFunc(p.Nodes, func(other *Node) bool { return other != n && other.Counts() && !p.isOnlyUnhealthy(other) })
}

// isOnlyUnhealthy is false of a node that has just come back, whose health is worth the wait.
func (p *Plan) isOnlyUnhealthy(n *Node) bool {
	return n.Unhealthy != nil && (n.stop == nil || p.GoesBack(n))
}

// newestFirst is the order of a revert.
func (p *Plan) newestFirst(nodes []*Node) []*Node {
	if p.Reverting() {
		slices.Reverse(nodes) // The times are cut to the second.
		slices.SortStableFunc(nodes, func(a, b *Node) int { return b.Pod.CreationTimestamp.Compare(a.Pod.CreationTimestamp.Time) })
	}
	return nodes
}

// finishRevert keeps the journal's marks, since the edit is no nearer to being carried out.
func (p *Plan) finishRevert() Step {
	if !p.reverted {
		return transition(func() { p.revertBegun, p.reverted = true, true })
	}
	if record := p.record(p.intentWith(nil), false); record != nil {
		return record
	}
	return Done{}
}

// NoteOfFailure returns the journal with the templates that a failure casts doubt on, and false if it has those already.
func (p *Plan) NoteOfFailure(fail Fail) (Record, bool) {
	journal := p.journal.Journal
	if !journal.InCluster() || p.doubt != nil || fail.Cause == Interrupted && (p.setback == nil || p.setback.step() == "") {
		return Record{}, false
	}
	if len(p.Queue) == 0 {
		journal.Restart = network.Restart{} // The same command is then a new one.
	}
	journal.Marks = slices.Clone(journal.Marks)
	for i, mark := range journal.Marks {
		if set := p.Live.Sets[mark.Name]; set != nil && !p.isFrozen(set.Name) && mark.LastGood != "" && !p.revisions.Alike(network.RevisionName(set.Name, mark.LastGood), set.Status.UpdateRevision) {
			journal.Marks[i].Failed = true
		}
	}
	return Record{Journal: journal}, !journal.Equal(p.journal.Journal)
}
