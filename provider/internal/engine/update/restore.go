package update

import (
	"context"
	"errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// restore needs no journal: the next update finds again whatever is left.
func (d *driver) restore(ctx context.Context) error {
	for _, restoration := range d.Restorations {
		if err := d.Cluster.Restore(ctx, d.Spec.Namespace, restoration); err != nil {
			return errors.New(report.NotRestored(restoration.Ref, err))
		}
	}
	return nil
}
