package update

import (
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// checkHandEdits keeps a node from a template in which someone has contradicted the program since the checks.
func (d *driver) checkHandEdits() error {
	var n *plan.Node
	switch step := d.plan.Step.(type) {
	case plan.Stop:
		n = step.Node
	case plan.Resize:
		n = step.Node
	case plan.Try:
		n = step.Node
	}
	if n == nil || d.plan.Reverting() {
		return nil
	}
	if d.targets != nil {
		return d.checkTemplate(n)
	}
	if written := d.written[n.Set.Name]; written != nil && !equality.Semantic.DeepEqual(written.Spec.Template, n.Set.Spec.Template) {
		if fields := d.program.Lost(written, n.Set); len(fields) > 0 {
			return errors.New(report.RemovedMeanwhile(n, fields))
		}
	}
	at := slices.IndexFunc(d.found.Applied, func(set *appsv1.StatefulSet) bool { return set.Name == n.Set.Name })
	if at < 0 || !drift.HasOthers(n.Set) {
		return nil
	}
	var checked []drift.Other
	if before := d.found.Live.Sets[n.Set.Name]; before != nil {
		checked = d.program.OthersOf(before, d.found.Applied[at])
	}
	for _, other := range d.program.OthersOf(n.Set, d.found.Applied[at]) {
		known := slices.ContainsFunc(checked, func(old drift.Other) bool {
			return old.Manager == other.Manager && old.Time.Equal(other.Time) && slices.Equal(old.Contradicts, other.Contradicts)
		})
		if fields := drift.InTemplate(other.Contradicts); len(fields) > 0 && !known {
			return errors.New(report.ContradictedMeanwhile(n, other.Manager, fields))
		}
	}
	return nil
}

// noteWritten keeps each StatefulSet as it was first seen after the Applier's write of it.
func (d *driver) noteWritten() {
	live, _ := d.network.view()
	for name, set := range live.Sets {
		if d.written[name] == nil && !slices.Contains(d.unapplied, drift.Ref{Kind: "StatefulSet", Name: name}) {
			d.written[name] = set
		}
	}
}
