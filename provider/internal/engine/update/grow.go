package update

import (
	"context"
	"fmt"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
)

func (d *driver) grow(ctx context.Context, grow plan.Grow) {
	d.progress(fmt.Sprintf("growing claim %s to %s", grow.Claim.Name, &grow.Size))
	d.learn(grow, d.Cluster.Grow(ctx, grow.Claim, grow.Size))
}
