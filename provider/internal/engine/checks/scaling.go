package checks

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// scaling is a StatefulSet that someone else has scaled. Pulumi leaves it so until it next writes the
// StatefulSet. Depending on the provider's mode, that write then fails on a conflict, or stops the extra nodes at once.
type scaling struct {
	facts facts
	// written means that the update is certain to write it.
	written bool
	// short is how many fewer nodes there are than the disruption budget reckons with.
	short int
}

// keepScaling notes such a StatefulSet, and gives it the live count.
func (c *check) keepScaling(set, live *appsv1.StatefulSet) {
	if *set.Spec.Replicas == *live.Spec.Replicas || set.Annotations[naming.PatchForceAnnotation] == "true" {
		return
	}
	owners := drift.Owners(live, fieldpath.MakePathOrDie("spec", "replicas"))
	raised := *live.Spec.Replicas > *set.Spec.Replicas
	// A count that an earlier program has agreed to is the program's to lower.
	if raised && slices.ContainsFunc(owners, func(entry metav1.ManagedFieldsEntry) bool { return drift.IsProviders(live, entry) }) {
		return
	}
	f := facts{Set: set.Name, Have: fmt.Sprint(*live.Spec.Replicas), Want: fmt.Sprint(*set.Spec.Replicas)}
	// Nodes that were added with `kubectl edit` must not be taken for a scale-down of the program's.
	isScaler := func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "scale" || raised }
	if at := slices.IndexFunc(owners, isScaler); at >= 0 {
		f.Other = owners[at].Manager
	} else if len(owners) > 0 || c.Live.TemplateChanges(set) {
		// Scaling to 0 leaves the field with no owner, so an update of the StatefulSet sets it again with no conflict.
		return
	}
	c.scalings = append(c.scalings, scaling{facts: f, written: c.Live.TemplateChanges(set), short: int(*set.Spec.Replicas - *live.Spec.Replicas)})
	if set.Spec.Replicas = live.Spec.Replicas; raised && c.Spec.Guarded() {
		c.ScaledUp = append(c.ScaledUp, set.Name)
	}
}

// judgeScalings refuses an update that would write a StatefulSet over a scaling, and otherwise warns.
func (c *check) judgeScalings() (found finding.List) {
	short := 0
	for _, scaled := range c.scalings {
		short += scaled.short
	}
	blocked := c.Spec.Guarded() && c.Spec.DisruptionBudget && short >= c.Spec.MaxUnavailable && slices.ContainsFunc(c.plan.Queue, (*plan.Node).Ready)
	for _, scaled := range c.scalings {
		severity, f := finding.Warning, scaled.facts
		switch {
		case scaled.written:
			severity = finding.Refusal
		case blocked && scaled.short > 0:
			severity, f.Details = finding.Refusal, one(detail, finding.BudgetUsedUp, facts{})
		default:
			f.Details = detailIf(c.Spec.DisruptionBudget && scaled.short < 0, finding.BudgetTooWide)
		}
		found = append(found, one(severity, finding.ScaledByOthers, f)...)
	}
	return found
}
