package update

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// hosts are followed from the first time that a plan asks, so that a run with nothing to restart never lists them.
type hosts struct {
	view cluster.View[network.Hosts]
	// err is why there is no view.
	err    error
	wanted bool
}

func (d *driver) readHosts(ctx context.Context) {
	h := &d.hosts
	if h.wanted = true; h.view != nil || apierrors.IsForbidden(h.err) {
		return
	}
	view, err := d.Cluster.FollowHosts(ctx)
	if h.err = err; err == nil {
		h.view = view
	} else if apierrors.IsForbidden(err) && errors.Is(err, cluster.ErrNoWatch) {
		d.warnOnce(report.NoForecast(err)) // The check before the update has already told of a refused list.
	}
}

// take returns the hosts as they are now, if the last plan has asked for them.
func (h *hosts) take() *plan.HostsReading {
	if !h.wanted {
		return nil
	}
	reading := &plan.HostsReading{Err: h.err}
	if h.wanted = false; h.view != nil {
		reading.Hosts, reading.Err = h.view()
	}
	return reading
}
