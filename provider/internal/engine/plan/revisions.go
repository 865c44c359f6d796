package plan

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// ReadRevisions asks for the templates that the network's StatefulSets have had.
type ReadRevisions struct {
	// Revisions is the answer, which is empty where the account may not list them.
	Revisions network.Revisions
}

const readRevisions deedKind = "read revisions"

// Goal implements Request.
func (ReadRevisions) Goal() Goal { return Goal{Action: ListRevisions} }

func (r ReadRevisions) learn(p *Plan, err error, now time.Time) {
	if p.settle(r, err, now); err == nil {
		p.revisions = r.Revisions
		p.remember(readRevisions, p.edit)
	}
}

// readRevisions comes before any stop, since a pod of another revision may have an equal template.
func (p *Plan) readRevisions() Step {
	unknown := func(n *Node) bool {
		return p.revisions.Get(n.Set.Status.UpdateRevision) == nil && (n.Stale() || n.lastGood != "")
	}
	if !p.Spec.Guarded() || p.did(readRevisions, p.edit) || !slices.ContainsFunc(p.members, unknown) {
		return nil
	}
	return p.request(ReadRevisions{})
}

// lastGoodOf names the revision that a StatefulSet's nodes had before the rollout that is unfinished, or is empty. It stays while a
// rollout is held back or fails, unless all of them have had a template since with which an update has succeeded.
func (p *Plan) lastGoodOf(set *appsv1.StatefulSet, mark network.Mark) string {
	good, settled := network.RevisionName(set.Name, mark.LastGood), network.RevisionName(set.Name, mark.Revision)
	if update := set.Status.UpdateRevision; settled == "" || p.revisions.Alike(settled, update) || p.revisions.Alike(good, update) {
		return good
	}
	runs := func(revision string) bool {
		return slices.ContainsFunc(network.Members([]*appsv1.StatefulSet{set}, p.Live.Pods), func(m network.Member) bool { return m.Revision() == revision })
	}
	if good == "" || good == settled || runs(settled) && !runs(good) {
		return settled
	}
	return good
}

// returns says whether the node's StatefulSet is back on its last good template.
func (p *Plan) returns(n *Node) bool {
	return p.revisions.Alike(n.lastGood, n.Set.Status.UpdateRevision)
}

// LastGood names the revision that each StatefulSet may return to after this update, which is none if it holds no restart back.
func (p *Plan) LastGood() map[string]string {
	revisions := map[string]string{}
	if restarts, _ := p.Withheld(); len(restarts) > 0 {
		for _, n := range p.stayers {
			revisions[n.Set.Name] = n.lastGood
		}
	}
	return revisions
}
