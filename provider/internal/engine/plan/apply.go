package plan

import (
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Apply writes some of the program's objects.
type Apply struct {
	step
	Objects []drift.Ref
	// Early means that nodes have yet to leave in this run. They keep their places in the counts, but not in the disruption budget.
	Early bool
	// Kept names the Services among Objects that stay as they are, since their edits would leave them no Ready node.
	Kept []string
}

// FirstApply writes the objects that need not wait. A StatefulSet that shrinks waits until its nodes have left, since a lower
// count would stop them all at once, and so does the disruption budget, which goes by the number of nodes.
func FirstApply(objects []drift.Ref, shrinks []network.Shrink) Apply {
	return Apply{Objects: slices.DeleteFunc(slices.Clone(objects), func(object drift.Ref) bool {
		return object.Kind == "StatefulSet" && network.IsShrinking(shrinks, object.Name) || object.Kind == "PodDisruptionBudget" && len(shrinks) > 0
	})}
}

// apply gives the objects that have waited their turn: once the last node has left, or sooner if none can leave without them.
func (p *Plan) apply() Step {
	switch {
	case len(p.Unapplied) == 0:
		return nil
	case len(p.Departures) == 0:
		return Apply{Objects: p.Unapplied}
	// A restart that goes before them would meet a disruption budget that still counts those that have left.
	case p.hasUnwrittenSets() || p.repairAwaitsTemplate() || p.successorAwaitsTemplate() || len(p.due) > 0 && (p.due[0].isInDoubt() || p.due[0].Health != Down) && !p.due[0].Leaving():
		return Apply{Objects: p.Unapplied, Early: true}
	}
	return nil
}

// hasUnwrittenSets says whether a StatefulSet that had no need to wait is still not as the program says, as after a write that failed.
func (p *Plan) hasUnwrittenSets() bool {
	for name, set := range p.Rendered {
		if !network.IsShrinking(p.Shrinks, name) && (p.Live.TemplateChanges(set) || *p.Live.Sets[name].Spec.Replicas != *set.Spec.Replicas) {
			return true
		}
	}
	return false
}

// repairAwaitsTemplate says whether a node is down or in doubt that its new template may repair. No Ready node can leave before that.
func (p *Plan) repairAwaitsTemplate() bool {
	if len(p.due) > 0 && p.due[0].Health == Down && !p.due[0].Outdated() {
		return false
	}
	return slices.ContainsFunc(p.members, func(n *Node) bool {
		return !n.Dismissed() && p.awaitsTemplate(n) &&
			(n.Health == Down && (n.FoundDown() || p.lasted(n.downSince, min(longDown, p.Spec.Timeout()/2))) || !n.Leaving() && (n.isInDoubt() || n.OnTrial))
	})
}

// successorAwaitsTemplate says whether a Service's last node is about to leave, and the one to take over is in a StatefulSet that shrinks.
func (p *Plan) successorAwaitsTemplate() bool {
	if len(p.services) == 0 || len(p.due) == 0 || !p.due[0].Leaving() {
		return false
	}
	return p.successor(p.services, p.due[0], p.Where(func(n *Node) bool { return !n.Leaving() && !n.Held() && p.awaitsTemplate(n) })) != nil
}

// awaitsTemplate is true of a node that gets a new template or a new disk once every object is written.
func (p *Plan) awaitsTemplate(n *Node) bool {
	rendered := p.Rendered[n.Set.Name]
	return rendered != nil && (p.Live.TemplateChanges(rendered) || len(n.ClaimsToReplace) > 0)
}
