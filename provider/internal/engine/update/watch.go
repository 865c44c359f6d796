package update

import (
	"context"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// watch is the driver's view of the network.
type watch struct {
	view cluster.View[network.Snapshot]
	end  func()
}

// follow reads the network afresh, and keeps the reading current.
func (d *driver) follow(run context.Context) error {
	ctx, end := context.WithCancel(run)
	view, err := d.Cluster.FollowNetwork(ctx, d.Spec.Namespace, d.Spec.Network, d.changed.Ring)
	if err != nil {
		end()
		return err
	}
	if d.network.end != nil {
		d.network.end()
	}
	d.network = watch{view: view, end: end}
	return nil
}
