package checks

import (
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Trials finds the nodes that will be on trial.
func Trials(p *plan.Plan) finding.List {
	seconds := int(p.TrialSpan().Seconds())
	return ifAny(finding.Forecast, finding.Trials, facts{Nodes: names(p.Trials()), Count: seconds, Details: detailIf(p.Spec.Reverts(), finding.RevertsOnFailure)})
}

// checkFallbacks warns of the StatefulSets that cannot hold their new template back.
func (c *check) checkFallbacks() finding.List {
	var sets []string
	for _, set := range c.Sets {
		live, returns := c.Live.Sets[set.Name], c.plan.Live.Sets[set.Name].Status.UpdateRevision != ""
		if live != nil && c.Spec.Guarded() && c.Live.TemplateChanges(set) && !returns && c.Live.PreparationOf(live) == network.CannotFallBack {
			sets = append(sets, set.Name)
		}
	}
	return ifAny(finding.Warning, finding.NoFallback, facts{Sets: sets})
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
