package rollout

import (
	"context"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/plan"
)

// watch is the driver's view of the network.
type watch struct {
	view cluster.View[network.Snapshot]
	end  func()
	// confirmed is the next plan.Input.Confirmed.
	confirmed bool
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

func (d *driver) confirm(ctx context.Context, confirm plan.Confirm) {
	pods, err := d.Cluster.Pods(ctx, d.Spec.Namespace, d.Spec.Network)
	switch {
	case err != nil:
	case d.plan.Contradicts(pods):
		err = d.follow(ctx)
	default:
		d.network.confirmed, d.hosts.wanted = true, d.plan.Hosts != nil
	}
	if err != nil {
		d.learn(confirm, err)
	}
}
