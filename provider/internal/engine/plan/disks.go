package plan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// A claim is replaced in this order: its volume is retained, the journal is written, the pod is stopped, and the claim is deleted.
// A claim that was deleted under a running pod would go at that node's next restart, whoever caused it.

const (
	// catchUp is how long the watch of the claims may be behind that of the pods.
	catchUp = time.Second
	// entriesNoted keeps the journal within its annotation.
	entriesNoted = 200
)

const (
	retainedVolume deedKind = "retained volume"
	deletedClaim   deedKind = "deleted claim"
	rereadForPod   deedKind = "reread claims"
)

// disk is a node's part in a replacement.
type disk struct {
	// Emptied means that this run has gone about replacing its disk.
	Emptied bool
	// givesUpClaims means that its ClaimsToReplace go with the pod that this plan is about to stop.
	givesUpClaims bool
	// losingDisk means that one of those has been deleted already, and so goes with its pod. The watch may not show that yet.
	losingDisk bool
}

func (p *Plan) advanceDisk(n *Node) {
	n.disk = disk{
		Emptied:    n.Emptied || n.Outdated() && n.replacingDisk() && len(n.ClaimsToReplace) > 0,
		losingDisk: slices.ContainsFunc(n.ClaimsToReplace, p.isGoing),
	}
}

// Retain sets the volume of a claim to Retain, so that it outlives the claim.
type Retain struct {
	Claim *corev1.PersistentVolumeClaim
}

// Goal implements Request.
func (r Retain) Goal() Goal {
	return Goal{Action: RetainVolume, Name: r.Claim.Name, Detail: r.Claim.Spec.VolumeName}
}

func (r Retain) learn(p *Plan, err error, now time.Time) {
	if p.settle(r, err, now); err == nil {
		p.remember(retainedVolume, r.Claim.Spec.VolumeName)
	}
}

// Discard deletes a claim that no pod will use again.
type Discard struct {
	Node  *Node
	Claim *corev1.PersistentVolumeClaim
}

// Goal implements Request.
func (d Discard) Goal() Goal { return Goal{Action: DeleteClaim, Name: d.Claim.Name} }

func (d Discard) learn(p *Plan, err error, now time.Time) {
	err = unless(err, apierrors.IsNotFound)
	if p.settle(d, err, now); err == nil {
		p.remember(deletedClaim, string(d.Claim.UID))
	}
}

// Reread reads the network afresh, before a node stops a second time for its disk. A watch of the claims that has fallen behind
// would otherwise have it restart without end.
type Reread struct {
	Node *Node
}

// Goal implements Request.
func (r Reread) Goal() Goal { return r.Node.stopGoal() }

func (r Reread) learn(p *Plan, err error, now time.Time) {
	if p.settle(r, err, now); err == nil {
		p.remember(rereadForPod, string(r.Node.Pod.UID))
	}
}

func (p *Plan) rereadClaims(n *Node) Step {
	if !n.Present() || p.did(rereadForPod, string(n.Pod.UID)) || !slices.ContainsFunc(n.ClaimsToReplace, p.hasDiscarded) {
		return nil
	}
	return p.request(Reread{Node: n})
}

// hasData says whether a claim that the node is to give up has a volume.
func (n *Node) hasData() bool {
	return slices.ContainsFunc(n.ClaimsToReplace, func(claim *corev1.PersistentVolumeClaim) bool { return claim.Spec.VolumeName != "" })
}

// replacingDisk says whether the node has been stopped for a new disk, or asked to, and has not been up since. An entry in the journal
// is not enough while the node has the pod that it names, since the stop may never have come.
func (n *Node) replacingDisk() bool {
	return n.stop != nil && n.stop.Wipes && (n.Taken() || n.hasPod(n.asked) || n.Host() == "" || n.stop.Wiped && n.Health != Up)
}

// mayReplaceDisk keeps to one disk at a time, whatever maxUnavailable allows. due are the nodes that are to stop along with this one.
func (p *Plan) mayReplaceDisk(n *Node, due []*Node) bool {
	comesFirst := func(other *Node) bool {
		return !other.Excused() && (other.replacingDisk() || other.Outdated() && other.losingDisk && !n.losingDisk)
	}
	return !n.hasData() || n.replacingDisk() ||
		!slices.ContainsFunc(p.Nodes, comesFirst) && !slices.ContainsFunc(due, (*Node).takesDiskTurn)
}

// takesDiskTurn is true of a due node that is about to give up a disk.
func (n *Node) takesDiskTurn() bool { return n.givesUpClaims && n.hasData() }

// mayRepairWithItsDisk says whether a node whose disk has to wait can have a new pod meanwhile.
func (n *Node) mayRepairWithItsDisk() bool {
	return n.Present() && n.Stale() && !n.losingDisk
}

