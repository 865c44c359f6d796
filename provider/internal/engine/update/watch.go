package update

import (
	"context"
	"errors"
	"maps"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// watch is the driver's view of the network.
type watch struct {
	view cluster.View[network.Snapshot]
	end  func()
}

// begin follows the network. A removed volume's claim template can go only now that the pod template has changed.
func (d *driver) begin(ctx context.Context) error {
	err := d.follow(ctx)
	if err == nil && d.rendered == nil {
		if live, _ := d.network.view(); live.Recreating != "" || len(d.Spec.Recreations(live)) > 0 {
			d.noteUp(live)
			if err := Recreate(ctx, cluster.Retrier{API: d.Cluster, Clock: d.Clock, Timeout: d.Spec.Timeout()}, d.Reporter, d.Spec, d.UIDs); err != nil {
				return err
			}
			err = d.follow(ctx)
		}
	}
	if err != nil {
		return errors.New(report.Unreadable(err))
	}
	return nil
}

// noteUp keeps a node that goes down before the first plan from counting as down from the start.
func (d *driver) noteUp(live network.Snapshot) {
	seenUp := map[string]bool{}
	maps.Copy(seenUp, d.SeenUp)
	for name, pod := range live.Pods {
		seenUp[name] = seenUp[name] || network.IsReady(pod)
	}
	d.SeenUp = seenUp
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
