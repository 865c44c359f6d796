package checks

import (
	"context"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// checkRetention fills in Removed and Lowered, and refuses to remove a node whose claims could not be kept.
func (c *check) checkRetention(ctx context.Context) (finding.List, error) {
	var deleting []string
	for _, shrink := range c.shrinks() {
		if ref := (drift.Ref{Kind: "StatefulSet", Name: shrink.Name}); !c.Spec.Has(shrink.Name) {
			c.Removed = append(c.Removed, ref)
		} else if !c.Spec.Guarded() {
			c.Lowered = append(c.Lowered, ref)
		}
		if network.DeletesClaims(c.Live.Sets[shrink.Name]) {
			deleting = append(deleting, shrink.Name)
		}
	}
	for _, name := range deleting {
		// One that a killed update has deleted is not there to try.
		if c.Live.SetAside && name == c.Live.Recreating {
			continue
		}
		if err := c.Cluster.TryRetainClaims(ctx, c.Live.Sets[name]); cluster.IsDenial(err) {
			return refusal(finding.CannotKeepClaims, facts{Set: name, Cause: err}), nil
		} else if err != nil {
			return nil, err
		}
	}
	return ifAny(finding.Warning, finding.RetentionUndone, facts{Sets: deleting}), nil
}