// undeleted returns a claim that the node is to give up and that is still to be deleted, or nil.
func (p *Plan) undeleted(n *Node) *corev1.PersistentVolumeClaim {
	for _, claim := range n.ClaimsToReplace {
		if claim.DeletionTimestamp == nil && !p.hasDiscarded(claim) {
			return claim
		}
	}
	return nil
}

func (p *Plan) hasDiscarded(claim *corev1.PersistentVolumeClaim) bool {
	return p.did(deletedClaim, string(claim.UID))
}

// HasDiscardedAll says whether none of a node's claims is left to delete.
func (p *Plan) HasDiscardedAll(n *Node) bool { return p.undeleted(n) == nil }

func (p *Plan) retainBeforeStop(n *Node) Step {
	if !n.givesUpClaims {
		return nil
	}
	return p.retainVolumes(n)
}

// retainVolumes returns the step that keeps one more of the node's volumes, or nil once all are kept.
func (p *Plan) retainVolumes(n *Node) Step {
	for _, claim := range n.ClaimsToReplace {
		if volume := claim.Spec.VolumeName; volume != "" && !p.did(retainedVolume, volume) {
			return p.request(Retain{Claim: claim})
		}
	}
	return nil
}

// discardClaims follows an eviction at once. If the next pod is placed first, it has the old disk and must stop again.
func (p *Plan) discardClaims() Step {
	for _, n := range p.Nodes {
		if len(n.ClaimsToReplace) == 0 || !n.Outdated() || n.stop == nil || n.hasData() && !n.replacingDisk() || n.Present() && n.Host() != "" {
			continue
		}
		if claim := p.undeleted(n); claim != nil {
			if retain := p.retainVolumes(n); retain != nil {
				return retain
			}
			return p.request(Discard{Node: n, Claim: claim})
		}
	}
	return nil
}

// lostItsClaim is true of a pod that was made while its old claim was still going. The controller does not notice that it has gone.
func (p *Plan) lostItsClaim(n *Node) bool {
	return p.Spec.Guarded() && network.IsUnschedulable(n.Pod) && !p.did(rescheduledPod, string(n.Pod.UID)) && !n.Leaving() && !n.Outdated() && !n.Held() &&
		!p.awaitsTemplate(n) && len(n.ClaimsAmong(p.Live.Claims)) < len(n.Set.Spec.VolumeClaimTemplates) && (p.Now.Sub(n.Pod.CreationTimestamp.Time) > briefly || p.lasted(n.troubleSince, catchUp))
}

// pendingEntries are those of replaceClaims whose claims a node still has.
func (p *Plan) pendingEntries() (entries []string) {
	for _, n := range p.Nodes {
		for _, claim := range n.ClaimsToReplace {
			if len(entries) < entriesNoted && claim.Spec.VolumeName != "" && !p.hasDiscarded(claim) {
				entries = append(entries, network.Entry(claim))
			}
		}
	}
	return entries
}

// waitedForClaim is true of a node that has no pod after giving up a claim. The controller fails for as long as that claim is being
// deleted, and does not notice it going. It tries again after a back-off, which all the StatefulSet's failures raise, to up to 16 minutes.
func (p *Plan) waitedForClaim(n *Node) bool {
	if n.Pod != nil || !n.Taken() || !n.replacingDisk() && len(n.ClaimsAmong(p.Live.Claims)) == len(n.Set.Spec.VolumeClaimTemplates) {
		return false
	}
	// The controller gets a moment to act on a pod that has only just gone.
	return !n.Restarted || p.lasted(n.troubleSince, catchUp)
}

func (p *Plan) isGoing(claim *corev1.PersistentVolumeClaim) bool {
	return claim.DeletionTimestamp != nil || p.hasDiscarded(claim)
}

// isBackOnOldDisk is true of a node whose next pod was placed before its claim could go.
func (n *Node) isBackOnOldDisk() bool {
	return n.replacingDisk() && len(n.ClaimsToReplace) > 0 && n.Taken()
}

// noteDiskTurn tells a later run that a node which is due has the one turn for a new disk, and whether it has used it.
func (n *Node) noteDiskTurn(stop *network.Stop) {
	stop.Wipes, stop.Wiped = n.takesDiskTurn() || n.replacingDisk(), n.replacingDisk() && n.Health != Up
}

// keepsDiskTurn lets a turn that was never used pass to a node that takes it now.
func (n *Node) keepsDiskTurn(stopping []*Node) bool {
	return n.stop.Wipes && (n.replacingDisk() || !slices.ContainsFunc(stopping, (*Node).takesDiskTurn))
}
