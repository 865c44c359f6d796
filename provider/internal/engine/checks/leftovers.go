package checks

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// This file finds what the pods and claims really have that the program does not say, and that no update will put right.

// warnOfOldClaims names the claims that are not as their templates would make them: those that an edit of storage has left as they
// were, and those that a node finds from before a removal or a destroy.
func (c *check) warnOfOldClaims(ctx context.Context) (_ finding.List, err error) {
	sizes := make(map[string]map[string]resource.Quantity, len(c.Spec.Sets))
	for _, set := range c.Spec.Sets {
		sizes[set.Name] = set.Sizes
	}
	classes := sync.OnceValue(func() (classes map[string]*storagev1.StorageClass) {
		classes, err = c.Cluster.Classes(ctx)
		return classes
	})
	var old []*corev1.PersistentVolumeClaim
	for _, n := range c.plan.Nodes {
		if n.Leaving() || c.claimsUnknown(n.Set.Name) {
			continue
		}
		for _, template := range n.Set.Spec.VolumeClaimTemplates {
			claim := c.Live.Claims[naming.ClaimName(template.Name, n.Set.Name, n.Ordinal)]
			if claim == nil || slices.Contains(n.ClaimsToReplace, claim) {
				continue
			}
			// The default class of the day counts only as a node comes back. A running node's claim may be from an earlier default.
			if template.Spec.StorageClassName == nil && c.isAdded(n) {
				if class := classOf(nil, classes()); class != nil {
					template.Spec.StorageClassName = &class.Name
				}
			}
			size, sized := sizes[n.Set.Name][template.Name]
			tooLarge := sized && network.IsLarger(claim, size) && network.IsLarger(claim, *template.Spec.Resources.Requests.Storage())
			if tooLarge && (c.isAdded(n) || !network.IsSizedByHand(claim)) || isOfOtherKind(&claim.Spec, &template.Spec) {
				old = append(old, claim)
			}
		}
	}
	return ifAny(finding.Warning, finding.ClaimsOutdated, facts{Path: "storage", Entries: network.Entries(old)}), err
}

func isOfOtherKind(claim, wanted *corev1.PersistentVolumeClaimSpec) bool {
	return wanted.StorageClassName != nil && !ptr.Equal(wanted.StorageClassName, claim.StorageClassName) ||
		!(network.Details{Mode: wanted.VolumeMode}).HasMode(claim.VolumeMode) || !sets.New(wanted.AccessModes...).Equal(sets.New(claim.AccessModes...))
}

// Unexpanded finds the nodes' claims that ask for more than their volumes have, by what Kubernetes says is in the way.
func Unexpanded(p *plan.Plan) finding.List {
	var stuck, pending finding.List
	var entries, underWay []string
	for _, n := range p.Where(func(n *plan.Node) bool { return !n.Leaving() }) {
		for _, claim := range n.ClaimsAmong(p.Live.Claims) {
			lowered := slices.ContainsFunc(p.Growths, func(growth network.Growth) bool { return growth.Claim == claim })
			item := facts{Claim: claim.Name, Node: n.Name, Have: claim.Status.Capacity.Storage().String(), Want: claim.Spec.Resources.Requests.Storage().String()}
			switch expansion, message := network.ExpansionOf(claim); {
			case lowered || slices.Contains(n.ClaimsToReplace, claim):
			case expansion == network.ExpansionFailed:
				item.Other = message
				stuck, entries = append(stuck, item), append(entries, network.Entry(claim))
			case expansion == network.ExpansionAwaitsMount && !slices.Contains(p.Queue, n):
				pending = append(pending, item)
			case expansion == network.ExpansionUnderWay:
				underWay = append(underWay, claim.Name)
			}
		}
	}
	return slices.Concat(
		ifAny(finding.Warning, finding.ExpansionFailed, facts{Items: stuck, Entries: entries}),
		ifAny(finding.Warning, finding.ExpansionAwaitsMount, facts{Items: pending, Namespace: p.Spec.Namespace}),
		ifAny(finding.Note, finding.ExpansionUnderWay, facts{Claims: underWay}),
	)
}

// EditedPods finds the running pods in which someone has changed what their template sets.
func EditedPods(p *plan.Plan) (found finding.List) {
	for _, n := range p.Where(func(n *plan.Node) bool { return n.Present() && !n.Leaving() && !n.HasOtherTemplate() }) {
		if fields := n.EditedFields(); len(fields) > 0 {
			found = append(found, warning(finding.PodEdited, facts{Nodes: []string{n.Name}, Names: fields, Details: detailIf(n.Outdated(), finding.RestartUndoesEdit)})...)
		}
	}
	return merged(found)
}

// Dropped finds the template fields that the API server has taken and not stored, as it does with a feature that is turned off.
func (e Edit) Dropped(live network.Snapshot) (found finding.List) {
	for _, wanted := range e.Sets {
		if set := live.Sets[wanted.Name]; set != nil && !live.TemplateChanges(wanted) && !drift.Has(&set.Spec.Template, &wanted.Spec.Template) {
			if fields := drift.InTemplate(drift.Lost(set, wanted, set, e.leftToOthers())); len(fields) > 0 {
				found = append(found, warning(finding.FieldsDropped, facts{Sets: []string{set.Name}, Names: fields})...)
			}
		}
	}
	return merged(found)
}
