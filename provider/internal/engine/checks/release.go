package checks

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Trials finds the nodes that will be on trial.
func Trials(p *plan.Plan) finding.List {
	seconds := int(p.TrialSpan().Seconds())
	return ifAny(finding.Forecast, finding.Trials, facts{Nodes: names(p.Trials()), Count: seconds, Details: detailIf(p.Spec.Reverts(), finding.RevertsOnFailure)})
}

// checkFallbacks warns of the edits that meet an unfinished one, since a StatefulSet can hold back only one.
func (c *check) checkFallbacks() finding.List {
	var exposed, falling []string
	for _, set := range c.Sets {
		live, returns := c.Live.Sets[set.Name], c.plan.Live.Sets[set.Name].Status.UpdateRevision != ""
		if live == nil || !c.Spec.Guarded() || !c.Live.TemplateChanges(set) || returns {
			continue
		}
		if preparation := c.Live.PreparationOf(live); preparation == network.CannotFallBack {
			exposed = append(exposed, set.Name)
		} else if preparation == network.ReadyToPartition {
			falling = append(falling, c.readyOnLaterEdit(live)...)
		}
	}
	return slices.Concat(ifAny(finding.Warning, finding.NoFallback, facts{Sets: exposed}), ifAny(finding.Warning, finding.OlderFallback, facts{Nodes: falling}))
}

// readyOnLaterEdit names the Ready nodes of a StatefulSet whose template is not that of its currentRevision.
func (c *check) readyOnLaterEdit(live *appsv1.StatefulSet) (nodes []string) {
	for _, member := range network.Members([]*appsv1.StatefulSet{live}, c.Live.Pods) {
		if member.Ready() && !c.Live.Revisions.AreOfOneEdit(member.Revision(), live.Status.CurrentRevision) {
			nodes = append(nodes, member.Name)
		}
	}
	return nodes
}

// checkStrategyChange refuses a new template along with the strategy kubernetes, where an earlier edit is held back. The strategy
// has to be written first, and the controller acts on that at once.
func (c *check) checkStrategyChange() finding.List {
	var sets []string
	for _, set := range c.Sets {
		live := c.Live.Sets[set.Name]
		if !c.Spec.Guarded() && live != nil && network.Digest(set) != "" && c.Live.TemplateChanges(set) && network.HasRolloutsStrategy(live) &&
			slices.ContainsFunc(network.Members([]*appsv1.StatefulSet{live}, c.Live.Pods), network.Member.Stale) {
			sets = append(sets, set.Name)
		}
	}
	return ifAny(finding.Refusal, finding.StrategyBeforeTemplate, facts{Sets: sets})
}

func (c *check) noteFallbacks() {
	for name, revision := range c.plan.LastGood() {
		if live := c.Live.Sets[name]; live != nil && revision == live.Status.UpdateRevision {
			c.Fallbacks = append(c.Fallbacks, &live.Spec.Template)
		} else if template := c.Revisions.Template(revision); template != nil {
			c.Fallbacks = append(c.Fallbacks, template)
		}
	}
}
