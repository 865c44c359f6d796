package update

import (
	"context"
	"errors"
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// KeepClaims comes before some objects are deleted, or their counts lowered. It undoes whatever would have Kubernetes delete a
// claim along with them: a retention policy, and owner references. It makes no request where live shows neither.
func KeepClaims(ctx context.Context, api cluster.Retrier, live network.Snapshot, objects []drift.Ref) error {
	if len(live.DeletingClaims(objects))+len(live.Disowned(objects)) == 0 {
		return nil
	}
	retained := map[string]bool{}
	err := api.Retry(ctx, func(ctx context.Context) error {
		live, err := api.ReadNetwork(ctx, live.Namespace, live.Name)
		if err != nil {
			return err
		}
		sets := live.DeletingClaims(objects)
		for _, set := range sets {
			if err := api.RetainClaims(ctx, set); err != nil {
				return err
			}
			retained[set.Name] = true
		}
		// A controller that still goes by the old policy would put the owner references back.
		if len(sets) > 0 || slices.ContainsFunc(objects, func(ref drift.Ref) bool {
			set := live.Sets[ref.Name]
			return retained[ref.Name] && set != nil && set.Status.ObservedGeneration < set.Generation
		}) {
			return report.ErrNotObserved
		}
		for _, claim := range live.Disowned(objects) {
			if err := api.SetOwners(ctx, claim); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return errors.New(report.ClaimsNotKept(err))
	}
	return nil
}
