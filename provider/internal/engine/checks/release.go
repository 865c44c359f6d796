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

// checkFallbacks finds the edits that meet an unfinished one, since a StatefulSet can hold back only one.
func (c *check) checkFallbacks() finding.List {
	var exposed, falling, released []string
	for _, set := range c.Sets {
		live, returns := c.Live.Sets[set.Name], c.plan.Live.Sets[set.Name].Status.UpdateRevision != ""
		if live == nil || !c.Live.TemplateChanges(set) {
			continue
		}
		members := network.Members([]*appsv1.StatefulSet{live}, c.Live.Pods)
		switch preparation := c.Live.PreparationOf(live); {
		case !c.Spec.Guarded():
			// The strategy has to be written first, and the controller acts on that at once.
			if network.Digest(set) != "" && network.HasRolloutsStrategy(live) && slices.ContainsFunc(members, network.Member.Stale) {
				released = append(released, set.Name)
			}
		case returns:
		case preparation == network.CannotFallBack:
			exposed = append(exposed, set.Name)
		case preparation == network.ReadyToPartition:
			for _, member := range members {
				if member.Ready() && !c.Live.Revisions.AreOfOneEdit(member.Revision(), live.Status.CurrentRevision) {
					falling = append(falling, member.Name)
				}
			}
		}
	}
	return slices.Concat(
		ifAny(finding.Warning, finding.NoFallback, facts{Sets: exposed}), ifAny(finding.Warning, finding.OlderFallback, facts{Nodes: falling}),
		ifAny(finding.Refusal, finding.StrategyBeforeTemplate, facts{Sets: released}),
	)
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
