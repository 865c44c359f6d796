package plan

import "github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"

// GiveWay ends the run that has Input.Rendered. The provider's step then stores the counts that it has left.
type GiveWay struct {
	step
	// Early means that nodes have yet to leave, and that the next run sees to them once the objects are updated.
	Early bool
	// SeenUp is the next run's Input.SeenUp.
	SeenUp map[string]bool
}

func (p *Plan) givingWay(early bool) GiveWay {
	end := GiveWay{Early: early, SeenUp: map[string]bool{}}
	for _, n := range p.Nodes {
		end.SeenUp[n.Name] = !n.FoundDown()
	}
	return end
}

func (p *Plan) giveWay() Step {
	switch {
	case p.Rendered == nil:
		return nil
	case len(p.Departures) == 0:
		return p.givingWay(false)
	case !p.isApplied():
		return p.givingWay(true)
	case len(p.due) > 0 && p.due[0].Health == Down && !p.due[0].Outdated():
		return nil
	}
	// The template that is yet to come may be the very thing that repairs a node, and no Ready one can leave before that.
	for _, n := range p.members {
		if n.Health == Down && !n.Dismissed() && p.awaitsTemplate(n) && (n.FoundDown() || p.lasted(n.downSince, min(longDown, p.Spec.Timeout()/2))) {
			return p.givingWay(true)
		}
	}
	return nil
}

// isApplied says whether the StatefulSets that do not shrink are as the program says.
func (p *Plan) isApplied() bool {
	for name, set := range p.Rendered {
		if !network.IsShrinking(p.Shrinks, name) && (p.Live.TemplateChanges(set) || *p.Live.Sets[name].Spec.Replicas != *set.Spec.Replicas) {
			return false
		}
	}
	return true
}

// awaitsTemplate is also true of a node that is to get a new disk, which is the Rollout's job.
func (p *Plan) awaitsTemplate(n *Node) bool {
	rendered := p.Rendered[n.Set.Name]
	return rendered != nil && (p.Live.TemplateChanges(rendered) || len(n.ClaimsToReplace) > 0)
}
