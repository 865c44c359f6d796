package component

import (
	"context"
	"errors"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
)

// checkOthers applies the rule of package drift to some objects. It leaves the verdict on a StatefulSet to the engine's checks, and
// refuses no disruption budget, which follows from the nodes and is always put back.
func (v *inventory) checkOthers(objects []*render.Object) (found finding.List, err error) {
	for _, object := range objects {
		ref, wanted := refOf(*object), &unstructured.Unstructured{}
		if !drift.HasOthers(v.live[ref]) {
			continue
		}
		if _, err := settings.Decode(property.New(object.Body), wanted); err != nil {
			return found, err
		}
		others := drift.OthersOf(v.live[ref], wanted, v.leftOf(ref))
		v.equal[ref] = slices.ContainsFunc(others, func(other drift.Other) bool { return other.Equal })
		if !slices.ContainsFunc(others, func(other drift.Other) bool { return other.Conflicts }) {
			continue
		}
		v.conflicting[ref] = true
		for _, other := range others {
			switch {
			case ref.Kind == disruptionBudget && v.ctx.DryRun() && len(other.Contradicts) > 0:
				found = append(found, finding.Finding{Severity: finding.Warning, Kind: finding.BudgetEdited, Object: ref, Names: other.Contradicts})
			case ref.Kind != disruptionBudget && ref.Kind != statefulSet:
				found = append(found, checks.Contradictions(ref, wanted, []drift.Other{other})...)
			}
		}
	}
	return found, nil
}

// skipConflicts is for a preview, whose dry run would meet the other owner: the fields are taken over only just before the update.
func (v *inventory) skipConflicts(objects []*render.Object) {
	for _, object := range objects {
		if v.ctx.DryRun() && v.conflicting[refOf(*object)] {
			object.Body = withAnUnknown(property.New(object.Body)).AsMap()
		}
	}
}

// reclaim comes just before the provider's update of an object.
func (v *inventory) reclaim(ctx context.Context, ref drift.Ref, manager string, args *pulumi.ResourceHookArgs) error {
	write := drift.Write{Manager: manager, Left: v.leftOf(ref)}
	_, formerErr := settings.Decode(property.New(resource.FromResourcePropertyMap(args.OldInputs)), &write.Former)
	_, nextErr := settings.Decode(property.New(resource.FromResourcePropertyMap(args.NewInputs)), &write.Next)
	if err := errors.Join(formerErr, nextErr); err != nil {
		return err
	}
	return v.client.Reclaim(ctx, v.namespace, ref, write)
}
